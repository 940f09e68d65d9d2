"""Arithmetic on the fields of a row, written once for both Spark SQL and plain Python.

As in SQL, a missing operand gives a missing result, and flags count as 0 and 1.
"""

import operator
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from typing import Any

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Value:
    sql: str
    of: Callable[[Row], Any]
    """The value on one row, or None."""
    needs: Callable[[Set[str]], bool]
    """Whether it can be computed from these fields alone."""

    def __add__(self, other: "Value | float") -> "Value":
        return _combine("({} + {})", operator.add, self, other)

    def __sub__(self, other: "Value | float") -> "Value":
        return _combine("({} - {})", operator.sub, self, other)

    def __mul__(self, other: "Value | float") -> "Value":
        return _combine("({} * {})", operator.mul, self, other)

    def __truediv__(self, other: "Value | float") -> "Value":
        return _combine("({} / nullif({}, 0))", lambda a, b: a / b if b else None, self, other)

    def __mod__(self, other: "Value | float") -> "Value":
        return _combine("pmod({}, {})", operator.mod, self, other)

    def __ge__(self, other: "Value | float") -> "Value":
        return _combine("double({} >= {})", operator.ge, self, other)

    def __lt__(self, other: "Value | float") -> "Value":
        return _combine("double({} < {})", operator.lt, self, other)


def field(name: str) -> Value:
    return Value(f"double({name})", operator.itemgetter(name), lambda fields: name in fields)


def field_is(name: str, word: str) -> Value:
    return Value(f"double({name} = '{word}')", lambda row: row[name] == word, field(name).needs)


def constant(number: float) -> Value:
    return Value(f"{float(number)}D", lambda _: number, lambda _: True)


def opposite(flag: Value) -> Value:
    return constant(1) - flag


def either(preferred: Value, fallback: Value) -> Value:
    """The first of the two that is not missing."""
    first, second = preferred.of, fallback.of
    return Value(
        f"coalesce({preferred.sql}, {fallback.sql})",
        lambda row: second(row) if (value := first(row)) is None else value,
        lambda fields: preferred.needs(fields) or fallback.needs(fields),
    )


def clipped(value: Value, least: float, most: float) -> Value:
    """Within the bounds. A missing value becomes the least."""
    raised = _combine("greatest({}, {})", max, either(value, constant(least)), least)
    return _combine("least({}, {})", min, raised, most)


def _combine(
    template: str, operation: Callable[[Any, Any], Any], left: Value, other: Value | float
) -> Value:
    right = other if isinstance(other, Value) else constant(other)
    first, second = left.of, right.of

    def of(row: Row) -> Any:
        a, b = first(row), second(row)
        return None if a is None or b is None else operation(a, b)

    return Value(
        template.format(left.sql, right.sql),
        of,
        lambda fields: left.needs(fields) and right.needs(fields),
    )
