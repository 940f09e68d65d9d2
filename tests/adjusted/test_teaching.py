import pandas as pd
import pytest

from adjusted_runs import problems_of, simulated_steps
from marks import slow

NEARLY_FIXED = {"order": "hard_to_easy", "out_of_turn": 0.2}


def logs(tmp_path, n_logs, students=1000, **world):
    world = {"course": True, "kcs": 4} | world
    return [problems_of(simulated_steps(tmp_path, students, s, **world)) for s in range(n_logs)]


@pytest.mark.parametrize(
    "world",
    [NEARLY_FIXED, *slow({}, {"mastery_stopping": True}, {"gradual": True}, {"learning": False})],
    ids=str,
)
def test_difficulty_order_and_stopping_make_no_problem_stand_out(tmp_path, world):
    found = logs(tmp_path, 6, **world)
    every = pd.concat(found).dropna(subset="effect")
    assert len(every) > 200
    assert sum(log["stands_out"].any() for log in found) <= 1
    assert (every["p_value"] < 0.05).mean() < 0.075
    assert abs(every["effect"].corr(every["difficulty"])) < 0.2


@pytest.mark.parametrize("n_problems", [2, *slow(3)])
def test_nor_do_a_few_problems_that_every_student_repeats(tmp_path, n_problems):
    world = {"course": False, "kcs": 1, "steps_per_student": 12, "scaffold_share": 0}
    found = logs(tmp_path, 6, 3000, problems_per_kc=n_problems, difficulty_sd=1, **world)
    assert sum(log["stands_out"].any() for log in found) <= 1


@pytest.mark.slow
def test_a_planted_effect_is_found_at_its_size(tmp_path):
    planted = pd.concat(logs(tmp_path, 8, 2000, effective_problem=0.3)).query("problem == 'P1-1'")
    assert planted["stands_out"].sum() >= 7
    assert planted["effect"].mean() == pytest.approx(0.3, abs=0.05)
    assert ((planted["effect_low"] < 0.3) & (planted["effect_high"] > 0.3)).sum() >= 7


def test_in_a_fixed_order_a_problem_cannot_be_told_from_its_place(tmp_path):
    (found,) = logs(tmp_path, 1, order="fixed", effective_problem=0.3)
    assert found["effect"].isna().all()
