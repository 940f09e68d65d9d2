"""The user's own words about a log's columns: the row filter, and the columns to carry through."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from justlearned.errors import JustLearnedError
from justlearned.logs.choices.sample import Sample
from justlearned.logs.columns import Column
from justlearned.logs.layout import Layout
from justlearned.logs.values.numbers import number
from justlearned.settings.input import InputSettings
from justlearned.tables.steps import STEPS

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`]|``)*`|\w+""")
_KEYWORDS = re.compile(
    r"and|or|not|in|is|null|true|false|i?like|rlike|between|case|when|then|else|end|as|\d+", re.I
)
_COMPARISON = r"\s*(?:[=<>!]+|(?:not\s+)?(?:in\s*\(|between\b|[ir]?like\b))\s*"
_OPERATOR = rf"(?:{_COMPARISON}|\s*[-+*/%]\s*)"
_COMPARED = re.compile(rf"{_COMPARISON}|\s*is\b", re.I).match
_BEFORE_NUMBER = re.compile(rf"{_OPERATOR}[-+]?\.?\d", re.I).match
_AFTER_NUMBER = re.compile(r"\b\d+\s*[-+*/%=<>!]+\s*$").search
_JOINS_TWO = re.compile(rf"\)*{_OPERATOR}(?:(?:abs|greatest|least)?\()*", re.I).fullmatch
_NULL_TEST = re.compile(r"\s+is\s+(not\s+)?null", re.I).match
_CALL_OR_TYPED_TEXT = re.compile(r"\s*[(']").match

Positions = tuple[int, ...]


class RowFilter(NamedTuple):
    written: str
    sql: str
    """Over the columns of `types`."""
    inputs: dict[str, tuple[Positions, bool]]
    """Each column's cells, and whether they are read as a number."""
    decimal_comma: bool | None

    @property
    def positions(self) -> set[int]:
        return {at for positions, _ in self.inputs.values() for at in positions}

    @property
    def types(self) -> dict[str, str]:
        return {
            name: "double" if is_number else "string"
            for name, (_, is_number) in self.inputs.items()
        }

    def arrays(self, text: Callable[[Positions, set[str]], Column]) -> dict[str, pa.Array]:
        def read(positions: Positions, is_number: bool) -> pa.Array:
            cells = text(positions, set())
            if not is_number:
                return cells.array().fill_null("")
            values = [number(cell or "", self.decimal_comma) for cell in cells.values.to_pylist()]
            return pa.array(values, pa.float64()).take(cells.codes)

        return {name: read(*how) for name, how in self.inputs.items()}


def row_filter(sample: Sample, settings: InputSettings) -> RowFilter:
    """A column is a number beside a number, or beside another column if both hold only numbers."""
    where = settings.where or ""
    named = {
        it: at
        for it in _TOKEN.finditer(where)
        if (at := _column(it[0], where[it.end() :], sample.layout))
    }
    numeric = {
        it
        for it in named
        if _BEFORE_NUMBER(where[it.end() :]) or _AFTER_NUMBER(where[: it.start()])
    }
    for left, right in pairwise(named):
        between = where[left.end() : right.start()]
        is_range = between.strip().lower() == "and" and re.search(
            r"between\s*$", where[: left.start()], re.I
        )
        cells = {cell for it in (left, right) for at in named[it] for cell in sample.at(at)} - {
            "",
            *settings.missing,
        }
        if (is_range or _JOINS_TWO(between)) and all(
            len(it) < 16 and number(it) is not None for it in cells
        ):
            numeric |= {left, right}
    sql, inputs = where, {}
    for token in reversed(named):
        name = f"_cell_{token.start()}"
        inputs[name] = named[token], token in numeric
        is_null_test = token not in numeric and _NULL_TEST(where[token.end() :])
        sql = (
            sql[: token.start()]
            + (f"nullif({name}, '')" if is_null_test else name)
            + sql[token.end() :]
        )
    return RowFilter(where, sql, inputs, settings.decimal_comma)


def _column(written: str, after: str, layout: Layout) -> Positions:
    """The column that a word of the filter names, if it names one."""
    if written[0] == '"':  # text to Spark, but a column to anyone who knows other SQL
        is_syntax = not _COMPARED(after)
    else:
        is_syntax = bool(
            written[0] == "'" or _KEYWORDS.fullmatch(written) or _CALL_OR_TYPED_TEXT(after)
        )
    if is_syntax and written[0] != "`":
        return ()
    name = written[1:-1].replace("``", "`") if written[0] in '`"' else written
    found = layout.header.find(name) or layout.columns.get(name, ())
    if not found and (written[0] in '`"' or (_COMPARED(after) and written.isidentifier())):
        raise JustLearnedError(
            f"Check input.where: {layout.source} {layout.header.lacks(name)} "
            "Put a name that has spaces in `backticks`, and text in 'single quotes'."
        )
    return found


def kept_names(settings: InputSettings) -> dict[str, str]:
    """The columns of `input.keep`, by names that Delta allows."""
    names: dict[str, str] = {}
    for column in dict.fromkeys(filter(None, settings.keep)):
        name = re.sub(r"\W+", "_", column.lower()).strip("_") or "kept"
        while name in names or name in STEPS.names:
            name += "_log"
        names[name] = column
    return names


def kept_positions(layout: Layout, settings: InputSettings) -> dict[str, Positions]:
    kept = {}
    for name, column in kept_names(settings).items():
        kept[name] = layout.header.find(column)
        if not kept[name]:
            raise JustLearnedError(
                f"Check input.keep: {layout.source} {layout.header.lacks(column)}"
            )
    return kept
