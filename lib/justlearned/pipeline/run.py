"""`run`: replaces a destination's tables with the analysis of a whole log."""

from dataclasses import replace
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession

from justlearned.engines.choice import engine_of
from justlearned.features.evidence import with_derived
from justlearned.logs.conditions import with_factors
from justlearned.logs.files.sources import Source
from justlearned.logs.spark.sources import Logs, list_sources
from justlearned.logs.spark.stored import StoredLog
from justlearned.logs.where import extra_column_names
from justlearned.model import Model
from justlearned.pipeline import method
from justlearned.pipeline.ingest import fingerprint, ingest
from justlearned.pipeline.inherit import MODEL, inherit
from justlearned.pipeline.job import Job, open_job
from justlearned.pipeline.loss import refuse_loss
from justlearned.pipeline.method import Analysis, Stop
from justlearned.pipeline.models import load_model, model_tables
from justlearned.pipeline.summary import describe
from justlearned.settings import Settings
from justlearned.stages.curves import find_curves
from justlearned.stages.knowledge.fitting import name_kcs, require_classes
from justlearned.stages.steps.profile import LogProfile, profile_log
from justlearned.stages.steps.roll_up import ACTION_FIELDS
from justlearned.tables.catalog import LOG_TABLES
from justlearned.tables.destination import Destination
from justlearned.tables.results import Results


class _Input(NamedTuple):
    """A log that has just been read, or the stored one."""

    settings: Settings
    tables: dict[str, DataFrame]
    profile: LogProfile
    fields: frozenset[str]
    """Those from which a stored model may take its features."""
    sources: list[str]
    counts: dict[str, int]
    lines: list[str]


def run(
    spark: SparkSession,
    logs: Logs,
    out: Destination,
    settings: Settings,
    stop: Stop = None,
    model_from: Destination | None = None,
    replace_logs: bool = False,
) -> Results:
    sources = list_sources(spark, logs)
    stored = load_model(Results.open(spark, model_from)) if model_from else None
    if stored and not sources and not _holds_logs(spark, out):
        return _copy_model(spark, stored, out)
    refit = None if sources else Results.open(spark, out)
    settings = _settled(settings, stored, refit)
    extra_columns = refit.run.kept if refit else list(extra_column_names(settings.input))
    if settings.detector.model == "boosted" and not (stored or stop):
        engine_of(spark).require_spark("Training with detector.model = boosted")
    with open_job(spark, out, extra_columns, replace_logs) as job:
        with job.stage("ingest"):
            log = _read(job, sources, settings, replace_logs) if sources else _reread(job, settings)
        require_classes(settings.bkt, job.extra_columns)
        analysis = _score(job, log, stored, stop) if stored else _fit(job, log, stop)
        counts, lines = describe(analysis, log.lines, is_new=not stored)
        # A refit writes the log again only to compact what updates may have appended.
        is_compact = (
            not (sources or replace_logs) and job.previous and job.previous.run.command == "run"
        )
        stopped = analysis.stopped_after
        return job.replace_all(
            # The largest first, so that the small commits fill the gaps.
            {**log.tables, **analysis.tables, **model_tables(spark, analysis.model)},
            unchanged=log.tables if is_compact else (),
            command="run",
            status=f"stopped after {stopped}" if stopped else "complete",
            inputs=log.sources,
            row_counts=log.counts | counts,
            summary=lines,
            **analysis.model.facts(),
        )


def _holds_logs(spark: SparkSession, out: Destination) -> bool:
    results = Results.find(spark, out)
    return results is not None and not results.table("input_files").isEmpty()


def _copy_model(spark: SparkSession, model: Model[DataFrame], out: Destination) -> Results:
    with open_job(spark, out, list(extra_column_names(model.settings.input))) as job:
        return job.replace_all(
            model_tables(spark, model),
            command="run",
            status="complete",
            inputs=[],
            row_counts={"steps": 0},
            summary=[f"Copied the model of run {model.trained_by}, with no student's rows."],
            **model.facts(),
        )


def _fit(job: Job, log: _Input, stop: Stop) -> Analysis:
    model: Model[DataFrame] = Model(log.settings, log.profile.supplied, job.run_id)
    if stop == "ingest":
        return Analysis(model, {}, stop)
    transactions = log.tables["transactions"]
    fields = () if stop == "bkt" and not log.settings.bkt.class_columns else ACTION_FIELDS
    actions, workspace = method.find_actions(job, transactions, log.settings, log.profile, fields)
    analysis = method.fit(job, actions, model, workspace, stop)
    if "kc_names" not in model.supplied:
        return analysis
    named = {"kc_params": name_kcs(analysis.model.rows("kc_params"), transactions)}
    return analysis._replace(
        model=replace(analysis.model, tables={**analysis.model.tables, **named})
    )


def _score(job: Job, log: _Input, stored: Model[DataFrame], stop: Stop) -> Analysis:
    stored.require_features(log.fields)
    model = replace(stored, settings=log.settings, supplied=stored.supplied & log.fields)
    if stop in ("ingest", "bkt"):
        return Analysis(model, {}, stop)
    actions, workspace = method.find_actions(
        job, log.tables["transactions"], log.settings, log.profile
    )
    if stop or not model.detector:
        steps = method.apply(job, actions, replace(model, detector=None), workspace)
        return Analysis(model, {"steps": steps}, "labels", None if stop else method.NO_DETECTOR)
    steps = method.apply(job, actions, model, workspace)
    with job.stage("scores"):
        steps = job.write_steps(steps)
    with job.stage("curves"):
        curves = find_curves(steps, model, workspace)
    return method.conclude(job, steps, curves, model, workspace)


def _settled(given: Settings, stored: Model[DataFrame] | None, refit: Results | None) -> Settings:
    """The settings given, over those of a stored model and of the stored transactions."""
    settings = given
    if stored:
        remedy = (
            "A stored model keeps the settings that it was trained with; drop --model to refit."
        )
        settings = inherit(stored.settings, given, MODEL, remedy, new_source=True)
    if not refit:
        return settings
    remedy = "The stored transactions were read with the old value; run the logs again."
    as_before = inherit(refit.settings, given, ["input"], remedy)
    return settings.model_copy(update={"input": as_before.input}) if stored else as_before


def _read(job: Job, sources: list[Source], settings: Settings, replace_logs: bool) -> _Input:
    new = ingest(job, fingerprint(job.spark, sources, settings.input), settings.input)
    if job.previous and not replace_logs:
        refuse_loss(job.destination, StoredLog.of(job.previous), new)
    job.extra_columns = with_factors(job.extra_columns, new.counts.carried)
    return _Input(
        settings.model_copy(update={"input": new.log.settings}),
        new.tables,
        new.profile,
        new.possible_fields,
        [file["source"] for file in new.files],
        new.row_counts,
        new.lines(sources),
    )


def _reread(job: Job, settings: Settings) -> _Input:
    assert job.previous is not None
    tables = {table.name: job.previous.table(table.name) for table in LOG_TABLES}
    n_rows, profile = job.previous.require_transactions(), profile_log(tables["transactions"])
    counts = {"read": n_rows, "used": n_rows}
    lines = [f"Rows: {n_rows:,}, all from the stored transactions."]
    return _Input(settings, tables, profile, with_derived(profile.filled), [], counts, lines)
