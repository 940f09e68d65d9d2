import shutil

import openpyxl
import pandas as pd
import pytest

import justlearned
from justlearned import JustLearnedError
from justlearned.cli import main
from justlearned.exporting import folder, workbook
from justlearned.tables.catalog import TABLES
from stored import figures, read, saved

NAMES = ["=1+1", "{=1+1}", "007", "1-2", "http://a.example", "@x", "TRUE", "<b>é&</b>"]


def methods_of(results, tmp_path):
    justlearned.export(results, tmp_path / "files", tables="kc_params")
    return (tmp_path / "files/methods.txt").read_text()


@pytest.mark.on_both
@pytest.mark.slow_on_spark
def test_every_table_comes_whole_in_order_and_explained(plain_run, tmp_path, capsys):
    main(["export", str(plain_run), str(tmp_path)])
    justlearned.export(plain_run, tmp_path, "parquet", ["steps"])
    stored = read(plain_run, "steps")
    assert f"{len(stored):,}" in capsys.readouterr().out
    from_csv = pd.read_csv(tmp_path / "steps.csv", float_precision="round_trip")
    for steps in (from_csv, pd.read_parquet(tmp_path / "steps.parquet")):
        assert list(steps) == list(stored)
        assert steps[["student_id", "kc", "p_j"]].equals(stored[["student_id", "kc", "p_j"]])
    main(["export", str(plain_run), str(tmp_path)])
    codebook = pd.read_csv(tmp_path / "codebook.csv")
    assert codebook.notna().all(axis=None)
    for name in (*TABLES, "runs"):
        table = pd.read_csv(tmp_path / f"{name}.csv")
        assert len(table) == len(read(plain_run, name))
        assert list(codebook.query("table == @name")["column"]) == list(table)


def test_names_stay_text_in_the_workbook(spark, tmp_path):
    rows = [(name, name, at % 2) for name in NAMES for at in range(3)]
    log = saved(pd.DataFrame(rows, columns=["student_id", "kc", "correct"]), tmp_path / "log.csv")
    justlearned.run(log, tmp_path / "out")
    justlearned.export(tmp_path / "out", tmp_path / "files", "xlsx")
    book = openpyxl.load_workbook(tmp_path / "files/summaries.xlsx")
    assert book.sheetnames == [*folder.SUMMARIES, "codebook", "methods"]
    kcs, priors = (book["kc_params"][column][1:] for column in "AC")
    assert [(it.value, it.data_type) for it in kcs] == [(name, "s") for name in sorted(NAMES)]
    assert not any(it.hyperlink for it in kcs)
    stored = read(tmp_path / "out", "kc_params")
    assert [it.value for it in priors] == pytest.approx(list(stored["prior"]))
    assert "24 transactions from 8 students" in book["methods"]["A1"].value
    assert "detector" not in book["methods"]["A1"].value  # the log is too small for one


@pytest.mark.slow
def test_the_methods_follow_the_run(plain_log, plain_run, tmp_path):
    text, n_steps = methods_of(plain_run, tmp_path), len(read(plain_run, "steps"))
    assert f"{len(plain_log):,} transactions from 90 students" in text
    assert f"{n_steps:,} opportunities to practise 3 knowledge components" in text
    assert f"r = {figures(plain_run, 'enhanced')['r']:.3f} (95%" in text
    assert "maximum likelihood" in text and "6-fold" in text and "limited to rows" not in text

    out = shutil.copytree(plain_run, tmp_path / "out")
    justlearned.update(saved(plain_log.head(9).assign(student_id="new"), tmp_path / "a.csv"), out)
    text = methods_of(out, tmp_path)
    assert f"{len(plain_log) + 9:,} transactions from 91 students" in text
    assert f"fitted to {n_steps:,} opportunities, before later logs were added" in text

    settings = justlearned.load_settings("paper", assignments=["input.where=attempt < 3"])
    justlearned.run(plain_run.parent / "log.csv", tmp_path / "paper", settings, stop_after="bkt")
    text = methods_of(tmp_path / "paper", tmp_path)
    assert "rows where attempt < 3" in text and "least squares, with a grid" in text
    assert "slip to at most 0.1" in text and "shrunk" not in text and "Baker" not in text


def test_results_of_format_1_claim_nothing_newer(spark, tmp_path, request):
    shutil.unpack_archive(request.path.parents[1] / "formats/format_1.zip", tmp_path / "out")
    text = methods_of(tmp_path / "out", tmp_path)
    assert "justlearned 0.1.0" in text and "two-level" not in text and "errors could" not in text


def test_a_refusal_or_a_failure_changes_no_file(plain_run, tmp_path, monkeypatch):
    (mine := tmp_path / "mine").mkdir()
    (mine / "steps.csv").write_text("my own")
    justlearned.export(plain_run, earlier := tmp_path / "earlier", "xlsx", "kc_params")
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    monkeypatch.setattr(workbook, "MOST_ROWS", 50)
    for arguments, words in (
        ([mine], "not from an export"),
        ([plain_run / "files"], "among the results"),
        (["s3://bucket/files"], "local folder"),
        ([mine / "steps.csv"], "Cannot write"),
        ([earlier, "sav"], "one of csv"),
        ([earlier, "csv", "step"], "no table 'step'"),
        ([earlier, "xlsx"], "student_summary has 90"),
    ):
        with pytest.raises(JustLearnedError, match=words):
            justlearned.export(plain_run, *arguments)
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == before
