import shutil

import numpy as np
import pytest

import justlearned
from justlearned.errors import JustLearnedError
from justlearned.logs.scores import read_scores
from justlearned.settings.input import InputSettings
from justlearned.stages.steps.profile import profile_log
from justlearned.stages.steps.roll_up import roll_up, step_rows
from justlearned.stages.steps.shuffling import shuffle_steps
from justlearned.stages.workspace import Workspace
from stored import figures, read, saved


def test_a_score_that_is_percent_correct_leaves_the_curves_nothing_to_add(demo_run, tmp_path):
    out = shutil.copytree(demo_run.destination.path, tmp_path / "results")
    students = read(out, "student_summary")
    noise = np.random.default_rng(0).normal(size=len(students)) * students["percent_correct"].std()
    scores = students[["student_id"]].assign(score=students["percent_correct"] + noise / 10)
    scores.loc[0, "student_id"] = "nobody"
    scores.loc[1:2, "score"] = -999
    run = justlearned.validate(out, saved(scores, tmp_path / "scores.csv")).run
    assert "Scores treated as missing, being -999: 2." in run.summary
    found = figures(out, "outcomes")
    counts = [found[f"n_{what}"] for what in ("students", "ids_not_in_log", "students_not_in_file")]
    assert counts == [57, 1, 1]
    expected = scores["score"][3:].corr(students["percent_correct"][3:])
    assert found["percent_correct_r"] == pytest.approx(expected)
    assert abs(found["added_r"]) < 0.01
    detector, before = figures(out, "enhanced"), figures(demo_run.destination, "enhanced")
    assert -1 < detector.pop("spikiness_knowledge_r_shuffled") < 1
    assert detector == before
    verdicts = figures(out, "adjusted")
    assert verdicts["kcs_with_learning"] > verdicts["kcs_with_learning_shuffled"] == 0


def test_shuffling_keeps_each_curves_steps_and_changes_their_order(demo_run):
    transactions = demo_run.table("transactions")
    actions = roll_up(transactions, profile_log(transactions), Workspace(1))

    def curves(rows):
        steps = step_rows(rows).select("student_id", "kc", "step_number", "problem", "correct")
        steps = steps.toPandas().sort_values("step_number")
        steps["step"] = steps["problem"] + steps["correct"].astype(str)
        return steps.groupby(["student_id", "kc"])["step"].agg(list)

    before, after = curves(actions), curves(shuffle_steps(actions, seed=0))
    assert list(before.map(sorted)) == list(after.map(sorted))
    assert (before != after)[before.map(len) > 5].mean() > 0.95


@pytest.mark.parametrize(
    "text",
    [
        "student_id,score\n007,1.5\nb,\n",
        "\ufeffPost-test\r\n\r\nScore;Student ID;Note\r\n1,5;007;x\r\n;;\r\nNA;b\r\n",
        '"student_id"\t"score"\n"007"\t"1.5 %"\n b \t\n',
        "Grade,Anon Student Id,Name\n1.5,007,Ann\n,b,Bo\n",
        "Results\nmark;pupil\n1,5;007\n;b\n",
    ],
)
def test_scores_are_read_however_they_were_saved(tmp_path, text):
    (tmp_path / "scores").write_bytes(text.encode())
    scores = read_scores(tmp_path / "scores", InputSettings(), students={"007", "b"})
    assert scores.by_student == {"007": 1.5, "b": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student_id,score\na,1\na,2\n", "'a' twice"),
        ("student_id,before,after\na,1,2\n", "--score-column"),
        ("student_id,score\na,good\n", "the score 'good'"),
        ("pupil,mark\n1,2\n2,1\n", "Several hold the run's ids"),
        ("pupil,mark\na,7\n", "None holds the run's ids"),
    ],
)
def test_doubtful_scores_are_refused(tmp_path, text, message):
    (tmp_path / "scores").write_text(text)
    with pytest.raises(JustLearnedError, match=message):
        read_scores(tmp_path / "scores", InputSettings(), students={"1", "2"})


def scores_from(tmp_path, values, missing=None):
    rows = "".join(f"s{number},{value}\n" for number, value in enumerate(values))
    (tmp_path / "scores").write_text(f"student_id,score\n{rows}")
    return list(read_scores(tmp_path / "scores", InputSettings(), missing).by_student.values())


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        ([0, 40, 99, 100], ["-999", "-999.0", "-99.99", "-99", "-98", "999", "9999"]),
        ([-2.5, -1, 0.3, 2], ["-99", "-999", "999"]),
        ([61, 77, 88, 97, 99], []),
        ([77, 88, 99], ["-999"]),
        ([0, 1], ["-999"]),
        ([450, 777, 999, 1500], ["-9999"]),
    ],
)
def test_codes_for_no_score_are_not_scores(tmp_path, real, codes):
    assert scores_from(tmp_path, real + codes) == real + [None] * len(codes)


@pytest.mark.parametrize(("real", "code"), [([0, 50, 100], -1), ([2, 30], 99), ([200, 800], 999)])
def test_a_number_that_may_be_a_code_is_refused_and_either_remedy_works(tmp_path, real, code):
    with pytest.raises(JustLearnedError, match=f"--missing={code}.*--missing=none"):
        scores_from(tmp_path, [*real, code, -999])
    for given in ([str(code)], code, f"{code},-5"):
        assert scores_from(tmp_path, [*real, code, -999], given) == [*real, None, None]
    assert scores_from(tmp_path, [*real, code, -999], []) == [*real, code, None]
