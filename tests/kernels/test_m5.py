import numpy as np
import pytest

from justlearned.kernels.m5 import least_squares, select_features
from justlearned.kernels.moments import Moments
from regression_cases import regression_case

# What Weka 3.6.14's LinearRegression kept, with its default options, by seed.
WEKA = {
    0: [0, 1, 3, 5, 6, 9, 10],
    1: [2, 5, 7],
    2: [1, 4, 9],
    3: [1, 4, 5, 6],
    4: [0, 1, 4, 6, 7, 8, 11],
    5: [2, 6, 7, 8, 9, 10],
    6: [0, 1, 2, 4, 5, 6, 7, 8],
    7: [1, 2, 7, 9],
    8: [0, 1, 2, 3, 4, 6],
    9: [0, 4, 6, 7, 8],
    10: [0, 1, 2, 3, 4, 5, 9, 10],
    11: [1, 2, 5],
}


@pytest.mark.parametrize("seed", WEKA)
def test_picks_what_weka_picks(seed):
    assert select_features(Moments.of(regression_case(seed))) == WEKA[seed]


def test_drops_constant_and_dependent_columns_in_order_of_declaration():
    random = np.random.default_rng(0)
    right, wrong, helped = np.eye(3)[random.integers(3, size=500)].T
    y = 0.3 * right - 0.3 * wrong + random.normal(size=500) * 0.1
    rows = np.column_stack([np.full(500, 0.1), right, wrong, helped, y])
    assert select_features(Moments.of(rows)) == [1, 2]


def test_a_constant_target_keeps_nothing_and_is_its_own_intercept():
    moments = Moments.of(np.column_stack([np.arange(9.0), np.full(9, 0.1)]))
    assert select_features(moments) == []
    assert least_squares(moments.select([]))[1] == pytest.approx(0.1)


def test_least_squares_agrees_with_numpy():
    rows = regression_case(0)
    expected = np.linalg.lstsq(np.column_stack([rows[:, :-1], np.ones(len(rows))]), rows[:, -1])[0]
    weights, intercept = least_squares(Moments.of(rows))
    assert [*weights, intercept] == pytest.approx(expected, rel=1e-8)
