"""The whole method, in order. `fit` learns a model from a log, and `apply` scores with one."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pyspark.sql import DataFrame

from justlearned.model import Model
from justlearned.pipeline.job import Job
from justlearned.settings import Settings
from justlearned.stages.curves import find_curves, summarise, with_spikiness
from justlearned.stages.curves.verdicts import find_verdicts
from justlearned.stages.detector import fit_detector, measure_quality, score, score_training_steps
from justlearned.stages.detector.context import fit_context, in_context
from justlearned.stages.detector.folds import Folds
from justlearned.stages.features import fit_norms, label_steps
from justlearned.stages.knowledge.adjusted import fit_adjusted
from justlearned.stages.knowledge.fitting import fit_bkt
from justlearned.stages.steps.profile import LogProfile
from justlearned.stages.steps.roll_up import ACTION_FIELDS, roll_up, step_rows
from justlearned.stages.workspace import Workspace

Stop = Literal["ingest", "bkt", "labels"] | None
STOPS = ("ingest", "bkt", "labels")
NO_DETECTOR = "the model has no detector"

BYTES_OF_AN_ACTION, BYTES_OF_A_NARROW_ROW = 800, 200
"""The memory that a run takes for each action if the engine holds them all, as measured."""


class Analysis(NamedTuple):
    model: Model[DataFrame]
    tables: dict[str, DataFrame]
    """Those that score the log, as far as the analysis went."""
    stopped_after: Stop = None
    why_stopped: str | None = None


def find_actions(
    job: Job,
    transactions: DataFrame,
    settings: Settings,
    profile: LogProfile,
    fields: Sequence[str] = ACTION_FIELDS,
) -> tuple[DataFrame, Workspace]:
    """The actions that `fit` and `apply` take, and a workspace of their size."""
    n_bytes = BYTES_OF_AN_ACTION if fields else BYTES_OF_A_NARROW_ROW
    job.engine.require_room(profile.n_actions * n_bytes)
    workspace = Workspace(profile.n_actions, job.materialize)
    with job.stage("steps"):
        return roll_up(transactions, profile, workspace, settings.input.multi_kc, fields), workspace


def fit(
    job: Job, actions: DataFrame, model: Model[DataFrame], workspace: Workspace, stop: Stop = None
) -> Analysis:
    """From a model that has only settings. It also scores the log that it learns from."""
    with job.stage("bkt"):
        model = model.with_rows(**fit_bkt(step_rows(actions), model.settings.bkt, workspace))
    if stop == "bkt":
        return Analysis(model, {}, stop)
    with job.stage("adjusted model"):
        model = fit_adjusted(step_rows(actions), model, workspace)
    with job.stage("labels and features"):
        model = fit_norms(actions, model, workspace)
        first_pass = label_steps(actions, model, workspace)
        model = fit_context(first_pass, model)
        steps = in_context(first_pass, model, workspace)
    if stop == "labels":
        return Analysis(model, {"steps": steps}, stop)
    with job.stage("detector"):
        folds = Folds.of(steps, model.settings.detector, workspace)
        if folds.too_few:
            return Analysis(model, {"steps": steps}, "labels", folds.too_few)
        model = fit_detector(steps, folds, model, workspace)
    with job.stage("scores"):
        steps = job.write_steps(score_training_steps(first_pass, steps, folds, model, workspace))
    with job.stage("quality"):
        model = measure_quality(steps, folds, model)
    with job.stage("curves"):
        curves = find_curves(steps, model, workspace)
        model = with_spikiness(curves, model)
    return conclude(job, steps, curves, model, workspace)


def apply(job: Job, actions: DataFrame, model: Model[DataFrame], workspace: Workspace) -> DataFrame:
    """The steps, with `p_j` if the model has a detector. A student's depend on no other's."""
    with job.stage("labels and features"):
        steps = in_context(label_steps(actions, model, workspace), model, workspace)
    return score(steps, model) if model.detector else steps


def conclude(
    job: Job, steps: DataFrame, curves: DataFrame, model: Model[DataFrame], workspace: Workspace
) -> Analysis:
    with job.stage("verdicts"):
        verdicts = workspace.materialize("verdicts", find_verdicts(steps, curves, workspace))
    with job.stage("summaries"):
        summaries = summarise(steps, curves, verdicts, workspace)
    return Analysis(model, {"steps": steps, "curves": curves, **summaries})
