"""How a stage divides its work, and where it puts a result that is read twice."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from pyspark.sql import DataFrame, GroupedData
from pyspark.sql import functions as F

MOST_ROWS = 250_000  # a worker holds several copies of its bucket, and may have only 1 GB
FEWEST_ROWS = 50_000  # below this a task costs more to start than to run
BUSY_CORES = 8


@dataclass(frozen=True)
class Workspace:
    n_rows: int
    """About how many rows the log has. It only sizes the tasks."""
    materialize: Callable[[str, DataFrame], DataFrame] = lambda _name, frame: frame
    """Computes a frame once, in place of a cache. By default each reader computes it again."""

    @property
    def n_buckets(self) -> int:
        """Enough to bound a worker's memory and to keep several cores busy."""
        n_rows = self.n_rows
        wanted = max(1, ceil(n_rows / MOST_ROWS), min(BUSY_CORES, ceil(n_rows / FEWEST_ROWS)))
        return 1 if wanted == 1 else wanted + wanted % 2

    def by_student(self, frame: DataFrame) -> DataFrame:
        """Brings each student's rows together, once, for all the windows that follow."""
        return frame.repartition(self.n_buckets, "student_id")

    def in_buckets(self, frame: DataFrame, number: str = "xxhash64(student_id)") -> GroupedData:
        """For a grouped UDF: many whole students a group, or whatever else `number` tells apart."""
        numbered = frame.withColumn("bucket", F.expr(f"int(pmod({number}, {self.n_buckets}))"))
        # Buckets are hashed to partitions. With spare partitions, fewer of them have to share.
        return numbered.repartition(2 * self.n_buckets - 1, "bucket").groupBy("bucket")
