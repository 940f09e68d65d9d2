"""Fits linear models to their sums, and writes them as rows of `coefficients`."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.ml.functions import array_to_vector
from pyspark.ml.regression import LinearRegression
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from justlearned.detector.designs import BASES, INTERCEPT, Design, Enhanced, Plain
from justlearned.kernels.arrays import Floats
from justlearned.kernels.m5 import least_squares, select_features
from justlearned.kernels.moments import Moments, merged
from justlearned.kernels.ridge import choose_penalty, solve_through_origin

Solver = Callable[[Moments, bool], tuple[Floats, float]]
"""Weights and intercept from moments, given whether to fit an intercept."""
Rows = list[dict[str, Any]]


def solve_directly(moments: Moments, with_intercept: bool) -> tuple[Floats, float]:
    if with_intercept:
        return least_squares(moments)
    return solve_through_origin(moments.uncentred), 0.0


def solve_with_mllib(
    spark: SparkSession, moments: Moments, with_intercept: bool
) -> tuple[Floats, float]:
    """MLlib's fit to a few rows that have exactly the moments of all the rows."""
    if len(moments.mean) == 1:  # MLlib refuses a model with no features
        return solve_directly(moments, with_intercept)
    rows = moments.equivalent_rows()
    frame = spark.createDataFrame(pa.table({"terms": list(rows[:, :-1]), "label": rows[:, -1]}))
    training = frame.coalesce(1).select(array_to_vector(F.col("terms")).alias("features"), "label")
    model = LinearRegression(solver="normal", fitIntercept=with_intercept).fit(training)
    return np.asarray(model.coefficients.toArray()), model.intercept


def fit_plain(
    design: Plain, folds: Sequence[Moments], solve: Solver, without: Collection[str] = ()
) -> Rows:
    """M5' selection, then least squares."""
    moments = merged(folds)
    offered = [i for i, name in enumerate(design.names) if name not in without]
    chosen = [offered[i] for i in select_features(moments.select(offered))]
    weights, intercept = solve(moments.select(chosen), True)
    terms = zip(chosen, weights, strict=True)
    rows = [_row(design, design.names[i], weight, design.fills[i]) for i, weight in terms]
    return [*rows, _row(design, INTERCEPT, intercept, None)]


def fit_enhanced(design: Enhanced, folds: Sequence[Moments], solve: Solver) -> Rows:
    """Ridge regression, its strength chosen by cross-validation among these folds."""
    moments = merged(folds).penalised(choose_penalty(folds, len(BASES)))
    weights, _ = solve(moments, False)
    weights = np.where(np.abs(weights) < 1e-10, 0, weights)  # plain BKT's gain is then exactly 0
    return [_row(design, *term, 0.0) for term in zip(design.names, weights, strict=True)]


def scale_of(design: Design) -> str:
    return "log" if design.log_scale else "linear"


def _row(design: Design, feature: str, weight: float, fill: float | None) -> dict[str, Any]:
    return {"feature": feature, "weight": float(weight), "fill": fill, "scale": scale_of(design)}
