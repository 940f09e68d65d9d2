import os
import shutil

import numpy as np
import pandas as pd
import pytest
from deltalake import DeltaTable, Field

import justlearned
from justlearned.errors import JustLearnedError
from justlearned.tables.steps import STEPS
from log_reading import ingest, write
from stored import ANALYSIS, HELD_OUT, assert_same, read, saved, traces, versions


def random_batches(log, seed, n):
    """Every row is in one batch, and a fifth of them in a second."""
    random = np.random.default_rng(seed)
    home, guest = random.integers(n, size=len(log)), random.integers(5 * n, size=len(log))
    return [log[(home == k) | (guest == k)].sample(frac=1, random_state=k) for k in range(n)]


@pytest.mark.parametrize("seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in (1, 2))])
def test_any_batches_give_what_the_whole_gives(plain_log, plain_run, tmp_path, seed):
    first, *later = random_batches(plain_log, seed, n=2 + seed)
    landing, out = tmp_path / "landing", tmp_path / "results"
    justlearned.run(saved(first, landing / "z.csv"), out, model=plain_run)
    assert read(out, "steps")[list(HELD_OUT)].isna().all().all()
    for number, batch in enumerate(later):
        saved(batch, landing / f"{number}.csv")
        run = justlearned.update(landing, out).run
        assert run.inputs == [str(landing / f"{number}.csv")]
        assert run.row_counts["duplicate"] > 0
    # A training run scores its own log just as its stored model does.
    assert_same(out, plain_run, ANALYSIS, ignoring=HELD_OUT)
    assert_same(out, plain_run, ["metrics", "kc_params"])
    assert run.trained_by == read(plain_run, "runs")["run_id"][0]

    before = versions(out)
    shutil.copy(landing / "0.csv", landing / "renamed.csv")
    assert "Nothing new" in justlearned.update(landing, out).run.summary[0]
    (tmp_path / "empty").mkdir()
    assert "Nothing new" in justlearned.update(tmp_path / "empty", out).run.summary[0]
    assert versions(out) == before


def test_an_update_fills_waiting_labels_and_keeps_held_out_scores(
    plain_log, plain_run, tmp_path, monkeypatch
):
    monkeypatch.setattr("justlearned.pipeline.job.RUNS_BETWEEN_TIDYING", 2)
    out = shutil.copytree(plain_run, tmp_path / "results")
    old = read(out, "steps")
    student, kc = old.loc[0, ["student_id", "kc"]]
    new = pd.concat([plain_log.head(1)] * 4).assign(
        student_id=[student] * 3 + ["newcomer"],
        kc=[kc, kc, kc, "unseen"],
        time=["1999-01-04 09:00:00", *["2099-01-05 09:00:00"] * 3],
        order=[0, 10**6, 10**6 + 1, 1],
        problem="new",
    )
    litter = out / "steps/part-of-a-dead-run.parquet"
    litter.touch()
    os.utime(litter, (0, 0))
    justlearned.update(saved(new, tmp_path / "new.csv"), out)
    steps = read(out, "steps")
    was_there = steps["problem"] != "new"
    assert list(steps.loc[was_there, "p_j_cv"]) == list(old["p_j_cv"])
    assert steps.loc[~was_there, "fold"].isna().all()
    assert steps[was_there].query("student_id == @student and kc == @kc")["p_j_label"].notna().all()
    assert list(steps.query("pooled")["kc"]) == ["unseen"]
    assert steps["p_j"].notna().all()
    assert len(DeltaTable(out / "steps").file_uris()) <= 4
    commit = next(c for c in DeltaTable(out / "transactions").history() if "userMetadata" in c)
    assert commit["operationParameters"]["mode"] == "Overwrite"
    assert len(read(out, "transactions")) == len(plain_log) + 4
    assert not litter.exists()


def test_later_answers_change_no_earlier_feature_or_score(plain_log, plain_run, tmp_path):
    log = plain_log.copy()
    starts = (log["attempt"] == "1").groupby(log["student_id"]).cumsum()
    later = starts.groupby([log["student_id"], log["order"]]).transform("max") > 20
    log.loc[later, "correct"] = np.random.default_rng(0).permutation(log.loc[later, "correct"])
    log.loc[later, "seconds"] = "333"
    log.loc[later, "problem"] += " changed"
    retries = {"input": {"repeats": "retries"}}  # the shuffle puts some after right answers
    justlearned.run(saved(log, tmp_path / "log.csv"), tmp_path / "out", retries, model=plain_run)
    changed, original = read(tmp_path / "out", "steps"), read(plain_run, "steps")
    earlier = ~changed["problem"].str.endswith("changed")
    future = ("p_j_label", "p_j_hindsight", "p_known_hindsight", *HELD_OUT)
    future += ("p_j_adjusted", "p_known_adjusted", "ability_elsewhere")
    columns = [name for name in STEPS.names if name not in future]
    key = ["student_id", "kc", "opportunity"]
    same = original.merge(changed.loc[earlier, key])
    assert len(same) > 400
    pd.testing.assert_frame_equal(changed[earlier].reset_index()[columns], same[columns], rtol=1e-9)
    assert not np.allclose(changed.loc[earlier, "p_j_hindsight"], same["p_j_hindsight"])


def test_a_log_without_a_needed_feature_is_refused_by_name(plain_log, plain_run, tmp_path):
    log = saved(plain_log.drop(columns="seconds").head(50), tmp_path / "log.csv")
    with pytest.raises(JustLearnedError, match=r"cannot supply.*first_seconds"):
        justlearned.run(log, tmp_path / "out", model=plain_run)
    with pytest.raises(JustLearnedError, match=r"bkt\.max_slip cannot change"):
        justlearned.run(log, tmp_path / "out", {"bkt": {"max_slip": 0.2}}, model=plain_run)


@pytest.mark.needs_spark
@pytest.mark.slow
def test_a_growing_log_with_no_identity_is_not_counted_twice(spark, tmp_path):
    log, out = tmp_path / "log.csv", tmp_path / "out"
    log.write_text("student_id,kc,correct\ns,k,0\ns,k,0\nt,k,1\n")
    justlearned.run(log, out)
    log.write_text(log.read_text() + "s,k,0\ns,k,1\n")
    assert justlearned.update(log, out).run.row_counts["duplicate"] == 3
    assert list(read(out, "steps")["correct"]) == [0, 0, 0, 1, 1]

    frame = spark.sql("SELECT 't' AS student_id, 'k' AS kc, 0 AS correct")
    assert justlearned.update(frame, out).run.row_counts["used"] == 1
    assert "Nothing new" in justlearned.update(frame, out).run.summary[0]
    assert list(read(out, "steps")["correct"]) == [0, 0, 0, 1, 1, 0]

    assert justlearned.run([], out, stop_after="ingest").run.row_counts["used"] == 6
    last_commit = next(iter(DeltaTable(out / "transactions").history(1)))
    assert last_commit["operationParameters"]["mode"] == "Overwrite"


@pytest.mark.needs_spark
@pytest.mark.slow
def test_a_table_that_differs_in_any_value_or_in_its_only_order_is_new(spark):
    def digest(rows, columns):
        frame = spark.sql(f"VALUES {rows} AS log(student_id, kc, correct, {columns})").coalesce(1)
        return ingest(spark, frame).files[0]["digest"]

    wrong, right = "('s', 'k', 0, 1)", "('s', 'k', 1, 2)"
    tables = (f"{wrong}, {right}", f"{right}, {wrong}", f"{wrong}, ('s', 'k', 1, 3)")
    assert len({digest(rows, "seconds") for rows in tables}) == 3
    assert len({digest(rows, "action_id") for rows in tables[::2]}) == 2
    assert len({digest(rows, "`order`") for rows in tables[:2]}) == 1


def test_a_column_of_the_users_own_is_never_dropped_unasked(spark, tmp_path):
    log, out = write(tmp_path / "a.csv", "student_id,kc,correct\ns,k,0\n"), tmp_path / "out"
    justlearned.run(log, out)
    DeltaTable(out / "steps").alter.add_columns([Field("teachers_note", "string")])
    for command in (justlearned.update, justlearned.run):
        with pytest.raises(JustLearnedError, match=r"steps\.teachers_note.*--replace"):
            command(log, out)
    DeltaTable(out / "steps").restore(0)
    justlearned.run(log, out)
    DeltaTable(out / "transactions").alter.add_columns([Field("teachers_note", "string")])
    justlearned.run([], out, replace=True)
    assert "teachers_note" not in read(out, "transactions")


def test_a_model_can_be_copied_alone_for_the_live_detector(plain_log, plain_run, tmp_path):
    for _ in range(2):
        justlearned.run([], tmp_path / "is #1? 100%", model=plain_run)
    assert not traces(tmp_path, plain_log["student_id"][0])
    row = plain_log.iloc[0].to_dict()
    copied, original = map(justlearned.LiveDetector.load, (tmp_path / "is #1? 100%", plain_run))
    assert copied.observe(row) == original.observe(row) != []
