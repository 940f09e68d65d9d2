import shutil

import pandas as pd
import pytest

import justlearned
from experiments import analysed, contrasts_of, experiment
from justlearned.cli import main
from justlearned.errors import JustLearnedError
from stored import read, saved, versions

WORLD = {"course": True, "kcs": 4, "experiment": "within", "treatment_effect": 1.5}


@pytest.fixture(scope="module")
def trial(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trial")
    steps = experiment(folder, 150, 0, **WORLD)
    log = pd.read_csv(folder / "log.csv")
    number = log["student_id"].str[-3:].astype(int)
    log["Class"] = (number // 50).map({0: "=1+1", 1: "it's", 2: "b\x1b[31m", 3: "tiny"})
    justlearned.run(saved(log, folder / "log.csv"), folder / "out", {"input": {"keep": ["Class"]}})
    return folder / "out", steps


@pytest.fixture
def out(trial, tmp_path):
    return shutil.copytree(trial[0], tmp_path / "out")


@pytest.mark.on_both
@pytest.mark.slow_on_spark
def test_the_command_gives_what_pandas_gives(trial, out, capsys):
    main(["contrast", str(out), "--by", "Condition"])
    assert "only if levels were assigned at random" in capsys.readouterr().out
    found = read(out, "contrasts").set_index("measure")
    assert set(zip(found["by"], found["level"], found["reference"], strict=True)) == {
        ("condition", "treatment", "control")
    }
    expected = contrasts_of(*analysed(trial[1])).drop(columns="level").sort_index()
    # The hashes differ, so the fits stop at slightly different points.
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=0.02, atol=1e-3)
    assert found.loc["learn_rate", "q_value"] < 0.01
    by_kc = read(out, "kc_contrasts").query("measure == 'percent_correct'").set_index("kc")
    means = 100 * trial[1].pivot_table("correct", "kc", "level")
    assert list(by_kc["difference"]) == pytest.approx(list(means[1] - means[0]))
    assert len(read(out, "kc_contrasts")) == 4 * 6


def test_each_column_keeps_its_own_rows_and_names_stay_text(out):
    justlearned.contrast(out, "upper(condition)")
    justlearned.contrast(out, "Class")
    summary = "\n".join(justlearned.contrast(out, "class", "it's").run.summary)
    assert "Levels left out, with under 10 students: 1." in summary
    assert "\x1b" not in summary
    found = read(out, "contrasts").groupby(["by", "level", "reference"]).size().to_dict()
    assert found == {
        ("class", "=1+1", "it's"): 6,
        ("class", "b\x1b[31m", "it's"): 6,
        ("upper(condition)", "TREATMENT", "CONTROL"): 6,
    }


def test_a_sample_of_a_large_log_keeps_small_levels(out, monkeypatch):
    """Each class has about 15 students, and a sample of students would leave it 7."""
    monkeypatch.setattr("justlearned.stages.contrasts.MOST_STEPS", 3600)
    justlearned.contrast(out, "int(substr(student_id, -3)) % 10")
    found = read(out, "contrasts").query("measure == 'learn_rate'")
    assert len(found) == 9
    assert found["n_students"].between(10, 15).all()
    assert found["n_students"].min() < 15


def test_a_level_that_changes_within_curves_gives_no_curve_measures(out):
    summary = justlearned.contrast(out, "pmod(opportunity, 2)").run.summary
    assert (
        "The level changes within 600 of 600 curves, so moments and mastery are not compared."
        in summary
    )
    assert set(read(out, "contrasts")["measure"]) == {"learn_rate", "percent_correct"}


def test_levels_that_share_no_kc_give_no_learn_rate(out):
    summary = justlearned.contrast(out, "kc < 'N'").run.summary
    assert any(line.startswith("Learn rates are not compared") for line in summary)
    assert "learn_rate" not in set(read(out, "contrasts")["measure"])
    assert read(out, "kc_contrasts").empty


@pytest.mark.parametrize(
    ("by", "reference", "message"),
    [
        ("School", None, "class, condition.*--set input.keep=School"),
        ("lower(nothing)", None, "not a column, or SQL"),
        ("step", None, "needs two levels"),
        ("class", "tiny", "no level 'tiny' with 10 students"),
    ],
)
def test_a_refusal_changes_nothing(out, by, reference, message):
    before = versions(out)
    with pytest.raises(JustLearnedError, match=message):
        justlearned.contrast(out, by, reference)
    assert versions(out) == before
