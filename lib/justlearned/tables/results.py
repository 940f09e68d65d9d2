"""Reads a destination as its last complete run left it."""

import time
from contextlib import suppress
from functools import cached_property

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from justlearned.engines.choice import current
from justlearned.engines.delta_log import Commit
from justlearned.engines.engine import NotDeltaError
from justlearned.errors import JustLearnedError
from justlearned.settings import Settings, stored_settings
from justlearned.tables.catalog import TABLES
from justlearned.tables.destination import Destination
from justlearned.tables.frames import MARK, frame_of
from justlearned.tables.migration import up_to_date
from justlearned.tables.runs import RUNS, Run, require_known_format, version_left_by

_RENEW_SECONDS = 3 * 86400


class Results:
    def __init__(self, spark: SparkSession, destination: Destination, run: Run) -> None:
        self._spark, self.destination, self.run = spark, destination, run
        self._commits: dict[str, dict[int, Commit]] = {}

    @classmethod
    def open(cls, spark: SparkSession, destination: Destination) -> "Results":
        if results := cls.find(spark, destination):
            return results
        raise JustLearnedError(
            f"{destination} holds no complete run. Check the name, or make one with "
            "`justlearned run LOG --out DIR`."
        )

    @classmethod
    def find(cls, spark: SparkSession, destination: Destination) -> "Results | None":
        runs, schema = destination.table(spark, RUNS.name), None
        with suppress(NotDeltaError):
            schema = runs.schema()
        if schema is None or not is_ours(schema):
            return None
        last = runs.read().orderBy("run_number", ascending=False).head(1)
        if not last:
            return None
        require_known_format(last[0]["format_version"], str(destination))
        return cls(spark, destination, Run(**{name: last[0][name] for name in RUNS.names}))

    @property
    def spark(self) -> SparkSession:
        return current(self._spark)

    @property
    def names(self) -> list[str]:
        return sorted([*TABLES, RUNS.name])

    @cached_property
    def settings(self) -> Settings:
        return stored_settings(self.run.settings)

    def table(self, name: str) -> DataFrame:
        """The table as this run left it, even while a later run is publishing."""
        if name == RUNS.name:
            runs = self.destination.table(self.spark, name).read()
            return runs.where(f"run_number <= {self.run.run_number}")
        if name not in TABLES:
            raise JustLearnedError(f"There is no table {name!r}. Try: {', '.join(self.names)}.")
        if not self.has(name):
            return frame_of(self.spark, TABLES[name])
        stored = self.destination.table(self.spark, name).read(self.version(name))
        return up_to_date(stored, TABLES[name], self.settings)

    def require_transactions(self) -> int:
        """How many there are, for a command that works from them."""
        if n_rows := self.table("transactions").count():
            return n_rows
        raise JustLearnedError(
            f"{self.destination} holds a model, but no transactions. Add a log with `update`."
        )

    def has(self, name: str) -> bool:
        """False for a table that the run's format did not have yet."""
        return name in self.run.table_versions

    def version(self, name: str) -> int:
        return version_left_by(self.run.table_versions[name], self._history(name))

    def is_overwritten(self, name: str) -> bool:
        """Whether a later run, finished or not, has written to the table."""
        return self.version(name) != max(self._history(name))

    def renew(self, name: str) -> None:
        """Call this before anything is read, if the table may be written to.

        Delta refuses any version but the latest once its commit is a week old, so a table that
        has rested gets a new commit to be read by.
        """
        has_rested = time.time() - self._history(name)[self.version(name)].made > _RENEW_SECONDS
        if has_rested and not self.is_overwritten(name):
            self.destination.table(self.spark, name).touch()
            del self._commits[name]

    def _history(self, name: str) -> dict[int, Commit]:
        if name not in self._commits:
            self._commits[name] = self.destination.table(self.spark, name).history()
        return self._commits[name]


def is_ours(schema: StructType) -> bool:
    return any(MARK in field.metadata for field in schema)
