"""`compare`: how well each knowledge model predicts the answers of students it never saw."""

from collections.abc import Collection, Iterable
from functools import reduce
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from justlearned.detector.scorers import load_scorers
from justlearned.errors import JustLearnedError
from justlearned.pipeline import analysis, context, labelling
from justlearned.pipeline.inherit import inherit
from justlearned.pipeline.job import Job, continue_job
from justlearned.pipeline.model import Model
from justlearned.settings import Settings
from justlearned.stages.adjusted import fit_adjusted, predict_adjusted
from justlearned.stages.bkt_comparison import (
    held_out_predictions,
    prediction_quality,
    variants_to_compare,
)
from justlearned.stages.folds import deal_students, with_folds
from justlearned.stages.steps import step_rows
from justlearned.stages.survey import Survey, survey_log
from justlearned.tables.adjusted import ADJUSTED
from justlearned.tables.destination import Destination
from justlearned.tables.frames import frame_of
from justlearned.tables.knowledge import BKT_COMPARISON
from justlearned.tables.results import Results

CONTEXTUAL = {"contextual_guess_slip": "guess_slip", "contextual_learn": "learn"}


def compare(
    spark: SparkSession, place: Destination, given: Settings, only: Collection[str] = ()
) -> Results:
    with continue_job(spark, place) as (job, previous):
        remedy = "The stored transactions were read with the old value."
        settings = inherit(previous.settings, given, ["input"], remedy)
        labelling.require_classes(settings.bkt, previous.run.kept)
        variants = variants_to_compare(settings)
        wanted = _wanted([*variants, ADJUSTED, *CONTEXTUAL], only)
        survey = survey_log(previous.table("transactions"))
        actions = _with_folds(job, previous.table("transactions"), survey, settings)
        predictions = {}
        for name in (name for name in variants if name in wanted):
            with job.stage(name):
                steps = labelling.with_classes(step_rows(actions), variants[name])
                predicted = held_out_predictions(steps, variants[name], survey.n_actions, job.keep)
                predictions[name] = job.keep("quality", prediction_quality(predicted, name))
        if ADJUSTED in wanted:
            with job.stage(ADJUSTED):
                predicted = adjusted_predictions(job, step_rows(actions), survey.n_actions)
                predictions[ADJUSTED] = job.keep("quality", prediction_quality(predicted, ADJUSTED))
        if contextual := [name for name in CONTEXTUAL if name in wanted]:
            with job.stage("contextual variants"):
                standard = settings.model_copy(update={"bkt": variants["standard"]})
                held_out = contextual_predictions(job, actions, survey, standard, contextual)
                for name, predicted in held_out.items():
                    predictions[name] = job.keep("quality", prediction_quality(predicted, name))
        rows = _stacked(predictions.values()).toArrow().to_pylist()
        table = frame_of(spark, BKT_COMPARISON, rows).coalesce(1)
        return job.amend({BKT_COMPARISON.name: table}, command="compare", summary=_lines(rows))


def adjusted_predictions(job: Job, steps: DataFrame, n_rows: int) -> DataFrame:
    """The item counts, abilities and fits are all redone without the held-out fold."""
    folds = [fold for (fold,) in steps.select("fold").distinct().collect()]
    return _stacked(
        predict_adjusted(
            steps.where(f"fold = {fold}"),
            fit_adjusted(steps.where(f"fold != {fold}"), n_rows, job.keep),
            n_rows // len(folds),
        )
        for fold in folds
    )


def contextual_predictions(
    job: Job, actions: DataFrame, survey: Survey, standard: Settings, names: list[str]
) -> dict[str, DataFrame]:
    """BKT, the time norms and the context models are each refitted without the held-out fold."""
    n_rows = survey.n_actions
    parts: dict[str, list[DataFrame]] = {name: [] for name in names}
    folds = job.keep("folds", actions.select("student_id", "fold").distinct())
    numbers = folds.select("fold").distinct().collect()
    for (fold,) in numbers:
        model = Model(standard, survey.supplied, job.run_id)
        labelling.fit_bkt_tables(job, model, actions.where(f"fold != {fold}"), n_rows)
        labelling.fit_norms(job, model, actions.where(f"fold != {fold}"))
        steps = labelling.label_steps(job, model, actions, n_rows)
        held_out = folds.where(f"fold = {fold}").select("student_id")
        training, test = (steps.join(held_out, "student_id", how) for how in ("anti", "semi"))
        variants = [CONTEXTUAL[name] for name in names]
        model.scorers = load_scorers(context.fit_context(model, training, variants))
        for name, variant in zip(names, variants, strict=True):
            parts[name].append(context.second_pass(model, variant, test, n_rows // len(numbers)))
    return {name: _stacked(frames) for name, frames in parts.items()}


def _stacked(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda above, below: above.unionByName(below), frames)


def _wanted(offered: list[str], only: Collection[str]) -> set[str]:
    if unknown := sorted(set(only) - set(offered)):
        raise JustLearnedError(
            f"There is no variant {unknown[0]}. Choose from: {', '.join(offered)}."
        )
    return {"standard", *(only or offered)}


def _with_folds(job: Job, transactions: DataFrame, survey: Survey, settings: Settings) -> DataFrame:
    actions = analysis.find_actions(job, settings, transactions, survey)
    every_step_counts = step_rows(actions).selectExpr("student_id", "correct AS p_j_label")
    detector = settings.detector
    dealt = job.keep("folds", deal_students(every_step_counts, detector.folds, detector.seed))
    if dealt.count() < 2:
        raise JustLearnedError("Comparing models needs at least two students, to hold one out.")
    return with_folds(actions, dealt).where("fold IS NOT NULL")


def _lines(rows: list[dict[str, Any]]) -> list[str]:
    lines = [f"{'Next answer, out of fold':<26}{'AUC':>8}{'RMSE':>8}{'log loss':>10}"]
    for row in sorted(rows, key=lambda row: row["log_loss"]):
        auc = "none" if row["auc"] is None else f"{row['auc']:.4f}"
        lines.append(f"  {row['variant']:<24}{auc:>8}{row['rmse']:>8.4f}{row['log_loss']:>10.4f}")
    return lines
