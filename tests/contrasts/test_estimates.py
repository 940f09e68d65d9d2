"""The estimates, against enumeration, textbook tests and simulated truth."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit

from experiments import analysed, at_random, contrasts_of, excludes_zero, experiment
from justlearned.contrasts.learn_rates import _laid_out
from justlearned.contrasts.means import contrast_means
from justlearned.kernels.adjusted import model as values
from justlearned.kernels.clusters import benjamini_hochberg


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The model with shifts, on a few short curves whose level changes from step to step."""
    world = {"course": True, "kcs": 2, "problems_per_kc": 4, "experiment": "within"}
    model, steps, _ = analysed(experiment(tmp_path_factory.mktemp("small"), 12, 0, **world))
    shifted, _ = _laid_out(at_random(steps, "step", 0), model, 2)
    return shifted, np.random.default_rng(0).normal(size=len(shifted.precision)) / 2


def test_the_likelihood_equals_a_sum_over_every_moment_and_talent(small):
    shifted, shifts = small
    practice, by_kind = shifted.practice, shifts.reshape(3, -1)
    prior, ease, learn = by_kind[:, shifted.level] + by_kind[:, 2 + shifted.kc]
    expected = 0
    for curve in range(practice.curve.max() + 1):
        at = np.flatnonzero(practice.curve == curve)
        own, ability, total = shifted.values[shifted.kc[at[0]]], practice.ability[at[0]], 0
        knows = expit(own[values.PRIOR] + own[values.PRIOR_SLOPE] * ability + prior[at[0]])
        learns = expit(own[values.LEARN] + own[values.LEARN_SLOPE] * ability + learn[at])[:-1]
        waits = (1 - knows) * np.append(1, np.cumprod(1 - learns))
        first_known = [knows, *(waits[:-1] * learns), waits[-1]]
        talents = zip(values.TALENTS, values.TALENT_SHARES, strict=True)
        for (n_unknown, chance), (talent, share) in product(enumerate(first_known), talents):
            logits = shifted.ease[at] + ease[at] + own[values.ABILITY_WEIGHT] * ability
            logits += own[values.SPREAD] * talent
            logits += own[values.GAP] * ((np.arange(len(at)) >= n_unknown) - 0.5)
            total += (
                chance * share * stats.bernoulli.pmf(practice.correct[at], expit(logits)).prod()
            )
        expected += np.log(total)
    assert shifted.trace(shifted.to_cells @ shifts)[0] == pytest.approx(expected, abs=1e-9)


def test_the_fit_is_at_the_peak_and_its_curvature_is_the_likelihoods(small):
    shifted, shifts = small

    def height(at):
        return shifted.trace(shifted.to_cells @ at)[0] - shifted.precision @ at**2 / 2

    nudges, best = 1e-3 * np.eye(len(shifts)), shifted.fit()
    assert max(abs(height(best + it) - height(best - it)) for it in nudges) < 1e-5
    signs = list(product((1, -1), repeat=2))
    expected = [
        [-sum(i * j * height(shifts + i * a + j * b) for i, j in signs) / 4e-6 for a in nudges]
        for b in nudges
    ]
    np.testing.assert_allclose(shifted.curvature(shifts).toarray(), expected, atol=1e-3)


@pytest.mark.parametrize("is_within", [False, True])
def test_with_one_value_a_student_it_is_students_t_test(is_within):
    rng = np.random.default_rng(1)
    first = rng.normal(size=30)
    second = first / 2 + rng.normal(size=30)
    student = np.arange(60) % (30 if is_within else 60)
    sums = {"student": student, "level": np.repeat([0, 1], 30), "x": [*first, *second], "n_x": 1}
    (found,) = contrast_means(pd.DataFrame(sums), ["x"], 2).itertuples()
    expected = (stats.ttest_rel if is_within else stats.ttest_ind)(second, first)
    assert found.difference == pytest.approx(second.mean() - first.mean())
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(expected.statistic), 29))


@given(st.lists(st.floats(0, 1) | st.just(np.nan), max_size=20))
def test_q_values_equal_scipys(p_values):
    p_values = np.array(p_values)
    q_values, tested = benjamini_hochberg(p_values), ~np.isnan(p_values)
    assert np.isnan(q_values[~tested]).all()
    np.testing.assert_allclose(q_values[tested], stats.false_discovery_control(p_values[tested]))


@pytest.mark.parametrize(
    ("design", "stops"), [("between", True), pytest.param("within", False, marks=pytest.mark.slow)]
)
def test_a_planted_effect_is_found_at_its_true_size(tmp_path, design, stops):
    world = {"course": True, "experiment": design, "mastery_stopping": stops}
    found = contrasts_of(*analysed(experiment(tmp_path, 900, 3, treatment_effect=0.8, **world)))
    rates = found.loc["learn_rate"]
    assert rates["low"] > 0
    assert logit(rates["value"]) - logit(rates["reference_value"]) == pytest.approx(0.8, abs=0.25)
    assert found.loc["practice_to_mastery", "high"] < 0 < found.loc["percent_correct", "low"]


def test_easier_problems_do_not_pass_for_faster_learning(tmp_path):
    """The treatment gets other problems, a logit easier, and learns at the same rate."""
    rng = np.random.default_rng(0)
    steps = experiment(tmp_path, 600, 0, course=True, experiment="between")
    place = steps.groupby("curve").cumcount()
    curve = pd.factorize(steps["curve"])[0]
    moment = rng.geometric(0.15, curve.max() + 1) * (rng.random(curve.max() + 1) > 0.3)
    logits = 2.5 * (place >= moment[curve]) - 1.5 + steps["level"]
    found = contrasts_of(
        *analysed(steps.assign(correct=1 * (rng.logistic(size=len(steps)) < logits)))
    )
    assert found.loc["percent_correct", "low"] > 10
    assert not excludes_zero(found)["learn_rate"]


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["student", "curve", "step"])
def test_sham_treatments_are_called_real_about_once_in_twenty(tmp_path, unit):
    world = {"course": True, "kcs": 6, "experiment": "between", "mastery_stopping": True}
    model, steps, curves = analysed(experiment(tmp_path, 150, 0, **world))
    shams = (contrasts_of(model, at_random(steps, unit, seed), curves) for seed in range(200))
    called = excludes_zero(pd.concat(shams)).groupby("measure").mean()
    assert called[["learn_rate", "percent_correct"]].between(0.015, 0.09).all(), called
