import argparse
from pathlib import Path

import pandas as pd
import pytest
from scipy.special import logit

from justlearned.commands import simulate as command
from justlearned.errors import JustLearnedError
from justlearned.simulation import World, log, simulate


@pytest.fixture
def answers(tmp_path):
    def simulated(students, **world):
        paths = {"path": tmp_path / "log.csv", "truth": tmp_path / "truth.csv"}
        made = simulate(students=students, format="answers", replace=True, **paths, **world)
        rows = pd.read_csv(paths["truth"]).assign(correct=pd.read_csv(made.path)["correct"])
        return rows, made.kc_params.set_index("kc")

    return simulated


def test_exact_bkt_follows_its_stated_parameters(answers):
    rows, true = answers(3000, kcs=3, steps_per_student=40, exact_bkt=True, mastery_stopping=False)
    unknown, known = (rows.query(f"known == {state}").groupby("kc") for state in (0, 1))
    seen = {
        "prior": rows.query("opportunity == 1").groupby("kc")["known"].mean(),
        "learn": unknown["learned"].mean(),
        "guess": unknown["correct"].mean(),
        "slip": 1 - known["correct"].mean(),
    }
    assert (pd.DataFrame(seen) - true).abs().to_numpy().max() < 0.025


@pytest.mark.parametrize("world", [{}, {"gradual": True}, {"forget": 0.1}, {"multi_kc_share": 0.4}])
def test_the_truth_follows_each_sequence(answers, world, monkeypatch):
    monkeypatch.setattr(log, "BATCH_STEPS", 1000)
    rows, _ = answers(30, **world)
    curves = rows.groupby(["student_id", "kc"])
    assert rows["student_id"].nunique() == 30
    assert (rows["opportunity"] == curves.cumcount() + 1).all()
    change = (curves["known"].shift(-1) - rows["known"]).dropna()
    assert ((change == 1) == rows["learned"][change.index]).all()
    assert (change == -1).any() == ("forget" in world)


def test_every_format_holds_the_same_answers(tmp_path):
    made = {
        form: simulate(tmp_path / f"{form}.tsv.gz", 20, form, multi_kc_share=0.2)
        for form in ("datashop", "assistments", "plain", "answers")
    }
    read = {form: pd.read_csv(each.path, sep="\t") for form, each in made.items()}
    expected = read["answers"][["kc", "correct"]].to_numpy().tolist()
    assert read["plain"].query("attempt == 1")[["kc", "correct"]].to_numpy().tolist() == expected
    assert read["assistments"][["skill_name", "correct"]].to_numpy().tolist() == expected

    actions = read["datashop"]
    step = ["Anon Student Id", "Problem Name", "Problem View", "Step Name"]
    first = actions.drop_duplicates(step)
    kcs = first[["KC (Default)", "KC (Default).1"]].stack().dropna().droplevel(1)
    right = first["Outcome"] == "CORRECT"
    assert [[kc, right[row]] for row, kc in kcs.items()] == expected
    assert len(actions) == made["datashop"].n_rows == actions["Transaction Id"].nunique()
    assert actions.groupby("Anon Student Id")["Time"].is_monotonic_increasing.all()


@pytest.mark.parametrize("exact_bkt", [True, False])
def test_behaviour_shows_knowledge_unless_bkt_is_exact(tmp_path, exact_bkt):
    truth = tmp_path / "truth.csv"
    made = simulate(tmp_path / "log.csv", 200, "assistments", truth=truth, exact_bkt=exact_bkt)
    missed = pd.read_csv(made.path).assign(known=pd.read_csv(truth)["known"]).query("correct == 0")
    links = missed[["ms_first_response", "hint_count", "attempt_count"]].corrwith(missed["known"])
    assert (links.abs() < 0.03).all() if exact_bkt else (links < -0.08).all()


def test_skew(answers):
    rows, _ = answers(50, tiny_kcs=500, longest_student=9000, longest_sequence=4000)
    assert rows["kc"].nunique() == 524
    assert rows["opportunity"].max() == 4000
    assert rows["student_id"].value_counts().max() == 9000 + 3 * 10
    rows, _ = answers(50, largest_kc_share=0.7)
    assert 0.68 < (rows["kc"] == "Add fractions").mean() < 0.8


def test_the_command_is_seeded_and_overwrites_only_when_told(tmp_path):
    parser, path = argparse.ArgumentParser(), tmp_path / "log.txt"
    command.add_arguments(parser)

    def written(*options):
        command.execute(parser.parse_args([str(path), "--students=3", "--kcs=2", *options]))
        return path.read_text()

    first = written()
    with pytest.raises(JustLearnedError, match="exists"):
        written()
    assert written("--replace") == first != written("--replace", "--seed=1")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"students": 0}, "at least one student"),
        ({"format": "xlsx"}, "no format"),
        ({"kcs": 0, "forget": 2}, "(?s)kcs.*forget"),
        ({"truth": "log.csv"}, "two different files"),
        ({"path": ".", "replace": True}, "not a file"),
    ],
)
def test_bad_options_are_named(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(JustLearnedError, match=cause):
        simulate(**{"path": "log.csv", "students": 2} | options)
    assert not list(tmp_path.iterdir())


def test_the_manual_lists_every_option():
    manual = (Path(__file__).parents[2] / "docs/simulator.md").read_text(encoding="utf-8")
    assert all(field.description in manual for field in World.model_fields.values())


def test_a_course_follows_its_true_chances(answers):
    rows, _ = answers(1500, course=True, kcs=4)
    assert set(rows.groupby(["student_id", "kc"]).size()) == {12}
    chance = rows["true_guess"].where(rows["known"] == 0, 1 - rows["true_slip"])
    by_tenth = (rows["correct"] - chance).groupby(pd.qcut(chance, 10), observed=True).mean()
    assert by_tenth.abs().max() < 0.02
    first, unknown = rows.query("opportunity == 1"), rows.query("known == 0")
    assert first["known"].mean() == pytest.approx(first["true_prior"].mean(), abs=0.02)
    assert unknown["learned"].mean() == pytest.approx(unknown["true_learn"].mean(), abs=0.01)


@pytest.mark.parametrize(
    ("world", "change", "moves"),
    [
        ({"order": "hard_to_easy"}, 0.3, False),
        ({"order": "easy_to_hard"}, -0.3, False),
        ({"order": "hard_to_easy", "out_of_turn": 1}, 0, False),
        ({"streaks": 0.3}, 0, True),
    ],
)
def test_without_learning_only_the_order_moves_the_share_correct(answers, world, change, moves):
    rows, _ = answers(600, course=True, learning=False, difficulty_sd=0, **world)
    shares = rows.groupby("opportunity")["correct"].mean()
    assert shares[12] - shares[1] == pytest.approx(change, abs=0.04)
    assert rows["learned"].any() == moves


@pytest.mark.parametrize(
    ("world", "spread"), [({}, 0), ({"talent_sd": 0.5}, 0.5), ({"drift": 0.1}, 0.35)]
)
def test_talent_and_drift_spread_the_answers(answers, world, spread):
    alike = {"ability_sd": 0, "talent_sd": 0, "difficulty_sd": 0}
    rows, _ = answers(1000, course=True, kcs=1, **alike | world)
    last = rows.query("opportunity == 12")["true_guess"]
    assert logit(last).std() == pytest.approx(spread, abs=0.04)
