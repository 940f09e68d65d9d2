import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import justlearned
from bkt_truth import Step, enumerated, simulated
from justlearned import JustLearnedError, predict_bkt
from justlearned.bkt import fit_bkt_tables
from justlearned.tables.knowledge import TRACE_FIELDS
from stored import read

CHANCE = st.floats(0.01, 0.99)


def params(kc="k", **changes):
    values = {"prior": 0.5, "learn": 0.2, "guess": 0.2, "slip": 0.1} | changes
    return pd.DataFrame({"kc": np.atleast_1d(kc), **values})


def log(answers, **columns):
    return pd.DataFrame({"student_id": "s", "kc": "k", "correct": answers} | columns)


def test_a_case_worked_by_hand_keeps_the_frames_order_and_index():
    found = predict_bkt(log([0, 1], order=[2, 1]).set_axis(["later", "first"]), params())
    known = 0.45 / 0.55 + 0.1 / 0.55 * 0.2
    assert list(found.index) == ["later", "first"]
    assert list(found["opportunity"]) == [2, 1]
    assert list(found["p_correct"]) == pytest.approx([known * 0.9 + (1 - known) * 0.2, 0.55])


@given(st.lists(st.integers(0, 1), min_size=1, max_size=6), CHANCE, CHANCE, CHANCE, CHANCE, CHANCE)
def test_hindsight_is_the_sum_over_every_path(answers, prior, learn, guess, slip, forget):
    model = params(prior=prior, learn=learn, guess=guess, slip=slip, forget=forget)
    found = predict_bkt(log(answers), model)[["p_j_hindsight", "p_known_hindsight"]]
    steps = [Step(answer, learn, guess, slip, forget) for answer in answers]
    np.testing.assert_allclose(found, [enumerated(prior, steps, n) for n in range(len(steps))])


def test_it_gives_a_runs_steps(plain_log, plain_run):
    found = predict_bkt(plain_log, read(plain_run, "kc_params"))
    assert list(plain_log["student_id"][found.index]) == list(found["student_id"])
    found = found.sort_values(["student_id", "kc", "opportunity"], ignore_index=True)
    assert {field.name for field in TRACE_FIELDS} < {*found}
    stored = read(plain_run, "steps")[found.columns]
    pd.testing.assert_frame_equal(found, stored, check_dtype=False, rtol=1e-12)


@pytest.mark.parametrize(
    "variant",
    [{}, {"learn_by": "c"}, {"guess_slip_by": "c"}, {"learn_by_pair": "c"}, {"forgetting": True}],
    ids=str,
)
def test_its_predictions_have_the_fits_likelihood(variant):
    answers = simulated(0, 60, 6)[["student_id", "kc", "correct"]]
    answers["c"] = np.random.default_rng(0).choice(["a", "b"], len(answers))
    model = fit_bkt_tables(answers, **variant)
    found = predict_bkt(answers, model, **variant)
    chance = found["p_correct"].where(found["correct"] == 1, 1 - found["p_correct"])
    assert np.log(chance).sum() == pytest.approx(model.kc_params["log_likelihood"].item())
    if "c" in variant.values():
        for arguments, settings in (([model], {}), ([model.kc_params], variant)):
            with pytest.raises(JustLearnedError, match="same settings"):
                predict_bkt(answers, *arguments, **settings)


def test_numbers_name_kcs_and_an_unseen_one_is_marked(caplog):
    model = params([1.0, 2.0, 3.0], prior=[0.1, 0.2, 0.9])
    found = justlearned.predict_bkt(log([1, 1], kc=[3, 4]), model)
    assert list(found["p_known_before"]) == pytest.approx([0.9, 0.2])
    assert list(found["pooled"]) == [False, True]
    assert "such as '4'" in caplog.text


def test_an_answer_that_the_parameters_rule_out_gives_no_nan():
    found = predict_bkt(log([0, 1, 0]), params(prior=1, guess=0, slip=0))
    assert found[["p_correct", "p_known_after", "p_j_hindsight"]].notna().all(axis=None)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (params().drop(columns="slip"), "with kc, prior"),
        ({"k": 0.3}, "a pandas DataFrame"),
        (params(["k", " k"]), "twice"),
        (params(learn=20), "learn of the KC 'k'"),
        (params(guess=None), "guess of the KC 'k'"),
    ],
)
def test_bad_parameters_are_refused_by_name(model, words):
    with pytest.raises(JustLearnedError, match=words):
        predict_bkt(log([1]), model)
