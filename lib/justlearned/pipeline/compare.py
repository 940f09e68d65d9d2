"""`compare`: how well each knowledge model predicts the answers of students it never saw."""

from collections.abc import Collection, Iterable
from functools import reduce
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from justlearned.errors import JustLearnedError
from justlearned.model import Model
from justlearned.pipeline import method
from justlearned.pipeline.inherit import inherit
from justlearned.pipeline.job import continue_job
from justlearned.settings import Settings
from justlearned.stages.detector.context import fit_context, second_pass
from justlearned.stages.detector.folds import assign_folds, with_folds
from justlearned.stages.features import fit_norms, label_steps
from justlearned.stages.knowledge.adjusted import fit_adjusted, predict_adjusted
from justlearned.stages.knowledge.comparison import (
    held_out_predictions,
    prediction_quality,
    variants_to_compare,
)
from justlearned.stages.knowledge.fitting import fit_bkt, require_classes
from justlearned.stages.steps.profile import profile_log
from justlearned.stages.steps.roll_up import step_rows
from justlearned.stages.workspace import Workspace
from justlearned.tables.adjusted import ADJUSTED
from justlearned.tables.destination import Destination
from justlearned.tables.frames import frame_of, rows_in
from justlearned.tables.knowledge import BKT_COMPARISON
from justlearned.tables.results import Results

CONTEXTUAL = {"contextual_guess_slip": "guess_slip", "contextual_learn": "learn"}


def compare(
    spark: SparkSession, place: Destination, given: Settings, only: Collection[str] = ()
) -> Results:
    with continue_job(spark, place) as (job, previous):
        remedy = "The stored transactions were read with the old value."
        settings = inherit(previous.settings, given, ["input"], remedy)
        require_classes(settings.bkt, previous.run.kept)
        variants = variants_to_compare(settings)
        wanted = _wanted([*variants, ADJUSTED, *CONTEXTUAL], only)
        transactions = previous.table("transactions")
        profile = profile_log(transactions)
        actions, workspace = method.find_actions(job, transactions, settings, profile)
        actions, folds = _with_folds(actions, settings, workspace)
        steps = step_rows(actions)
        standard = settings.model_copy(update={"bkt": variants["standard"]})
        unfitted: Model[DataFrame] = Model(standard, profile.supplied, job.run_id)
        rows = []
        for name in (name for name in variants if name in wanted):
            with job.stage(name):
                predicted = held_out_predictions(steps, variants[name], workspace)
                rows += rows_in(prediction_quality(predicted, name))
        if ADJUSTED in wanted:
            with job.stage(ADJUSTED):
                predicted = adjusted_predictions(steps, folds, unfitted, workspace)
                rows += rows_in(prediction_quality(predicted, ADJUSTED))
        if names := [name for name in CONTEXTUAL if name in wanted]:
            with job.stage("contextual variants"):
                by_name = contextual_predictions(actions, folds, unfitted, names, workspace)
                for name, predicted in by_name.items():
                    rows += rows_in(prediction_quality(predicted, name))
        table = frame_of(spark, BKT_COMPARISON, rows).coalesce(1)
        return job.amend({BKT_COMPARISON.name: table}, command="compare", summary=_lines(rows))


def adjusted_predictions(
    steps: DataFrame, folds: range, unfitted: Model[DataFrame], workspace: Workspace
) -> DataFrame:
    """The item counts, abilities and fits are all redone without the held-out fold."""
    parts = []
    for fold in folds:
        model = fit_adjusted(steps.where(f"fold != {fold}"), unfitted, workspace)
        parts.append(predict_adjusted(steps.where(f"fold = {fold}"), model, workspace))
    return _stacked(parts)


def contextual_predictions(
    actions: DataFrame,
    folds: range,
    unfitted: Model[DataFrame],
    names: list[str],
    workspace: Workspace,
) -> dict[str, DataFrame]:
    """BKT, the time norms and the context models are each refitted without the held-out fold."""
    parts: dict[str, list[DataFrame]] = {name: [] for name in names}
    students = workspace.materialize("students", actions.select("student_id", "fold").distinct())
    for fold in folds:
        others = actions.where(f"fold != {fold}")
        model = unfitted.with_rows(**fit_bkt(step_rows(others), unfitted.settings.bkt, workspace))
        model = fit_norms(others, model, workspace)
        steps = label_steps(actions, model, workspace)
        held_out = students.where(f"fold = {fold}").select("student_id")
        training, test = (steps.join(held_out, "student_id", how) for how in ("anti", "semi"))
        model = fit_context(training, model, [CONTEXTUAL[name] for name in names])
        for name in names:
            parts[name].append(second_pass(test, model, CONTEXTUAL[name], workspace))
    return {name: _stacked(frames) for name, frames in parts.items()}


def _stacked(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda above, below: above.unionByName(below), frames)


def _wanted(offered: list[str], only: Collection[str]) -> set[str]:
    if unknown := sorted(set(only) - set(offered)):
        raise JustLearnedError(
            f"There is no variant {unknown[0]}. Choose from: {', '.join(offered)}."
        )
    return {"standard", *(only or offered)}


def _with_folds(
    actions: DataFrame, settings: Settings, workspace: Workspace
) -> tuple[DataFrame, range]:
    every_step_counts = step_rows(actions).selectExpr("student_id", "correct AS p_j_label")
    assignment = workspace.materialize("folds", assign_folds(every_step_counts, settings.detector))
    if (n_students := assignment.count()) < 2:
        raise JustLearnedError("Comparing models needs at least two students, to hold one out.")
    folds = range(min(n_students, settings.detector.folds))
    return with_folds(actions, assignment).where("fold IS NOT NULL"), folds


def _lines(rows: list[dict[str, Any]]) -> list[str]:
    lines = [f"{'Next answer, out of fold':<26}{'AUC':>8}{'RMSE':>8}{'log loss':>10}"]
    for row in sorted(rows, key=lambda row: row["log_loss"]):
        auc = "none" if row["auc"] is None else f"{row['auc']:.4f}"
        lines.append(f"  {row['variant']:<24}{auc:>8}{row['rmse']:>8.4f}{row['log_loss']:>10.4f}")
    return lines
