"""The order of the stages: the whole method, when a model is learned and when one is applied."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pyspark.sql import DataFrame

from justlearned.detector.scorers import load_scorers
from justlearned.pipeline import context, detection, labelling
from justlearned.pipeline.job import Job
from justlearned.pipeline.model import Model
from justlearned.settings import Settings
from justlearned.stages.curves import measure_curves
from justlearned.stages.problems import summarise_problems
from justlearned.stages.steps import roll_up
from justlearned.stages.summaries import spikiness_metrics, summarise_kcs, summarise_students
from justlearned.stages.survey import Survey
from justlearned.stages.verdicts import find_verdicts
from justlearned.tables.adjusted import ADJUSTED_FIELDS
from justlearned.tables.detector import COEFFICIENTS, METRICS
from justlearned.tables.frames import frame_of, with_nulls

Stop = Literal["ingest", "bkt", "labels"] | None
STOPS = ("ingest", "bkt", "labels")


@dataclass
class Analysis:
    stopped_after: Stop = None
    why_stopped: str | None = None
    tables: dict[str, DataFrame] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)


def learn(job: Job, model: Model, transactions: DataFrame, survey: Survey, stop: Stop) -> Analysis:
    """Fills `model` in, and scores the log that it learns from."""
    if stop == "ingest":
        return Analysis(stop)
    n_rows = survey.n_actions
    if stop == "bkt":  # the fit is then their only reader, so they are not staged
        actions = roll_up(transactions, survey, model.settings.input.multi_kc)
    else:
        actions = find_actions(job, model.settings, transactions, survey)
    with job.stage("bkt"):
        labelling.fit_bkt_tables(job, model, actions, n_rows)
        if "kc_names" in survey.supplied:
            labelling.name_kcs(model, transactions)
    if stop == "bkt":
        return Analysis(stop)
    with job.stage("adjusted model"):
        labelling.fit_adjusted_tables(job, model, actions, n_rows)
    with job.stage("labels and features"):
        labelling.fit_norms(job, model, actions)
        steps = labelling.label_steps(job, model, actions, n_rows)
        coefficients = context.fit_context(model, steps, [model.settings.bkt.contextual])
        model.scorers |= load_scorers(coefficients)
        steps = context.trace_in_context(job, model, steps, n_rows)
    detected = (
        detection.Detected(steps, [], []) if stop else detection.train_and_score(job, model, steps)
    )
    model.tables["coefficients"] = frame_of(
        job.spark, COEFFICIENTS, coefficients + detected.coefficients
    )
    if model.detector is None:
        return Analysis("labels", detected.why_not, {"steps": steps})

    tables = {"steps": detected.steps, "curves": find_curves(job, model, detected.steps, n_rows)}
    tables |= summarise(job, tables["steps"], tables["curves"], n_rows)
    spikiness = spikiness_metrics(tables["curves"])
    metrics = detected.metrics + [
        {"model": model.detector, "metric": name, "fold": None, "value": value}
        for name, value in spikiness.items()
    ]
    stamped = (row | {"run_id": job.run_id} for row in metrics)
    model.tables["metrics"] = frame_of(job.spark, METRICS, stamped)
    return Analysis(tables=tables, metrics=metrics)


def apply(job: Job, model: Model, actions: DataFrame, n_rows: int, stop: Stop = None) -> Analysis:
    """`steps` and `curves` from a stored model. Each student's depend on that student alone."""
    with job.stage("labels and features"):
        steps = labelling.label_steps(job, model, actions, n_rows)
        steps = context.trace_in_context(job, model, steps, n_rows)
    if stop or model.detector is None:
        return Analysis("labels", None if stop else "the model has no detector", {"steps": steps})
    with job.stage("scores"):
        steps = with_nulls(detection.score(job, model, steps), ADJUSTED_FIELDS)
    return Analysis(tables={"steps": steps, "curves": find_curves(job, model, steps, n_rows)})


def find_actions(
    job: Job, settings: Settings, transactions: DataFrame, survey: Survey
) -> DataFrame:
    with job.stage("steps"):
        actions = roll_up(transactions, survey, settings.input.multi_kc)
        return job.keep("actions", actions, survey.empty)


def find_curves(job: Job, model: Model, steps: DataFrame, n_rows: int) -> DataFrame:
    assert model.detector is not None
    with job.stage("curves"):
        curves = measure_curves(steps, model.settings.curves, n_rows, model.detector)
        return job.keep("curves", curves)


def summarise(job: Job, steps: DataFrame, curves: DataFrame, n_rows: int) -> dict[str, DataFrame]:
    with job.stage("verdicts"):
        verdicts = job.keep("verdicts", find_verdicts(steps, curves, n_rows))
    with job.stage("summaries"):
        summaries = {
            "kc_summary": summarise_kcs(curves).join(verdicts, "kc", "left"),
            "student_summary": summarise_students(curves),
            "problem_summary": summarise_problems(steps, n_rows),
        }
        return {name: job.keep(name, frame) for name, frame in summaries.items()}
