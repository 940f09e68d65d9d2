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
        Field(
            "mastered_at",
            "int",
            "The first opportunity with `p_known_after` at mastery and a right answer so far.",
        ),
        Field("mastered", "boolean", "Whether mastery was reached, and holds at the end."),
        Field("practice_after_mastery", "int", "Opportunities after `mastered_at`, if any."),
        Field(
            "wheel_spinning",
            "boolean",
            "No three right in a row in the first ten opportunities. Null while it is too early.",
        ),
        Field("status", "string", "knew_it, learned, not_yet or unclear."),
        Field(
            "moment_of_learning",
            "int",
            "The opportunity after which the student most likely stepped up. Null unless the "
            "status is learned. The columns from here on are the adjusted model's.",
        ),
        Field("p_moment", "double", "The probability that the step up came at just that moment."),
        Field("p_learned", "double", "P(a step up between the first opportunity and the last)."),
        Field(
            "p_known_from_start",
            "double",
            "P(no step up, as the student began at their upper level). That level can be low.",
        ),
        Field("p_never_learned", "double", "P(no step up, and still at their lower level)."),
    ),
)

_SUMMARY = (
    Field("n_steps", "bigint", "Its rows in `steps`."),
    Field("percent_correct", "double", "The share of those that are correct, from 0 to 100."),
    Field("n_curves", "bigint", "Its curves that have a spikiness."),
    Field("spikiness", "double", "The mean spikiness of those curves."),
    Field("final_knowledge", "double", "The mean final knowledge of all its curves."),
    Field("percent_mastered", "double", "The share of all its curves that end at mastery."),
    Field("practice_after_mastery", "double", "Mean opportunities after mastery, where reached."),
    Field("percent_learned", "double", "The share of its curves whose status is learned."),
    Field("percent_knew_it", "double", "The share whose status is knew_it."),
    Field("percent_not_yet", "double", "The share whose status is not_yet."),
    Field(
        "percent_wheel_spinning",
        "double",
        "The share of all its curves that are wheel-spinning. Null if none has ten steps.",
    ),
    Field("p_learned", "double", "The mean `p_learned`, which counts unsure curves too."),
)

VERDICT_FIELDS = (
    Field("verdict", "string", "sudden, gradual, shape_unclear, no_learning or cannot_tell."),
    Field("verdict_reason", "string", "Why, in a sentence."),
    Field(
        "rise",
        "double",
        "The percentage points that practice adds to the chance of a right answer, for the same "
        "students and problems. Null with too few students, or problems in a fixed order.",
    ),
    Field("rise_low", "double", "The low end of its 95% interval."),
    Field("rise_high", "double", "The high end."),
    Field("rise_by", "int", "The opportunity that the rise runs to, from the first. At most 10."),
    Field(
        "z_over_gradual",
        "double",
        "How much better one jump predicts held-out students than a gradual climb, as a z. "
        "Null where the shape was not tested.",
    ),
    Field("z_over_streaks", "double", "The same, against jumps up and down around a trend."),
)

KC_SUMMARY = Table(
    "kc_summary",
    "KC",
    ("kc",),
    (
        KC,
        Field("n_students", "bigint", "The students who practised it."),
        *_SUMMARY,
        *VERDICT_FIELDS,
    ),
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
            "discrimination",
            "double",
            "The slope of its answers on `p_correct_adjusted`: 1 if abler students do as much "
            "better as predicted, and 0 if they miss it as often as weak ones.",
        ),
        Field("discrimination_low", "double", "The low end of its 95% interval."),
        Field("discrimination_high", "double", "The high end."),
        Field("n_compared", "bigint", "The students who did it, and went on with the KC."),
        Field(
            "effect",
            "double",
            "What a step of this problem adds to the chance of learning, over the KC's other "
            "problems. Null if it cannot be tested.",
        ),
        Field("effect_low", "double", "The low end of its 95% interval."),
        Field("effect_high", "double", "The high end."),
        Field("standard_error", "double", "The effect's, clustered by student."),
        Field("p_value", "double", "Two-sided, for no effect."),
        Field("q_value", "double", "The Benjamini-Hochberg adjustment, over all tested problems."),
        Field("stands_out", "boolean", "Whether `q_value` is at most 0.05. See `effect`'s sign."),
    ),
)
