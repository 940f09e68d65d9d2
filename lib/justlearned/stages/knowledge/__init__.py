"""Fits BKT and the adjusted model to the steps, and traces and labels the steps with them."""

from typing import NamedTuple

from pyspark.sql import DataFrame

from justlearned.model import Model
from justlearned.settings import Settings
from justlearned.settings.knowledge import BktSettings
from justlearned.stages.knowledge.fitting import fit_bkt
from justlearned.stages.knowledge.tracing import trace
from justlearned.stages.workspace import Workspace
from justlearned.tables.frames import frame_of, rows_in
from justlearned.tables.knowledge import CLASS_PARAMS, KC_PARAMS


class KnowledgeModel(NamedTuple):
    kc_params: DataFrame
    class_params: DataFrame


def fit_knowledge(steps: DataFrame, settings: BktSettings, n_rows: int) -> KnowledgeModel:
    """BKT for every KC of these steps. `n_rows` only sizes the tasks."""
    tables = fit_bkt(steps, settings, Workspace(n_rows))
    frames = (frame_of(steps.sparkSession, it, tables[it.name]) for it in (KC_PARAMS, CLASS_PARAMS))
    return KnowledgeModel(*frames)


def trace_knowledge(
    steps: DataFrame, model: KnowledgeModel, settings: Settings, n_rows: int
) -> DataFrame:
    """Each step's key and answer, with its knowledge and labels."""
    tables = {name: rows_in(frame) for name, frame in model._asdict().items()}
    return trace(steps, Model(settings, frozenset(), "", tables=tables), Workspace(n_rows))
