"""What it takes to declare a log format, and the rules that formats share."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from justlearned.logs.numbers import numeric_answer_sql
from justlearned.logs.sql import case, holds_any

READING = re.compile(r"\b(text|lower|id|number|count|ms|flag|time)_([a-z_]+)\b")
"""In a format's SQL, `number_seconds` is the column `seconds`, read as a number."""

CHOSEN = ("choose", "choice", "radio", "combo", "checkbox", "select", "dropdown", "menu")
FILLED = ("fill", "text", "field", "table", "input", "algebra", "numeric", "open")
NO_KC = "noskill"

IDENTIFYING = (
    *("sequence", "time", "hierarchy", "problem", "problem_view", "step"),
    *("attempt", "outcome", "seconds"),
)
"""Where a log has no id for an action, rows are one action only if they agree in all of these."""


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    title: str
    marks: tuple[tuple[str, ...], ...]
    """A header is of this format if it has all the columns of any one of these."""
    columns: Mapping[str, tuple[str, ...]]
    """Our name for each column that is read, and the format's names for it, best first."""
    fields: Mapping[str, str | tuple[str, ...]]
    """SQL for fields of `transactions`. Of several, the first whose columns all exist is used;
    with none, the field is null. `meant` is the meaning of the column `correct`."""
    grains: tuple[tuple[str | None, str], ...] = ((None, "step"),)
    """The grain that goes with a column, tried in order."""
    identity: tuple[tuple[str, ...], ...] = (("order",),)
    """Rows have an identity if the log has all the columns of any one of these."""
    datashop: bool = False
    """Has DataShop's KC models, levels and outcome words, and no line breaks in cells."""
    numbered_kcs: bool = False
    """KCs are numbers, and 1_13 is two of them."""

    def supplied(self, present: Collection[str]) -> dict[str, str]:
        """The SQL of each field that a log with these columns can supply."""
        chosen = {}
        for name, given in self.fields.items():
            for sql in (given,) if isinstance(given, str) else given:
                if all(column in present for _, column in READING.findall(sql)):
                    chosen[name] = sql
                    break
        return chosen


IS_CHOICE = case(
    [
        (holds_any("lower_answer_type", CHOSEN), "true"),
        (holds_any("lower_answer_type", FILLED), "false"),
    ]
)
IS_NUMBER = numeric_answer_sql("text_answer")


def instant(column: str) -> str:
    """A time in microseconds since 1970."""
    return f"(time_{column}.clock - coalesce(time_{column}.offset, 0) * 1000000L)"


def hint_from_end(is_hint: str, hints_left: int) -> str:
    """Whether this action showed the hint that has `hints_left` more after it."""
    is_that_hint = f"count_hint_level > 0 AND count_hint_level + {hints_left} = count_hint_total"
    return f"({is_hint}) AND {is_that_hint}"
