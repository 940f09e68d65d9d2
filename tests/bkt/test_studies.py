"""Study trials, against enumeration and simulated truth, and through every way in."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import justlearned
from justlearned import LiveDetector, fit_bkt, predict_bkt
from justlearned.kernels.error_limit import most_learn
from stored import read, saved

TRUTH = {"prior": 0.25, "learn": 0.1, "guess": 0.2, "slip": 0.1, "study_learn": 0.4}


def studied_log(students, seed, kcs="k", truth=TRUTH):
    """Three trials in ten are study trials."""
    rng, rows = np.random.default_rng(seed), []
    for student, kc in product(range(students), kcs):
        knows = rng.random() < truth["prior"]
        for _ in range(9):
            is_study, is_right = rng.random(2) < (
                0.3,
                1 - truth["slip"] if knows else truth["guess"],
            )
            rows.append((f"s{student}", kc, "STUDY" if is_study else str(int(is_right)), len(rows)))
            knows |= rng.random() < truth["study_learn" if is_study else "learn"]
    return pd.DataFrame(rows, columns=["student_id", "kc", "correct", "order"])


def paths(outcomes, truth):
    """Each path of states, one for each trial and one after the last, with its joint chance."""
    for states in product((0, 1), repeat=len(outcomes) + 1):
        chance = truth["prior"] if states[0] else 1 - truth["prior"]
        for outcome, knows, then in zip(outcomes, states, states[1:], strict=False):
            right = 1 - truth["slip"] if knows else truth["guess"]
            chance *= {"1": right, "0": 1 - right, "study": 1}[outcome]
            up = (
                1 - truth["forget"] * (outcome != "study")
                if knows
                else truth["study_learn" if outcome == "study" else "learn"]
            )
            chance *= up if then else 1 - up
        yield states, chance


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from(["0", "1", "study"]), min_size=1, max_size=7).filter(
        lambda it: set(it) != {"study"}
    ),
    st.sampled_from([0, 0.1]),
)
def test_predictions_and_labels_equal_a_sum_over_every_path(outcomes, forget):
    truth = TRUTH | {"forget": forget}
    log = pd.DataFrame({"student_id": "s", "kc": "k", "correct": outcomes})
    traced = predict_bkt(log, pd.DataFrame([truth | {"kc": "k"}]))
    graded = [at for at, outcome in enumerate(outcomes) if outcome != "study"]
    assert list(traced.index) == graded

    def total(trials, holds=lambda _: True):
        return sum(chance for states, chance in paths(trials, truth) if holds(states))

    for place, at in enumerate(graded):
        step = traced.loc[at]
        assert step["p_correct"] == pytest.approx(
            total([*outcomes[:at], "1"]) / total(outcomes[:at])
        )
        ends = {"p_j_hindsight": len(outcomes)}
        ends |= {"p_j_label": graded[place + 2] + 1} if place + 2 < len(graded) else {}
        for name, end in ends.items():
            just = total(outcomes[:end], lambda states, at=at: states[at : at + 2] == (0, 1))
            assert step[name] == pytest.approx(just / total(outcomes[:end]))


@pytest.mark.parametrize("seed", range(2))
def test_the_fit_finds_both_learn_rates(seed):
    log = studied_log(3000, seed)
    (fitted,) = fit_bkt(log).to_dict("records")
    assert {name: fitted[name] for name in TRUTH} == pytest.approx(TRUTH, abs=0.035)
    ignoring = fit_bkt(log, {"input": {"outcomes": {"study": "ignore"}}})
    assert ignoring["study_learn"].isna().all()
    assert ignoring["learn"][0] > 0.18
    assert fitted["log_likelihood"] > ignoring["log_likelihood"][0] + 100


@pytest.mark.parametrize("variant", [{}, {"student_prior": True}, {"forgetting": True}])
def test_the_fits_likelihood_is_that_of_its_own_predictions(variant):
    log = studied_log(100, 0)
    model = justlearned.bkt.fit_bkt_tables(log, **variant)
    steps = predict_bkt(log, model, **variant)
    chances = steps["p_correct"].where(steps["correct"] == 1, 1 - steps["p_correct"])
    assert np.log(chances).sum() == pytest.approx(model.kc_params["log_likelihood"][0])


def test_errors_alone_still_do_not_lead_to_mastery():
    log = studied_log(300, 0, truth=TRUTH | {"learn": 0.8, "slip": 0.3, "prior": 0.05})
    (fitted,) = fit_bkt(log).itertuples()
    assert fitted.learn == pytest.approx(most_learn(0.8, fitted.guess, fitted.slip, 0))


def test_other_ways_of_fitting_leave_them_out():
    log = studied_log(50, 0)
    without = fit_bkt(log[log["correct"] != "STUDY"], objective="squared_error")
    pd.testing.assert_frame_equal(fit_bkt(log, objective="squared_error"), without)


@pytest.mark.on_both
@pytest.mark.slow_on_spark
@pytest.mark.parametrize("multi_kc", ["split", pytest.param("combine", marks=pytest.mark.slow)])
def test_a_run_a_frame_and_live_agree(spark, tmp_path, multi_kc):
    log = studied_log(60, 1, ["a", "b", "a~~c", "plain"])
    log = log[(log["kc"] != "plain") | (log["correct"] != "STUDY")]
    log["order"] = np.random.default_rng(0).permutation(len(log))
    log.loc[len(log) + 10_000] = ["only studies", "a", "STUDY", 0]
    resent = log[log["correct"] == "STUDY"][:20]
    log, chosen = pd.concat([log, resent], ignore_index=True), {"input": {"multi_kc": multi_kc}}
    justlearned.run(saved(log, tmp_path / "log.csv"), tmp_path / "out", chosen)
    steps, kc_params = read(tmp_path / "out", "steps"), read(tmp_path / "out", "kc_params")
    assert list(kc_params["study_learn"].isna()) == [False, False, False, True]
    values = list(TRUTH)
    pd.testing.assert_frame_equal(kc_params[values], fit_bkt(log, chosen)[values], atol=1e-6)

    key, compared = ["student_id", "kc", "opportunity"], ["study_trials", "p_correct", "p_j_label"]
    traced = predict_bkt(log, kc_params, chosen).sort_values(key, ignore_index=True)
    pd.testing.assert_frame_equal(steps[compared], traced[compared], check_dtype=False)

    live, found = LiveDetector.load(tmp_path / "out"), {}
    for row in log.sort_values("order").to_dict("records"):
        for estimate in live.observe(row):
            found[row["student_id"], estimate.kc, estimate.opportunity] = estimate[2:4]
        live.restore(live.save(row["student_id"]))
    replayed = [values for _, values in sorted(found.items())]
    np.testing.assert_allclose(replayed, steps[["p_known_after", "p_j"]], atol=1e-9)
