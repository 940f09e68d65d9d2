"""Reads and compares stored tables, without Spark."""

from pathlib import Path

import pandas as pd
from deltalake import DeltaTable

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
