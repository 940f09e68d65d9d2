import pytest

from justlearned.cli import main
from justlearned.errors import JustLearnedError
from justlearned.settings import load_settings


def test_later_layers_of_settings_win(tmp_path):
    (tmp_path / "my.toml").write_text("[bkt]\nmax_slip = 0.2\nmax_guess = 0.25\n")
    assignments = ["bkt.max_guess=0.4", "input.columns.kc=1.10", 'input.keep=["a,b"]']
    settings = load_settings("paper", tmp_path / "my.toml", assignments)
    assert (settings.bkt.search, settings.bkt.max_slip, settings.bkt.max_guess) == (
        "grid",
        0.2,
        0.4,
    )
    assert (settings.input.columns, settings.input.keep) == ({"kc": "1.10"}, ("a,b",))


def test_every_bad_setting_is_listed_at_once():
    with pytest.raises(JustLearnedError) as refusal:
        load_settings(assignments=["bkt.max_slp=1", "detector.folds=1", "label.reading=later"])
    assert all(key in str(refusal.value) for key in ("max_slp", "detector.folds", "label.reading"))


@pytest.mark.needs_spark
@pytest.mark.slow
def test_success_returns_as_a_databricks_task_must(spark, tmp_path, capsys):
    (tmp_path / "log.csv").write_text("student_id,kc,correct\ns,k,1\n\n")
    spark.sql(f"CREATE SCHEMA by_name LOCATION '{tmp_path}/schema'")
    place = ["--schema", "spark_catalog.by_name"]
    assert main(["run", str(tmp_path / "log.csv"), *place, "--stop-after", "bkt"]) is None
    printed = capsys.readouterr()
    assert "1 used, 1 blank" in printed.out
    assert "bkt took" in printed.err
    assert spark.table("by_name.kc_params").first().kc == "k"
    assert not [table for table in spark.catalog.listTables("by_name") if "staging" in table.name]
    main(["sql", *place, "SELECT n_steps + 41 FROM kc_params"])
    assert "42" in capsys.readouterr().out


def test_an_update_needs_a_run_and_makes_nothing_without_one(spark, tmp_path):
    (tmp_path / "log.csv").write_text("student_id,kc,correct\ns,k,1\n")
    with pytest.raises(SystemExit, match="holds no complete run"):
        main(["update", str(tmp_path / "log.csv"), "--out", str(tmp_path / "out")])
    assert not (tmp_path / "out").exists()


@pytest.mark.needs_spark
def test_an_update_needs_a_run_in_a_schema_too(tmp_path):
    (tmp_path / "log.csv").write_text("student_id,kc,correct\ns,k,1\n")
    with pytest.raises(SystemExit, match="holds no complete run"):
        main(["update", str(tmp_path / "log.csv"), "--schema", "spark_catalog.missing"])
