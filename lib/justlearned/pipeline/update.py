"""`update`: adds logs, and recomputes only the students that they touch."""

from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from justlearned.errors import JustLearnedError
from justlearned.logs.files.sources import Source, passed_over_note
from justlearned.logs.spark.sources import Logs, list_sources
from justlearned.pipeline import analysis
from justlearned.pipeline.analysis import Analysis
from justlearned.pipeline.ingest import Ingested, fingerprint, ingest
from justlearned.pipeline.inherit import MODEL, SHAPE_OF_STEPS, inherit
from justlearned.pipeline.job import Job, continue_job
from justlearned.pipeline.model import Model
from justlearned.pipeline.run import finished_steps
from justlearned.pipeline.summary import describe
from justlearned.settings import Settings
from justlearned.stages.folds import carry_held_out_scores
from justlearned.stages.survey import survey_log
from justlearned.tables.destination import Destination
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
            model = Model.load(previous)
            _check_fit(new, stored, model)
        found = _rescore(job, model, previous, new) if new.row_counts["used"] else Analysis()
        counts, lines = describe(model, found, new.lines(sources), is_new=False)
        added = {
            name: new.tables[name]
            for name in ("transactions", "rejected_rows")
            if new.row_counts["used" if name == "transactions" else "rejected"]
        }
        return job.amend(
            {**found.tables, "input_files": new.tables["input_files"]},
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


def _check_fit(new: Ingested, stored: DataFrame, model: Model) -> None:
    for (grain,) in stored.select("grain").head(1):
        if grain != new.log.grain:
            raise JustLearnedError(
                f"The new log forms its steps by {new.log.grain}, and the stored one by {grain}. "
                "Export it in the same form as before. If it is, --set input.repeats=steps or "
                "retries to match, or run all the logs again."
            )
    model.require_features(new.offered)


def _rescore(job: Job, model: Model, previous: Results, new: Ingested) -> Analysis:
    with job.stage("steps"):
        touched = job.keep("touched", new.transactions.select("student_id").distinct())
        history = previous.table("transactions").join(touched, "student_id", "semi")
        transactions = job.keep("history", history.unionByName(new.transactions))
        survey = survey_log(transactions)
    actions = analysis.find_actions(job, model.settings, transactions, survey)
    found = analysis.apply(job, model, actions, survey.n_actions)
    old_steps = previous.table("steps")
    steps = carry_held_out_scores(
        found.tables["steps"], old_steps.join(touched, "student_id", "semi")
    )
    found.tables["steps"] = job.keep("steps", finished_steps(steps, previous.run.kept))
    for name, fresh in found.tables.items():
        untouched = previous.table(name).join(touched, "student_id", "anti")
        found.tables[name] = untouched.unionByName(fresh)
    if not found.stopped_after:
        n_rows = previous.run.row_counts["steps"] + survey.n_actions
        found.tables |= analysis.summarise(
            job, found.tables["steps"], found.tables["curves"], n_rows
        )
    return found
