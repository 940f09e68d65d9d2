"""Where a run's tables live. Nothing else knows whether they are paths or catalog names."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from justlearned.engines.choice import engine_of
from justlearned.engines.engine import DeltaTable
from justlearned.errors import JustLearnedError
from justlearned.tables.frames import quoted

STAGING = "justlearned_staging"


class Destination(ABC):
    @abstractmethod
    def table(self, spark: SparkSession, name: str) -> DeltaTable: ...

    @abstractmethod
    def stage(self, frame: DataFrame, run_id: str, name: str) -> DataFrame:
        """Write an intermediate result, and read it back."""

    @abstractmethod
    def clear_staging(self, spark: SparkSession) -> None:
        """Remove the intermediate results of this run and of any that died."""

    @abstractmethod
    def prepare(self, spark: SparkSession) -> None:
        """Make sure that tables can be created."""


@dataclass(frozen=True)
class Directory(Destination):
    path: str

    def __str__(self) -> str:
        return self.path

    def table(self, spark: SparkSession, name: str) -> DeltaTable:
        return engine_of(spark).table_at(f"{self.path}/{name}")

    def stage(self, frame: DataFrame, run_id: str, name: str) -> DataFrame:
        # Plain Parquet: nobody else reads it, and a Delta log would cost Spark a second a table.
        path = f"{self.path}/{STAGING}/{run_id}/{name}"
        return engine_of(frame.sparkSession).through_parquet(frame, path)

    def clear_staging(self, spark: SparkSession) -> None:
        engine_of(spark).remove_folder(f"{self.path}/{STAGING}")

    def prepare(self, spark: SparkSession) -> None:
        if Path(self.path).is_file():
            raise JustLearnedError(f"{self} is a file. Give a folder for the results.")
        if (uri := engine_of(spark).elsewhere(self.path)) and not self.table(
            spark, "runs"
        ).schema():
            raise JustLearnedError(
                f"This Spark would put {self} at {uri}. Give that URI if you mean it, or "
                f"file://{self} for a folder that every node has."
            )


@dataclass(frozen=True)
class Schema(Destination):
    name: str
    """`schema` or `catalog.schema`."""

    def __str__(self) -> str:
        return self.name

    @property
    def _quoted(self) -> str:
        return ".".join(quoted(part.strip("`")) for part in self.name.split("."))

    def table(self, spark: SparkSession, name: str) -> DeltaTable:
        return engine_of(spark).table_named(f"{self._quoted}.{quoted(name)}")

    def stage(self, frame: DataFrame, run_id: str, name: str) -> DataFrame:
        table = self.table(frame.sparkSession, f"{STAGING}_{run_id}_{name}")
        table.write(frame, STAGING)
        return table.read()

    def clear_staging(self, spark: SparkSession) -> None:
        for row in spark.sql(f"SHOW TABLES IN {self._quoted} LIKE '{STAGING}_*'").collect():
            spark.sql(f"DROP TABLE IF EXISTS {self._quoted}.{quoted(row['tableName'])}")

    def prepare(self, spark: SparkSession) -> None:
        engine_of(spark).require_spark("A catalog")
        # Even IF NOT EXISTS needs a right on the catalog that a job may lack.
        if not spark.catalog.databaseExists(self._quoted):
            spark.sql(f"CREATE SCHEMA IF NOT EXISTS {self._quoted}")


def destination_of(place: "str | Path | Destination") -> Destination:
    """A folder, given as a path or a URI, or a destination already made."""
    if isinstance(place, Destination):
        return place
    is_uri = re.match(r"[A-Za-z][\w+.-]+:/", str(place))
    return Directory(str(place).rstrip("/") if is_uri else str(Path(place).expanduser().absolute()))
