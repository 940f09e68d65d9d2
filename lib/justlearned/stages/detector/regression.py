"""Fits linear models to their sums, and writes them as rows of `coefficients`."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from justlearned.detector.designs import BASES, INTERCEPT, Design, Enhanced, Plain
from justlearned.kernels.arrays import Floats
from justlearned.kernels.m5 import select_features
from justlearned.kernels.moments import Moments, merged
from justlearned.kernels.ridge import choose_penalty
from justlearned.tables.declaration import Rows

Solver = Callable[[Moments, bool], tuple[Floats, float]]
"""Weights and intercept from moments, given whether to fit an intercept."""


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
