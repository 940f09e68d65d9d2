"""Rewords the one piece of Spark SQL that Sail would answer wrongly rather than refuse."""

import re

from justlearned.engines.engine import NeedsSparkError

_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|--[^\n]*"""
_ROW = r"\(([^()'\",]+(?:,[^()'\",]+)+)\)"
_OPENING = r"(?:\b(?:on|where|having|when|and|or|not|select)|\()\s*"
_COMPARISON = r"\s*[=<>!]+\s*"
_SIMPLE_PAIR = re.compile(rf"{_TEXT}|({_OPENING}){_ROW}({_COMPARISON}){_ROW}", re.IGNORECASE)
_ANY_PAIR = re.compile(rf"\){_COMPARISON}\((?!\s*select\b)(?:[^()]|\([^()]*\))*?,", re.IGNORECASE)


def by_position(query: str) -> str:
    """In `(a, b) = (c, d)`, Spark pairs values by position and Sail by name. This names them."""

    def reworded(found: re.Match[str]) -> str:
        opening, left, comparison, right = found.groups()
        return f"{opening} {_struct(left)}{comparison}{_struct(right)}" if left else found[0]

    query = _SIMPLE_PAIR.sub(reworded, query)
    if _ANY_PAIR.search(re.sub(_TEXT, "''", query)):
        raise NeedsSparkError("Comparing rows of expressions, as in (a, f(b)) = (c, d),")
    return query


def _struct(values: str) -> str:
    named = (f"'_{at}', {value}" for at, value in enumerate(values.split(",")))
    return f"named_struct({', '.join(named)})"
