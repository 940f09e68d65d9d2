import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from justlearned.kernels.shapes import MEASURES, SHAPES, ShapeRules, measure_shapes
from justlearned.settings.curves import CurveSettings

MANUAL = (Path(__file__).parents[2] / "docs/curves.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^\| `(\w+)` \|.*\| `([\d ]+)` \|$", MANUAL, re.MULTILINE))
PLANTED = {
    "immediate_drop": [0],
    "immediate_peak": [1],
    "single_spike": [6],
    "close_spikes": [4, 7],
    "separated_spikes": [2, 9],
    "plateau": [3, 4, 5, 6],
    "constant": list(range(12)),
}


def measured(*curves, **changes):
    settings = CurveSettings(**changes)
    rules = ShapeRules(*(getattr(settings, name) for name in ShapeRules._fields))
    bounds = np.cumsum([0, *map(len, curves)])
    rows = measure_shapes(np.concatenate(curves).astype(float), bounds, rules)
    return dict(zip(MEASURES, rows.T, strict=True))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_manuals_examples(shape):
    assert measured([int(x) for x in EXAMPLES[shape].split()])["shape"] == SHAPES.index(shape)


@pytest.mark.parametrize("shape", SHAPES)
def test_planted_shapes_are_recognised_through_noise_at_any_scale(shape):
    rng = np.random.default_rng(0)
    curves = rng.uniform(0, 0.3, (200, 12))
    curves[:, PLANTED[shape]] = rng.uniform(0.8, 1, (200, len(PLANTED[shape])))
    curves *= 10 ** rng.uniform(-12, 0, (200, 1))
    assert set(measured(*curves)["shape"]) == {SHAPES.index(shape)}


def test_measures_of_a_curve_worked_by_hand():
    # The 6 is a shoulder of the 10, and the 4 is too low to be a peak.
    found = measured([5, 1, 10, 5.5, 6, 0, 4, 0.5, 8, 0])
    expected = {"spikiness": 2.5, "area": 40, "peak_height": 10, "peak_at": 3, "n_peaks": 3}
    assert found == expected | {"peak_distance": 6, "shape": SHAPES.index("separated_spikes")}


def test_only_long_enough_curves_and_only_their_first_points_count():
    found = measured([1] * 5, [1] * 5 + [np.nan] * 2, [1] * 20 + [99], [0] * 6)
    np.testing.assert_array_equal(found["spikiness"], [np.nan, np.nan, 1, np.nan])


def test_thresholds_are_settings():
    assert measured([1, 9, 2, 7, 1, 1], peak_share=0.9)["n_peaks"] == 1


@given(st.lists(st.integers(0, 12), min_size=6, max_size=20).filter(any))
def test_a_curve_read_backwards_has_as_many_peaks(curve):
    found = measured(curve, curve[::-1])
    assert found["n_peaks"][0] == found["n_peaks"][1]
    assert found["spikiness"] == pytest.approx(max(curve) / np.mean(curve))
