"""The user's own words about a log's columns: the row filter, and the columns to carry through."""

import re
from collections.abc import Callable, Collection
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

_OWN_COLUMNS = frozenset(STEPS.names)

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
    tokens = _TOKEN.finditer(where)
    named = {it: at for it in tokens if (at := _column(it[0], where[it.end() :], sample.layout))}
    numeric = {token for token in named if _is_beside_a_number(token)}
    for pair in pairwise(named):
        cells = {cell for token in pair for at in named[token] for cell in sample.at(at)}
        if _are_compared(*pair) and all(map(_fits_a_double, cells - {"", *settings.missing})):
            numeric.update(pair)
    sql, inputs = where, {}
    for token in reversed(named):
        name = f"_cell_{token.start()}"
        inputs[name] = named[token], token in numeric
        if token not in numeric and _NULL_TEST(where[token.end() :]):
            name = f"nullif({name}, '')"
        sql = sql[: token.start()] + name + sql[token.end() :]
    return RowFilter(where, sql, inputs, settings.decimal_comma)


def _is_beside_a_number(token: re.Match[str]) -> bool:
    before, after = token.string[: token.start()], token.string[token.end() :]
    return bool(_AFTER_NUMBER(before) or _BEFORE_NUMBER(after))


def _are_compared(left: re.Match[str], right: re.Match[str]) -> bool:
    before, between = left.string[: left.start()], left.string[left.end() : right.start()]
    are_bounds = before.rstrip().lower().endswith("between") and between.strip().lower() == "and"
    return are_bounds or bool(_JOINS_TWO(between))


def _fits_a_double(cell: str) -> bool:
    """Long ids do not, and two of them must not come out equal."""
    return (value := number(cell)) is not None and abs(value) < 2**53


def _column(written: str, after: str, layout: Layout) -> Positions:
    """The column that a word of the filter names, if it names one."""
    if written[0] == '"' and not _COMPARED(after):  # compared, it is a column, as in other SQL
        return ()
    is_word = written[0] not in "'`\""
    if written[0] == "'" or (
        is_word and (_KEYWORDS.fullmatch(written) or _CALL_OR_TYPED_TEXT(after))
    ):
        return ()
    name = written if is_word else written[1:-1].replace("``", "`")
    found = layout.header.find(name) or layout.columns.get(name, ())
    if not found and (not is_word or (_COMPARED(after) and written.isidentifier())):
        raise JustLearnedError(
            f"Check input.where: {layout.source} {layout.header.lacks(name)} "
            "Put a name that has spaces in `backticks`, and text in 'single quotes'."
        )
    return found


def extra_column_names(settings: InputSettings) -> dict[str, str]:
    """The columns of `input.keep`, by names that Delta allows."""
    names: dict[str, str] = {}
    for column in dict.fromkeys(filter(None, settings.keep)):
        names[steps_column(column, names)] = column
    return names


def steps_column(written: str, taken: Collection[str] = ()) -> str:
    name = re.sub(r"\W+", "_", written.lower()).strip("_") or "kept"
    while name in taken or name in _OWN_COLUMNS:
        name += "_log"
    return name


def extra_column_positions(layout: Layout, settings: InputSettings) -> dict[str, Positions]:
    kept = {}
    for name, column in extra_column_names(settings).items():
        kept[name] = layout.header.find(column)
        if not kept[name]:
            raise JustLearnedError(
                f"Check input.keep: {layout.source} {layout.header.lacks(column)}"
            )
    return kept
