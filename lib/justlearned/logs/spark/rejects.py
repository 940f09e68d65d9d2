"""Keeps each rejected row once, however many exports hold it, and only until it is mended.

Such a row is known by its text. It keeps its first place, and takes that place if it is mended.
"""

from collections.abc import Collection

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.logs.overlap.versions import STORE
from justlearned.logs.spark.overlap import PLACE
from justlearned.tables.logs import REJECTED_ROWS


def _numbered(rows: DataFrame, has_key: bool) -> DataFrame:
    """With `line`, which tells equal texts apart. With no key, so does the file's name."""
    text = "text" if has_key else "text, source"
    nth = f"row_number() OVER (PARTITION BY export, {text} ORDER BY file_number, position)"
    return rows.withColumn("line", F.expr(f"xxhash64({text}, {nth})"))


def mark_retried(rows: DataFrame, rejected: DataFrame, has_key: bool) -> DataFrame:
    """Adds `was_rejected`, and the place that such a row had. Every row must have its `text`."""
    before = _numbered(rejected.withColumn("export", F.lit(STORE)), has_key)
    now = _numbered(rows.join(rejected.select("text").distinct(), "text", "semi"), has_key)
    old_places = before.select("line", *(F.col(name).alias(f"old_{name}") for name in PLACE))
    again = now.select("line", *PLACE).join(old_places, "line", "inner").drop("line")
    marked = rows.join(again, PLACE, "left")
    return marked.withColumn("was_rejected", F.col("old_position").isNotNull())


def still_rejected(
    rows: DataFrame, stored: DataFrame | None, has_key: bool, superseded: Collection[int]
) -> DataFrame:
    """The whole of `rejected_rows`. `superseded` are the files that later ones repeat in full."""
    names = [*REJECTED_ROWS.names, "export"]
    rejected = rows.where("status = 'rejected'").select(names)
    if stored is not None:
        mended = rows.where("was_rejected AND status != 'rejected'")
        mended = mended.select(*(F.col(f"old_{name}").alias(name) for name in PLACE))
        rejected = rejected.union(stored.withColumn("export", F.lit(STORE)).select(names))
    by_line = "OVER (PARTITION BY line ORDER BY"
    latest = _numbered(rejected, has_key).selectExpr(
        *(name for name in names if name not in PLACE),
        *(f"first_value({name}) {by_line} file_number, position) AS {name}" for name in PLACE),
        "file_number AS last_seen_in",
        f"row_number() {by_line} export DESC) AS age",
    )
    left = latest.where((F.col("age") == 1) & ~F.col("last_seen_in").isin(-1, *superseded))
    left = left if stored is None else left.join(mended, PLACE, "anti")
    return left.select(REJECTED_ROWS.names)
