"""What only the whole log can show: its duplicates, its retries, and its counts."""

import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.logs.accounting import RowCounts
from justlearned.logs.actions import ORDER, PROBLEM_STEP, find_actions
from justlearned.logs.choices import duplicates, repeats
from justlearned.logs.log import Log
from justlearned.logs.reader import fields_of
from justlearned.logs.spark.batches import COUNTS, Batches, counts_as_json

_IDS_ON_THE_DRIVER = 5_000_000

_ARE_SEVERAL_ACTIONS = (
    "least(max(unix_seconds(time)) - min(unix_seconds(time)), "
    f"max(school_clock) - min(school_clock)) > {duplicates.CLOCK_SLACK} "
    "OR min(problem) != max(problem) OR min(sequence) != max(sequence) "
    "OR min(outcome) != max(outcome)"
)


def shares_ids(rows: DataFrame, n_rows: int) -> bool:
    ids = rows.where("action_id IS NOT NULL").selectExpr(
        "xxhash64(export, student_id, action_id) AS id"
    )
    if n_rows <= _IDS_ON_THE_DRIVER:  # in a third of the time that a shuffle takes
        return not np.diff(np.sort(ids.toArrow()["id"])).all()
    return bool(ids.selectExpr("count(id) > count(DISTINCT id)").collect()[0][0])


def mark_duplicates(rows: DataFrame) -> DataFrame:
    """Marks the later repeats of an action and its KCs within one export."""
    window = (
        "PARTITION BY export, action_id, student_id, kcs, status ORDER BY file_number, position"
    )
    repeated = f"status = 'used' AND action_id IS NOT NULL AND row_number() OVER ({window}) > 1"
    status = f"IF({repeated}, 'duplicate', status) AS status"
    return rows.selectExpr(*(status if name == "status" else name for name in rows.columns))


def check_duplicates(rows: DataFrame, log: Log) -> None:
    """Raises if rows of one export that were taken for one action may be several."""
    if log.settings.duplicates:
        return
    rows = rows.where("status IN ('used', 'duplicate')")
    graded = rows.where("action_id IS NOT NULL AND outcome IS NOT NULL")
    if log.layout.has("action_id"):
        are_several = F.expr(f"{_ARE_SEVERAL_ACTIONS} AS are")
        by_id = graded.groupBy("export", "student_id", "action_id").agg(are_several)
        duplicates.refuse_shared_ids(not by_id.where("are").isEmpty())
    elif log.layout.has("order") and (n_marked := rows.where("status = 'duplicate'").count()):
        tied = F.expr("IF(min(action_id) != max(action_id), count(*), 0) AS n")
        total = graded.groupBy("export", "student_id", "kcs", *ORDER).agg(tied).selectExpr("sum(n)")
        duplicates.refuse_tied_orders(total.collect()[0][0] or 0, n_marked)


def judge_repeats(rows: DataFrame, log: Log) -> str | None:
    """Goes by all the rows of some students, picked by a hash of their ids."""
    order = (*ORDER, "file_number", "position")
    graded = rows.where("status = 'used' AND outcome IS NOT NULL")
    needed = graded.select(*order, *PROBLEM_STEP, "action_id", "attempt", "outcome", "kcs")
    table = needed.orderBy(F.xxhash64("student_id"), *order).limit(repeats.JUDGED_ROWS).toArrow()
    fields = fields_of(table)
    actions = find_actions(fields, np.ones(len(table), bool))
    return repeats.judge_repeats(fields, actions.leading, log.grain)


def count_rows(rows: DataFrame, as_read: bool) -> RowCounts:
    """The reader counted each batch. Where statuses have changed since, rows are counted again."""

    def count(batches: Batches) -> Iterator[pa.RecordBatch]:
        return (pa.record_batch({COUNTS: [counts_as_json(batch)]}) for batch in batches)

    if as_read:
        parts = rows.select(COUNTS).dropna()
    else:
        parts = rows.drop(COUNTS, "action_id").mapInArrow(count, f"{COUNTS} string")
    counts = RowCounts()
    for (part,) in parts.collect():
        counts.add(json.loads(part))
    return counts
