"""Measures and names the shapes of moment-by-moment learning curves."""

from typing import NamedTuple

import numpy as np

from justlearned.kernels.arrays import Floats, Indices
from justlearned.kernels.compiled import compiled

SHAPES = (
    "immediate_drop",
    "immediate_peak",
    "single_spike",
    "close_spikes",
    "separated_spikes",
    "plateau",
    "constant",
)
DROP, EARLY_PEAK, SPIKE, CLOSE, SEPARATED, PLATEAU, CONSTANT = range(len(SHAPES))

MEASURES = ("spikiness", "area", "peak_height", "peak_at", "n_peaks", "peak_distance", "shape")
SPIKINESS, AREA, PEAK_HEIGHT, PEAK_AT, N_PEAKS, PEAK_DISTANCE, SHAPE = range(len(MEASURES))


class ShapeRules(NamedTuple):
    """As in `CurveSettings`. Heights are shares of a curve's top, so its scale never matters."""

    min_opportunities: int
    max_opportunities: int
    peak_share: float
    dip_share: float
    level_share: float
    plateau_length: int
    close_distance: int


@compiled
def measure_shapes(values: Floats, bounds: Indices, rules: ShapeRules) -> Floats:
    """A row of `MEASURES` for each curve `values[bounds[i]:bounds[i + 1]]`; NaN where undefined.

    A curve ends at its first NaN. `shape` is a place in `SHAPES`.
    """
    measures = np.full((len(bounds) - 1, len(MEASURES)), np.nan)
    for curve in range(len(measures)):
        start = end = bounds[curve]
        limit = min(bounds[curve + 1], start + rules.max_opportunities)
        while end < bounds[curve + 1] and not np.isnan(values[end]):
            end += 1
        if end - start >= rules.min_opportunities:
            _measure(values[start : min(end, limit)], rules, measures[curve])
    return measures


@compiled
def _measure(curve: Floats, rules: ShapeRules, out: Floats) -> None:
    top_at, top, area = 0, 0.0, 0.0
    for at in range(len(curve)):
        area += curve[at]
        if curve[at] > top:
            top_at, top = at, curve[at]
    out[AREA], out[PEAK_HEIGHT] = area, top
    if top > 0:
        out[SPIKINESS] = top / area * len(curve)
    level_run = _longest_run(curve, rules.level_share * top)
    if level_run == len(curve):
        out[N_PEAKS], out[SHAPE] = 0, CONSTANT
        return
    n_peaks, second_at = _peaks(curve, top_at, rules)
    out[PEAK_AT], out[N_PEAKS] = top_at + 1, n_peaks
    if n_peaks > 1:
        out[PEAK_DISTANCE] = abs(second_at - top_at)
        out[SHAPE] = CLOSE if out[PEAK_DISTANCE] <= rules.close_distance else SEPARATED
    elif level_run >= rules.plateau_length:
        out[SHAPE] = PLATEAU
    else:
        out[SHAPE] = DROP if top_at == 0 else EARLY_PEAK if top_at == 1 else SPIKE


@compiled
def _longest_run(curve: Floats, floor: float) -> int:
    longest = run = 0
    for value in curve:
        run = run + 1 if value >= floor else 0
        longest = max(longest, run)
    return longest


@compiled
def _peaks(curve: Floats, top_at: int, rules: ShapeRules) -> tuple[int, int]:
    """How many peaks there are, and where the second highest is (-1 if there is none)."""
    n_peaks, second_at = 1, -1
    for at in range(len(curve)):
        if at == top_at or curve[at] < rules.peak_share * curve[top_at]:
            continue
        if _stands_apart(curve, at, -1, rules) and _stands_apart(curve, at, 1, rules):
            n_peaks += 1
            if second_at < 0 or curve[at] > curve[second_at]:
                second_at = at
    return n_peaks, second_at


@compiled
def _stands_apart(curve: Floats, at: int, direction: int, rules: ShapeRules) -> bool:
    """Whether the curve dips or ends on this side before it rises higher. The earlier tie wins."""
    other = at + direction
    while 0 <= other < len(curve) and curve[other] > rules.dip_share * curve[at]:
        if curve[other] > curve[at] or (curve[other] == curve[at] and other < at):
            return False
        other += direction
    return True
