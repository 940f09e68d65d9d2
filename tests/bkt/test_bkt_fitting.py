import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from bkt_truth import NAMES, assist09, log_of, losses, model_from, model_of, simulated, traced
from justlearned.bkt import fit_bkt, fit_bkt_tables
from justlearned.settings import load_settings
from justlearned.settings.knowledge import BktSettings

FOUR = NAMES[:4]
VARIANTS = [
    {},
    {"forgetting": True},
    {"guess_slip_by": "problem"},
    {"learn_by": "problem"},
    {"learn_by_pair": "problem"},
    {"student_prior": True},
    {
        "forgetting": True,
        "guess_slip_by": "problem",
        "learn_by_pair": "problem",
        "student_prior": True,
    },
]


def fit_one(log, **overrides):
    return fit_bkt(log, **{"shrinkage": 0} | overrides).iloc[0]


def class_values(log, **overrides):
    rows = fit_bkt_tables(log, **{"shrinkage": 0} | overrides).class_params.dropna(subset="kc")
    return {tuple(row[1:4]): row[4] for row in rows.itertuples(index=False)}


def sequences_in(log):
    return log.groupby("student_id")["correct"].agg(list).tolist()


def test_no_kc_is_below_the_best_known_fit(shared):
    best = pd.read_csv(shared / "reference/assist09_best_fit.csv", dtype={"kc": str})
    both = fit_bkt(assist09(shared), shrinkage=0).merge(best, on="kc", suffixes=("", "_best"))
    assert len(both) == 149
    assert both.n_steps.equals(both.n_steps_best)
    assert (both.log_likelihood - both.log_likelihood_best).min() > -0.05
    assert not both["flags"].str.contains("not_converged").any()


def test_lifted_bounds_reach_the_best_known_total(shared):
    fitted = fit_bkt(assist09(shared), shrinkage=0, max_guess=1, max_slip=1)
    assert fitted.log_likelihood.sum() > -156_803


def test_the_grid_does_no_worse_than_bakers_program(shared):
    fitted = fit_bkt(pd.read_csv(shared / "reference/grid_input.csv"), load_settings("paper"))
    expected = pd.read_csv(shared / "reference/grid_expected.csv")
    assert fitted.kc.tolist() == expected.kc.tolist()
    assert (fitted.squared_error <= expected.squared_error + 1e-6).all()
    np.testing.assert_allclose(fitted[FOUR] * 1000, (fitted[FOUR] * 1000).round(), atol=1e-9)


@pytest.mark.parametrize(
    ("seed", "objective", "shrinkage"),
    [
        (0, "squared_error", 0),
        (1, "squared_error", 0),
        (2, "likelihood", 0),
        (3, "likelihood", 5),
        (4, "squared_error", 5),
    ],
)
def test_the_pruned_grid_finds_the_full_grids_point(seed, objective, shrinkage):
    log = simulated(seed, students=5, length=5, learn=0.3, guess=0.05, slip=0.03)
    options = {"objective": objective, "shrinkage": shrinkage, "max_guess": 0.08, "max_slip": 0.05}
    tables = fit_bkt_tables(log, search="grid", **options)
    pooled, squared = tables.class_params.value[:4], objective == "squared_error"

    def best_of(axes):
        grid = [axis / 1000 for axis in np.meshgrid(*axes, indexing="ij", sparse=True)]
        loss = losses(sequences_in(log), *grid)[squared]
        for value, share in zip(grid, pooled, strict=True):
            on_log = -share * np.log(value) - (1 - share) * np.log1p(-value)
            loss = loss + shrinkage * ((value - share) ** 2 if squared else on_log)
        return [
            axis[i]
            for axis, i in zip(axes, np.unravel_index(loss.argmin(), loss.shape), strict=True)
        ]

    tops = (999, 999, 80, 50)
    coarse = best_of([np.arange(10, top + 1, 10) for top in tops])
    fine = best_of(
        [np.arange(c - 9, min(c + 9, top) + 1) for c, top in zip(coarse, tops, strict=True)]
    )
    assert tables.kc_params[FOUR].iloc[0].tolist() == [value / 1000 for value in fine]


@pytest.mark.parametrize("objective", ["likelihood", "squared_error"])
def test_the_optimiser_agrees_with_scipy(objective):
    log = simulated(5, students=25, length=6)
    sequences, which = sequences_in(log), int(objective == "squared_error")
    bounds = [(0.001, 0.999)] * 2 + [(0.001, 0.3)] * 2
    theirs = minimize(lambda x: losses(sequences, *x)[which], [0.3, 0.2, 0.2, 0.1], bounds=bounds)
    ours = fit_one(log, objective=objective)
    scores = [-ours.log_likelihood, ours.squared_error]
    assert scores == pytest.approx(losses(sequences, *ours[FOUR]), rel=1e-12)
    assert scores[which] < theirs.fun + 1e-3


@pytest.mark.parametrize(
    ("options", "forget"),
    [
        ({}, 0),
        ({"shrinkage": 5}, 0),
        ({"objective": "squared_error"}, 0),
        ({"search": "grid"}, 0),
        ({"forgetting": True}, 0.08),
    ],
)
def test_simulated_parameters_are_recovered(options, forget):
    fitted = fit_one(simulated(1, students=20_000, length=8, forget=forget), **options)
    assert fitted[NAMES].tolist() == pytest.approx([0.3, 0.2, 0.2, 0.1, forget], abs=0.015)
    assert (fitted.n_students, fitted.n_steps, fitted["flags"]) == (20_000, 160_000, "")


def test_guess_and_slip_by_class_are_recovered():
    log = simulated(2, 10_000, 8, guess=(0.05, 0.25), slip=(0.2, 0.05))
    expected = {
        ("guess", None, "0"): 0.05,
        ("guess", None, "1"): 0.25,
        ("slip", None, "0"): 0.2,
        ("slip", None, "1"): 0.05,
    }
    assert class_values(log, guess_slip_by="problem") == pytest.approx(expected, abs=0.02)
    assert fit_one(log, guess_slip_by="problem").guess == pytest.approx(0.15, abs=0.02)


def test_learn_by_class_is_recovered():
    found = class_values(simulated(3, 10_000, 8, learn=(0.05, 0.35)), learn_by="problem")
    assert found == pytest.approx(
        {("learn", None, "0"): 0.05, ("learn", None, "1"): 0.35}, abs=0.02
    )


def test_learn_by_pair_is_recovered():
    def learn(previous, current):
        return 0.25 + 0.15 * previous - 0.05 * current

    found = class_values(simulated(4, 20_000, 6, learn=learn), learn_by_pair="problem")
    expected = {
        ("learn", None if previous < 0 else str(previous), str(current)): learn(previous, current)
        for previous in (-1, 0, 1)
        for current in (0, 1)
    }
    assert found == pytest.approx(expected, abs=0.03)


def test_student_priors_are_recovered():
    groups = []
    for first, prior in ((0, 0.35), (1, 0.5)):  # far from what Bayes' rule would give
        group = simulated(first, 10_000, 8, prior=prior)
        group.loc[: 10_000 - 1, "correct"] = first
        groups.append(group.assign(student_id=group.student_id + f"-{first}"))
    expected = {("student_prior", None, "0"): 0.35, ("student_prior", None, "1"): 0.5}
    assert class_values(pd.concat(groups), student_prior=True) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("variant", VARIANTS)
def test_reported_scores_are_those_of_tracing_and_ignore_the_order_of_students(variant):
    log = pd.concat([simulated(6, 60, 7), simulated(7, 9, 4).assign(kc="thin")])
    chosen = BktSettings(**variant)
    tables = fit_bkt_tables(log, chosen)
    steps = traced(log, model_from(tables, chosen))
    chance = steps.p_correct.where(steps.correct == 1, 1 - steps.p_correct)
    np.testing.assert_allclose(
        tables.kc_params.log_likelihood, np.log(chance).groupby(steps.kc).sum()
    )
    np.testing.assert_allclose(
        tables.kc_params.squared_error, ((1 - chance) ** 2).groupby(steps.kc).sum()
    )
    reordered = fit_bkt_tables(
        log.sort_values("student_id", ascending=False, kind="stable"), chosen
    )
    for ours, other in zip(tables, reordered, strict=True):
        pd.testing.assert_frame_equal(ours, other, check_exact=True)


@pytest.mark.parametrize("options", [{}, {"search": "grid"}, {"student_prior": True}])
def test_a_long_run_of_right_answers_does_not_underflow_the_fit(options):
    answers = [1] * 1000 + [0] * 5000
    fitted = fit_one(log_of([answers]), **options)
    assert fitted.log_likelihood > -2710
    if "student_prior" not in options:
        assert -fitted.log_likelihood == pytest.approx(losses([answers], *fitted[FOUR])[0])


def test_shrinkage_moves_thin_kcs_and_classes_and_leaves_thick_ones():
    thin = log_of([[1, 1, 1]], "thin").assign(problem="rare")
    log = pd.concat([simulated(8, 3000, 6), thin, thin.assign(kc="k")])
    plain, shrunk = fit_bkt(log, shrinkage=0), fit_bkt(log)
    np.testing.assert_allclose(plain[FOUR][:1], shrunk[FOUR][:1], atol=0.002)
    assert plain.prior[1] == 0.999
    assert 0.3 < shrunk.prior[1] < 0.5
    rare = [
        class_values(log, guess_slip_by="problem", shrinkage=s)["slip", None, "rare"]
        for s in (0, 5)
    ]
    assert rare[0] < 0.01
    assert 0.03 < rare[1] < 0.1


@pytest.mark.parametrize("options", [{}, {"search": "grid"}, {"guess_slip_by": "problem"}])
def test_supplied_values_are_kept_and_the_rest_fitted(options):
    log = pd.concat([simulated(9, 3000, 6), simulated(9, 50, 6).assign(kc="own")])
    own = {"prior": 0.5, "learn": 0.1234, "guess": 0.45, "slip": 0.05}
    fitted = fit_bkt(log, fixed={"guess": 0.2055}, fixed_by_kc={"own": own}, **options)
    assert fitted.guess[0] == 0.2055
    assert fitted.learn[0] == pytest.approx(0.2, abs=0.02)
    assert fitted[FOUR].iloc[1].to_dict() == own
    assert fitted["flags"].tolist() == [
        "guess_fixed",
        "prior_fixed,learn_fixed,guess_fixed,slip_fixed",
    ]


def test_intervals_cover_simulated_truth_about_95_times_in_100():
    log = pd.concat([simulated(seed, 300, 5).assign(kc=f"k{seed}") for seed in range(100)])
    fitted = fit_bkt(log, intervals=True, shrinkage=0, max_guess=0.49, max_slip=0.49)
    covered = []
    for name, truth in zip(FOUR, (0.3, 0.2, 0.2, 0.1), strict=True):
        low, high = fitted[f"{name}_low"], fitted[f"{name}_high"]
        assert fitted[name].between(low, high).all()
        covered.append(((low <= truth) & (truth <= high)).mean())
    assert 0.92 <= np.mean(covered) <= 0.98
    assert fit_bkt(log).prior_low.isna().all()


@pytest.mark.parametrize(
    ("sequences", "flag"),
    [
        (["0011", "0101"], "few_students"),
        (["111"] * 20, "all_right"),
        (["000"] * 20, "all_wrong"),
        (["0", "1"] * 10, "no_second_opportunity"),
        (["1100", "1000", "1110"] * 10, "degenerate"),
    ],
)
def test_doubtful_kcs_are_flagged(sequences, flag):
    fitted = fit_one(log_of(sequences), max_guess=1, max_slip=1)
    assert flag in fitted["flags"].split(",")
    assert fitted.doubtful


def limit_under_errors(fitted):
    steps = traced(log_of(["0" * 300]), model_of(fitted[NAMES].tolist()))
    return steps["p_known_after"].iloc[-1]


RISES_THEN_SLIPS = ["0110", "0101", "0111", "0011", "0111"] * 8


@pytest.mark.parametrize("options", [{}, {"objective": "squared_error"}, {"fixed": {"slip": 0.3}}])
def test_errors_cannot_lead_the_default_fit_to_mastery(options):
    fitted = fit_bkt(log_of(RISES_THEN_SLIPS), **options).iloc[0]
    assert limit_under_errors(fitted) == pytest.approx(0.8)
    assert "learn_on_bound" in fitted["flags"]
    assert not fitted.doubtful


@pytest.mark.parametrize(
    "options", [{"shrinkage": 0}, {"search": "grid"}, {"fixed": {"learn": 0.9, "slip": 0.25}}]
)
def test_an_unconstrained_fit_that_they_can_is_doubtful(options):
    fitted = fit_bkt(log_of(RISES_THEN_SLIPS), **options).iloc[0]
    assert limit_under_errors(fitted) > 0.95
    assert "errors_reach_mastery" in fitted["flags"]
    assert fitted.doubtful


def test_the_constrained_fit_agrees_with_scipy():
    log = log_of(RISES_THEN_SLIPS)
    tables = fit_bkt_tables(log)
    pooled = tables.class_params.value[:4].to_numpy(float)

    def loss(x):
        imagined = pooled * np.log(x) + (1 - pooled) * np.log1p(-x)
        return losses(sequences_in(log), *x)[0] - 5 * imagined.sum()

    limit = {"type": "ineq", "fun": lambda x: 0.8 - x[1] * (1 - x[2]) / (1 - x[2] - x[3])}
    bounds = [(0.001, 0.999)] * 2 + [(0.001, 0.3)] * 2
    theirs = minimize(loss, [0.1, 0.4, 0.1, 0.2], bounds=bounds, constraints=limit)
    assert loss(tables.kc_params[FOUR].to_numpy()[0]) == pytest.approx(theirs.fun, abs=0.02)


@settings(max_examples=60)
@given(st.lists(st.text("01", min_size=1, max_size=9), min_size=1, max_size=5), st.booleans())
def test_no_log_lets_errors_reach_mastery_by_default(sequences, forgetting):
    tables = fit_bkt_tables(log_of(sequences * 20), forgetting=forgetting)
    pooled = tables.class_params.set_index("parameter")["value"]
    assert max(map(limit_under_errors, (tables.kc_params.iloc[0], pooled))) < 0.8 + 1e-3


def test_a_bound_is_only_noted():
    fitted = fit_one(simulated(1, 500, 6), max_guess=0.1)
    assert (fitted.guess, fitted["flags"], fitted.doubtful) == (0.1, "guess_on_bound", False)


@settings(max_examples=60)
@given(
    st.lists(st.text("01", min_size=1, max_size=12), min_size=1, max_size=6),
    st.sampled_from([*VARIANTS, {"search": "grid"}, {"objective": "squared_error"}]),
    st.sampled_from([0, 5]),
    st.sampled_from([0.001, 0.005, 0.3]),
)
def test_any_log_gets_finite_parameters_within_bounds(sequences, variant, shrinkage, most):
    log = log_of(sequences).assign(problem=lambda log: np.where(log.index % 3, "a", None))
    tables = fit_bkt_tables(log, shrinkage=shrinkage, max_guess=most, **variant)
    fitted = tables.kc_params.iloc[0]
    assert fitted[FOUR].astype(float).between(0.001, [0.999, 0.999, most, 0.3]).all()
    assert -np.inf < fitted.log_likelihood < 0
    assert tables.class_params.value.between(0, 0.999).all()
