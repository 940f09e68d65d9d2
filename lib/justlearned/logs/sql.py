"""Pieces of Spark SQL. The readers build text, so that a wide projection is one call to Spark."""

import re
from collections.abc import Iterable

Rewrites = tuple[tuple[str, str], ...]
"""Patterns and replacements, applied in order. They mean the same in Python and in Java."""

_NEEDS_ESCAPE = re.compile(r"[^ !#%&(-\[\]-~]")


def literal(text: str) -> str:
    """`text` as a string constant, whatever quotes, backslashes or ${variables} it holds."""
    return "'" + _NEEDS_ESCAPE.sub(lambda found: f"\\U{ord(found[0]):08x}", text) + "'"


def is_in(value: str, texts: Iterable[str]) -> str:
    listed = ", ".join(map(literal, sorted(texts)))
    return f"{value} IN ({listed})" if listed else "false"


def holds_any(value: str, parts: Iterable[str]) -> str:
    return "(" + " OR ".join(f"contains({value}, {literal(part)})" for part in parts) + ")"


def matches(value: str, pattern: str) -> str:
    return f"{value} RLIKE {literal(pattern)}"


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL") -> str:
    whens = " ".join(f"WHEN {condition} THEN {value}" for condition, value in branches)
    return f"CASE {whens} ELSE {otherwise} END"


def rarely(sql: str, given: str = "0") -> str:
    """The same value, for a branch that few rows take. In `sql`, `_given` is `given`.

    Spark interprets a lambda. That keeps the branch out of the generated Java, which would
    otherwise be one method too large for the JVM to compile, and run three times slower.
    """
    return f"zip_with(array({given}), array(0), (_given, _) -> {sql})[0]"


def rewritten(value: str, rewrites: Rewrites) -> str:
    for pattern, replacement in rewrites:
        for_java = re.sub(r"\\g<(\d)>", r"$\1", replacement)
        value = f"regexp_replace({value}, {literal(pattern)}, {literal(for_java)})"
    return value


def rewrite(text: str, rewrites: Rewrites) -> str:
    """What `rewritten` computes, for one value and without Spark."""
    for pattern, replacement in rewrites:
        text = re.sub(pattern, replacement, text, flags=re.ASCII)
    return text
