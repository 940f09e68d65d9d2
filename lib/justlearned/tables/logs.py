"""The tables that hold what was read."""

from justlearned.tables.declaration import STUDENT, Field, Table

SOURCE = Field("source", "string", "The file or table that the row came from.")
FILE_NUMBER = Field("file_number", "int", "The source's place: by name in a run, older runs first.")
POSITION = Field(
    "position",
    "bigint",
    "Rises through a source, with gaps. Only its order counts. "
    "A corrected row keeps the file number and position of its first version.",
)
TIME = Field(
    "time", "timestamp", "When it happened. A wall-clock time is stored as if it were UTC."
)
PROBLEM = Field("problem", "string", "The problem's name.")
STEP = Field("step", "string", "The step's name within the problem.")

TRANSACTIONS = Table(
    "transactions",
    "action read",
    ("file_number", "position"),
    (
        SOURCE,
        FILE_NUMBER,
        POSITION,
        STUDENT,
        Field(
            "action_id",
            "string",
            "The action's identity within the student, if the log gives one. "
            "Rows that share it are one action with several KCs.",
        ),
        TIME,
        Field("school_clock", "bigint", "Seconds since 1970 on the school's wall clock, if known."),
        Field("sequence", "double", "The log's own order column, which breaks ties in time."),
        Field(
            "sequence_rest",
            "double",
            "What `sequence` rounds away from a very long order.",
        ),
        Field(
            "grain",
            "string",
            "How rows form steps. step: a row is a step. view: by the problem view. "
            "visit: a return to a problem starts a new view. "
            "attempt: the first attempt starts a step.",
        ),
        Field("hierarchy", "string", "The curriculum levels above the problem."),
        PROBLEM,
        Field("problem_view", "string", "Which showing of the problem this is."),
        STEP,
        Field("attempt", "int", "The attempt number, where it decides the step."),
        Field("outcome", "string", "correct, incorrect or hint. Null if the action is not graded."),
        Field(
            "is_study", "boolean", "True for a study trial, which is not graded. Otherwise null."
        ),
        Field("outcome_text", "string", "The outcome as the log wrote it."),
        Field("kcs", "array<string>", "The row's KCs, sorted and distinct. Empty if it has none."),
        Field("kc_names", "map<string,string>", "Display names, where the log has them, by KC."),
        Field("seconds", "double", "Seconds taken to make this action, or a step's first action."),
        Field("element", "string", "The interface element acted on."),
        Field(
            "is_help", "boolean", "A request for a hint or scaffold. Null if the log cannot say."
        ),
        Field("is_choice", "boolean", "True if chosen from a list, false if filled in."),
        Field("is_number", "boolean", "True if the answer given is a number, false if other text."),
        Field("bottom_out", "boolean", "Showed the last hint. Null if the log cannot say."),
        Field("near_bottom_out", "boolean", "Showed the second-to-last hint. Null likewise."),
        Field("is_scaffold", "boolean", "The problem is a scaffold. Null if the log cannot say."),
        Field("asked_scaffold", "boolean", "The student asked for scaffolding. Null likewise."),
        Field("step_errors", "int", "Wrong answers on the whole step, where a row is a step."),
        Field("step_hints", "int", "Hints on the whole step, where a row is a step."),
        Field("step_seconds", "double", "Seconds on the whole step, where a row is a step."),
        Field(
            "kept",
            "map<string,string>",
            "The columns of `input.keep`, and the conditions, by their name in `steps`.",
        ),
    ),
)

REJECTED_ROWS = Table(
    "rejected_rows",
    "row that could not be used",
    ("file_number", "position"),
    (
        SOURCE,
        FILE_NUMBER,
        POSITION,
        Field("text", "string", "The row as it was read."),
        Field("reason", "string", "Why it could not be used."),
        Field("student_id", "string", "What its student cell holds, if anything."),
    ),
)

INPUT_FILES = Table(
    "input_files",
    "file or table taken",
    ("file_number",),
    (
        SOURCE,
        FILE_NUMBER,
        Field("size", "bigint", "Its size in bytes, if it is a file."),
        Field("modified", "bigint", "When it was last changed, in milliseconds since 1970."),
        Field("digest", "string", "A fingerprint of its content, by which it is known again."),
        Field("cut_position", "bigint", "Its last row, while that may be a line cut short."),
    ),
)
