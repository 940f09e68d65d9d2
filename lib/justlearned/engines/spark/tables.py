"""Delta tables through Spark's own connector."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from deltalake.exceptions import DeltaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from justlearned.engines import delta_log
from justlearned.engines.delta_log import Commit
from justlearned.engines.engine import DeltaTable, NotDeltaError
from justlearned.engines.failures import IS_FORBIDDEN

_CHECKS_RETENTION = "spark.databricks.delta.retentionDurationCheck.enabled"
_LOST_A_RACE = re.compile(
    "DELTA_(CONCURRENT|PROTOCOL_CHANGED|METADATA_CHANGED)|ALREADY_EXISTS|NON_EMPTY"
)


@dataclass(frozen=True)
class PathTable(DeltaTable):
    spark: SparkSession
    location: str

    @property
    def _identifier(self) -> str:
        return "delta.`" + self.location.replace("`", "``") + "`"

    def schema(self) -> StructType | None:
        try:
            return self.read().schema
        except AnalysisException as error:
            if error.getCondition() == "PATH_NOT_FOUND":
                return None
            if re.search(IS_FORBIDDEN, str(error)):
                raise
            raise NotDeltaError(self.location) from error

    def read(self, version: int | None = None) -> DataFrame:
        reader = self.spark.read.format("delta")
        pinned = reader if version is None else reader.option("versionAsOf", version)
        return pinned.load(self.location)

    def write(self, frame: DataFrame, note: str, append: bool = False) -> None:
        if append:  # a table of an earlier format gains the new columns
            self._save(frame, "append", mergeSchema="true", userMetadata=note)
        else:
            self._replace(frame, userMetadata=note)

    def write_turn(self, frame: DataFrame, turn: int) -> None:
        try:
            self._replace(frame, txnAppId=self.TURNS, txnVersion=str(turn))
        except PySparkException as error:
            if not _LOST_A_RACE.search(str(error)):
                raise

    def history(self, limit: int = 1000) -> dict[int, Commit]:
        commits = self.spark.sql(f"DESCRIBE HISTORY {self._identifier} LIMIT {limit}")
        # Collected as they are, since selecting from a command's result would start a job.
        return {
            it["version"]: Commit(it["userMetadata"], it["timestamp"].timestamp())
            for it in commits.collect()
        }

    def touch(self) -> None:
        """Spark skips a write of no rows."""
        touched = f"'justlearned.touched' = '{time.time():.0f}'"
        self.spark.sql(f"ALTER TABLE {self._identifier} SET TBLPROPERTIES ({touched})")

    def delete_history(self) -> tuple[bool, bool]:
        """Spark has no command that deletes a log's entries before they expire."""
        uri = urlparse(
            self.spark.sql(f"DESCRIBE DETAIL {self._identifier}").collect()[0]["location"]
        )
        folder = Path(url2pathname(uri.path))
        if uri.scheme == "file" and (folder / "_delta_log").is_dir():
            with suppress(DeltaError):  # it has features that only Spark knows
                delta_log.delete_history(folder)
                return True, True
        try:
            before = self.spark.conf.get(_CHECKS_RETENTION, "true")
            self.spark.conf.set(_CHECKS_RETENTION, "false")
        except PySparkException:  # serverless Spark allows few settings
            return False, False
        try:
            self.spark.sql(f"VACUUM {self._identifier} RETAIN 0 HOURS")
        finally:
            self.spark.conf.set(_CHECKS_RETENTION, before or "true")
        return True, False

    def vacuum(self) -> None:
        self.spark.sql(f"VACUUM {self._identifier}")

    def _replace(self, frame: DataFrame, **options: str) -> None:
        self._save(frame, "overwrite", overwriteSchema="true", **self.PROPERTIES, **options)

    def _save(self, frame: DataFrame, mode: str, **options: str) -> None:
        frame.write.format("delta").mode(mode).options(**options).save(self.location)


class CatalogTable(PathTable):
    """Its `location` is its quoted name."""

    @property
    def _identifier(self) -> str:
        return self.location

    def schema(self) -> StructType | None:
        # Asked first, because pyspark logs a Java trace for each query that fails.
        return super().schema() if self.spark.catalog.tableExists(self.location) else None

    def read(self, version: int | None = None) -> DataFrame:
        pin = "" if version is None else f" VERSION AS OF {version}"
        return self.spark.sql(f"SELECT * FROM {self.location}{pin}")

    def _replace(self, frame: DataFrame, **options: str) -> None:
        # A catalog learns of a new table only once it is written. Creating it empty first
        # keeps a killed write from leaving files there that nothing can drop or replace.
        if not self.spark.catalog.tableExists(self.location):
            self._save(frame.limit(0), "ignore", **self.PROPERTIES)
        super()._replace(frame, **options)

    def _save(self, frame: DataFrame, mode: str, **options: str) -> None:
        frame.write.format("delta").mode(mode).options(**options).saveAsTable(self.location)
