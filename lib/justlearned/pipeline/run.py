"""`run`: replaces a destination's tables with the analysis of a whole log."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession

from justlearned.errors import JustLearnedError
from justlearned.logs.files.sources import Source
from justlearned.logs.spark.sources import Logs, list_sources
from justlearned.logs.where import kept_names
from justlearned.pipeline import analysis
from justlearned.pipeline.analysis import Analysis, Stop
from justlearned.pipeline.ingest import fingerprint, ingest
from justlearned.pipeline.inherit import MODEL, inherit
from justlearned.pipeline.job import Job, open_job
from justlearned.pipeline.labelling import require_classes, with_kept
from justlearned.pipeline.model import Model
from justlearned.pipeline.summary import describe
from justlearned.settings import Settings
from justlearned.stages.survey import Survey, survey_log
from justlearned.stages.workers import start_workers
from justlearned.tables.catalog import LOG_TABLES
from justlearned.tables.destination import Destination
from justlearned.tables.frames import quoted, with_nulls
from justlearned.tables.results import Results
from justlearned.tables.steps import STEPS


class _Input(NamedTuple):
    settings: Settings
    tables: dict[str, DataFrame]
    survey: Survey
    offered: frozenset[str]
    sources: list[str]
    kept: list[str]
    counts: dict[str, int]
    lines: list[str]


def run(
    spark: SparkSession,
    logs: Logs,
    out: Destination,
    settings: Settings,
    stop_after: Stop = None,
    model_from: Destination | None = None,
    replace: bool = False,
) -> Results:
    sources = list_sources(spark, logs)
    if not sources:
        Results.open(spark, out)  # refuses an empty destination before anything is made there
    stored = Model.load(Results.open(spark, model_from)) if model_from else None
    if stop_after != "ingest":
        start_workers(spark)
    with open_job(spark, out) as job:
        with job.stage("ingest"):
            if sources:
                given = _read(job, sources, _for_model(stored, settings), replace)
            else:
                assert job.previous is not None
                given = _reread(job.previous, stored, settings)
        require_classes(given.settings.bkt, given.kept)
        transactions, survey = given.tables["transactions"], given.survey
        if stored:
            model = _fitted_to(stored, given.settings, given.offered)
            found = _score(job, model, transactions, survey, stop_after)
        else:
            model = Model(given.settings, survey.supplied, job.run_id)
            found = analysis.learn(job, model, transactions, survey, stop_after)
        counts, lines = describe(model, found, given.lines, is_new=not stored)
        if "steps" in found.tables:
            found.tables["steps"] = finished_steps(found.tables["steps"], given.kept)
        # A refit writes the log again only to compact what updates may have appended.
        is_compact = not sources and job.previous and job.previous.run.command == "run"
        return job.replace_all(
            # The largest first, so that the small commits fill the gaps.
            {**found.tables, **given.tables, **model.tables},
            unchanged=given.tables if is_compact else (),
            command="run",
            status=f"stopped after {found.stopped_after}" if found.stopped_after else "complete",
            inputs=given.sources,
            kept=given.kept,
            row_counts=given.counts | counts,
            summary=lines,
            **model.facts(),
        )


def finished_steps(steps: DataFrame, kept: Sequence[str]) -> DataFrame:
    """Just the columns of the `steps` table."""
    return with_kept(with_nulls(steps, STEPS.fields), kept).select(*STEPS.names, *map(quoted, kept))


def _read(job: Job, sources: list[Source], settings: Settings, replace: bool) -> _Input:
    fingerprints = fingerprint(job.spark, sources, settings.input)
    held = [] if replace or not job.previous else job.previous.table("input_files").collect()
    # Files can be checked before they are read. Tables are known only by their rows.
    _refuse_other_logs(job, [f for f in held if f["size"] is not None], set(fingerprints.values()))
    taken = ingest(job, fingerprints, settings.input)
    tables = [source.name for source in sources if source.kind != "frame"]
    others = [file for file in held if file["size"] is None and file["source"] not in tables]
    _refuse_other_logs(job, others, {file["digest"] for file in taken.files})
    return _Input(
        settings.model_copy(update={"input": taken.log.settings}),
        taken.tables,
        taken.survey,
        taken.offered,
        [file["source"] for file in taken.files],
        list(kept_names(settings.input)),
        taken.row_counts,
        taken.lines(sources),
    )


def _reread(previous: Results, stored: Model | None, given: Settings) -> _Input:
    remedy = "The stored transactions were read with the old value; run the logs again."
    settings = inherit(previous.settings, given, ["input"], remedy)
    if stored:
        settings = _for_model(stored, given).model_copy(update={"input": settings.input})
    tables = {table.name: previous.table(table.name) for table in LOG_TABLES}
    n_rows = tables["transactions"].count()
    lines = [f"Rows: {n_rows:,}, all from the stored transactions."]
    survey, counts = survey_log(tables["transactions"]), {"read": n_rows, "used": n_rows}
    return _Input(settings, tables, survey, survey.present, [], previous.run.kept, counts, lines)


def _refuse_other_logs(job: Job, held: Sequence[Any], digests: set[str | None]) -> None:
    if lost := [file["source"] for file in held if file["digest"] not in digests]:
        more = f" and {len(lost) - 1:,} more" if len(lost) > 1 else ""
        raise JustLearnedError(
            f"{job.destination} holds the rows of another log ({lost[0]}{more}), which this run "
            "would discard. Use `update` to add to them, or --replace to discard them."
        )


def _for_model(stored: Model | None, given: Settings) -> Settings:
    if stored is None:
        return given
    remedy = "A stored model keeps the settings that it was trained with; drop --model to refit."
    return inherit(stored.settings, given, MODEL, remedy, new_source=True)


def _fitted_to(stored: Model, settings: Settings, offered: frozenset[str]) -> Model:
    stored.require_features(offered)
    return dataclasses.replace(stored, settings=settings, supplied=stored.supplied & offered)


def _score(job: Job, model: Model, transactions: DataFrame, survey: Survey, stop: Stop) -> Analysis:
    if stop in ("ingest", "bkt"):
        return Analysis(stop)
    actions = analysis.find_actions(job, model.settings, transactions, survey)
    found = analysis.apply(job, model, actions, survey.n_actions, stop)
    if not found.stopped_after:
        steps, curves = found.tables["steps"], found.tables["curves"]
        found.tables |= analysis.summarise(job, steps, curves, survey.n_actions)
    return found
