"""`compare`: how well each knowledge model predicts the answers of students it never saw."""

from collections.abc import Collection, Iterable
from functools import reduce
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from justlearned.baselines.factors import BASELINES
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
from justlearned.stages.knowledge.baselines import predict_baseline
from justlearned.stages.knowledge.comparison import (
    held_out_predictions,
    variants_to_compare,
)
from justlearned.stages.knowledge.fitting import fit_bkt, require_classes
from justlearned.stages.knowledge.quality import CLUSTER, prediction_quality
from justlearned.stages.steps.profile import profile_log
from justlearned.stages.steps.roll_up import step_rows
from justlearned.stages.workspace import Workspace
from justlearned.tables.adjusted import ADJUSTED
from justlearned.tables.destination import Destination
from justlearned.tables.frames import frame_of
from justlearned.tables.knowledge import BKT_COMPARISON
from justlearned.tables.results import Results

CONTEXTUAL = {"contextual_guess_slip": "guess_slip", "contextual_learn": "learn"}
_ONLY_ON_REQUEST = (*CONTEXTUAL, "learn_by_pair")
"""They cost the most, and have been best on no log that we have tried."""


def compare(
    spark: SparkSession, place: Destination, given: Settings, only: Collection[str] = ()
) -> Results:
    with continue_job(spark, place) as (job, previous):
        remedy = "The stored transactions were read with the old value."
        settings = inherit(previous.settings, given, ["input"], remedy)
        require_classes(settings.bkt, previous.run.kept)
        variants = variants_to_compare(settings)
        wanted = _wanted([*variants, ADJUSTED, *BASELINES], only)
        transactions = previous.table("transactions")
        profile = profile_log(transactions)
        actions, workspace = method.find_actions(job, transactions, settings, profile)
        actions, folds = _with_folds(actions, settings, workspace)
        steps = step_rows(actions).selectExpr("*", CLUSTER)
        standard = settings.model_copy(update={"bkt": variants["standard"]})
        unfitted: Model[DataFrame] = Model(standard, profile.supplied, job.run_id)
        qualities = {}
        for name in (name for name in wanted if name not in CONTEXTUAL):
            with job.stage(name):
                if name in variants:
                    predicted = held_out_predictions(steps, variants[name], workspace)
                elif name in BASELINES:
                    predicted = predict_baseline(steps, name, len(folds), workspace)
                else:
                    predicted = adjusted_predictions(steps, folds, unfitted, workspace)
                qualities[name] = prediction_quality(predicted, workspace)
        if names := [name for name in wanted if name in CONTEXTUAL]:
            with job.stage("contextual variants"):
                by_name = contextual_predictions(actions, folds, unfitted, names, workspace)
                for name, predicted in by_name.items():
                    qualities[name] = prediction_quality(
                        predicted.selectExpr("*", CLUSTER), workspace
                    )
        rows = [it.row(name, qualities["standard"]) for name, it in qualities.items()]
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


def _wanted(models: list[str], only: Collection[str]) -> list[str]:
    offered = [*models, *CONTEXTUAL]
    if unknown := sorted(set(only) - set(offered)):
        raise JustLearnedError(
            f"There is no variant {unknown[0]}. Choose from: {', '.join(offered)}."
        )
    wanted = {"standard", *(only or set(offered) - set(_ONLY_ON_REQUEST))}
    return [name for name in offered if name in wanted]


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
    def with_ends(figure: float | None, low: float | None, high: float | None) -> str:
        ends = "" if low is None else f" ({low:.4f} to {high:.4f})"
        return "none" if figure is None else f"{figure:.4f}{ends}"

    headings = f"{'AUC (95% interval)':<27}{'RMSE':<8}{'log loss':<10}less standard's"
    lines = [f"{'Next answer, out of fold':<26}{headings}"]
    for row in sorted(rows, key=lambda row: row["log_loss"]):
        auc = with_ends(row["auc"], row["auc_low"], row["auc_high"])
        difference = with_ends(row["difference"], row["low"], row["high"]) * (
            row["variant"] != "standard"
        )
        losses = f"{row['rmse']:<8.4f}{row['log_loss']:<10.4f}{difference}"
        lines.append(f"  {row['variant']:<24}{auc:<27}{losses}".rstrip())
    return lines
