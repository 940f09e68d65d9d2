"""Results that commit 0000b6a wrote."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import justlearned
from justlearned.logs.spark.stored import StoredLog
from justlearned.report import write_report
from justlearned.tables.catalog import TABLES
from justlearned.tables.queries import query
from log_reading import ingest, rows_of
from stored import read, saved

NEW_TABLES = ("fixes", "contrasts", "kc_contrasts", "adjusted_params", "adjusted_items")
NEW_COLUMNS = {"steps": "p_j_adjusted", "curves": "status", "kc_summary": "verdict"}
ROW = {"kc": "Add fractions", "time": "2099-01-05 09:00:00", "problem": "P1-1", "step": "answer"}
ROW |= {"attempt": 1, "correct": 1, "seconds": 9, "order": 10**6, "ability": "low"}


@pytest.fixture
def old(spark, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path / "results")
    return tmp_path / "results"


def test_they_open_whole_with_the_new_columns_null(old, tmp_path):
    results = justlearned.open_results(old)
    for name, table in TABLES.items():
        opened = results.table(name).toArrow().to_pandas()
        assert list(opened)[: len(table.names)] == table.names
        if name in NEW_TABLES:
            assert opened.empty
            continue
        stored, opened = read(old, name), opened.sort_values(list(table.key), ignore_index=True)
        pd.testing.assert_frame_equal(opened[stored.columns], stored, obj=name)
        assert opened.drop(columns=[*stored, "mastered"], errors="ignore").isna().all().all()
    mastered = query(results, "SELECT count_if(mastered) FROM curves").collect()[0][0]
    assert mastered == len(read(old, "curves").query("final_knowledge >= 0.95 and n_correct > 0"))
    page = write_report(results, tmp_path / "report.html").read_text()
    assert "refit" in page
    assert "on the same curves" not in page
    (estimate,) = justlearned.LiveDetector.load(old).observe(ROW | {"student_id": "new"})
    assert (0 < estimate.p_j < 1, estimate.p_correct_adjusted) == (True, None)


def test_they_take_an_update(old, tmp_path):
    steps, curves = read(old, "steps"), read(old, "curves")
    night = pd.DataFrame([ROW | {"student_id": student} for student in ("Stu_000001", "new")])
    run = justlearned.update(saved(night, tmp_path / "night.csv"), old).run
    assert run.format_version == 2
    assert "refit" in run.summary[0]
    assert len(read(old, "steps")) == len(steps) + 2
    for name, before in (("steps", steps), ("curves", curves)):
        untouched = "student_id not in ('Stu_000001', 'new')"
        pair = (each.query(untouched)[before.columns] for each in (read(old, name), before))
        pd.testing.assert_frame_equal(
            *(each.reset_index(drop=True) for each in pair), check_dtype=False
        )
    assert all(read(old, name)[column].isna().all() for name, column in NEW_COLUMNS.items())
    assert all(read(old, name).empty for name in NEW_TABLES if name != "fixes")
    assert set(read(old, "steps")["ability_log"]) == {"high", "low"}


def test_a_later_export_matches_the_rows_that_they_hold(spark, old, tmp_path):
    results = justlearned.open_results(old)
    log = justlearned.simulate(
        tmp_path / "a.csv", 40, kcs=2, problems_per_kc=3, steps_per_student=14
    )
    stored, settings = StoredLog.of(results), results.settings.input.model_dump()
    assert settings["exact_spaces"]
    rows = pd.read_csv(log.path, dtype=str).assign(ability="high")
    table = spark.createDataFrame(rows).coalesce(1)
    again = ingest(spark, table, **settings).files[0]["digest"]
    assert [again] == list(read(old, "input_files")["digest"])
    counts = ingest(spark, saved(rows[::-1], tmp_path / "b.csv"), stored=stored, **settings).counts
    assert counts.by_status == {"duplicate": len(rows)}


def test_later_logs_are_read_without_study_trials_or_conditions(spark, old, tmp_path):
    night = pd.DataFrame([ROW | {"student_id": "new", "correct": "STUDY", "Condition Name": "a"}])
    settings = justlearned.open_results(old).settings.input.model_dump() | {"keep": ()}
    (row,) = rows_of(spark, saved(night, tmp_path / "night.csv"), **settings)
    assert (row["status"], row["is_study"], row["kept"]) == ("used", None, None)


@pytest.mark.slow
def test_a_refit_fills_the_new_columns(old, tmp_path):
    assert justlearned.run([], old).run.summary[0].startswith("KCs that show learning")
    assert all(read(old, name)[column].notna().all() for name, column in NEW_COLUMNS.items())
    assert set(read(old, "steps")["ability_log"]) == {"high"}
    page = write_report(justlearned.open_results(old), tmp_path / "report.html").read_text()
    assert "refit" not in page.lower()


@pytest.mark.slow
def test_every_other_command_takes_them(old, tmp_path):
    log = saved(pd.DataFrame([ROW | {"student_id": "new"}]), tmp_path / "log.csv")
    assert "refit" in justlearned.run(log, tmp_path / "scored", model=old).run.summary[0]
    assert "refit" in justlearned.validate(old).run.summary[0]
    justlearned.compare(old, {"detector": {"folds": 2}}, ["adjusted"])
    assert list(read(old, "bkt_comparison")["variant"]) == ["adjusted", "standard"]
    assert justlearned.open_results(old).table("steps").count() == len(read(old, "steps"))
