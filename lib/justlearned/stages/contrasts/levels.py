"""Finds the factor that the user named, and the levels of it that can be compared."""

import re
from typing import NamedTuple

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from justlearned.contrasts.rows import FEWEST_STUDENTS
from justlearned.engines.choice import engine_of
from justlearned.errors import JustLearnedError
from justlearned.logs.header import listed
from justlearned.logs.where import steps_column
from justlearned.tables.frames import quoted
from justlearned.text import set_option

MOST_LEVELS = 500


class Factor(NamedTuple):
    name: str
    value: Column
    levels: list[str]
    """Those with enough students. The reference comes first."""
    n_too_small: int

    def numbering(self, steps: DataFrame) -> DataFrame:
        """Adds `level`: its place in `levels`, or for any other value their number."""
        place = F.array_position(F.array(*map(F.lit, self.levels)), self.value).cast("int")
        level = F.when(place > 0, place - 1).otherwise(len(self.levels))
        own = ("student_id", "kc", "problem", "step", "step_number", "correct", "ability_elsewhere")
        return steps.select(*own, level.alias("level"))


def find_factor(
    steps: DataFrame, by: str, reference: str | None, extra_columns: list[str]
) -> Factor:
    name, value = _column(steps, by, extra_columns)
    pairs = steps.select(value.alias("level"), "student_id").dropna().distinct()
    sizes = pairs.groupBy("level").count()
    large = sizes.where(f"count >= {FEWEST_STUDENTS}").limit(MOST_LEVELS + 1).collect()
    levels, n_levels = sorted(row["level"] for row in large), sizes.count()
    if len(levels) > MOST_LEVELS:
        raise JustLearnedError(
            f"{name} has over {MOST_LEVELS} levels, which is the limit. Group them, with SQL."
        )
    if len(levels) < 2:
        raise JustLearnedError(
            f"A contrast needs two levels with {FEWEST_STUDENTS} students or more, and {name} has "
            f"{len(levels)} of {n_levels:,}. Choose another column."
        )
    if reference is not None and reference not in levels:
        raise JustLearnedError(
            f"{name} has no level {reference!r} with {FEWEST_STUDENTS} students or more. "
            f"Choose from: {listed(levels)}."
        )
    levels.sort(key=lambda level: level != reference)
    return Factor(name, value, levels, n_levels - len(levels))


def _column(steps: DataFrame, by: str, extra_columns: list[str]) -> tuple[str, Column]:
    """By its name in the log or in `steps`. Failing that, anything with a call in it is SQL."""
    names = [
        it for it in (steps_column(by), by.lower()) if it in (*extra_columns, "problem", "step")
    ]
    if names:
        return names[0], F.col(quoted(names[0]))
    columns = f"The columns carried from the log are: {listed(extra_columns) or 'none'}."
    if not re.search(r"\w\(|\bcase\b|[<>=]", by, re.IGNORECASE):
        raise JustLearnedError(
            f"steps has no column {by!r}. {columns} To carry this one, run the log again with "
            f"{set_option('input.keep', by)}"
        )
    value = F.expr(engine_of(steps.sparkSession).in_dialect(by)).cast("string")
    try:
        steps.select(value).columns  # noqa: B018 (Spark Connect analyses nothing until it is asked)
    except PySparkException as error:
        cause = str(error).partition("\n")[0][:100]
        raise JustLearnedError(
            f"--by is not a column, or SQL on steps ({cause}). {columns}"
        ) from None
    return by, value
