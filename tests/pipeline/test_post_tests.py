"""`validate` with a test's rows in the log, and with covariates."""

import shlex
import shutil

import numpy as np
import pandas as pd
import pytest

import justlearned
from justlearned.errors import JustLearnedError
from stored import figures, read, saved, versions


def course(folder, columns):
    """The first and last steps of each student are tests. The last have no KC."""
    justlearned.simulate(folder / "log.csv", 40, course=True, kcs=4)
    log = pd.read_csv(folder / "log.csv").query("attempt == 1")
    place = log.groupby("student_id").cumcount()
    log["part"] = np.select([place < 6, place >= 40], ["pre", "post"], "practice")
    log["kc"] = log["kc"].where(log["part"] != "post")
    saved(log[["student_id", "kc", "correct", "part", *columns]], folder / "log.csv")
    return log


@pytest.mark.on_both
@pytest.mark.slow
@pytest.mark.parametrize("columns", [["order"], []])
def test_a_post_test_that_was_trained_on_is_refused_and_the_remedy_works(spark, tmp_path, columns):
    log, out = course(tmp_path, columns), tmp_path / "out"
    justlearned.run(tmp_path / "log.csv", out, {"input": {"where": "part != 'pre'"}})
    before = versions(out)
    with pytest.raises(JustLearnedError, match="320 of the post-test's rows") as refusal:
        justlearned.validate(out, post_test="part = 'post'")
    assert versions(out) == before
    remedy = shlex.split(str(refusal.value).partition("--set")[2])
    justlearned.run(
        tmp_path / "log.csv", out, justlearned.load_settings(assignments=remedy), replace=True
    )
    justlearned.validate(out, post_test="part = 'post'", pre_test="part = 'pre'")

    r = log.pivot_table("correct", "student_id", "part").corr()
    both = (1 - r["pre"]["post"] ** 2) * (1 - r["pre"]["practice"] ** 2)
    partial = (r["practice"]["post"] - r["pre"]["post"] * r["pre"]["practice"]) / both**0.5
    found = figures(out, "outcomes")
    assert found["all_n_students"] == 40
    assert found["all_percent_correct_r"] == pytest.approx(r["practice"]["post"])
    assert found["all_percent_correct_partial_r"] == pytest.approx(partial)
    assert found["all_ability_r_low"] > 0


def test_a_covariate_that_is_the_score_leaves_nothing_to_foretell(demo_run, tmp_path):
    out = shutil.copytree(demo_run.destination.path, tmp_path / "results")
    students = read(out, "student_summary")
    noise = np.random.default_rng(0).normal(size=len(students))
    file = {"Pupil": students["student_id"], "September": students["percent_correct"]}
    scores = saved(pd.DataFrame(file | {"June": file["September"] + noise}), tmp_path / "s.csv")
    with pytest.raises(JustLearnedError, match="--score-column"):
        justlearned.validate(out, scores)
    summary = justlearned.validate(out, scores, covariates="september").run.summary
    assert "The score is June. Covariates: September." in summary
    found = figures(out, "outcomes")
    assert found["all_covariates_r"] > 0.95 < found["all_percent_correct_r"]
    assert found["all_ability_partial_r_low"] < 0 < found["all_ability_partial_r_high"]
    assert "all_percent_correct_partial_r" not in found
