"""Fits the adjusted model, and gives steps what it needs to trace them."""

import pandas as pd
from pyspark.sql import DataFrame, GroupedData
from pyspark.sql import functions as F

from justlearned.adjusted.fitting import KcCounts, fit_kcs, fit_pooled, steps_to_fit
from justlearned.adjusted.tracing import trace_adjusted
from justlearned.model import Model
from justlearned.stages.workspace import Workspace
from justlearned.tables.adjusted import ADJUSTED_ITEMS, ADJUSTED_PARAMS
from justlearned.tables.frames import rows_in

CURVE = "xxhash64(student_id, 0, kc) AS curve"
ITEM = "xxhash64(kc, 0, problem, 0, step) AS item"
"""The 0s keep a null in one place from hashing like a null in another."""

_TO_FIT = (
    "curve bigint, step_number bigint, item bigint, correct int, kc_number bigint, "
    "ability double, is_pooled boolean"
)


def fit_adjusted(
    steps: DataFrame, model: Model[DataFrame], workspace: Workspace
) -> Model[DataFrame]:
    """Counts items, measures ability student by student, then fits many KCs to a task."""
    totals = (F.count("*").alias("item_steps"), F.sum("correct").alias("item_correct"))
    items = workspace.materialize("item_counts", steps.groupBy(*ADJUSTED_ITEMS.key).agg(*totals))
    counts = _kc_counts(items)

    def measure(bucket: pd.DataFrame) -> pd.DataFrame:
        return steps_to_fit(bucket, counts)

    by_student = _by_student(steps, items, workspace)
    measured = workspace.materialize("abilities", by_student.applyInPandas(measure, _TO_FIT))
    pooled = fit_pooled(measured.where("is_pooled").toArrow().to_pandas(), counts)

    def fit(bucket: pd.DataFrame) -> pd.DataFrame:
        rows, eases = fit_kcs(bucket, counts, pooled)
        return pd.concat([eases.astype({"item": "Int64"}), pd.DataFrame(rows)])

    by_kc = workspace.in_buckets(measured, "kc_number")
    schema = f"item bigint, {ADJUSTED_PARAMS.ddl}"
    fitted = workspace.materialize("adjusted_fit", by_kc.applyInPandas(fit, schema))
    kc_rows = rows_in(fitted.where("item IS NULL").drop("item"))
    pooled_row = pooled.model(counts.overall_share).as_row(None)
    eases = fitted.where("item IS NOT NULL").select("item", "ease")
    items = items.selectExpr("*", ITEM).join(eases, "item", "left").drop("item")
    model = model.with_rows(adjusted_params=[*kc_rows, pooled_row])
    return model.with_lookups(adjusted_items=items)


def predict_adjusted(steps: DataFrame, model: Model[DataFrame], workspace: Workspace) -> DataFrame:
    """Each step's `correct` and `cluster`, and the adjusted model's prediction as `p_correct`."""
    adjusted = model.adjusted
    assert adjusted is not None

    def predict(bucket: pd.DataFrame) -> pd.DataFrame:
        return bucket[["correct", "cluster"]].assign(
            p_correct=trace_adjusted(bucket, adjusted)["p_correct_adjusted"]
        )

    by_student = _by_student(steps, model.lookups["adjusted_items"], workspace, "cluster")
    return by_student.applyInPandas(predict, "correct int, cluster int, p_correct double")


def with_items(steps: DataFrame, items: DataFrame) -> DataFrame:
    """Adds the hashes `student`, `curve` and `item`, and the item's columns in place of names."""
    known = items.selectExpr("*", ITEM).drop(*ADJUSTED_ITEMS.key)
    hashed = steps.selectExpr("*", "xxhash64(student_id) AS student", CURVE, ITEM)
    return hashed.drop("problem", "step").join(known, "item", "left")


def _by_student(
    steps: DataFrame, items: DataFrame, workspace: Workspace, *more: str
) -> GroupedData:
    narrow = steps.select("student_id", *ADJUSTED_ITEMS.key, "step_number", "correct", *more)
    return workspace.in_buckets(with_items(narrow, items).drop("student_id"), "student")


def _kc_counts(items: DataFrame) -> KcCounts:
    sums = items.groupBy("kc").agg(*(F.sum(n).alias(n) for n in ("item_steps", "item_correct")))
    kcs = sums.toArrow().sort_by("kc").to_pandas()
    n_steps, n_correct = (kcs[name].to_numpy(float) for name in ("item_steps", "item_correct"))
    return KcCounts(list(kcs["kc"]), n_steps, n_correct)
