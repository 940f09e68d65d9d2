import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from bkt_truth import simulated
from justlearned.bkt import fit_bkt
from justlearned.bkt.plain_log import from_plain_log
from justlearned.errors import JustLearnedError
from justlearned.settings import layered
from justlearned.tables.knowledge import KC_PARAMS


def sequences(settings=None, **columns):
    """The answers per KC, as text, a student each."""
    frame = pd.DataFrame({"student_id": "s", "kc": "k"} | columns)
    kcs, (correct, starts, _, kc_starts), *_ = from_plain_log(
        frame, layered({"input": settings or {}})
    )
    texts = ["".join(map(str, part)) for part in np.split(correct, starts[1:-1])]
    return {kc: texts[kc_starts[i] : kc_starts[i + 1]] for i, kc in enumerate(kcs)}


def test_order_is_time_then_order_then_position():
    found = sequences(
        {"time_unit": "seconds"},
        correct=[1, 1, 0, 0, 1],
        time=[2, 1, 1, 2, 0],
        order=[0, 9, 8, 0, 99],
    )
    assert found == {"k": ["10110"]}


@pytest.mark.parametrize(
    "time",
    [
        ["2024-01-10 09:00", "2024-01-09 10:00"],
        ["2024-01-10T09:00:00Z", "2024-01-10T10:00:00+02:00"],
        ["01/02/2024 09:00", "13/01/2024 09:00"],
        pd.to_datetime(["2024-01-10", "2024-01-09"], utc=True),
        [1_700_000_010, 1_700_000_009],
    ],
)
def test_times_are_compared_as_times(time):
    assert sequences(correct=[1, 0], time=time) == {"k": ["01"]}


def test_kcs_are_split_and_missing_ones_skipped():
    kc, correct = ["a~~b", None, "noskill", " a ", "b~~b", ""], [1, 0, 0, 0, 1, 0]
    assert sequences(kc=kc, correct=correct) == {"a": ["10"], "b": ["11"]}
    combined = sequences({"multi_kc": "combine"}, kc=kc, correct=correct)
    assert combined == {"a": ["0"], "a~~b": ["1"], "b": ["1"]}


def test_numeric_names_lose_no_digit_and_gain_none():
    found = sequences(kc=[7.0, np.nan, 7.5], correct=[1, 1, 0])
    assert found == {"7": ["1"], "7.5": ["0"]}


def test_attempts_join_their_step_which_takes_the_kcs_of_its_right_answers():
    found = sequences(
        problem=["p", "q", "p", "p", "r", "r"],
        attempt=[1, 1, 2, 1, 2, 3],
        correct=[0, 1, 1, 1, 0, 0],
        kc=["wrong path", "k", "k", "k", None, "k"],
    )
    assert found == {"k": ["0110"]}


@pytest.mark.parametrize("identity", ["action_id", "order"])
def test_rows_of_one_action_count_once_for_each_kc(identity):
    found = sequences(kc=["a", "b", "a", "a"], correct=[1, 1, 1, 0], **{identity: [1, 1, 1, 2]})
    assert found == {"a": ["10"], "b": ["1"]}


def test_help_and_partial_credit_are_not_correct_and_ungraded_rows_count_for_nothing():
    correct = ["correct", "HINT", True, 0.5, None, "study", 1]
    assert sequences(correct=correct, help=[0, 0, 0, 0, 0, 0, 1]) == {"k": ["10100"]}


def test_columns_can_be_mapped():
    assert sequences({"columns": {"kc": "skill"}}, skill=["x"], correct=[1]) == {"x": ["1"]}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"correct": [1, 2]}, "outside 0 to 1.*\nThe first is in row 1: s,k,2"),
        ({"correct": [-1, 1]}, "row 0: s,k,-1"),
        ({"correct": ["maybe", "1"]}, "s,k,maybe"),
        ({"correct": [1, 0], "student_id": ["s", None]}, "1 row has no student"),
        ({"correct": [1, 0], "time": [1.7e9, None]}, "1 row has no time"),
        ({"correct": [1, 0], "time": ["soon", "later"]}, "not a date and time"),
        ({"correct": [1, 0], "time": ["01/02/2024", "02/01/2024"]}, "input.date_order"),
        ({"correct": [1], "kc": None}, "nothing to fit"),
        ({"correct": [], "order": []}, "nothing to fit"),
        ({"right": [1]}, "correct"),
    ],
)
def test_bad_logs_are_refused_with_the_cause(columns, message):
    with pytest.raises(JustLearnedError, match=message):
        sequences(**columns)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"max_slipp": 0.1}, "bkt.max_slipp: there is no such setting"),
        ({"fixed": {"guess": 0}}, "bkt.fixed.guess"),
        ({"learn_by": "template"}, "no column 'template'"),
        ({"learn_by": "problem", "learn_by_pair": "problem"}, "not both"),
        ({"learn_by": "problem", "objective": "squared_error"}, "need objective = likelihood"),
        ({"forgetting": True, "search": "grid"}, "needs search = optimiser"),
        ({"intervals": True, "student_prior": True}, "intervals do not cover"),
        ({"contextual": "learn"}, "justlearned run"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(overrides, message):
    with pytest.raises(JustLearnedError, match=message):
        fit_bkt(simulated(0, 3, 3), **overrides)


def test_a_frame_without_columns_is_refused():
    with pytest.raises(JustLearnedError, match="no column 'student_id'"):
        fit_bkt(pd.DataFrame())


def test_fit_bkt_returns_kc_params_and_leaves_the_frame_alone():
    log = simulated(0, 30, 5).assign(order=lambda log: -log.index)
    untouched = log.copy()
    assert list(fit_bkt(log).columns) == KC_PARAMS.names
    pd.testing.assert_frame_equal(log, untouched)


def test_fit_bkt_needs_no_spark():
    program = "import sys, justlearned.bkt; sys.exit('pyspark' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
