"""Faults planted in simulated logs come top of their lists."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import justlearned
from justlearned.kernels.arrays import starts_of
from justlearned.kernels.wheel_spinning import curves_spinning
from justlearned.report import Findings
from justlearned.report.roster import Roster
from marks import slow
from stored import read, saved


@given(st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=70), min_size=1, max_size=5))
def test_wheel_spinning_is_beck_and_gongs_rule(curves):
    def by_hand(answers):
        if any(sum(answers[:10][at : at + 3]) == 3 for at in range(10)):
            return False
        return True if len(answers) >= 10 else None

    correct, bounds = np.concatenate(curves) * 1.0, starts_of(np.array(list(map(len, curves))))
    assert curves_spinning(correct, bounds) == list(map(by_hand, curves))


def course(folder, seed, **world):
    justlearned.simulate(
        folder / "log.csv", 500, seed=seed, replace=True, course=True, kcs=6, **world
    )
    return pd.read_csv(folder / "log.csv").query("attempt == 1").reset_index(drop=True)


@pytest.mark.on_both
@pytest.mark.slow_on_spark
@pytest.mark.parametrize("seed", [0, *slow(1, 2, 3, 4)])
def test_a_wrong_key_a_flat_kc_and_a_stuck_student_come_top(spark, tmp_path, seed):
    log, flat = course(tmp_path, seed), course(tmp_path, seed, learning=False)
    is_flat = flat["kc"] == "Order decimals"
    log = pd.concat(
        [
            log[log["kc"] != "Order decimals"],
            flat[is_flat].assign(order=lambda it: it["order"] + 10**7),
        ]
    )
    log.loc[log["problem"] == "P1-3", "correct"] = (
        1 - log["correct"][log["problem"] == "P1-3"].to_numpy()
    )
    log.loc[log["problem"] == "P2-5", "correct"] = 1 * (np.arange(500) % 40 == 0)
    log.loc[log["student_id"] == "Stu_000123", "correct"] = 0
    results = justlearned.run(saved(log, tmp_path / "planted.csv"), tmp_path / "out")
    fixes = read(tmp_path / "out", "fixes")
    assert fixes[["kind", "problem"]].dropna().to_numpy().tolist()[:2] == [
        ["able_students_miss", "P1-3"],
        ["rarely_right", "P2-5"],
    ]
    first_kc = fixes[fixes["problem"].isna()].iloc[0]
    assert (first_kc["kind"], first_kc["kc"]) == ("no_learning", "Order decimals")
    assert fixes["value"].between(fixes["low"], fixes["high"]).all()
    assert Roster(Findings(results)).stuck["student_id"][0] == "Stu_000123"


def test_discrimination_is_the_slope_within_items(demo_run):
    steps = read(demo_run.destination, "steps").query("problem == 'P1-1'")
    terms = pd.get_dummies(steps["step"], dtype=float).assign(slope=steps["p_correct_adjusted"])
    slope = np.linalg.lstsq(
        terms[steps["kc"] == "Add fractions"], steps.query("kc == 'Add fractions'")["correct"]
    )[0][-1]
    found = read(demo_run.destination, "problem_summary").query(
        "problem == 'P1-1' and kc == 'Add fractions'"
    )
    assert found["discrimination"].item() == pytest.approx(slope)


@pytest.mark.slow
def test_a_kc_that_all_knew_and_one_practised_too_long_are_listed(spark, tmp_path):
    rng = np.random.default_rng(0)
    student, place = np.indices((60, 20)).reshape(2, -1)
    knows = {"known": place >= 0, "drilled": place >= rng.integers(2, 5, 60)[student]}
    log = pd.concat(
        pd.DataFrame(
            {
                "student_id": student,
                "kc": kc,
                "correct": 1 * (rng.random(len(it)) < 0.05 + 0.92 * it),
            }
        )
        for kc, it in knows.items()
    )
    justlearned.run(saved(log, tmp_path / "log.csv"), tmp_path / "out")
    fixes, curves = (
        read(tmp_path / "out", "fixes").set_index("kc"),
        read(tmp_path / "out", "curves"),
    )
    assert fixes["kind"].to_dict() == {"known": "already_known", "drilled": "wasted_practice"}
    assert (
        fixes.loc["drilled", "n_steps"]
        == curves.query("kc == 'drilled'")["practice_after_mastery"].sum()
    )
