import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest
from deltalake import DeltaTable, write_deltalake
from scipy import stats

import justlearned
from justlearned.errors import JustLearnedError
from justlearned.tables.catalog import TABLES
from justlearned.tables.steps import COMPARED_DETECTORS
from stored import assert_same, figures, read, saved, versions


def test_other_engines_read_every_table_and_its_comments(demo_run):
    empty = ("trees", "rejected_rows", "bkt_comparison", "contrasts", "kc_contrasts")
    for name in demo_run.names:
        table = DeltaTable(f"{demo_run.destination}/{name}")
        assert not table.protocol().reader_features
        assert all(field.metadata["comment"] for field in table.schema().fields)
        counted = duckdb.from_arrow(table.to_pyarrow_dataset()).count("*").fetchall()[0][0]
        assert (counted == 0) == (name in empty) or name == "fixes", name
        assert demo_run.run.table_versions.get(name, 0) == table.version()


def test_each_key_is_unique_and_nothing_is_left_staged(demo_run):
    for name, table in TABLES.items():
        assert not read(demo_run.destination, name).duplicated(list(table.key)).any(), name
    assert not list(Path(demo_run.destination.path).glob("*staging*"))


def test_folds_are_balanced_whole_students_and_every_step_is_scored(demo_run):
    steps = read(demo_run.destination, "steps")
    assert steps.groupby("student_id")["fold"].nunique().max() == 1
    assert list(steps.groupby("fold")["student_id"].nunique()) == [10] * 6
    assert steps["p_j"].between(0, 1, inclusive="right").all()
    last_two = steps.groupby(["student_id", "kc"]).cumcount(ascending=False) < 2
    assert (steps["p_j_label"].isna() == last_two).all()
    assert steps["class"].notna().all()


def test_the_figures_are_those_of_the_stored_scores(demo_run):
    steps = read(demo_run.destination, "steps").dropna(subset="p_j_label")
    label, score = steps["p_j_label"], steps["p_j_cv"]
    found, r0 = figures(demo_run.destination, "enhanced"), label.corr(steps["p_j_bkt"])
    assert found["r"] == pytest.approx(label.corr(score))
    for model in COMPARED_DETECTORS:
        own = figures(demo_run.destination, model)["r"]
        assert own == pytest.approx(label.corr(steps[f"p_j_cv_{model}"]))
    assert found["r_low"] < found["r"] < found["r_high"]
    assert found["gain"] == pytest.approx((found["r"] ** 2 - r0**2) / (1 - r0**2))
    assert found["r_minus_bkt_only"] == pytest.approx(found["r"] - r0)
    assert found["error_label_r"] == pytest.approx(label.corr(label - score))
    deciles = read(demo_run.destination, "calibration").query("model == 'enhanced'")
    assert list(deciles["n_steps"]) == pytest.approx([len(steps) / 10] * 10, rel=0.15)
    assert np.average(deciles["mean_label"], weights=deciles["n_steps"]) == pytest.approx(
        label.mean()
    )


def test_stouffers_z_from_the_stored_coefficients(demo_run):
    steps = read(demo_run.destination, "steps").dropna(subset="p_j_label")
    for (model, fold), terms in read(demo_run.destination, "coefficients").groupby(
        ["model", "fold"]
    ):
        if model.startswith("paper"):
            own = steps[steps["fold"] == fold].assign(**{"(intercept)": 1.0})
            fitted = sum(own[t.feature].fillna(t.fill) * t.weight for t in terms.itertuples())
            steps.loc[own.index, model] = fitted.clip(0, 1)
    zs = []
    for _, own in steps.groupby("student_id"):
        (_, r1, r2), (_, _, r12), _ = (
            own[["p_j_label", "paper", "paper_no_knowledge"]].corr().values
        )
        n, left = len(own), 1 - r1**2 - r2**2 - r12**2 + 2 * r1 * r2 * r12
        t = (r1 - r2) * np.sqrt((n - 3) * (1 + r12) / (2 * left))
        zs.append(np.sign(t) * stats.norm.isf(stats.t.sf(abs(t), n - 3)))
    found = figures(demo_run.destination, "paper")
    assert found["r"] == pytest.approx(steps["paper"].corr(steps["p_j_label"]))
    assert found["stouffer_z"] == pytest.approx(sum(zs) / np.sqrt(len(zs)))


def test_row_order_and_partitioning_change_no_result(plain_log, plain_run, tmp_path, monkeypatch):
    monkeypatch.setattr("justlearned.stages.workspace.Workspace.n_buckets", 3)
    monkeypatch.setattr("justlearned.logs.files.local.PART_BYTES", 10_000)
    shuffled = plain_log.sample(frac=1, random_state=0)
    for part in range(3):
        saved(shuffled[part::3], tmp_path / "logs" / f"{part}.csv")
    out = tmp_path / "odd [name] {a,b} 100%20`'#?é"
    justlearned.run(tmp_path / "logs", out)
    shutil.move(out, tmp_path / "moved")
    assert_same(tmp_path / "moved", plain_run)


def test_a_small_log_gets_labels_says_why_it_stopped_and_leaves_nothing_stale(plain_run, tmp_path):
    out = shutil.copytree(plain_run, tmp_path / "results")
    (tmp_path / "log.csv").write_text("student_id,kc,correct\n" + "s,k,0\ns,k,1\n" * 3)
    before = versions(out)
    with pytest.raises(JustLearnedError, match=r"another log.*--replace"):
        justlearned.run(tmp_path / "log.csv", out)
    assert versions(out) == before

    run = justlearned.run(tmp_path / "log.csv", out, replace=True).run
    assert (run.run_number, run.status, run.detector) == (2, "stopped after labels", None)
    assert "this log has 1 and 4" in run.summary[-2]
    steps = read(out, "steps")
    assert (steps["p_j_label"].count(), len(steps), len(read(out, "kc_params"))) == (4, 6, 1)
    assert steps[["p_j", "first_seconds", "help_last_5"]].isna().all().all()
    assert all(read(out, name).empty for name in ("curves", "metrics", "coefficients"))


@pytest.mark.parametrize("stop", ["ingest", "bkt", "labels"])
def test_a_run_that_stops_early_keeps_its_extra_columns(spark, tmp_path, stop):
    (tmp_path / "log.csv").write_text("student_id,kc,correct,Kept\n" + "s,k,0,a\ns,k,1,a\n" * 3)
    settings = {"input": {"keep": ["Kept"]}, "bkt": {"learn_by": "kept"}}
    justlearned.run(tmp_path / "log.csv", tmp_path / "out", settings, stop_after=stop)
    assert list(read(tmp_path / "out", "steps")["kept"]) == ["a"] * 6 * (stop == "labels")


def test_a_bad_log_changes_nothing(plain_run, tmp_path):
    out = shutil.copytree(plain_run, tmp_path / "results")
    (tmp_path / "log.csv").write_text("student_id,kc,correct\n" + "s,k,1\ns,k,2\n" * 3)
    before = versions(out)
    with pytest.raises(JustLearnedError, match="not coded 0 and 1"):
        justlearned.run(tmp_path / "log.csv", out, replace=True)
    assert versions(out) == before
    assert not list(out.glob("*staging*"))


def test_other_peoples_folders_and_tables_are_never_touched(spark, plain_log, tmp_path):
    (tmp_path / "out/steps").mkdir(parents=True)
    (tmp_path / "out/steps/notes.txt").write_text("mine")
    write_deltalake(tmp_path / "out/runs", plain_log.head())
    before = sorted((tmp_path / "out").rglob("*"))
    with pytest.raises(JustLearnedError, match="already has runs, steps"):
        justlearned.run(saved(plain_log, tmp_path / "log.csv"), tmp_path / "out", replace=True)
    assert sorted((tmp_path / "out").rglob("*")) == before


def test_the_paper_preset_refits_on_stored_transactions(plain_run, tmp_path):
    out = shutil.copytree(plain_run, tmp_path / "results")
    with pytest.raises(JustLearnedError, match=r"input\.where cannot change"):
        justlearned.run([], out, {"input": {"where": "true"}})
    with pytest.raises(JustLearnedError, match="class column 'Teacher'"):
        justlearned.run([], out, {"bkt": {"learn_by": "Teacher"}})
    run = justlearned.run([], out, justlearned.load_settings("paper")).run
    assert run.table_versions == {k: v for k, v in versions(out).items() if k != "runs"}
    assert (run.table_versions["transactions"], run.table_versions["steps"]) == (0, 1)
    assert read(out, "kc_params")["slip"].max() <= 0.1
    assert set(read(out, "curves")["scored_by"]) == {"paper"}
    steps = read(out, "steps").dropna(subset="p_j_label").assign(**{"(intercept)": 1.0})
    terms = read(out, "coefficients").query("model == 'paper' and fold.isna()")
    columns = np.column_stack([steps[t.feature].fillna(t.fill) for t in terms.itertuples()])
    assert list(terms["weight"]) == pytest.approx(np.linalg.lstsq(columns, steps["p_j_label"])[0])
    assert list(steps["p_j"]) == pytest.approx((columns @ terms["weight"]).clip(0, 1))
