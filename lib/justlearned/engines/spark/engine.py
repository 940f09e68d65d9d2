"""The engine for clusters, catalogs, cloud storage and the largest logs."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.engines.engine import DeltaTable, Engine
from justlearned.engines.spark.session import ON_ONE_MACHINE
from justlearned.engines.spark.tables import CatalogTable, PathTable
from justlearned.kernels.arrays import Floats
from justlearned.kernels.moments import Moments
from justlearned.kernels.ridge import solve_directly

SMALL_PARTITIONS = {
    "spark.sql.adaptive.coalescePartitions.initialPartitionNum": "1000",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "16m",  # compressed; merged up to this
}


class SparkEngine(Engine):
    KEEPS_ROW_ORDER = True

    @property
    def title(self) -> str:
        return f"Spark {self.spark.version}"

    def require_spark(self, what: str) -> None:
        pass

    def require_room(self, n_bytes: float) -> None:
        """Spark holds only a few tasks in memory at once."""

    def elsewhere(self, path: str) -> str | None:
        """A path with no scheme is on HDFS under YARN, and on DBFS in Databricks."""
        if not path.startswith("/") or path.startswith("/Volumes/"):
            return None
        if "DATABRICKS_RUNTIME_VERSION" in os.environ:
            return f"dbfs:{path}"
        default = self.spark.sql("SET fs.defaultFS").collect()[0]["value"]
        is_remote = ":" in default and not default.startswith("file:")
        return f"{default.removesuffix('/')}{path}" if is_remote else None

    def table_at(self, path: str) -> DeltaTable:
        return PathTable(self.spark, path)

    def table_named(self, identifier: str) -> DeltaTable:
        return CatalogTable(self.spark, identifier)

    def through_parquet(self, frame: DataFrame, path: str) -> DataFrame:
        frame.write.parquet(path)
        return self.spark.read.schema(frame.schema).parquet(not_a_glob(path))

    @contextmanager
    def scratch(self) -> Iterator[Callable[[str, DataFrame], DataFrame]]:
        """Serverless Spark has no cache, and computes a frame each time that it is read."""
        with ExitStack() as cached:

            def cache(_name: str, frame: DataFrame) -> DataFrame:
                with suppress(PySparkException):
                    cached.callback(frame.persist(StorageLevel.DISK_ONLY).unpersist)
                return frame

            yield cache

    def remove_folder(self, path: str) -> None:
        if Path(path).is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:  # Spark Connect cannot delete files, but overwriting a folder empties it
            self.spark.range(0).write.mode("overwrite").parquet(path)

    def in_dialect(self, sql: str) -> str:
        return sql

    def stream(self, frame: DataFrame) -> Iterator[pa.Table]:
        """Spark streams only Python rows, which is slow, so each of ours holds an Arrow batch."""
        with self._small_partitions():
            rows = frame.mapInArrow(_packed, "batch binary").toLocalIterator(
                prefetchPartitions=True
            )
        for (packed,) in rows:
            yield pa.ipc.open_stream(packed).read_all()

    @contextmanager
    def _small_partitions(self) -> Iterator[None]:
        """The driver takes a whole partition at once, and a local session sorts into very few."""
        with ExitStack() as changed:
            with suppress(PySparkException):  # serverless Spark may refuse to show a setting
                if self.spark.conf.get(ON_ONE_MACHINE, None):
                    for setting, value in SMALL_PARTITIONS.items():
                        self.spark.conf.set(setting, value)
                        changed.callback(self.spark.conf.unset, setting)
            yield

    def solve(self, moments: Moments, with_intercept: bool) -> tuple[Floats, float]:
        """MLlib's fit to a few rows that have exactly the moments of all the rows."""
        from pyspark.ml.functions import array_to_vector  # slow to import
        from pyspark.ml.regression import LinearRegression

        if len(moments.mean) == 1:  # MLlib refuses a model with no features
            return solve_directly(moments, with_intercept)
        rows = moments.equivalent_rows()
        table = pa.table({"terms": list(rows[:, :-1]), "label": rows[:, -1]})
        features = array_to_vector(F.col("terms")).alias("features")
        training = self.spark.createDataFrame(table).coalesce(1).select(features, "label")
        model = LinearRegression(solver="normal", fitIntercept=with_intercept).fit(training)
        return np.asarray(model.coefficients.toArray()), model.intercept

    @contextmanager
    def naming_jobs(self, stage: str) -> Iterator[None]:
        """By tag everywhere, and by description where Spark allows one."""
        tag = f"justlearned-{stage}".replace(" ", "-")
        with suppress(Exception):
            self.spark.addTag(tag)
            self.spark.sparkContext.setJobDescription(f"justlearned: {stage}")
        try:
            yield
        finally:
            with suppress(Exception):
                self.spark.removeTag(tag)
                self.spark.sparkContext.setJobDescription("")


def _packed(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    for batch in batches:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
            writer.write_batch(batch)
        yield pa.record_batch({"batch": [sink.getvalue().to_pybytes()]})


def not_a_glob(path: str) -> str:
    """Spark reads every path as a glob, so brackets and stars in real names are escaped."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)
