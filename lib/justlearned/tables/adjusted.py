"""The tables that hold the adjusted model, and the columns that it adds to steps."""

from justlearned.tables.declaration import KC, Field, Table
from justlearned.tables.logs import PROBLEM, STEP

ADJUSTED = "adjusted"
"""The model's name in `bkt_comparison` and `metrics`."""

ADJUSTED_PARAMS = Table(
    "adjusted_params",
    "KC, and one for all KCs pooled",
    ("kc",),
    (
        Field("kc", "string", "The KC. Null on the pooled values, which serve unseen KCs."),
        Field("share_correct", "double", "Its share of right answers, smoothed toward the log's."),
        Field("ease", "double", "The ease of an item that is not in `adjusted_items`."),
        Field("ability_weight", "double", "What a unit of ability adds to a right answer's logit."),
        Field("gap", "double", "What the step up adds to that logit."),
        Field("spread", "double", "The SD, in logits, of students' talent for this KC."),
        Field("prior", "double", "P(at the upper level from the start), at ability 0."),
        Field("prior_slope", "double", "What a unit of ability adds to the prior's logit."),
        Field("learn", "double", "P(a step up after an opportunity), at ability 0."),
        Field("learn_slope", "double", "What a unit of ability adds to that rate's logit."),
    ),
)

ADJUSTED_ITEMS = Table(
    "adjusted_items",
    "item: a KC, problem and step",
    ("kc", "problem", "step"),
    (
        KC,
        PROBLEM,
        STEP,
        Field("item_steps", "bigint", "Its steps in the training log."),
        Field("item_correct", "bigint", "How many of them were correct."),
        Field(
            "ease",
            "double",
            "A right answer's logit, at ability 0 and half way up the gap. Null if the fit's "
            "sample of a very large KC missed the item.",
        ),
    ),
)

ADJUSTED_FIELDS = (
    Field("p_j_adjusted", "double", "P(just learned) under the adjusted model, given all answers."),
    Field("p_known_adjusted", "double", "That model's P(at the upper level), given all answers."),
    Field("p_correct_adjusted", "double", "That model's P(right), from earlier answers only."),
    Field("ability_elsewhere", "double", "The student's ability in logits, from all other KCs."),
)
