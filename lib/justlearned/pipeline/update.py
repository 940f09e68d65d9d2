"""`update`: adds logs, and recomputes only the students that they touch."""

from dataclasses import replace

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.errors import JustLearnedError
from justlearned.logs.conditions import with_factors
from justlearned.logs.files.sources import Source, passed_over_note
from justlearned.logs.reasons import may_mend
from justlearned.logs.spark.overlap import PLACE
from justlearned.logs.spark.sources import Logs, list_sources
from justlearned.logs.spark.stored import StoredLog
from justlearned.model import Model
from justlearned.pipeline import method
from justlearned.pipeline.ingest import Ingested, fingerprint, ingest
from justlearned.pipeline.inherit import MODEL, SHAPE_OF_STEPS, changes, inherit
from justlearned.pipeline.job import Job, continue_job
from justlearned.pipeline.method import Analysis
from justlearned.pipeline.models import load_model
from justlearned.pipeline.summary import describe
from justlearned.settings import Settings
from justlearned.stages.curves import find_curves
from justlearned.stages.detector.folds import carry_held_out_scores
from justlearned.stages.steps.profile import profile_log
from justlearned.stages.workspace import Workspace
from justlearned.tables.catalog import MODEL_TABLES
from justlearned.tables.declaration import Rows
from justlearned.tables.destination import Destination
from justlearned.tables.publishing import as_steps
from justlearned.tables.results import Results


def update(spark: SparkSession, logs: Logs, out: Destination, settings: Settings) -> Results:
    sources = list_sources(spark, logs, may_be_empty=True)
    with continue_job(spark, out) as (job, previous):
        remedy = "An update keeps the stored model and tables; use `run` to change them."
        settings = inherit(previous.settings, settings, [*MODEL, *SHAPE_OF_STEPS, "curves"], remedy)
        with job.stage("ingest"):
            stored = StoredLog.of(previous)
            retried = _to_retry(stored, changes(previous.settings, settings))
            if not (to_read := _to_read(job, sources, stored, retried, settings)):
                return _unchanged(job, previous, sources)
            new = ingest(job, to_read, settings.input, stored, is_retry=bool(retried))
            has_rows = new.row_counts["used"] or new.merged.replaced is not None
            if not (new.files or has_rows):
                return _unchanged(job, previous, sources)
            model = load_model(previous)
            _check_fit(new, stored.transactions, model)
        if has_rows:
            job.extra_columns = with_factors(job.extra_columns, new.counts.carried)
        analysis = _rescore(job, model, previous, new) if has_rows else Analysis(model, {})
        counts, lines = describe(analysis, new.lines(sources), is_new=False)
        tables, added = {**analysis.tables, **new.tables}, {}
        if (replaced := new.merged.replaced) is None:
            del tables["transactions"]
            added = {"transactions": new.transactions} if has_rows else {}
        else:
            staying = stored.transactions.join(replaced, PLACE, "anti")
            tables["transactions"] = staying.unionByName(new.transactions)
            tables |= _without_cut_kcs(previous, replaced, analysis.tables["steps"])
        return job.amend(
            tables,
            added,
            command="update",
            inputs=[file["source"] for file in new.files],
            row_counts=previous.run.row_counts | new.row_counts | counts,
            summary=lines,
        )


def _to_retry(stored: StoredLog, changed: list[str]) -> Rows:
    """The files whose rejected rows these changes of settings may mend."""
    if not (changed := [key for key in changed if key.startswith("input.")]):
        return []
    rejected = stored.rejected_rows.select("source", "reason").distinct().collect()
    names = {source for source, why in rejected if any(may_mend(key, why) for key in changed)}
    return [file for file in stored.files if file["source"] in names]


def _to_read(
    job: Job, sources: list[Source], stored: StoredLog, retried: Rows, settings: Settings
) -> dict[Source, str | None]:
    """Content decides, but a file with the same name, size and time is not read to find out."""
    again = {file["source"] for file in retried}
    stamps = {file["source"]: (file["size"], file["modified"]) for file in stored.files}
    doubtful = [
        it
        for it in sources
        if it.size is None or it.name in again or stamps.get(it.name) != (it.size, it.modified)
    ]
    digests = fingerprint(job.spark, doubtful, settings.input)
    files = [{"source": source.name, "digest": digest} for source, digest in digests.items()]
    known = stored.known(files, unless_changed_back=True) - again
    return {source: digest for source, digest in digests.items() if source.name not in known}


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
        students, staying = new.transactions.select("student_id"), previous.table("transactions")
        if (replaced := new.merged.replaced) is not None:
            students = students.union(staying.join(replaced, PLACE, "semi").select("student_id"))
            staying = staying.join(replaced, PLACE, "anti")
        touched = job.materialize("touched", students.distinct())

        def stored(table: str, how: str) -> DataFrame:
            """The rows of the touched students (`semi`), or of the others (`anti`)."""
            return previous.table(table).join(touched, "student_id", how)

        history = staying.join(touched, "student_id", "semi").unionByName(new.transactions)
        transactions = job.materialize("history", history)
        profile = profile_log(transactions)
    whole = Workspace(previous.run.row_counts["steps"] + profile.n_actions, job.materialize)
    job.engine.require_room(whole.n_rows * method.BYTES_OF_A_NARROW_ROW)
    actions, workspace = method.find_actions(job, transactions, model.settings, profile)
    steps = method.apply(job, actions, model, workspace)
    with job.stage("scores"):
        steps = carry_held_out_scores(steps, stored("steps", "semi"))
        fresh = job.materialize("steps", as_steps(steps, job.extra_columns))
        steps = as_steps(stored("steps", "anti"), job.extra_columns).unionByName(fresh)
    if not model.detector:
        return Analysis(model, {"steps": steps}, "labels", method.NO_DETECTOR)
    with job.stage("curves"):
        curves = stored("curves", "anti").unionByName(find_curves(fresh, model, workspace))
    return method.conclude(job, steps, curves, model, whole)


def _without_cut_kcs(
    previous: Results, replaced: DataFrame, steps: DataFrame
) -> dict[str, DataFrame]:
    """The model's tables, less any KC that it knows from one step, of a row that has now gone."""
    gone = previous.table("transactions").join(replaced, PLACE, "semi")
    once_seen = previous.table("kc_params").where("n_steps <= 1").select("kc")
    lost = once_seen.join(gone.selectExpr("explode(kcs) AS kc"), "kc", "semi")
    if not (kcs := [kc for (kc,) in lost.join(steps, "kc", "anti").collect()]):
        return {}
    stays = F.col("kc").isNull() | ~F.col("kc").isin(kcs)
    return {
        it.name: previous.table(it.name).where(stays) for it in MODEL_TABLES if "kc" in it.names
    }
