import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from justlearned.kernels.moments import Moments, merged
from justlearned.kernels.ridge import STRENGTHS, choose_penalty, solve_through_origin


@given(st.integers(0, 10**6), st.lists(st.integers(1, 59), unique=True, max_size=5))
def test_any_split_merges_to_the_whole_even_far_from_zero(seed, cuts):
    random = np.random.default_rng(seed)
    rows, weights = random.normal(size=(60, 3)) + 1e8, random.uniform(0.5, 2, 60)
    pieces = zip(np.split(rows, sorted(cuts)), np.split(weights, sorted(cuts)), strict=True)
    whole = merged(Moments.unpacked(Moments.of(*piece).packed()) for piece in pieces)
    expected = np.cov(rows.T, aweights=weights, bias=True)
    assert whole.n == 60
    assert whole.cross / whole.weight == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 10**6))
def test_equivalent_rows_have_the_same_mean_and_covariance(seed):
    rows = np.random.default_rng(seed).normal(size=(50, 4)) * [1e-3, 1, 1e3, 0] + 2
    few = Moments.of(rows).equivalent_rows()
    assert len(few) == 8
    assert few.mean(0) == pytest.approx(rows.mean(0))
    assert np.cov(few.T, bias=True) == pytest.approx(np.cov(rows.T, bias=True), 1e-9, 1e-9)


@pytest.mark.parametrize(("signal", "most_error"), [(0, 0.5), (1, 1.1)])
def test_ridge_shrinks_noise_away_and_keeps_a_real_effect(signal, most_error):
    random = np.random.default_rng(1)
    basis, inputs = random.uniform(size=(6000, 1)), random.normal(size=(6000, 20)) + 5
    terms = np.column_stack([basis, basis * inputs])
    y = signal * basis[:, 0] * (inputs[:, 0] - 5) + random.normal(size=6000)
    folds = [Moments.of(part) for part in np.split(np.column_stack([terms, y]), 6)]
    weights = solve_through_origin(merged(folds).penalised(choose_penalty(folds, 1)).uncentred)
    truth, unshrunk = [signal] + [0] * 19, np.linalg.lstsq(terms, y)[0]
    assert np.linalg.norm(weights[1:] - truth) < most_error * np.linalg.norm(unshrunk[1:] - truth)


def test_one_fold_cannot_be_cross_validated_and_gets_the_strongest_penalty():
    rows = np.column_stack([np.ones(10), np.arange(10.0)])
    assert choose_penalty([Moments.of(rows)], 1)[0, 0] == pytest.approx(STRENGTHS[-1], rel=0.01)
