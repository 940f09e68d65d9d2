"""The ASSISTments 2017 competition set: one row per action."""

from justlearned.logs.formats.format import IS_CHOICE, Format, hint_from_end

ASSISTMENTS_2017 = Format(
    "assistments_2017",
    "ASSISTments 2017",
    marks=(("ITEST_id", "skill"), ("studentId", "skill", "problemId", "startTime", "timeTaken")),
    columns={
        "student_id": ("studentId", "ITEST_id"),
        "correct": ("correct",),
        "kc": ("skill",),
        "time": ("startTime",),
        "order": ("action_num", "actionId"),
        "hierarchy": ("assistmentId",),
        "problem": ("problemId",),
        "attempt": ("attemptCount",),
        "seconds": ("timeTaken",),
        "answer_type": ("problemType",),
        "original": ("original",),
        "scaffold": ("scaffold",),
        "help": ("hint",),
        "hint_level": ("hintCount",),
        "hint_total": ("hintTotal",),
        "bottom_out": ("bottomHint",),
    },
    grains=(("attempt", "attempt"), (None, "visit")),
    fields={
        "student_id": "id_student_id",
        "outcome": ("IF(flag_help, 'hint', meant)", "meant"),
        "is_help": "coalesce(flag_help, false)",
        "hierarchy": "id_hierarchy",
        "problem": "id_problem",
        "seconds": "number_seconds",
        "is_choice": IS_CHOICE,
        "bottom_out": "coalesce(flag_bottom_out, false)",
        "near_bottom_out": hint_from_end("flag_help", 1),
        "is_scaffold": ("NOT flag_original", "flag_scaffold"),
    },
)
