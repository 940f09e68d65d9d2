"""The students who were erased, held so that they are known again without their ids."""

import hmac
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from pyspark.sql import SparkSession

from justlearned.engines.engine import NotDeltaError
from justlearned.tables.declaration import Field, Table
from justlearned.tables.destination import Destination
from justlearned.tables.frames import conform, frame_of

ERASED_STUDENTS = Table(
    "erased_students",
    "student who was erased",
    ("student_hash",),
    (
        Field("student_hash", "string", "The HMAC-SHA256 of the id."),
        Field("salt", "string", "Its key, which was drawn at random for this destination."),
    ),
)
"""It belongs to no run, so that neither a killed run nor --replace can undo it."""


@dataclass(frozen=True)
class Erased:
    hashes: frozenset[str] = frozenset()
    salt: str = field(default_factory=lambda: secrets.token_hex(16))

    def __contains__(self, student_id: object) -> bool:
        return self._hash(str(student_id)) in self.hashes

    def __len__(self) -> int:
        return len(self.hashes)

    def adding(self, student_ids: Iterable[str]) -> "Erased":
        return Erased(self.hashes | set(map(self._hash, student_ids)), self.salt)

    def _hash(self, student_id: str) -> str:
        return hmac.digest(self.salt.encode(), student_id.encode(), "sha256").hex()


def read_erased(spark: SparkSession, destination: Destination) -> Erased:
    table = destination.table(spark, ERASED_STUDENTS.name)
    with suppress(NotDeltaError):  # what an erase leaves if killed in its first commit
        if table.schema() and (rows := table.read().collect()):
            return Erased(frozenset(row["student_hash"] for row in rows), rows[0]["salt"])
    return Erased()


def write_erased(spark: SparkSession, destination: Destination, erased: Erased) -> None:
    rows = [{"student_hash": it, "salt": erased.salt} for it in sorted(erased.hashes)]
    frame = conform(frame_of(spark, ERASED_STUDENTS, rows), ERASED_STUDENTS)
    destination.table(spark, ERASED_STUDENTS.name).write(frame.coalesce(1), "justlearned erase")
