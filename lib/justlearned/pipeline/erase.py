"""`erase`: removes students from every table and its history, and keeps them out of later logs."""

import json
import logging
import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.detector.students import student_hash
from justlearned.errors import JustLearnedError
from justlearned.logs.files.sources import PASSED_OVER
from justlearned.logs.files.text import SEPARATORS
from justlearned.logs.reasons import UNSURE_OF_STUDENT
from justlearned.logs.values.names import tidy
from justlearned.pipeline import method
from justlearned.pipeline.job import Job, continue_job
from justlearned.pipeline.models import load_model
from justlearned.pipeline.summary import count_steps
from justlearned.stages.workspace import Workspace
from justlearned.tables import publishing
from justlearned.tables.catalog import TABLES
from justlearned.tables.destination import Destination
from justlearned.tables.erased import write_erased
from justlearned.tables.frames import frame_of, rows_in
from justlearned.tables.knowledge import STUDENT_PRIOR
from justlearned.tables.logs import INPUT_FILES
from justlearned.tables.results import Results
from justlearned.tables.runs import RUNS

logger = logging.getLogger("justlearned")
_GONE = "(erased)"
_NOT_OURS = (
    "Your own logs, reports, exports, backups and live detectors' states still hold them. The "
    "model was fitted with their answers; `justlearned run` with no LOG fits it without."
)


def erase(spark: SparkSession, place: Destination, students: Collection[str]) -> Results:
    tidied = {tidy(student) for student in students}
    if not tidied or "" in tidied:
        raise JustLearnedError("Name the students to erase, by their ids in the log.")
    ids = sorted({*students, *tidied})
    with continue_job(spark, place) as (job, previous):
        # First, so that no update can bring them back if this is killed.
        write_erased(spark, place, job.erased.adding(tidied))
        with job.stage("erase"):
            lines = _found(previous, ids)
            tables = {name: _without(name, previous.table(name), ids) for name in TABLES}
            own_files = _own_files(tables, ids)
            files = [it for it in rows_in(tables["input_files"]) if it["source"] not in own_files]
            tables["input_files"] = frame_of(spark, INPUT_FILES, files).coalesce(1)
            runs = [_scrubbed(run, ids, own_files) for run in rows_in(previous.table(RUNS.name))]
        tables |= _summaries(job, previous, tables)
        counts = count_steps(tables["steps"]) if "steps" in previous.run.row_counts else {}
        results = job.rewrite(
            tables,
            frame_of(spark, RUNS, runs),
            command="erase",
            settings=_scrubbed(vars(previous.run), ids, own_files)["settings"],
            inputs=[],
            row_counts=previous.run.row_counts | counts,
            summary=lines,
        )
        with job.stage("delete history"):
            left = publishing.delete_history(spark, place)
    return Results(spark, place, replace(results.run, summary=[*lines, *left, _NOT_OURS]))


def _found(previous: Results, ids: list[str]) -> list[str]:
    """Ids that match nothing are named on the terminal only, since the summary is stored."""
    theirs = previous.table("transactions").where(_is_theirs("transactions", ids))
    counts = dict(map(tuple, theirs.groupBy("student_id").count().collect()))
    n_rejected = previous.table("rejected_rows").where(_is_theirs("rejected_rows", ids)).count()
    if unknown := sorted({*map(tidy, ids)} - {*map(tidy, counts)}):
        logger.warning(
            "No stored transaction is of %s. Unless that was erased before, check its spelling.",
            ", ".join(map(repr, unknown)),
        )
    return [
        f"Students erased: {len(counts):,}, with {sum(counts.values()):,} transactions and "
        f"{n_rejected:,} rejected rows. Later logs are read without them."
    ]


def _without(name: str, rows: DataFrame, ids: list[str]) -> DataFrame:
    return rows.where(~F.coalesce(_is_theirs(name, ids), F.lit(False)))


def _is_theirs(table: str, ids: list[str]) -> Column:
    by_id = F.col("student_id").isin(ids)
    if table == "training_students":
        return F.col("student_hash").isin([*map(student_hash, ids)])
    if table == "class_params":  # the class column may have been the student
        is_named = F.col("class").isin(ids) | F.col("previous_class").isin(ids)
        return is_named & (F.col("parameter") != STUDENT_PRIOR)
    if "by" in TABLES[table].names:  # a contrast's SQL may quote them
        quoted = (f"{mark}{each}{mark}" for each in ids for mark in "'\"")
        return F.col("by").rlike("|".join(map(re.escape, quoted)))
    if table == "rejected_rows":
        is_unsure = F.col("student_id").isNull() | F.col("reason").isin(UNSURE_OF_STUDENT)
        cells = F.split(F.trim("text"), f' *[{SEPARATORS}"] *')
        return by_id | (is_unsure & F.arrays_overlap(cells, F.array(*map(F.lit, ids))))
    return by_id if "student_id" in TABLES[table].names else F.lit(False)


def _own_files(tables: dict[str, DataFrame], ids: list[str]) -> set[str]:
    """The files that are named after an erased student, and have given nobody else's rows."""
    names = (source for (source,) in tables["input_files"].select("source").collect())
    if not (named := {it for it in names if any(each in it for each in ids)}):
        return set()
    rows = tables["transactions"].select("source").union(tables["rejected_rows"].select("source"))
    return named - {source for (source,) in rows.distinct().collect()}


def _scrubbed(run: dict[str, Any], ids: list[str], own_files: set[str]) -> dict[str, Any]:
    """A row of `runs`, without the ids that file names and a row filter have brought into it."""
    any_id = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    settings = json.loads(run["settings"])
    unquote = partial(re.compile(f"""(['"])({any_id})\\1""").sub, f"'{_GONE}'")
    if where := settings["input"].get("where"):
        settings["input"]["where"] = unquote(where)
    as_a_word = re.compile(rf"(?<![^\W_])({any_id})(?![^\W_])")
    return run | {
        "settings": json.dumps(settings, ensure_ascii=False, separators=(",", ":")),
        "inputs": [_GONE if name in own_files else name for name in run["inputs"]],
        "summary": [
            as_a_word.sub(_GONE, line) if line.startswith(PASSED_OVER) else unquote(line)
            for line in run["summary"]
        ],
    }


def _summaries(job: Job, previous: Results, tables: dict[str, DataFrame]) -> dict[str, DataFrame]:
    """Those of KCs and problems, which count every student."""
    if previous.run.status != "complete":
        return {}
    workspace = Workspace(previous.run.row_counts["steps"], job.materialize)
    job.engine.require_room(workspace.n_rows * method.BYTES_OF_A_NARROW_ROW)
    model = load_model(previous)
    anew = method.conclude(job, tables["steps"], tables["curves"], model, workspace).tables
    return {name: anew[name] for name in ("kc_summary", "problem_summary", "fixes")}
