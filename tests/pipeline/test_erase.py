import shutil
from hashlib import sha256

import pandas as pd
import pytest
from deltalake import DeltaTable

import justlearned
from justlearned.cli import main
from justlearned.engines import delta_log
from justlearned.errors import JustLearnedError
from justlearned.tables import publishing
from log_reading import write
from stored import ANALYSIS, HELD_OUT, answers, assert_same, read, saved, traces

CHILD = "Stu_000001"  # the first by name, which Delta's statistics record
ROWS = "student_id,kc,correct,order\n" + "".join(
    f"{student},k,{at % 2},{at}\n" for student in ("annika", "bo") for at in range(30)
)


def assert_only_they_went(out, before):
    assert not traces(out, CHILD)
    assert not traces(out, sha256(CHILD.encode()).hexdigest())
    for name in ("transactions", "steps", "curves", "student_summary"):
        others = read(before, name).query("student_id != @CHILD").reset_index(drop=True)
        assert len(others) < len(read(before, name))
        pd.testing.assert_frame_equal(read(out, name)[others.columns], others, obj=name)


@pytest.mark.on_both
@pytest.mark.slow_on_spark
def test_no_trace_is_left_and_none_comes_back(plain_log, plain_run, tmp_path, capsys):
    out = shutil.copytree(plain_run, tmp_path / "out")
    assert traces(out, CHILD)
    main(["erase", str(out), CHILD, "nobody"])
    assert "Students erased: 1, with" in capsys.readouterr().out
    assert_only_they_went(out, plain_run)
    assert read(out, "kc_summary")["n_students"].max() == 89
    pinned = dict(read(out, "runs")["table_versions"].iloc[-1])
    assert all(DeltaTable(out / name, version=pinned[name]).file_uris() for name in ANALYSIS)

    run = justlearned.update(saved(plain_log[::-1], tmp_path / "again.csv"), out).run
    assert run.row_counts["erased"] == (plain_log["student_id"] == CHILD).sum()
    assert_only_they_went(out, plain_run)


@pytest.mark.slow
def test_the_rest_is_as_if_they_had_never_been_scored(plain_log, plain_run, tmp_path):
    out = shutil.copytree(plain_run, tmp_path / "out")
    justlearned.erase(out, CHILD)
    others = saved(plain_log.query("student_id != @CHILD"), tmp_path / "others.csv")
    justlearned.run(others, tmp_path / "without", model=plain_run)
    assert_same(out, tmp_path / "without", ANALYSIS, ignoring=HELD_OUT)
    assert justlearned.LiveDetector.load(out)


def test_results_of_format_1_are_erased_too(spark, tmp_path, request):
    for copy in ("before", "out"):
        shutil.unpack_archive(request.path.parents[1] / "formats/format_1.zip", tmp_path / copy)
    assert any("_delta_log" in name for name in traces(tmp_path / "out", CHILD))
    justlearned.erase(tmp_path / "out", CHILD)
    assert_only_they_went(tmp_path / "out", tmp_path / "before")


@pytest.mark.slow
@pytest.mark.parametrize("dies_in", [(delta_log, "delete_history"), (publishing, "write_run")])
def test_it_is_safe_to_kill_and_to_repeat(spark, tmp_path, monkeypatch, dies_in):
    out = tmp_path / "out"
    justlearned.run(write(tmp_path / "log.csv", ROWS), out)
    later = write(tmp_path / "later.csv", f"{ROWS}annika,k,1,99\nbo,k,1,99\n")
    for command, where in (
        (lambda: justlearned.update(later, out), (publishing, "write_run")),
        (lambda: justlearned.erase(out, "annika"), dies_in),
    ):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(*where, lambda *_: 1 / 0)
            command()
        assert justlearned.open_results(out).table("steps").where("student_id = 'bo'").count() == 30
    for _ in range(2):
        justlearned.erase(out, "annika")
        assert not traces(out, "annika")
    justlearned.update(later, out)
    justlearned.run(later, out, replace=True)
    assert answers(out) == {("bo", "k"): "01" * 15 + "1"}
    assert not traces(out, "annika")


def test_rejected_rows_file_names_filters_and_classes_keep_no_id(spark, tmp_path):
    landing, out = tmp_path / "landing", tmp_path / "out"
    write(landing / "class.csv", f"{ROWS}annika,k,??,50\n7,annika,k,1,51,x\nbo,k,??,50\n")
    write(landing / "annika at home.csv", "student_id,kc,correct,order\nannika,k,1,60\n")
    write(landing / "annika.csv.part", "")
    settings = {
        "input": {"where": "student_id != 'annika' OR `order` > 3", "keep": "student_id"},
        "bkt": {"learn_by": "student_id_log"},
    }
    justlearned.run(landing, out, settings)
    assert {name.split("/")[0] for name in traces(out, "annika")} >= {"runs", "class_params"}
    justlearned.erase(out, " annika ")
    assert not traces(out, "annika")
    assert list(read(out, "rejected_rows")["student_id"]) == ["bo"]
    (landing / "annika.csv.part").unlink()
    write(landing / "class.csv", (landing / "class.csv").read_text() + "bo,k,1,70\n")
    assert justlearned.update(landing, out).run.row_counts["used"] == 1
    assert "Nothing new" in justlearned.update(landing, out).run.summary[0]
    assert not traces(out, "annika")


@pytest.mark.slow
def test_a_contrast_that_quotes_them_goes_and_others_stay(plain_run, tmp_path):
    out = shutil.copytree(plain_run, tmp_path / "out")
    halves = "student_id < 'Stu_000045'"
    for by in (halves, f"{halves} AND student_id != '{CHILD}'"):
        justlearned.contrast(out, by)
    justlearned.erase(out, CHILD)
    assert not traces(out, CHILD)
    assert set(read(out, "contrasts")["by"]) == {halves}


@pytest.mark.slow
def test_the_last_student_can_go(plain_log, plain_run, tmp_path):
    log = saved(plain_log.query("student_id == @CHILD"), tmp_path / "log.csv")
    justlearned.run(log, tmp_path / "out", model=plain_run)
    justlearned.erase(tmp_path / "out", [CHILD])
    assert all(read(tmp_path / "out", name).empty for name in ANALYSIS)
    for command in (lambda out: justlearned.run([], out), justlearned.validate):
        with pytest.raises(JustLearnedError, match="a model, but no transactions"):
            command(tmp_path / "out")
    with pytest.raises(JustLearnedError, match="Name the students"):
        justlearned.erase(tmp_path / "out", [])


@pytest.mark.slow
@pytest.mark.needs_spark
def test_in_a_catalog_after_the_owners_own_delete(spark, tmp_path):
    spark.sql(f"CREATE SCHEMA erasing LOCATION '{tmp_path}/tables'")
    justlearned.run(write(tmp_path / "log.csv", ROWS), schema := justlearned.Schema("erasing"))
    spark.sql("ALTER TABLE erasing.steps SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    spark.sql("DELETE FROM erasing.steps WHERE student_id = 'annika'")
    results = justlearned.erase(schema, "annika")
    assert not traces(tmp_path / "tables", "annika")
    assert "Unity Catalog" in " ".join(results.run.summary)
    assert results.table("transactions").count() == 30
    assert justlearned.run([], schema).run.row_counts["steps"] == 30
