"""Reads logs as a run does, for the tests of the reader."""

import io
import json
import re
import shlex
from dataclasses import replace
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from uuid import uuid4

import pandas as pd
from pyspark.sql import functions as F

from justlearned import LiveDetector
from justlearned.logs.frames import frame_steps
from justlearned.logs.spark.reading import completed, read_log
from justlearned.logs.spark.sources import list_sources
from justlearned.pipeline import ingest as pipeline
from justlearned.pipeline.inspection import describe
from justlearned.settings import layered, load_settings
from justlearned.settings.input import InputSettings
from justlearned.stages.steps import find_steps
from justlearned.tables.destination import Directory

_STAGING = TemporaryDirectory()


def materialize(name, frame):
    return Directory(_STAGING.name).stage(frame, uuid4().hex, name)


def _numbered(spark, logs):
    sources = [source for source in list_sources(spark, logs) if not source.passed_over]
    return {source: number for number, source in enumerate(sources)}


def open_log(spark, *logs, **settings):
    return read_log(spark, _numbered(spark, logs), InputSettings(**settings))


def rows_of(spark, *logs, **settings):
    """Every row in source order, with `time` in seconds since 1970."""
    log, rows, _ = open_log(spark, *logs, **settings)
    rows = completed(rows, log, _numbered(spark, logs)).drop("counts")
    found = rows.withColumn("time", F.expr("unix_micros(time) / 1e6D")).collect()
    return sorted((row.asDict() for row in found), key=lambda r: (r["file_number"], r["position"]))


def ingest(spark, *logs, stored=None, **settings):
    """The run's own ingest stage."""
    job = SimpleNamespace(spark=spark, materialize=materialize, erased=None)
    chosen = InputSettings(**settings)
    sources = pipeline.fingerprint(spark, list_sources(spark, logs), chosen)
    return pipeline.ingest(job, sources, chosen, stored)


def step_counts(spark, *logs, **settings):
    """Rows of `steps`, students, KCs, and correct rows."""
    totals = ("count(*)", "size(collect_set(student_id))", "size(collect_set(kc))", "sum(correct)")
    steps = find_steps(ingest(spark, *logs, **settings).transactions)
    return tuple(steps.selectExpr(*totals).first())


def column(rows, name):
    return [row[name] for row in rows]


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def answers_by_run(spark, log, **settings):
    """Each student's answers on each KC, as text such as 011."""
    steps = find_steps(ingest(spark, log, **settings).transactions).orderBy("opportunity")
    return _as_text(steps.select("student_id", "kc", "correct").collect())


def answers_by_frame(frame, **settings):
    """The same, as `fit_bkt` has them."""
    fields, (rows, kc, kcs, _) = frame_steps(frame, InputSettings(**settings))
    students, right = fields["student_id"].objects(), fields["outcome"].equals("correct")
    return _as_text((students[row], kcs[at], right[row]) for row, at in zip(rows, kc, strict=True))


def answers_by_live(model, rows, **settings):
    """The same, from the live detector with these input settings."""
    chosen = model.settings.model_copy(update={"input": InputSettings(**settings)})
    live, steps = LiveDetector(replace(model, settings=chosen)), {}
    for row in rows:
        if estimates := live.observe(row):
            for student, state in json.loads(live.save()).pop("students").items():
                latest = {(it["kc"], it["opportunity"]): it for it in state.get("open", [])}
                steps |= {(student, *key): step["correct"] for key, step in latest.items()}
        assert len({estimate.kc for estimate in estimates}) == len(estimates)
    return _as_text((student, kc, correct) for (student, kc, _), correct in sorted(steps.items()))


def _as_text(steps):
    answers = {}
    for student, kc, correct in steps:
        answers[student, kc] = answers.get((student, kc), "") + str(int(correct))
    return answers


def frame_of(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def advice(error):
    """The input settings that each `--set` of a message would give."""
    options = re.findall(r"--set ('[^']*'|\S+?(?=[.,]?(?: |$)))", str(error), re.MULTILINE)
    return [load_settings(assignments=shlex.split(it)).chosen()["input"] for it in options]


def inspected(*logs, **settings):
    return "\n".join(describe(list(map(str, logs)), layered({"input": settings})))
