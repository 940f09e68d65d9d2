"""Measures each student's learning curve on each KC."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from justlearned.kernels.arrays import Floats, Indices
from justlearned.kernels.shapes import MEASURES, SHAPES, ShapeRules, measure_shapes
from justlearned.kernels.wheel_spinning import curves_spinning
from justlearned.logs.columns import encoded, joint_codes
from justlearned.settings.curves import CurveSettings
from justlearned.stages.arrow import floats, rows_of
from justlearned.stages.curves.status import mastery_of, status_of
from justlearned.stages.workspace import Workspace
from justlearned.tables.curves import CURVES

_INPUTS = ("correct", "p_known_after", "p_known_hindsight", "p_j_adjusted", "p_known_adjusted")


def measure_curves(
    steps: DataFrame, settings: CurveSettings, workspace: Workspace, scored_by: str
) -> DataFrame:
    """A row of `curves` for every student and KC. `scored_by` names the model behind `p_j`."""
    from_label = settings.source == "label"
    point = "p_j_label AS point" if from_label else "p_j AS point"
    narrow = steps.selectExpr("student_id", "kc", "opportunity", *_INPUTS, point)

    def measure(bucket: pa.Table) -> pa.Table:
        return measure_bucket(bucket, settings, "label" if from_label else scored_by)

    return workspace.in_buckets(narrow).applyInArrow(measure, CURVES.ddl)


def measure_bucket(steps: pa.Table, settings: CurveSettings, scored_by: str) -> pa.Table:
    """The curves of some whole students, whose steps may come in any order."""
    curve = joint_codes(*(encoded(steps[name]).codes for name in CURVES.key))
    order = np.lexsort((steps["opportunity"].to_numpy(), curve))
    bounds = np.append(0, np.cumsum(np.bincount(curve)))
    first, last = bounds[:-1], bounds[1:] - 1
    values = {name: floats(steps, name)[order] for name in (*_INPUTS, "point")}
    mastery = mastery_of(values, bounds, settings.mastery)
    columns = {
        **{key: steps[key].take(order[first]).combine_chunks() for key in CURVES.key},
        "n_opportunities": np.diff(bounds),
        "n_correct": np.add.reduceat(values["correct"], first),
        "final_knowledge": values["p_known_after"][last],
        "scored_by": pa.repeat(scored_by, len(first)),
        **_shapes(values["point"], bounds, settings),
        **mastery,
        "wheel_spinning": pa.array(curves_spinning(values["correct"], bounds), pa.bool_()),
        **status_of(values, bounds, mastery["mastered"]),
    }
    return rows_of(CURVES, columns)


def _shapes(points: Floats, bounds: Indices, settings: CurveSettings) -> dict[str, Any]:
    rules = ShapeRules(*(getattr(settings, name) for name in ShapeRules._fields))
    measures = dict(zip(MEASURES, measure_shapes(points, bounds, rules).T, strict=True))
    shape = pa.array(measures["shape"], from_pandas=True).cast(pa.int8())
    return measures | {"shape": pa.array(SHAPES).take(shape)}
