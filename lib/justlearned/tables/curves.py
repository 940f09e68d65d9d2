"""The tables that describe learning curves, and sum them up by KC, student and problem."""

from justlearned.tables.declaration import KC, STUDENT, Field, Table
from justlearned.tables.logs import PROBLEM

CURVES = Table(
    "curves",
    "student and KC",
    ("student_id", "kc"),
    (
        STUDENT,
        KC,
        Field("n_opportunities", "int", "The student's steps on the KC."),
        Field("n_correct", "int", "How many of them were correct."),
        Field("final_knowledge", "double", "The last `p_known_after`."),
        Field("scored_by", "string", "The detector whose `p_j` makes the curve, or `label`."),
        Field(
            "spikiness",
            "double",
            "The highest of the first 20 points over their mean. Null if the mean is 0. "
            "Null under 6 points, like the columns from here to `area`.",
        ),
        Field(
            "shape",
            "string",
            "immediate_drop, immediate_peak, single_spike, close_spikes, separated_spikes, "
            "plateau or constant.",
        ),
        Field("n_peaks", "int", "The peaks among those points. A constant curve has none."),
        Field("peak_at", "int", "The opportunity of the highest point. Null if constant."),
        Field("peak_height", "double", "The highest point's value."),
        Field("peak_distance", "int", "Opportunities between the two highest peaks, if two."),
        Field("area", "double", "The sum of those points."),
        Field("mastered_at", "int", "The first opportunity with `p_known_after` at mastery."),
        Field("practice_after_mastery", "int", "Opportunities after that. Null if never reached."),
        Field(
            "moment_of_learning",
            "int",
            "Given all the answers, the opportunity after which learning most likely came. "
            "Never the last, since no answer follows it.",
        ),
        Field("p_moment", "double", "The probability that learning came at that moment."),
        Field("p_known_from_start", "double", "P(known at the first opportunity | all answers)."),
        Field("p_never_learned", "double", "P(unknown at the last opportunity | all answers)."),
    ),
)

_SUMMARY = (
    Field("n_steps", "bigint", "Its rows in `steps`."),
    Field("percent_correct", "double", "The share of those that are correct, from 0 to 100."),
    Field("n_curves", "bigint", "Its curves that have a spikiness."),
    Field("spikiness", "double", "The mean spikiness of those curves."),
    Field("final_knowledge", "double", "The mean final knowledge of the same curves."),
    Field("percent_mastered", "double", "The share of all its curves that reach mastery."),
    Field("practice_after_mastery", "double", "Mean opportunities after mastery, where reached."),
)

KC_SUMMARY = Table(
    "kc_summary",
    "KC",
    ("kc",),
    (KC, Field("n_students", "bigint", "The students who practised it."), *_SUMMARY),
)

STUDENT_SUMMARY = Table(
    "student_summary",
    "student",
    ("student_id",),
    (STUDENT, Field("n_kcs", "bigint", "The KCs that they practised."), *_SUMMARY),
)

PROBLEM_SUMMARY = Table(
    "problem_summary",
    "KC and named problem",
    ("kc", "problem"),
    (
        KC,
        PROBLEM,
        Field("n_students", "bigint", "The students who did it."),
        Field("n_steps", "bigint", "Its rows in `steps`."),
        Field("percent_correct", "double", "The share of those that are correct, from 0 to 100."),
        Field("difficulty", "double", "BKT's expected share correct less the actual, KC-centred."),
        Field(
            "n_compared",
            "bigint",
            "Students, short of mastery, who went on to a step that others reached another way.",
        ),
        Field(
            "effect",
            "double",
            "How much likelier the next two answers are to be right than after the KC's other "
            "problems, adjusted for prior knowledge and difficulty. Null under 20 compared.",
        ),
        Field("standard_error", "double", "The effect's, clustered by student."),
        Field("p_value", "double", "Two-sided, for no effect."),
        Field("q_value", "double", "The Benjamini-Hochberg adjustment, over all tested problems."),
        Field("stands_out", "boolean", "Whether `q_value` is at most 0.05. See `effect`'s sign."),
    ),
)
