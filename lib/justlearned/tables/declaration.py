"""What it takes to declare a table. The write check, comments and manual all come from this."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

Rows = list[dict[str, Any]]
"""A small table in memory."""

_ARROW_TYPES = {
    "string": pa.string(),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "timestamp": pa.timestamp("us", "UTC"),
}


class Field(NamedTuple):
    name: str
    type: str
    """A Spark SQL type."""
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    row: str
    """What one row stands for."""
    key: tuple[str, ...]
    fields: tuple[Field, ...]

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def ddl(self) -> str:
        return ddl_of(self.fields)


def ddl_of(fields: Iterable[Field]) -> str:
    return ", ".join(f"`{field.name}` {field.type}" for field in fields)


def arrow_type(sql_type: str) -> pa.DataType:
    kind, _, inner = sql_type.removesuffix(">").partition("<")
    if kind == "array":
        return pa.list_(arrow_type(inner))
    if kind == "map":
        return pa.map_(*map(arrow_type, inner.split(",", 1)))
    return _ARROW_TYPES[kind]


STUDENT = Field("student_id", "string", "The student, as the log names them.")
KC = Field("kc", "string", "The knowledge component (skill), as the log names it.")
