"""What it takes to declare a table. The write check, comments and manual all come from this."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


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


STUDENT = Field("student_id", "string", "The student, as the log names them.")
KC = Field("kc", "string", "The knowledge component (skill), as the log names it.")
