"""The adjusted model's kernels, against sums over every path that share no code with them."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, roots_hermitenorm

from justlearned.adjusted.estimate import fit
from justlearned.adjusted.practice import Practice
from justlearned.adjusted.priors import standalone_prior
from justlearned.kernels.adjusted.ability import abilities
from justlearned.kernels.adjusted.jumps import predict_curves
from justlearned.kernels.adjusted.model import GRADUAL, STREAKS, SUDDEN, empty_posterior
from justlearned.kernels.adjusted.objective import Objective, loss_at, values_at

FORMS = [SUDDEN, GRADUAL, STREAKS]
ANSWERS = st.lists(st.integers(0, 1), min_size=1, max_size=6)


def nodes(n):
    points, weights = roots_hermitenorm(n)
    return zip(points, weights / weights.sum(), strict=True)


def histories(form, values, ability, n):
    """Each way of climbing the gap over n + 1 opportunities, with its probability."""
    _, _, _, prior, prior_slope, learn, learn_slope, learn_spread, _ = values
    prior, rate = expit(prior + prior_slope * ability), learn + learn_slope * ability
    if form == GRADUAL:
        yield np.ones(n + 1), prior
        for pace, share in nodes(3):
            climbed = 1 - np.exp(-math.exp(rate + learn_spread * pace) * np.arange(n + 1))
            yield climbed, (1 - prior) * share
        return
    rate = expit(rate)
    to_known = (rate, 1) if form == SUDDEN else (rate * prior, 1 - rate * (1 - prior))
    for path in itertools.product((0, 1), repeat=n + 1):
        moves = (to_known[a] if b else 1 - to_known[a] for a, b in itertools.pairwise(path))
        yield np.array(path), (prior if path[0] else 1 - prior) * math.prod(moves)


def joint(form, values, eases, ability, answers):
    """Each history with the probability of it and the answers together."""
    weight, gap, spread, *_, trend = values
    usual = eases + weight * ability + trend * np.log(np.arange(1, len(answers) + 1))
    for climbed, share in histories(form, values, ability, len(answers)):
        total = 0
        for talent, talent_share in nodes(8):
            right = expit(usual + spread * talent + gap * (climbed[:-1] - 0.5))
            total += talent_share * np.where(answers, right, 1 - right).prod()
        yield climbed, share * total


def practice_of(curves, ability, items=None):
    place = np.concatenate([np.arange(len(answers)) for answers in curves])
    item = np.arange(len(place)) if items is None else items
    correct = np.concatenate(curves).astype(np.int8)
    by_step = np.repeat(ability, list(map(len, curves))).astype(float)
    return Practice(np.arange(len(place)), place, item, correct, by_step, item.max() + 1)


def at(point, practice, form):
    return fit(practice, form, standalone_prior(practice, form), point, most_passes=0).posterior


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=30)
@given(st.lists(ANSWERS, min_size=1, max_size=3), st.integers(0, 10**6))
def test_probabilities_equal_a_sum_over_every_path_and_talent(form, curves, seed):
    rng = np.random.default_rng(seed)
    practice = practice_of(curves, rng.normal(size=len(curves)))
    point = rng.normal(size=9 + len(practice))
    found, starts = at(point, practice, form), practice.curves.starts
    for curve, answers in enumerate(curves):
        own, ability = slice(*starts[curve : curve + 2]), practice.curves.ability[curve]
        weighted = joint(
            form,
            values_at(point, standalone_prior(practice, form).most_gap),
            point[9:][own],
            ability,
            answers,
        )
        paths, weights = map(np.array, zip(*weighted, strict=True))
        assert found.log_likelihood[curve] == pytest.approx(math.log(weights.sum()), abs=1e-10)
        if form != GRADUAL:
            learned, known = paths[:, 1:] > paths[:, :-1], paths[:, :-1]
            assert found.p_learned[own] == pytest.approx(weights @ learned / weights.sum(), 1e-9)
            assert found.p_known[own] == pytest.approx(weights @ known / weights.sum(), 1e-9)


@settings(max_examples=30)
@given(ANSWERS, st.integers(0, 10**6))
def test_a_prediction_is_the_chance_of_a_right_answer_given_the_earlier_ones(answers, seed):
    rng, n = np.random.default_rng(seed), len(answers)
    values, eases, ability = values_at(rng.normal(size=9), 10.0), rng.normal(size=n), rng.normal()
    values[-1] = 0

    def chance(given):
        return sum(p for _, p in joint(SUDDEN, values, eases[: len(given)], ability, given))

    expected = [chance([*answers[:t], 1]) / chance(answers[:t]) for t in range(n)]
    correct, starts = np.array(answers, np.int8), np.array([0, n])
    predicted = predict_curves(starts, correct, values, eases, np.full(n, ability))
    assert predicted == pytest.approx(expected, 1e-9)


@pytest.mark.parametrize("form", FORMS)
def test_the_gradient_is_the_losses_and_the_search_does_as_well_as_scipy(form):
    rng = np.random.default_rng(form)
    curves = rng.random((80, 8)) < np.where(np.arange(8) < rng.integers(9, size=(80, 1)), 0.2, 0.8)
    practice = practice_of(list(curves), rng.normal(size=80), rng.integers(5, size=640))
    prior = standalone_prior(practice, form)
    objective = Objective(practice.curves, practice.item, form, prior)
    gradient, found = np.empty(14), empty_posterior(practice.curves)

    def loss(point):
        return loss_at(objective, point, found, gradient)

    point = rng.normal(size=14) / 2
    numeric = approx_fprime(point, loss)
    loss(point)
    assert gradient == pytest.approx(numeric, abs=1e-3)

    bounds = [(None, None) if sd else (0, 0) for sd in (*prior.sd, *[1] * 5)]
    theirs = minimize(loss, np.concatenate([prior.mean, prior.ease]), bounds=bounds)
    assert fit(practice, form, prior).loss == pytest.approx(theirs.fun, abs=0.05)


def test_a_very_long_curve_stays_finite_and_can_change_its_mind():
    practice = practice_of([[1] * 3000 + [0] * 20_000], [0], np.zeros(23_000, np.int64))
    found = at(np.array([0, 1, 0.1, 0, 0, -2, 0, 0, 0, 0.0]), practice, SUDDEN)
    assert np.isfinite(found.scores).all()
    assert found.p_known[:-10].max() < 1e-6


def test_ability_worked_by_hand():
    # One student is right on KC 0, wrong on a step of KCs 0 and 1, then right on KC 1.
    starts, step_starts = np.array([0, 4]), np.array([0, 1, 3, 4])
    correct, logits = np.array([1, 0, 0, 1], np.int8), np.array([0, -0.9, 0.1, 0])
    before, overall = abilities(starts, step_starts, np.array([0, 0, 1, 1]), logits, correct)
    # The first answer adds 0.5 of evidence and 0.25 of weight, for an ability of 0.4. The second
    # is at logit -0.4 + 0.4, and adds 0.25 * 0.4 - 0.5 and 0.25. That makes it 0.1 / 1.5.
    p = expit(1 / 15)
    from_last = (p * (1 - p) / 15 + 1 - p) / (1 + p * (1 - p))
    assert before == pytest.approx([0, 0, 0.4, 0.4])
    assert overall == pytest.approx([from_last, from_last, 0.4, 0.4])
