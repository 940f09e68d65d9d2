"""`update`: adds logs, and recomputes only the students that they touch."""

from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from justlearned.errors import JustLearnedError
from justlearned.logs.files.sources import Source, passed_over_note
from justlearned.logs.spark.sources import Logs, list_sources
from justlearned.model import Model
from justlearned.pipeline import method
from justlearned.pipeline.ingest import Ingested, fingerprint, ingest
from justlearned.pipeline.inherit import MODEL, SHAPE_OF_STEPS, inherit
from justlearned.pipeline.job import Job, continue_job
from justlearned.pipeline.method import Analysis
from justlearned.pipeline.models import load_model
from justlearned.pipeline.summary import describe
from justlearned.settings import Settings
from justlearned.stages.curves import find_curves
from justlearned.stages.detector.folds import carry_held_out_scores
from justlearned.stages.steps.profile import profile_log
from justlearned.stages.workspace import Workspace
from justlearned.tables.destination import Destination
from justlearned.tables.publishing import as_steps
from justlearned.tables.results import Results


def update(spark: SparkSession, logs: Logs, out: Destination, settings: Settings) -> Results:
    sources = list_sources(spark, logs, may_be_empty=True)
    with continue_job(spark, out) as (job, previous):
        remedy = "An update keeps the stored model and tables; use `run` to change them."
        settings = inherit(previous.settings, settings, [*MODEL, *SHAPE_OF_STEPS, "curves"], remedy)
        with job.stage("ingest"):
            taken = previous.table("input_files").toArrow().to_pylist()
            unseen = _unseen(job, sources, taken, settings)
            if not unseen:
                return _unchanged(job, previous, sources)
            stored = previous.table("transactions")
            new = ingest(job, unseen, settings.input, stored, taken)
            if _digests(new.files) <= _digests(taken):
                return _unchanged(job, previous, sources)
            model = load_model(previous)
            _check_fit(new, stored, model)
        has_rows = new.row_counts["used"]
        analysis = _rescore(job, model, previous, new) if has_rows else Analysis(model, {})
        counts, lines = describe(analysis, new.lines(sources), is_new=False)
        added = {
            name: new.tables[name]
            for name in ("transactions", "rejected_rows")
            if new.row_counts["used" if name == "transactions" else "rejected"]
        }
        return job.amend(
            {**analysis.tables, "input_files": new.tables["input_files"]},
            added,
            command="update",
            inputs=[file["source"] for file in new.files],
            row_counts=previous.run.row_counts | new.row_counts | counts,
            summary=lines,
        )


def _unseen(
    job: Job, sources: list[Source], taken: list[dict[str, Any]], settings: Settings
) -> dict[Source, str | None]:
    """Content decides, but a file with the same name, size and time is not read to find out."""
    stamps = {(f["source"], f["size"], f["modified"]) for f in taken if f["size"] is not None}
    digests = _digests(taken) - {None}
    doubtful = [s for s in sources if (s.name, s.size, s.modified) not in stamps]
    return {
        s: digest
        for s, digest in fingerprint(job.spark, doubtful, settings.input).items()
        if digest not in digests
    }


def _digests(files: list[dict[str, Any]]) -> set[str | None]:
    return {file["digest"] for file in files}


def _unchanged(job: Job, previous: Results, sources: list[Source]) -> Results:
    lines = ["Nothing new: every log given has been taken before.", *passed_over_note(sources)]
    if any(map(previous.is_overwritten, previous.run.table_versions)):
        return job.amend({}, command="update", inputs=[], summary=lines)
    return Results(job.spark, job.destination, replace(previous.run, summary=lines))


def _check_fit(new: Ingested, stored: DataFrame, model: Model[DataFrame]) -> None:
    for (grain,) in stored.select("grain").head(1):
        if grain != new.log.grain:
            raise JustLearnedError(
                f"The new log forms its steps by {new.log.grain}, and the stored one by {grain}. "
                "Export it in the same form as before. If it is, --set input.repeats=steps or "
                "retries to match, or run all the logs again."
            )
    model.require_features(new.possible_fields)


def _rescore(job: Job, model: Model[DataFrame], previous: Results, new: Ingested) -> Analysis:
    with job.stage("steps"):
        touched = job.materialize("touched", new.transactions.select("student_id").distinct())

        def stored(table: str, how: str) -> DataFrame:
            """The rows of the touched students (`semi`), or of the others (`anti`)."""
            return previous.table(table).join(touched, "student_id", how)

        history = stored("transactions", "semi").unionByName(new.transactions)
        transactions = job.materialize("history", history)
        profile = profile_log(transactions)
    whole = Workspace(previous.run.row_counts["steps"] + profile.n_actions, job.materialize)
    job.engine.require_room(whole.n_rows * method.BYTES_OF_A_NARROW_ROW)
    actions, workspace = method.find_actions(job, transactions, model.settings, profile)
    steps = method.apply(job, actions, model, workspace)
    with job.stage("scores"):
        steps = carry_held_out_scores(steps, stored("steps", "semi"))
        fresh = job.materialize("steps", as_steps(steps, job.extra_columns))
        steps = stored("steps", "anti").unionByName(fresh)
    if not model.detector:
        return Analysis(model, {"steps": steps}, "labels", method.NO_DETECTOR)
    with job.stage("curves"):
        curves = stored("curves", "anti").unionByName(find_curves(fresh, model, workspace))
    return method.conclude(job, steps, curves, model, whole)
