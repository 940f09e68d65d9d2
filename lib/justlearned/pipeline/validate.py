"""`validate`: the shuffled controls, and curve measures against an outside score."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.adjusted.verdicts import LEARNING_VERDICTS
from justlearned.model import Model
from justlearned.pipeline import method
from justlearned.pipeline.job import Job, continue_job
from justlearned.pipeline.models import model_behind_curves
from justlearned.pipeline.outside_scores import OutsideScores
from justlearned.pipeline.prediction import against_scores
from justlearned.pipeline.summary import figure_rows
from justlearned.stages.curves import find_curves
from justlearned.stages.curves.learning import NEEDS_REFIT
from justlearned.stages.curves.summaries import spikiness_metrics
from justlearned.stages.curves.verdicts import find_verdicts
from justlearned.stages.steps.profile import profile_log
from justlearned.stages.steps.shuffling import shuffle_steps
from justlearned.tables.adjusted import ADJUSTED
from justlearned.tables.destination import Destination
from justlearned.tables.detector import METRICS
from justlearned.tables.frames import frame_of
from justlearned.tables.publishing import as_steps
from justlearned.tables.results import Results

OUTCOMES = "outcomes"
"""The `model` of the rows of `metrics` that concern the outside score."""
_SHUFFLED = "spikiness_knowledge_r_shuffled"


def validate(spark: SparkSession, place: Destination, asked: OutsideScores) -> Results:
    with continue_job(spark, place) as (job, previous):
        model = model_behind_curves(previous)
        scores = asked.read(job, previous)
        related, score_lines = against_scores(job, model, previous, scores) if scores else ({}, [])
        control, verdicts = _shuffled_controls(job, model, previous)
        rows = [
            {"model": name, "metric": metric, "value": float(value), "run_id": job.run_id}
            for name, figures in (
                (model.detector, control),
                (ADJUSTED, verdicts),
                (OUTCOMES, related),
            )
            for metric, value in figures.items()
        ]
        redone = [ADJUSTED, OUTCOMES] if related else [ADJUSTED]
        outdated = (F.col("metric") == _SHUFFLED) | F.col("model").isin(redone)
        metrics = previous.table("metrics").where(~outdated).union(frame_of(spark, METRICS, rows))
        actual = spikiness_metrics(previous.table("curves"))
        lines = _verdict_lines(verdicts) + _control_lines(actual | control)
        lines += score_lines
        return job.amend({"metrics": metrics.coalesce(1)}, command="validate", summary=lines)


def _shuffled_controls(
    job: Job, model: Model[DataFrame], previous: Results
) -> tuple[dict[str, float], dict[str, float]]:
    """The figures for spikiness, and those for the verdicts."""
    transactions = previous.table("transactions")
    profile = profile_log(transactions)
    actions, workspace = method.find_actions(job, transactions, model.settings, profile)
    shuffled = job.materialize("shuffled", shuffle_steps(actions, model.settings.detector.seed))
    steps = job.materialize("steps", as_steps(method.apply(job, shuffled, model, workspace), []))
    curves = find_curves(steps, model, workspace)
    r = spikiness_metrics(curves).get("spikiness_knowledge_r")
    spikiness = {} if r is None else {_SHUFFLED: r}
    if not model.adjusted:
        return spikiness, {}
    verdicts = find_verdicts(steps, curves, workspace)
    return spikiness, {
        "kcs_with_learning": _count_learning(previous.table("kc_summary")),
        "kcs_with_learning_shuffled": _count_learning(verdicts),
    }


def _count_learning(kcs: DataFrame) -> int:
    return kcs.where(F.col("verdict").isin(*LEARNING_VERDICTS)).count()


def _verdict_lines(counts: dict[str, float]) -> list[str]:
    line = (
        "KCs that show learning: {kcs_with_learning:,}. With the steps shuffled, where next to "
        "none should: {kcs_with_learning_shuffled:,}."
    )
    return [line.format(**counts) if counts else NEEDS_REFIT]


def _control_lines(figures: dict[str, float]) -> list[str]:
    names = {
        "as logged": "spikiness_knowledge_r",
        "given percent correct": "spikiness_knowledge_partial_r",
        "steps shuffled within each KC": _SHUFFLED,
    }
    return ["Spikiness against final knowledge, r:", *figure_rows(names, figures)]
