"""Reads and compares stored tables, without Spark."""

import os
import time
from pathlib import Path

import pandas as pd
from deltalake import DeltaTable
from pyarrow import parquet

from justlearned.tables.catalog import TABLES
from justlearned.tables.steps import HELD_OUT_FIELDS

ANALYSIS = ("steps", "curves", "kc_summary", "student_summary", "problem_summary")
HELD_OUT = ["fold", "p_j_cv", *(field.name for field in HELD_OUT_FIELDS)]
EVERY_FIGURE = (*ANALYSIS, "kc_params", "coefficients", "metrics", "calibration")


def read(folder, name):
    table = DeltaTable(f"{folder}/{name}").to_pyarrow_dataset().to_table().to_pandas()
    key = TABLES[name].key if name in TABLES else ["run_number"]
    return table.sort_values(list(key), ignore_index=True)


def assert_same(folder, other, names=EVERY_FIGURE, ignoring=(), tolerance=None):
    for name in names:
        ours, theirs = (
            read(each, name).drop(columns=["run_id", *ignoring], errors="ignore")
            for each in (folder, other)
        )
        assert len(ours), f"{name} is empty"
        pd.testing.assert_frame_equal(
            ours, theirs, rtol=tolerance or 1e-6, atol=tolerance or 1e-9, obj=name
        )


def figures(folder, model):
    """The overall figures of one model."""
    metrics = read(folder, "metrics").query("model == @model and fold.isna()")
    return dict(zip(metrics["metric"], metrics["value"], strict=True))


def versions(folder):
    return {name: DeltaTable(f"{folder}/{name}").version() for name in (*TABLES, "runs")}


def saved(frame, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False)
    return path


def answers(folder):
    """Each student's stored answers on each KC, as text such as 011."""
    steps = read(folder, "steps").astype({"correct": str})
    return steps.groupby(["student_id", "kc"])["correct"].sum().to_dict()


def traces(folder, text):
    """The files that hold the text, in their name, their bytes or their Parquet values."""

    def holds_it(path):
        content = path.read_bytes()
        if content.startswith(b"PAR1"):
            content += str(parquet.ParquetFile(path).read().to_pylist()).encode()
        return text.encode() in content or text in str(path.relative_to(folder))

    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return [str(path.relative_to(folder)) for path in files if holds_it(path)]


def set_back(folder, days):
    """As if the Delta logs had been written that long ago. Delta goes by their files' times."""
    for path in Path(folder).glob("*/_delta_log/*"):
        os.utime(path, (time.time(), path.stat().st_mtime - days * 86400))
