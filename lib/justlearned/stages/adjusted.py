"""Fits the adjusted model, and gives steps what it needs to trace them."""

from typing import NamedTuple

import pandas as pd
from pyspark.sql import DataFrame, GroupedData
from pyspark.sql import functions as F

from justlearned.adjusted.fitting import KcCounts, fit_kcs, fit_pooled, steps_to_fit
from justlearned.adjusted.model import AdjustedModel
from justlearned.adjusted.tracing import trace_adjusted
from justlearned.stages.buckets import bucket_count, by_buckets
from justlearned.tables.adjusted import ADJUSTED_ITEMS, ADJUSTED_PARAMS
from justlearned.tables.frames import Keep, frame_of, recompute

CURVE = "xxhash64(student_id, 0, kc) AS curve"
ITEM = "xxhash64(kc, 0, problem, 0, step) AS item"
"""The 0s keep a null in one place from hashing like a null in another."""

_TO_FIT = (
    "curve bigint, step_number bigint, item bigint, correct int, kc_number bigint, "
    "ability double, is_pooled boolean"
)


class AdjustedTables(NamedTuple):
    adjusted_params: DataFrame
    adjusted_items: DataFrame

    def load(self) -> AdjustedModel:
        """Each KC's values. The items can be nearly as many as the steps, so they are joined."""
        return AdjustedModel(self.adjusted_params.toArrow().to_pylist())


def fit_adjusted(steps: DataFrame, n_rows: int, keep: Keep = recompute) -> AdjustedTables:
    """Counts items, measures ability student by student, then fits many KCs to a task."""
    totals = (F.count("*").alias("item_steps"), F.sum("correct").alias("item_correct"))
    items = keep("item_counts", steps.groupBy(*ADJUSTED_ITEMS.key).agg(*totals))
    counts = _kc_counts(items)

    def measure(bucket: pd.DataFrame) -> pd.DataFrame:
        return steps_to_fit(bucket, counts)

    by_student = _by_student(steps, items, n_rows)
    measured = keep("abilities", by_student.applyInPandas(measure, _TO_FIT))
    pooled = fit_pooled(measured.where("is_pooled").toArrow().to_pandas(), counts)

    def fit(bucket: pd.DataFrame) -> pd.DataFrame:
        rows, eases = fit_kcs(bucket, counts, pooled)
        return pd.concat([eases.astype({"item": "Int64"}), pd.DataFrame(rows)])

    by_kc = by_buckets(measured, F.col("kc_number"), bucket_count(n_rows))
    fitted = keep("adjusted_fit", by_kc.applyInPandas(fit, f"item bigint, {ADJUSTED_PARAMS.ddl}"))
    pooled_row = pooled.model(counts.overall_share).as_row(None)
    kc_rows = fitted.where("item IS NULL").drop("item")
    eases = fitted.where("item IS NOT NULL").select("item", "ease")
    return AdjustedTables(
        kc_rows.unionByName(frame_of(steps.sparkSession, ADJUSTED_PARAMS, [pooled_row])),
        items.selectExpr("*", ITEM).join(eases, "item", "left").drop("item"),
    )


def predict_adjusted(steps: DataFrame, tables: AdjustedTables, n_rows: int) -> DataFrame:
    """Each step's `correct`, and the adjusted model's prediction of it as `p_correct`."""
    model = tables.load()

    def predict(bucket: pd.DataFrame) -> pd.DataFrame:
        return bucket[["correct"]].assign(
            p_correct=trace_adjusted(bucket, model)["p_correct_adjusted"]
        )

    by_student = _by_student(steps, tables.adjusted_items, n_rows)
    return by_student.applyInPandas(predict, "correct int, p_correct double")


def with_items(steps: DataFrame, items: DataFrame) -> DataFrame:
    """Adds the hashes `student`, `curve` and `item`, and the item's columns in place of names."""
    known = items.selectExpr("*", ITEM).drop(*ADJUSTED_ITEMS.key)
    hashed = steps.selectExpr("*", "xxhash64(student_id) AS student", CURVE, ITEM)
    return hashed.drop("problem", "step").join(known, "item", "left")


def _by_student(steps: DataFrame, items: DataFrame, n_rows: int) -> GroupedData:
    narrow = steps.select("student_id", *ADJUSTED_ITEMS.key, "step_number", "correct")
    return by_buckets(
        with_items(narrow, items).drop("student_id"), F.col("student"), bucket_count(n_rows)
    )


def _kc_counts(items: DataFrame) -> KcCounts:
    sums = items.groupBy("kc").agg(*(F.sum(n).alias(n) for n in ("item_steps", "item_correct")))
    kcs = sums.toArrow().sort_by("kc").to_pandas()
    n_steps, n_correct = (kcs[name].to_numpy(float) for name in ("item_steps", "item_correct"))
    return KcCounts(pd.Index(kcs["kc"]), n_steps, n_correct)
