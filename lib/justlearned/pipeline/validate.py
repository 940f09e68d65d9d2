"""`validate`: the shuffled controls, and curve measures against an outside score."""

from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.adjusted.verdicts import LEARNING_VERDICTS
from justlearned.errors import JustLearnedError
from justlearned.logs.scores import Codes, Scores, read_scores
from justlearned.model import Model
from justlearned.pipeline import method
from justlearned.pipeline.job import Job, continue_job
from justlearned.pipeline.models import load_model
from justlearned.pipeline.summary import with_interval
from justlearned.stages.curves import find_curves, outcomes
from justlearned.stages.curves.learning import NEEDS_REFIT
from justlearned.stages.curves.summaries import spikiness_metrics, summarise_students
from justlearned.stages.curves.verdicts import find_verdicts
from justlearned.stages.steps.profile import profile_log
from justlearned.stages.steps.shuffling import shuffle_steps
from justlearned.stages.workspace import Workspace
from justlearned.tables.adjusted import ADJUSTED
from justlearned.tables.destination import Destination
from justlearned.tables.detector import METRICS
from justlearned.tables.frames import frame_of
from justlearned.tables.publishing import as_steps
from justlearned.tables.results import Results

OUTCOMES = "outcomes"
"""The `model` of the rows of `metrics` that concern the outside score."""
_SHUFFLED = "spikiness_knowledge_r_shuffled"


def validate(
    spark: SparkSession,
    place: Destination,
    scores_file: str | Path | None,
    missing: Codes,
) -> Results:
    with continue_job(spark, place) as (job, previous):
        scores = read_scores(scores_file, previous.settings.input, missing) if scores_file else None
        previous.require_transactions()
        model = load_model(previous)
        if model.detector is None:
            raise JustLearnedError(
                f"The run in {place} {previous.run.status}, so it has no curves."
            )
        related = {} if scores is None else _against_scores(job, model, previous, scores.by_student)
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
        lines += _score_lines(related, scores) if scores else []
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


def _against_scores(
    job: Job, model: Model[DataFrame], previous: Results, scores: dict[str, float | None]
) -> dict[str, float]:
    # A student outside the training run has no fold, and `p_j` is held out for them already.
    steps = previous.table("steps").withColumn("p_j", F.coalesce("p_j_cv", "p_j"))
    curves = find_curves(steps, model, Workspace(steps.count(), job.materialize))
    measures = outcomes.student_measures(curves, summarise_students(curves))
    listed = job.spark.createDataFrame(pa.table({"student_id": pa.array(scores, pa.string())}))
    matched = measures.join(listed, "student_id", "semi").toArrow().to_pandas()
    matched["score"] = matched["student_id"].map(scores)
    usable = matched.dropna()
    counts = {
        "n_students": len(usable),
        "n_ids_not_in_log": len(scores) - len(matched),
        "n_students_not_in_file": measures.count() - len(matched),
        "n_without_score_or_curve": len(matched) - len(usable),
    }
    if len(usable) < outcomes.FEWEST_STUDENTS:
        raise JustLearnedError(
            f"Too few students have both a score and a curve: {outcomes.FEWEST_STUDENTS} are "
            f"needed. {_matching(counts)} Check that the ids are spelt as in the log."
        )
    detector = model.settings.detector
    return counts | outcomes.relate_to_scores(usable, detector.folds, detector.seed)


def _matching(counts: dict[str, float] | dict[str, int]) -> str:
    return (
        "Students used: {n_students:,}. Ids not in the log: {n_ids_not_in_log:,}. Students not in "
        "the file: {n_students_not_in_file:,}. With no score or no long curve: "
        "{n_without_score_or_curve:,}."
    ).format(**counts)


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
    return ["Spikiness against final knowledge, r:", *_rows(names, figures)]


def _score_lines(figures: dict[str, float], scores: Scores) -> list[str]:
    codes = ", ".join(f"{code:g}" for code in sorted(set(scores.coded)))
    coded = [f"Scores treated as missing, being {codes}: {len(scores.coded):,}."]
    alone = {name: f"{name}_r" for name in (*outcomes.CURVE_MEASURES, *outcomes.BASELINES)}
    together = {
        "knowledge and percent correct": "baseline_r",
        "the same with curve measures": "with_curves_r",
        "added by the curve measures": "added_r",
        "added by spikiness alone": "added_by_spikiness_r",
    }
    return [
        _matching(figures),
        *(coded if codes else []),
        *("Each measure against the score, r (95% interval):", *_rows(alone, figures)),
        *("Predicting the score, out of fold:", *_rows(together, figures)),
    ]


def _rows(names: dict[str, str], figures: dict[str, float]) -> list[str]:
    return [f"  {label:<32}{with_interval(figures, name)}" for label, name in names.items()]
