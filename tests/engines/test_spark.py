"""The local Spark that justlearned starts."""

import stat
from pathlib import Path

import pyarrow as pa
import pytest

from justlearned.engines.choice import engine_of
from justlearned.engines.spark.engine import SMALL_PARTITIONS

pytestmark = pytest.mark.needs_spark
PART_SIZE = "spark.sql.adaptive.advisoryPartitionSizeInBytes"


def test_sorted_rows_reach_the_driver_in_parts_of_a_bounded_size(spark, monkeypatch):
    monkeypatch.setitem(SMALL_PARTITIONS, PART_SIZE, "20k")
    monkeypatch.setitem(
        SMALL_PARTITIONS, "spark.sql.adaptive.coalescePartitions.minPartitionSize", "1k"
    )
    ordered = spark.range(100_000).orderBy("id", ascending=False)
    parts = engine_of(spark).stream(ordered.selectExpr("id", "spark_partition_id() AS part"))
    rows = pa.concat_tables(parts).to_pandas()
    assert list(rows["id"]) == list(reversed(range(100_000)))
    assert rows["part"].value_counts().max() < 10_000
    assert not set(SMALL_PARTITIONS) & set(spark.conf.getAll)


def test_workers_use_sockets_that_no_other_user_can_reach(spark):
    spark.range(1).mapInArrow(lambda batches: batches, "id long").collect()
    folder = Path(spark.conf.get("spark.python.unix.domain.socket.dir"))
    assert any(path.is_socket() for path in folder.iterdir())
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
