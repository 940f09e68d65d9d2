import pytest

from justlearned.errors import JustLearnedError
from justlearned.stages.steps import find_steps
from justlearned.tables.frames import frame_of
from justlearned.tables.logs import TRANSACTIONS


def steps_of(spark, grain, actions, multi_kc="split"):
    """Each action is `problem outcome kcs` and any other fields."""
    rows = []
    for position, (text, more) in enumerate(actions):
        problem, outcome, kcs = text.split()
        base = {"student_id": "s", "file_number": 0, "position": position, "grain": grain}
        rows.append(base | {"problem": problem, "outcome": outcome, "kcs": list(kcs)} | more)
    steps = find_steps(frame_of(spark, TRANSACTIONS, rows), multi_kc).orderBy("step_number", "kc")
    return [(row.problem, row.kc, row.opportunity, row.correct) for row in steps.collect()]


def test_without_views_a_return_to_a_problem_is_a_new_step(spark):
    texts = ["p incorrect x", "p correct x", "q hint x", "p correct x"]
    found = steps_of(spark, "visit", [(text, {}) for text in texts])
    assert found == [("p", "x", 1, 0), ("q", "x", 2, 0), ("p", "x", 3, 1)]


def test_attempt_one_starts_a_step_and_others_join_the_latest(spark):
    attempts = [("p incorrect x", 3), ("q correct x", 1), ("p correct y", 4), ("p correct x", 1)]
    found = steps_of(spark, "attempt", [(text, {"attempt": n}) for text, n in attempts])
    assert found == [("p", "y", 1, 0), ("q", "x", 1, 1), ("p", "x", 2, 1)]


def test_rows_with_one_id_are_one_step_and_the_order_column_comes_before_position(spark):
    actions = [
        ("q correct x", {"action_id": "2", "sequence": 10.0}),
        ("p incorrect x", {"action_id": "1", "sequence": 9.0}),
        ("p incorrect y", {"action_id": "1", "sequence": 9.0}),
    ]
    assert steps_of(spark, "step", actions) == [
        ("p", "x", 1, 0),
        ("p", "y", 1, 0),
        ("q", "x", 2, 1),
    ]


def test_combining_joins_the_kcs_of_the_whole_step(spark):
    actions = [("p correct y", {}), ("p correct x", {}), ("q correct x", {})]
    assert steps_of(spark, "visit", actions, "combine") == [("p", "x~~y", 1, 1), ("q", "x", 1, 1)]


def test_logs_that_form_steps_differently_are_refused(spark):
    with pytest.raises(JustLearnedError, match="different ways"):
        steps_of(spark, "step", [("p correct x", {}), ("p correct x", {"grain": "view"})])
