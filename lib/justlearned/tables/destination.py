"""Where a run's tables live. Nothing else knows whether they are paths or catalog names."""

import re
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameWriter, SparkSession

from justlearned.errors import JustLearnedError
from justlearned.tables.frames import quoted

STAGING = "justlearned_staging"
# Keys come first, and statistics on the other columns would cost more than they could skip.
_PROPERTIES = {"delta.dataSkippingNumIndexedCols": "4"}


class NotDeltaError(Exception):
    """Something has the name, but it is not a Delta table."""


class Destination(ABC):
    @abstractmethod
    def identifier(self, name: str) -> str:
        """How SQL refers to the table."""

    @abstractmethod
    def read(self, spark: SparkSession, name: str, version: int | None = None) -> DataFrame: ...

    @abstractmethod
    def stage(self, frame: DataFrame, run_id: str, name: str) -> DataFrame:
        """Write an intermediate result, and read it back."""

    @abstractmethod
    def clear_staging(self, spark: SparkSession) -> None:
        """Remove the intermediate results of this run and of any that died."""

    @abstractmethod
    def prepare(self, spark: SparkSession) -> None:
        """Make sure that tables can be created."""

    @abstractmethod
    def _save(self, writer: DataFrameWriter, name: str) -> None: ...

    def write(self, frame: DataFrame, name: str, **options: str) -> None:
        """Replace the table's rows and columns, in one commit."""
        writer = frame.write.format("delta").mode("overwrite")
        self._save(writer.options(overwriteSchema="true", **_PROPERTIES, **options), name)

    def append(self, frame: DataFrame, name: str, **options: str) -> None:
        """A table of an earlier format gains the new columns."""
        self._save(
            frame.write.format("delta").mode("append").options(mergeSchema="true", **options), name
        )

    def find(self, spark: SparkSession, name: str) -> DataFrame | None:
        """The table as it is now, or None if nothing has the name."""
        try:
            frame = self.read(spark, name)
            frame.schema  # noqa: B018 - Spark Connect looks a name up only when it must
        except AnalysisException as error:
            if error.getCondition() == "PATH_NOT_FOUND":
                return None
            raise NotDeltaError(name) from error
        return frame


@dataclass(frozen=True)
class Directory(Destination):
    path: str

    def __str__(self) -> str:
        return self.path

    def identifier(self, name: str) -> str:
        return f"delta.{quoted(f'{self.path}/{name}')}"

    def read(self, spark: SparkSession, name: str, version: int | None = None) -> DataFrame:
        reader = spark.read.format("delta")
        pinned = reader if version is None else reader.option("versionAsOf", version)
        return pinned.load(f"{self.path}/{name}")

    def stage(self, frame: DataFrame, run_id: str, name: str) -> DataFrame:
        # Plain Parquet: nobody else reads it, and a Delta log would cost a second a table.
        path = f"{self.path}/{STAGING}/{run_id}/{name}"
        frame.write.parquet(path)
        return frame.sparkSession.read.schema(frame.schema).parquet(not_a_glob(path))

    def clear_staging(self, spark: SparkSession) -> None:
        path = f"{self.path}/{STAGING}"
        if Path(path).is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:  # Spark Connect cannot delete files, but overwriting a folder empties it
            spark.range(0).write.mode("overwrite").parquet(path)

    def prepare(self, spark: SparkSession) -> None:
        if Path(self.path).is_file():
            raise JustLearnedError(f"{self} is a file. Give a folder for the results.")

    def _save(self, writer: DataFrameWriter, name: str) -> None:
        writer.save(f"{self.path}/{name}")


@dataclass(frozen=True)
class Schema(Destination):
    name: str
    """`schema` or `catalog.schema`."""

    def __str__(self) -> str:
        return self.name

    @property
    def _quoted(self) -> str:
        return ".".join(quoted(part.strip("`")) for part in self.name.split("."))

    def identifier(self, name: str) -> str:
        return f"{self._quoted}.{quoted(name)}"

    def read(self, spark: SparkSession, name: str, version: int | None = None) -> DataFrame:
        pin = "" if version is None else f" VERSION AS OF {version}"
        return spark.sql(f"SELECT * FROM {self.identifier(name)}{pin}")

    def stage(self, frame: DataFrame, run_id: str, name: str) -> DataFrame:
        table = f"{STAGING}_{run_id}_{name}"
        self.write(frame, table)
        return self.read(frame.sparkSession, table)

    def clear_staging(self, spark: SparkSession) -> None:
        for row in spark.sql(f"SHOW TABLES IN {self._quoted} LIKE '{STAGING}_*'").collect():
            spark.sql(f"DROP TABLE IF EXISTS {self.identifier(row['tableName'])}")

    def prepare(self, spark: SparkSession) -> None:
        # Even IF NOT EXISTS needs a right on the catalog that a job may lack.
        if not spark.catalog.databaseExists(self._quoted):
            spark.sql(f"CREATE SCHEMA IF NOT EXISTS {self._quoted}")

    def find(self, spark: SparkSession, name: str) -> DataFrame | None:
        # Asked first, because pyspark logs a Java trace for each query that fails.
        exists = spark.catalog.tableExists(self.identifier(name))
        return super().find(spark, name) if exists else None

    def write(self, frame: DataFrame, name: str, **options: str) -> None:
        # A catalog learns of a new table only once it is written. Creating it empty first
        # keeps a killed write from leaving files there that nothing can drop or replace.
        if not frame.sparkSession.catalog.tableExists(self.identifier(name)):
            self._save(
                frame.limit(0).write.format("delta").mode("ignore").options(**_PROPERTIES), name
            )
        super().write(frame, name, **options)

    def _save(self, writer: DataFrameWriter, name: str) -> None:
        writer.saveAsTable(self.identifier(name))


def not_a_glob(path: str) -> str:
    """Spark reads every path as a glob, so brackets and stars in real names are escaped."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def destination_of(place: "str | Path | Destination") -> Destination:
    """A folder, given as a path or a URI, or a destination already made."""
    if isinstance(place, Destination):
        return place
    is_uri = re.match(r"[A-Za-z][\w+.-]+:/", str(place))
    return Directory(str(place).rstrip("/") if is_uri else str(Path(place).expanduser().absolute()))
