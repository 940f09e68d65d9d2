"""Fits BKT to the steps, and traces and labels them with the fitted model."""

from typing import Any, NamedTuple

import pandas as pd
from pyspark.sql import DataFrame

from justlearned.adjusted.tracing import trace_adjusted
from justlearned.bkt.lookup import Parameters
from justlearned.bkt.tracing import CONTEXT_COLUMNS, STEP_COLUMNS, trace_steps
from justlearned.settings import Settings
from justlearned.settings.knowledge import BktSettings
from justlearned.stages.adjusted import AdjustedTables, with_items
from justlearned.stages.bkt_fit import class_values, fit_folds
from justlearned.stages.buckets import by_student_buckets
from justlearned.tables.adjusted import ADJUSTED_FIELDS
from justlearned.tables.declaration import ddl_of
from justlearned.tables.frames import Keep, recompute
from justlearned.tables.knowledge import CLASS_PARAMS, KC_PARAMS, PARAMETERS, TRACE_FIELDS

TRACE_SCHEMA = (
    f"student_id string, kc string, step_number bigint, correct int, {ddl_of(TRACE_FIELDS)}"
)


class KnowledgeModel(NamedTuple):
    kc_params: DataFrame
    class_params: DataFrame


def fit_knowledge(
    steps: DataFrame, settings: BktSettings, n_rows: int, keep: Keep = recompute
) -> KnowledgeModel:
    """Fit every KC. `keep(name, frame)` stores what is read twice, and returns it read back."""
    fitted = fit_folds(steps, settings, n_rows, keep, held_out=False)
    return KnowledgeModel(
        fitted.where("parameter IS NULL").selectExpr(*KC_PARAMS.names),
        fitted.where("parameter IS NOT NULL").selectExpr(*CLASS_PARAMS.names),
    )


def trace_knowledge(
    steps: DataFrame,
    model: KnowledgeModel,
    settings: Settings,
    n_rows: int,
    adjusted: AdjustedTables | None = None,
) -> DataFrame:
    """Each step's key and answer, with `TRACE_FIELDS`. Uses any `CONTEXT_COLUMNS` present.

    Given the adjusted model, the same trip through Python adds `ADJUSTED_FIELDS`.
    """
    kc_params = model.kc_params.selectExpr("kc", *PARAMETERS)
    both = kc_params.unionByName(
        model.class_params.selectExpr(*CLASS_PARAMS.names), allowMissingColumns=True
    )
    parameters, label = parameters_from(both.toArrow().to_pylist(), settings.bkt), settings.label

    narrow, schema, adjusted_model = tracing_columns(steps, settings.bkt), TRACE_SCHEMA, None
    if adjusted:
        narrow = with_items(
            tracing_columns(steps, settings.bkt, "problem", "step"), adjusted.adjusted_items
        )
        schema += f", {ddl_of(ADJUSTED_FIELDS)}"
        adjusted_model = adjusted.load()

    def trace(bucket: pd.DataFrame) -> pd.DataFrame:
        traced = trace_steps(bucket, parameters, label)
        return traced.join(trace_adjusted(bucket, adjusted_model)) if adjusted_model else traced

    return by_student_buckets(narrow, n_rows).applyInPandas(trace, schema)


def parameters_from(rows: list[dict[str, Any]], settings: BktSettings) -> Parameters:
    """From the rows of both tables together. They grow with KCs and classes, not with the log."""
    kc_rows = (row for row in rows if row["parameter"] is None)
    return Parameters(kc_rows, (row for row in rows if row["parameter"] is not None), settings)


def tracing_columns(steps: DataFrame, settings: BktSettings, *more: str) -> DataFrame:
    """Only what tracing reads, as all else would go through Python for nothing."""
    contexts = [name for name in steps.columns if name in CONTEXT_COLUMNS]
    return steps.selectExpr(*STEP_COLUMNS, *contexts, *class_values(steps, settings), *more)
