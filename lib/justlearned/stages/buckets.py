"""Splits rows into groups for pandas UDFs: many whole students a group, one group a task."""

from itertools import count
from math import ceil

from pyspark.sql import Column, DataFrame, GroupedData
from pyspark.sql import functions as F

MOST_ROWS = 250_000  # a worker holds several copies of its bucket, and may have only 1 GB
FEWEST_ROWS = 50_000  # below this a task costs more to start than to run
BUSY_CORES = 8


def bucket_count(n_rows: int) -> int:
    """Enough buckets to bound a worker's memory and to keep several cores busy."""
    wanted = max(1, ceil(n_rows / MOST_ROWS), min(BUSY_CORES, ceil(n_rows / FEWEST_ROWS)))
    return 1 if wanted == 1 else wanted + wanted % 2


def by_student_buckets(frame: DataFrame, n_rows: int) -> GroupedData:
    """The rows grouped by a new `bucket` column, each student's rows in one group."""
    return by_buckets(frame, F.xxhash64("student_id"), bucket_count(n_rows))


def by_buckets(frame: DataFrame, number: Column, n_buckets: int) -> GroupedData:
    """The rows grouped by `number` modulo `n_buckets`, each group in a partition of its own."""
    labels = F.expr(f"array({', '.join(map(str, _one_label_a_partition(n_buckets)))})")
    labelled = frame.withColumn("bucket", F.get(labels, F.pmod(number, n_buckets).cast("int")))
    # Adaptive execution leaves a stated number of partitions alone.
    return labelled.repartition(n_buckets, "bucket").groupBy("bucket")


def _one_label_a_partition(n_partitions: int) -> list[int]:
    """Spark hashes the labels again, so 0, 1, 2... would leave a third of the partitions empty."""
    labels: dict[int, int] = {}
    candidates = count()
    while len(labels) < n_partitions:
        label = next(candidates)
        labels.setdefault(_spark_hash(label) % n_partitions, label)
    return list(labels.values())


def _spark_hash(value: int) -> int:
    """Spark's `hash` of an int: Murmur3 with seed 42. Only the balance of tasks rests on it."""
    mask = 0xFFFFFFFF

    def rotated(bits: int, by: int) -> int:
        return ((bits & mask) << by | (bits & mask) >> (32 - by)) & mask

    mixed = rotated(42 ^ rotated(value * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64
    mixed = (mixed & mask) ^ 4
    mixed = (mixed ^ mixed >> 16) * 0x85EBCA6B & mask
    mixed = (mixed ^ mixed >> 13) * 0xC2B2AE35 & mask
    mixed ^= mixed >> 16
    return mixed - (mixed >> 31 << 32)
