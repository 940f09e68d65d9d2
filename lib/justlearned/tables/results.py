"""Reads a destination as its last complete run left it."""

from contextlib import suppress
from functools import cached_property

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from justlearned.engines.choice import current
from justlearned.engines.engine import NotDeltaError
from justlearned.errors import JustLearnedError
from justlearned.settings import Settings, stored_settings
from justlearned.tables.catalog import TABLES
from justlearned.tables.destination import Destination
from justlearned.tables.frames import MARK, frame_of
from justlearned.tables.migration import up_to_date
from justlearned.tables.runs import RUNS, Run, require_known_format, version_left_by


class Results:
    def __init__(self, spark: SparkSession, destination: Destination, run: Run) -> None:
        self._spark, self.destination, self.run = spark, destination, run
        self._versions: dict[str, tuple[int, int]] = {}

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
        return cls(spark, destination, Run(**last[0].asDict()))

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

    def has(self, name: str) -> bool:
        """False for a table that the run's format did not have yet."""
        return name in self.run.table_versions

    def version(self, name: str) -> int:
        return self._look_up(name)[0]

    def is_overwritten(self, name: str) -> bool:
        """Whether a later run, finished or not, has written to the table."""
        ours, latest = self._look_up(name)
        return ours != latest

    def _look_up(self, name: str) -> tuple[int, int]:
        """Our version, and the latest."""
        if name not in self._versions:
            commits = self.destination.table(self.spark, name).history()
            ours = version_left_by(self.run.table_versions[name], commits)
            self._versions[name] = (ours, max(commits))
        return self._versions[name]


def is_ours(schema: StructType) -> bool:
    return any(MARK in field.metadata for field in schema)
