"""Measures each student's learning curve on each KC."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from justlearned.kernels.arrays import Floats, Indices
from justlearned.kernels.shapes import MEASURES, SHAPES, ShapeRules, measure_shapes
from justlearned.settings.curves import CurveSettings
from justlearned.stages.arrow import codes, floats, rows_of
from justlearned.stages.buckets import by_student_buckets
from justlearned.tables.curves import CURVES

_INPUTS = ("correct", "p_known_after", "p_j_hindsight", "p_known_hindsight")


def measure_curves(
    steps: DataFrame, settings: CurveSettings, n_rows: int, scored_by: str
) -> DataFrame:
    """A row of `curves` for every student and KC. `scored_by` names the model behind `p_j`."""
    from_label = settings.source == "label"
    point = "p_j_label AS point" if from_label else "p_j AS point"
    narrow = steps.selectExpr("student_id", "kc", "opportunity", *_INPUTS, point)

    def measure(bucket: pa.Table) -> pa.Table:
        return measure_bucket(bucket, settings, "label" if from_label else scored_by)

    return by_student_buckets(narrow, n_rows).applyInArrow(measure, CURVES.ddl)


def measure_bucket(steps: pa.Table, settings: CurveSettings, scored_by: str) -> pa.Table:
    """The curves of some whole students, whose steps may come in any order."""
    curve = codes(steps, "student_id", "kc")
    order = np.lexsort((steps["opportunity"].to_numpy(), curve))
    bounds = np.append(0, np.cumsum(np.bincount(curve)))
    first, last = bounds[:-1], bounds[1:] - 1
    correct, known, learned, known_in_hindsight = (floats(steps, name)[order] for name in _INPUTS)
    mastered_at = _first_place(known >= settings.mastery, bounds)
    columns = {
        **{key: steps[key].take(order[first]).combine_chunks() for key in CURVES.key},
        "n_opportunities": np.diff(bounds),
        "n_correct": np.add.reduceat(correct, first),
        "final_knowledge": known[last],
        "scored_by": pa.repeat(scored_by, len(first)),
        **_shapes(floats(steps, "point")[order], bounds, settings),
        "mastered_at": mastered_at,
        "practice_after_mastery": np.diff(bounds) - mastered_at,
        **_moments(learned, bounds),
        "p_known_from_start": known_in_hindsight[first],
        "p_never_learned": 1 - known_in_hindsight[last],
    }
    return rows_of(CURVES, columns)


def _shapes(points: Floats, bounds: Indices, settings: CurveSettings) -> dict[str, Any]:
    rules = ShapeRules(*(getattr(settings, name) for name in ShapeRules._fields))
    measures = dict(zip(MEASURES, measure_shapes(points, bounds, rules).T, strict=True))
    shape = pa.array(measures["shape"], from_pandas=True).cast(pa.int8())
    return measures | {"shape": pa.array(SHAPES).take(shape)}


def _moments(learned: Floats, bounds: Indices) -> dict[str, Floats]:
    followed = learned.copy()
    followed[bounds[1:] - 1] = np.nan  # no answer can show learning after the last opportunity
    likeliest = np.fmax.reduceat(followed, bounds[:-1])
    is_likeliest = followed == np.repeat(likeliest, np.diff(bounds))
    return {"moment_of_learning": _first_place(is_likeliest, bounds), "p_moment": likeliest}


def _first_place(holds: Any, bounds: Indices) -> Floats:
    """The first opportunity of each curve at which something holds, or NaN."""
    places = np.where(holds, np.arange(len(holds)), np.nan)
    return np.asarray(np.fmin.reduceat(places, bounds[:-1]) - bounds[:-1] + 1)
