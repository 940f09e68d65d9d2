"""The list of things for a content author to fix."""

from justlearned.tables.declaration import KC, Field, Table

FIXES = Table(
    "fixes",
    "thing to fix",
    ("rank",),
    (
        Field(
            "rank",
            "int",
            "From 1, by `kind` as below. Then problems go by `high`, and KCs by steps.",
        ),
        Field(
            "kind",
            "string",
            "Of a problem: able_students_miss or rarely_right. Of a KC: no_learning, "
            "wheel_spinning, already_known or wasted_practice.",
        ),
        KC,
        Field("problem", "string", "The problem. Null if the row is about the whole KC."),
        Field("n_students", "bigint", "The students who did it."),
        Field("n_steps", "bigint", "The steps at stake."),
        Field("value", "double", "The figure that put it here, as `evidence` describes."),
        Field("low", "double", "The low end of that figure's 95% interval."),
        Field("high", "double", "The high end."),
        Field("evidence", "string", "Why it is listed, in a sentence."),
    ),
)
