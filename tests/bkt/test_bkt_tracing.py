import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bkt_truth import Step, enumerated, log_of, losses, model_of, paths, simulated, traced
from justlearned.kernels.tracing import first_belief, p_unknown, update

TEXTBOOK = (0.3, 0.2, 0.2, 0.1)
rates = st.floats(0.001, 0.999)
answer_lists = st.lists(st.integers(0, 1), min_size=1, max_size=7)
lookaheads = st.sampled_from([1, 2, 3, 4, 5, "all"])


def assert_equals_enumeration(result, prior, steps, lookahead, first_is_given=False):
    for n, row in enumerate(result.itertuples()):
        learned, known = enumerated(prior, steps, n, first_is_given)
        assert row.p_j_hindsight == pytest.approx(learned, rel=1e-12, abs=0)
        assert row.p_known_hindsight == pytest.approx(known, rel=1e-12, abs=0)
        end = max(len(steps), n + 2) if lookahead == "all" else n + 1 + lookahead
        if end > len(steps):
            assert math.isnan(row.p_j_label)
        else:
            label, _ = enumerated(prior, steps[:end], n, first_is_given)
            assert row.p_j_label == pytest.approx(label, rel=1e-12, abs=0)


@given(answer_lists, st.tuples(rates, rates, rates, rates, st.just(0.0) | rates), lookaheads)
def test_every_lookahead_equals_enumeration_with_and_without_forgetting(answers, values, lookahead):
    result = traced(log_of([answers]), model_of(values), lookahead=lookahead)
    steps = [Step(answer, *values[1:]) for answer in answers]
    assert_equals_enumeration(result, values[0], steps, lookahead)
    likelihood = np.where(answers, result.p_correct, 1 - result.p_correct).prod()
    assert likelihood == pytest.approx(sum(w for _, w in paths(values[0], steps)), rel=1e-9)


ANSWERS, PROBLEMS = [0, 1, 0, 1, 1, 0, 1], ["a", "b", "b", "new", "a", "b", "a"]
CLASS_LOG = log_of([ANSWERS]).assign(problem=PROBLEMS)


@pytest.mark.parametrize("lookahead", [1, 2, 3, "all"])
@pytest.mark.parametrize(
    ("setting", "by_class", "expected"),
    [
        (
            "guess_slip_by",
            [("guess", None, "a", 0.05), ("slip", None, "a", 0.3), ("guess", None, "b", 0.25)],
            {
                "guess": [0.05, 0.25, 0.25, 0.2, 0.05, 0.25, 0.05],
                "slip": [0.3, 0.1, 0.1, 0.1, 0.3, 0.1, 0.3],
            },
        ),
        (
            "learn_by",
            [("learn", None, "a", 0.5), ("learn", None, "b", 0.01)],
            {"learn": [0.5, 0.01, 0.01, 0.2, 0.5, 0.01, 0.5]},
        ),
        (
            "learn_by_pair",
            [("learn", None, "a", 0.5), ("learn", "a", "b", 0.6), ("learn", "b", "a", 0.7)],
            {"learn": [0.5, 0.6, 0.2, 0.2, 0.2, 0.6, 0.7]},
        ),
    ],
)
def test_class_variants_equal_enumeration(setting, by_class, expected, lookahead):
    model = model_of(TEXTBOOK, by_class, **{setting: "problem"})
    own = pd.DataFrame(
        {"correct": ANSWERS, "learn": 0.2, "guess": 0.2, "slip": 0.1, "forget": 0.0} | expected
    )
    result = traced(CLASS_LOG, model, lookahead=lookahead)
    pd.testing.assert_frame_equal(result[own.columns], own)
    assert_equals_enumeration(result, 0.3, list(own.itertuples()), lookahead)


@pytest.mark.parametrize(("first", "prior"), [(0, 0.05), (1, 0.8)])
def test_a_student_prior_equals_enumeration_and_never_predicts_its_own_input(first, prior):
    by_answer = [("student_prior", None, "0", 0.05), ("student_prior", None, "1", 0.8)]
    answers = [first, 0, 1, 1, 0]
    result = traced(log_of([answers]), model_of(TEXTBOOK, by_answer, student_prior=True))
    steps = [Step(answer, 0.2, 0.2, 0.1, 0.0) for answer in answers]
    assert_equals_enumeration(result, prior, steps, 2, first_is_given=True)
    assert result.p_correct[0] == pytest.approx(0.3 * 0.9 + 0.7 * 0.2)


def test_context_updates_knowledge_and_labels_but_never_predicts_its_own_step():
    context = {
        "context_guess": [0.4, np.nan, 0.1, 0.3],
        "context_slip": [0.2, 0.3, 0.05, np.nan],
        "context_learn": [0.5, 0.1, np.nan, 0.3],
    }
    result = traced(log_of([[1, 0, 1, 1]]).assign(**context), model_of(TEXTBOOK))
    steps = [
        Step(1, 0.5, 0.4, 0.2, 0),
        Step(0, 0.1, 0.2, 0.3, 0),
        Step(1, 0.2, 0.1, 0.05, 0),
        Step(1, 0.3, 0.3, 0.1, 0),
    ]
    assert_equals_enumeration(result, 0.3, steps, 2)
    before = result.p_known_before
    np.testing.assert_allclose(result.p_correct, before * 0.9 + (1 - before) * 0.2)


def test_certain_contexts_give_finite_results():
    log = log_of([[1, 0, 1, 0]]).assign(context_guess=0.0, context_slip=0.0, context_learn=1.0)
    assert np.isfinite(traced(log, model_of(TEXTBOOK))[["p_known_after", "p_j_hindsight"]]).all(
        axis=None
    )


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        ("posterior", [0.074869, 0.651931, 0.123837, 0.022287]),
        ("after", [0.068149, 0.352929, 0.090827, 0.017543]),
        ("before", [0.065652, 0.342393, 0.352929, 0.090827]),
    ],
)
def test_the_three_readings(reading, expected):
    answers = [0, 0, 1, 1, 1, 1]
    result = traced(log_of([answers]), model_of(TEXTBOOK), reading=reading)
    np.testing.assert_allclose(result.p_j_label, [*expected, np.nan, np.nan], atol=5e-7)
    np.testing.assert_allclose(result.p_j_bkt, result.p_unknown * 0.2)
    assert result.opportunity.tolist() == [1, 2, 3, 4, 5, 6]


def test_published_labels_are_the_after_reading_with_the_prior_applied_again(shared):
    published = pd.read_csv(shared / "reference/published_labels.csv", dtype={"answers": str})
    assert len(published) == 50
    for row in published.itertuples():
        model = model_of((row.prior, row.learn, row.guess, row.slip))
        step = traced(log_of([row.answers]), model, reading="after").iloc[row.opportunity - 1]
        ours = step.p_j_label * step.p_unknown_after * row.learn
        assert ours == pytest.approx(row.published_value, abs=1e-12)


def test_tiny_probabilities_keep_their_digits():
    last = traced(log_of([[1] * 300]), model_of(TEXTBOOK)).iloc[-3]
    # The odds of knowing follow odds -> (4.5 odds + 0.2) / 0.8.
    odds = (3 / 7 + 0.25 / 4.625) * 5.625**298
    assert last.p_known_after == 1
    assert last.p_unknown_after == pytest.approx(1 / odds, rel=1e-10, abs=0)
    assert 0 < last.p_j_label < 1e-200


@pytest.mark.parametrize("lookahead", [2, 3000, "all"])
def test_knowledge_comes_back_from_beyond_underflow(lookahead):
    answers = [1] * 1000 + [0] * 5000
    result = traced(log_of([answers]), model_of(TEXTBOOK), lookahead=lookahead)
    loss = -np.log(np.where(answers, result.p_correct, 1 - result.p_correct)).sum()
    assert loss == pytest.approx(losses([answers], *TEXTBOOK)[0], rel=1e-10)
    assert result.p_known_hindsight[999] < 1e-100
    assert result.p_j_label[:3000].between(0, 1).all()


def test_hindsight_shares_out_one_moment_of_learning_over_a_long_sequence():
    result = traced(log_of([[0] * 25_000 + [1] * 25_000]), model_of(TEXTBOOK))
    assert result.p_j_hindsight.sum() == pytest.approx(1, abs=1e-9)
    assert result.p_j_hindsight.idxmax() == 24_999


def test_later_answers_change_only_labels_and_hindsight():
    log = simulated(0, students=20, length=8)
    model = model_of(TEXTBOOK, [("learn", "0", "1", 0.6)], learn_by_pair="problem")
    changed = log.copy()
    changed.loc[80:, "correct"] ^= 1
    changed.loc[80:, "problem"] = "1"
    before, after = traced(log, model), traced(changed, model)
    looking_ahead = ["p_j_label", "p_j_hindsight", "p_known_hindsight"]
    pd.testing.assert_frame_equal(*(t[:80].drop(columns=looking_ahead) for t in (before, after)))
    assert before.p_correct[80:100].equals(after.p_correct[80:100])
    assert not before.p_correct[100:].equals(after.p_correct[100:])


def test_an_unseen_kc_gets_pooled_values_unless_some_were_supplied():
    model = model_of(TEXTBOOK, fixed_by_kc={"supplied": {"guess": 0.4}})
    result = traced(pd.concat([log_of([[1]], kc) for kc in ("k", "new", "supplied")]), model)
    assert result.pooled.tolist() == [False, True, True]
    assert result.guess.tolist() == [0.2, 0.25, 0.4]


def test_the_scalar_functions_match_the_batch():
    answers = [1] * 150 + [0] * 150
    batch = traced(log_of([answers]), model_of(TEXTBOOK))
    belief = first_belief(0.3)
    for row in batch.itertuples():
        posterior, belief = update(belief, row.correct, 0.2, 0.2, 0.1, 0.0, math.nan)
        assert belief[0] == row.p_known_after
        assert p_unknown(posterior) == pytest.approx(row.p_unknown, rel=1e-12, abs=0)
