import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import justlearned
from justlearned import LiveDetector
from justlearned.errors import JustLearnedError
from stored import read, saved

KEY = ["student_id", "kc", "opportunity"]
VALUES = ["p_known_after", "p_j", "p_correct_adjusted", "p_correct"]


def assert_replay_equals_batch(rows, results):
    """Half way, the state goes through JSON into a new detector."""
    live, last = LiveDetector.load(results), {}
    for number, row in enumerate(rows):
        if number == len(rows) // 2:
            state, live = live.save(), LiveDetector.load(results)
            live.restore(state)
        student = row.get("student_id") or row["user_id"]
        for found in live.observe(row):
            last[student, found.kc, found.opportunity] = [getattr(found, name) for name in VALUES]
    replayed = pd.DataFrame([(*key, *values) for key, values in sorted(last.items())])
    steps = read(results, "steps")
    assert (steps["p_j"] - steps["p_j_bkt"]).abs().max() > 0.001, "the features would go untested"
    batch = steps[[*KEY, *VALUES]]
    replayed = replayed.set_axis(batch.columns, axis=1)
    pd.testing.assert_frame_equal(replayed, batch, rtol=0, atol=1e-9, check_dtype=False)
    for curve in read(results, "curves").itertuples():
        standing = live.knowledge(curve.student_id)[curve.kc]
        assert standing.p_known == pytest.approx(curve.final_knowledge, abs=1e-9)
        expected = (curve.n_opportunities, curve.mastered, curve.wheel_spinning, False)
        assert (standing.n_opportunities, *standing[2:]) == expected


def one_row_an_action(log):
    action = ["student_id", "order"]
    joined = log.assign(kc=log.groupby(action)["kc"].transform("~~".join))
    return joined.drop_duplicates(action, ignore_index=True)


def test_replaying_a_simulated_log_gives_the_batch_scores(plain_log, plain_run):
    assert_replay_equals_batch(plain_log.to_dict("records"), plain_run)


def with_every_optional_column(log):
    level = (log["attempt"].astype(int) - 1).clip(upper=3) * (log["correct"] == "hint")
    row = pd.Series(range(len(log)))
    return log.assign(
        hint_level=level,
        hint_total=2,
        element=(row // 7 % 3).map({0: "a", 1: "b", 2: ""}),
        answer=(row % 3).map({0: "12", 1: "x", 2: ""}),
        answer_type=(row // 5 % 2).map({0: "choose_1", 1: "algebra"}),
        scaffold=row // 11 % 2,
        seconds=log["seconds"].where(row % 13 > 0, "900"),
        # Some steps are taken up again after others have begun.
        attempt=log["attempt"].where(row % 17 > 0, "2"),
        kc=log.groupby("problem")["kc"].transform("first"),
        kind=(row % 2).map({0: "even", 1: "odd"}),
        **{"Condition Name": row // 3 % 2, "Condition Type": "Schedule"},
    ).astype(str)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {
            "bkt": {
                "contextual": "guess_slip",
                "forgetting": True,
                "learn_by_pair": "kind",
                "guess_slip_by": "schedule",
            }
        },
        {
            "bkt": {"contextual": "learn", "student_prior": True, "guess_slip_by": "is_choice"},
            "label": {"reading": "after", "lookahead": "all"},
            "detector": {"scale": "log", "peak_weight": 3},
        },
        pytest.param(
            {
                "detector": {"model": "boosted", "trees": 3, "folds": 2},
                "input": {"multi_kc": "combine"},
            },
            marks=pytest.mark.needs_spark,
        ),
    ],
)
def test_variants_flow_through_to_the_live_detector(spark, plain_log, tmp_path, settings):
    log, out = with_every_optional_column(one_row_an_action(plain_log)), tmp_path / "out"
    justlearned.run(saved(log, tmp_path / "log.csv"), out, {"input": {"keep": ["kind"]}} | settings)
    assert_replay_equals_batch(log.to_dict("records"), out)
    if variant := settings.get("bkt", {}).get("contextual"):
        by_step = read(out, "steps")[variant.removesuffix("_slip")]
        assert by_step.nunique() > 100


@pytest.mark.slow
def test_replaying_a_real_log_gives_the_batch_scores(spark, shared, tmp_path):
    log = pd.read_csv(shared / "data/plain/assist17_actions_5.csv", dtype=str).fillna("")
    log = log.set_axis(
        ["student_id", "kc", "problem", "seconds", "correct", "h", "attempt", "t"], axis=1
    )
    visit = (log["attempt"] == "1").groupby([log["student_id"], log["problem"]]).cumsum()
    log["kc"] = log.groupby(["student_id", "problem", visit])["kc"].transform("first")
    justlearned.run(saved(log, tmp_path / "log.csv"), tmp_path / "out")
    assert_replay_equals_batch(log.to_dict("records"), tmp_path / "out")


def test_retries_revise_a_step_and_disorder_is_refused_without_harm(plain_log, plain_run):
    live = LiveDetector.load(plain_run)
    row = plain_log.iloc[0].to_dict() | {"correct": 0, "order": 5}
    (first, *_) = live.observe(row)
    assert live.observe(row) == []
    state = live.save(row["student_id"])
    with pytest.raises(JustLearnedError, match="out of order"):
        live.observe(row | {"order": 4})
    assert live.save() == state
    (retry, *_) = live.observe(row | {"order": 6, "attempt": 2, "seconds": 99})
    assert (first.revised, retry.revised, retry.opportunity) == (False, True, 1)
    assert retry.p_known_after == first.p_known_after
    assert retry.p_j != first.p_j


def test_a_candidates_chance_is_what_taking_it_gives_and_asking_changes_nothing(
    plain_log, plain_run
):
    live, rows = LiveDetector.load(plain_run), one_row_an_action(plain_log)[:300]
    for row in rows.to_dict("records"):
        before = live.save()
        candidate = {name: row[name] for name in ("problem", "step")} | {
            "kc": np.array(row["kc"].split("~~"))
        }
        chance, mistyped = live.chances(row["student_id"], [candidate, {"kc": "Add fractoins"}])
        assert (live.save(), chance.pooled, mistyped.pooled) == (before, False, True)
        estimates = pd.DataFrame(live.observe(row))
        if row["attempt"] == "1":
            assert chance[:2] == pytest.approx(
                tuple(estimates[["p_correct", "p_correct_adjusted"]].mean())
            )
    assert live.knowledge("nobody") == {}
    with pytest.raises(JustLearnedError, match="p9 has no KC"):
        live.chances("s", [{"kc": "", "problem": "p9"}])


def test_estimates_say_when_a_student_spins_and_when_they_master(plain_run):
    live = LiveDetector.load(plain_run)
    rows = ({"student_id": "s", "kc": "new", "correct": it} for it in "0110110110" + "1" * 8)
    estimates = pd.DataFrame(estimate for row in rows for estimate in live.observe(row))
    assert list(estimates["wheel_spinning"]) == [None] * 9 + [True] * 9
    assert list(estimates["mastered"].iloc[[0, -1]]) == [False, True]
    assert estimates["pooled"].all()


@pytest.mark.parametrize("outcome", ["1", "study"])
def test_an_action_with_an_id_counts_once_however_late_it_is_resent(plain_run, outcome):
    live, about = LiveDetector.load(plain_run), {"student_id": "s", "kc": "Add fractions"}
    rows = [
        about | {"correct": it, "action_id": f"a{at}", "order": at}
        for at, it in enumerate([outcome, "0", "1"])
    ]
    for row in rows:
        live.observe(row)
    before = live.save()
    assert [live.observe(row) for row in rows] == [[], [], []]
    assert live.save() == before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[:-9],
        lambda _: None,
        lambda _: "[]",
        lambda text: text.replace('"kcs": {', '"other": {'),
        lambda text: text.replace('"belief": [', '"belief": ["a", '),
    ],
)
def test_bad_saved_state_is_refused_and_changes_nothing(plain_run, spoil):
    live = LiveDetector.load(plain_run)
    live.observe({"student_id": "Zoe", "kc": "k", "correct": 1})
    before = live.save()
    with pytest.raises(JustLearnedError, match="not a state that `save` made") as refusal:
        live.restore(spoil(before))
    assert live.save() == before
    assert "Zoe" not in str(refusal.value)


def test_any_spelling_of_an_id_finds_the_student(plain_log, plain_run):
    live = LiveDetector.load(plain_run)
    live.observe(plain_log.iloc[0].to_dict() | {"student_id": 42})
    assert live.save(42) == live.save(42.0) == live.save(" 42") == live.save()
    live.forget(42)
    assert '"42"' not in live.save()


def test_it_loads_and_scores_without_spark(plain_log, plain_run):
    program = (
        "import sys; sys.modules['pyspark'] = None; import justlearned\n"
        f"live = justlearned.LiveDetector.load({str(plain_run)!r})\n"
        "print(live.observe({'student_id': 7, 'kc': 'new', 'correct': True})[0].p_j)"
    )
    assert 0 < float(subprocess.check_output([sys.executable, "-c", program])) < 1
