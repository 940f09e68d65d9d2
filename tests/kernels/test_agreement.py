import numpy as np
import pytest
from scipy import stats

from justlearned.kernels.agreement import difference_z, gain, with_interval
from justlearned.kernels.prediction import held_out_fit, resampled_r


def z_of(*values):
    return difference_z(*(np.array([value], float) for value in values))[0]


def test_there_is_no_gain_over_a_perfect_baseline():
    gains = gain(np.array([0.5, 0.8]), np.array([1 - 1e-9, 0.6]))
    np.testing.assert_allclose(gains, [np.nan, 0.28 / 0.64])


def test_hotellings_t_worked_by_hand():
    # t = 0.2 sqrt(20 * 1.5 / (2 * (1 - .36 - .16 - .25 + .24))) = 1.12987
    assert z_of(0.6, 0.4, 0.5, 23) == pytest.approx(stats.norm.isf(stats.t.sf(1.12987, 20)), 1e-5)
    assert z_of(0.4, 0.6, 0.5, 23) == -z_of(0.6, 0.4, 0.5, 23)


def test_z_is_undefined_for_three_steps_or_equal_models_and_finite_for_very_many():
    assert np.isnan(z_of(0.6, 0.4, 0.5, 3))
    assert np.isnan(z_of(0.6, 0.6, 1, 50))
    assert 100 < z_of(0.9, 0.1, 0.2, 100_000) < 1000


def test_gain_is_the_share_of_what_the_baseline_left():
    assert gain(np.array(0.8), np.array(0.6)) == pytest.approx(0.28 / 0.64)


def test_intervals_cover_the_true_correlation_about_95_times_in_100():
    random, covered = np.random.default_rng(0), 0
    for seed in range(100):
        x, y = random.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 150).T
        found = with_interval("r", resampled_r(x, y, seed))
        assert found["r"] == pytest.approx(stats.pearsonr(x, y).statistic)
        covered += found["r_low"] < 0.5 < found["r_high"]
    assert 88 <= covered <= 99


def test_a_held_out_prediction_ignores_its_own_folds_scores():
    random = np.random.default_rng(0)
    measures, scores, folds = random.normal(size=(30, 2)), random.normal(size=30), np.arange(30) % 3
    changed = held_out_fit(measures, scores + 9 * (folds == 0), folds)
    assert changed[folds == 0] == pytest.approx(held_out_fit(measures, scores, folds)[folds == 0])
