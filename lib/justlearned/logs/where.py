"""The user's own words about a log's columns: the row filter, and the columns to carry through."""

import re
from typing import NamedTuple

from justlearned.errors import JustLearnedError
from justlearned.logs.layout import Layout
from justlearned.logs.numbers import number_sql
from justlearned.settings.input import InputSettings
from justlearned.tables.steps import STEPS

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`]|``)*`|\w+""")
_KEYWORDS = re.compile(
    r"and|or|not|in|is|null|true|false|i?like|rlike|between|case|when|then|else|end|as|\d+", re.I
)
_COMPARISON = r"\s*(?:[=<>!]+|(?:not\s+)?(?:in\s*\(|between\b|[ir]?like\b))\s*"
_COMPARED = re.compile(rf"{_COMPARISON}|\s*is\b", re.I).match
_BEFORE_NUMBER = re.compile(rf"(?:{_COMPARISON}|\s*[-+*/%]\s*)[-+]?\.?\d", re.I).match
_AFTER_NUMBER = re.compile(r"\b\d+\s*[=<>!]+\s*$").search
_NULL_TEST = re.compile(r"\s+is\s+(not\s+)?null", re.I).match
_CALL_OR_TYPED_TEXT = re.compile(r"\s*[(']").match


class Condition(NamedTuple):
    sql: str
    positions: set[int]


def cell(position: int) -> str:
    """A cell's text, which is never null."""
    return f"coalesce(trim(get(_cells, {position})), '')"


def row_condition(layout: Layout, settings: InputSettings) -> Condition:
    """`input.where`, with each column's name replaced by its cell."""
    where = settings.where or "true"
    positions: set[int] = set()

    def resolve(token: re.Match[str]) -> str:
        written, after = token[0], where[token.end() :]
        if not _may_name_column(written, after):
            return written
        name = written[1:-1].replace("``", "`") if written[0] in '`"' else written
        found = layout.header.find(name) or layout.columns.get(name)
        if not found and (written[0] in '`"' or (_COMPARED(after) and written.isidentifier())):
            raise JustLearnedError(
                f"Check input.where: {layout.source} {layout.header.lacks(name)} "
                "Put a name that has spaces in `backticks`, and text in 'single quotes'."
            )
        if not found:
            return written
        positions.update(found)
        text = joined_cells(found)
        if _BEFORE_NUMBER(after) or _AFTER_NUMBER(where[: token.start()]):
            return number_sql(text, settings.decimal_comma)
        return f"nullif({text}, '')" if _NULL_TEST(after) else text

    return Condition(_TOKEN.sub(resolve, where), positions)


def _may_name_column(written: str, after: str) -> bool:
    if written[0] == '"':  # text to Spark, but a column to anyone who knows other SQL
        return bool(_COMPARED(after))
    is_syntax = written[0] == "'" or _KEYWORDS.fullmatch(written) or _CALL_OR_TYPED_TEXT(after)
    return written[0] == "`" or not is_syntax


def joined_cells(positions: tuple[int, ...]) -> str:
    if len(positions) == 1:
        return cell(positions[0])
    filled = ", ".join(f"nullif({cell(at)}, '')" for at in positions)
    return f"concat_ws(', ', {filled})"


def kept_names(settings: InputSettings) -> dict[str, str]:
    """The columns of `input.keep`, by names that Delta allows."""
    names: dict[str, str] = {}
    for column in dict.fromkeys(filter(None, settings.keep)):
        name = re.sub(r"\W+", "_", column.lower()).strip("_") or "kept"
        while name in names or name in STEPS.names:
            name += "_log"
        names[name] = column
    return names


def kept_positions(layout: Layout, settings: InputSettings) -> dict[str, tuple[int, ...]]:
    kept = {}
    for name, column in kept_names(settings).items():
        kept[name] = layout.header.find(column)
        if not kept[name]:
            raise JustLearnedError(
                f"Check input.keep: {layout.source} {layout.header.lacks(column)}"
            )
    return kept
