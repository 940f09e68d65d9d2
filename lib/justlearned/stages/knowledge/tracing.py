"""Traces and labels the steps with a fitted model."""

import pandas as pd
from pyspark.sql import DataFrame

from justlearned.adjusted.tracing import trace_adjusted
from justlearned.bkt.tracing import CONTEXT_COLUMNS, STEP_COLUMNS, trace_steps
from justlearned.model import Model
from justlearned.stages.knowledge.adjusted import with_items
from justlearned.stages.knowledge.fitting import with_classes
from justlearned.stages.workspace import Workspace
from justlearned.tables.adjusted import ADJUSTED_FIELDS
from justlearned.tables.declaration import ddl_of
from justlearned.tables.knowledge import STUDY_TRIALS, TRACE_FIELDS

_IF_PRESENT = (*CONTEXT_COLUMNS, STUDY_TRIALS.name)
_SCHEMA = f"student_id string, kc string, step_number bigint, correct int, {ddl_of(TRACE_FIELDS)}"


def trace(
    steps: DataFrame, model: Model[DataFrame], workspace: Workspace, bkt_only: bool = False
) -> DataFrame:
    """Each step's key and answer, with `TRACE_FIELDS`. Uses any `CONTEXT_COLUMNS` present.

    Given an adjusted model, the same trip through Python adds `ADJUSTED_FIELDS`.
    """
    parameters, label = model.parameters, model.settings.label
    adjusted = None if bkt_only else model.adjusted
    read = [*STEP_COLUMNS, *(name for name in steps.columns if name in _IF_PRESENT)]
    narrow = with_classes(steps, model.settings.bkt, *read, *["problem", "step"] * bool(adjusted))
    if adjusted:
        narrow = with_items(narrow, model.lookups["adjusted_items"])

    def trace_bucket(bucket: pd.DataFrame) -> pd.DataFrame:
        traced = trace_steps(bucket, parameters, label)
        return traced.join(trace_adjusted(bucket, adjusted)) if adjusted else traced

    further = [STUDY_TRIALS] * (STUDY_TRIALS.name in read) + [*ADJUSTED_FIELDS] * bool(adjusted)
    schema = f"{_SCHEMA}, {ddl_of(further)}" if further else _SCHEMA
    return workspace.in_buckets(narrow).applyInPandas(trace_bucket, schema)
