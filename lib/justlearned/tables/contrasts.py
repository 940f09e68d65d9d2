"""The tables that compare conditions, classes or schools."""

from justlearned.tables.declaration import KC, Field, Table

_NAMES = (
    Field("by", "string", "The column of `steps`, or the expression, whose values are the levels."),
    Field("level", "string", "The level that is compared."),
    Field("reference", "string", "The level that it is compared with."),
    Field(
        "measure",
        "string",
        "learn_rate, practice, moments_of_learning, percent_mastered, practice_to_mastery or "
        "percent_correct.",
    ),
)
FIGURES = (
    Field("difference", "double", "`value` less `reference_value`."),
    Field("low", "double", "The low end of its 95% interval. Null if the students do not vary."),
    Field("high", "double", "The high end."),
    Field("p_value", "double", "Two-sided, for no difference."),
    Field(
        "q_value", "double", "The Benjamini-Hochberg adjustment, over this table's rows for `by`."
    ),
    Field("value", "double", "The measure at the level."),
    Field("reference_value", "double", "The measure at the reference."),
    Field("n_students", "bigint", "The students behind `value`."),
    Field("n_reference", "bigint", "The students behind `reference_value`."),
)
_RUN = Field("run_id", "string", "The run that made the row. `update` and `erase` do not redo it.")

CONTRASTS = Table(
    "contrasts", "column, level and measure", ("by", "measure", "level"), (*_NAMES, *FIGURES, _RUN)
)
KC_CONTRASTS = Table(
    "kc_contrasts",
    "column, KC, level and measure",
    ("by", "kc", "measure", "level"),
    (KC, *_NAMES, *FIGURES, _RUN),
)
