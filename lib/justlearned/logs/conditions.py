"""An experiment's conditions, in DataShop's pairs of `Condition Name` and `Condition Type`.

A type is a factor, such as "schedule", and a name is its level, such as "spaced". A factor need not
be in the same pair on every row.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import zip_longest

from justlearned.errors import JustLearnedError
from justlearned.logs.header import Header, key
from justlearned.logs.values.names import tidy
from justlearned.logs.where import steps_column

MOST_FACTORS = 100
_UNTYPED = "condition"


def condition_columns(header: Header) -> dict[str, int]:
    """The positions of `level_0`, `factor_0`, `level_1`... pandas and R number repeated names."""
    columns: dict[str, int] = {}
    for part, name in (("level", "conditionname"), ("factor", "conditiontype")):
        found = (at for at, it in enumerate(header.names) if re.fullmatch(rf"{name}\d*", key(it)))
        columns |= {f"{part}_{pair}": at for pair, at in enumerate(found)}
    return columns if "level_0" in columns else {}


def levels_by_factor(cells: Mapping[str, str | None], taken: Collection[str]) -> dict[str, str]:
    """For one row's `condition_columns`: each factor's column in `steps`, and its level."""
    levels = defaultdict(set)
    for level, factor in zip_longest(_parts(cells, "level"), _parts(cells, "factor")):
        if level:
            levels[steps_column(tidy(factor or _UNTYPED)[:100], taken)].add(tidy(level))
    return {factor: ", ".join(sorted(levels[factor])) for factor in sorted(levels)}


def _parts(cells: Mapping[str, str | None], part: str) -> Iterable[str | None]:
    return (cell for name, cell in cells.items() if name.startswith(part))


def with_factors(extra_columns: list[str], carried: Iterable[str]) -> list[str]:
    """The extra columns of `steps`, with any new factors among the columns that rows carry."""
    factors = sorted(set(carried) - set(extra_columns))
    if len(factors) > MOST_FACTORS:
        raise JustLearnedError(
            f"The log has {len(factors):,} values of Condition Type, and the limit is "
            f"{MOST_FACTORS}. To leave its conditions unread, --set input.conditions=false"
        )
    return [*extra_columns, *factors]
