"""What a row is: each is stored once, in its latest version, whatever the exports repeat."""

import os
import shutil

import pandas as pd
import pytest

import justlearned
from justlearned.errors import JustLearnedError
from log_reading import advice, write
from marks import slow
from stored import ANALYSIS, HELD_OUT, answers, assert_same, read, saved, versions

TIMED = "student_id,kc,correct,time,problem"
ORDERED = "student_id,kc,correct,order,problem"
BARE = "student_id,kc,correct"


def timed(outcomes, start=0, student="s", kc="k"):
    return [
        f"{student},{kc},{outcome},2024-01-31 10:{at:02}:30,p{at}"
        for at, outcome in enumerate(outcomes, start)
    ]


def bare(outcomes, student="s"):
    return [f"{student},k,{outcome}" for outcome in outcomes]


@pytest.fixture
def night(spark, tmp_path):
    """Saves a file in the landing folder and takes it. `night.out` holds the results."""

    def take(header, rows, name=None, end="\n", **settings):
        take.count += 1
        path = take.landing / (name or f"{take.count}.csv")
        write(path, "\n".join([header, *rows]) + end)
        os.utime(path, (take.count, take.count))
        command = justlearned.update if take.out.exists() else justlearned.run
        return command(take.landing, take.out, {"input": settings}).run

    take.count, take.landing, take.out = 0, tmp_path / "landing", tmp_path / "out"
    return take


def counted(run):
    return [run.row_counts[status] for status in ("used", "duplicate", "corrected")]


@pytest.mark.on_both
@pytest.mark.slow_on_spark
def test_a_later_version_replaces_a_row_and_rows_that_it_lacks_are_kept(night):
    night(TIMED, timed("0001"))
    run = night(TIMED, timed("1011", start=1)[::-1])
    assert counted(run) == [1, 2, 1]
    assert "4 rows read: 1 used, 2 duplicate, 1 corrected." in run.summary
    assert answers(night.out) == {("s", "k"): "01011"}


@pytest.mark.slow
def test_a_run_of_the_folder_gives_what_the_nights_gave(night, tmp_path):
    night(TIMED, timed("000"), "log.csv")
    night(TIMED, timed("0101"), "log (1).csv")  # later, though its name comes first
    run = justlearned.run(night.landing, tmp_path / "at once").run
    assert counted(run) == [4, 2, 1]
    assert answers(tmp_path / "at once") == answers(night.out) == {("s", "k"): "0101"}


@pytest.mark.slow
def test_a_correction_can_be_undone_but_an_old_copy_undoes_nothing(night):
    for outcomes in ("000", "010"):
        night(TIMED, timed(outcomes), "log.csv")
    assert "Nothing new" in night(TIMED, timed("000"), "old copy.csv").summary[0]
    (night.landing / "old copy.csv").unlink()
    night(TIMED, timed("000"), "log.csv")
    assert answers(night.out) == {("s", "k"): "000"}


def test_repeats_within_a_file_are_counted_and_keep_their_order(night):
    def on_one_day(outcomes):
        return [f"s,k,{outcome},2024-01-31" for outcome in outcomes]

    header = "student_id,kc,correct,time"
    night(header, on_one_day("1011"))
    assert counted(night(header, on_one_day("1101"))) == [0, 4, 0]
    assert counted(night(header, on_one_day("00110"))) == [1, 3, 1]
    assert counted(night(header, on_one_day("10"))) == [0, 2, 0]
    assert answers(night.out) == {("s", "k"): "00110"}


def test_an_id_outlasts_a_change_of_kc_or_time(night):
    header, rows = f"{TIMED},action_id", [f"{row},a{at}" for at, row in enumerate(timed("0011"))]
    night(header, rows)
    night(header, [rows[0].replace("10:00", "10:09"), rows[1].replace(",k,", ",other,")])
    assert answers(night.out) == {("s", "k"): "110", ("s", "other"): "0"}


@pytest.mark.slow
def test_a_new_column_doubles_nothing(night):
    night(TIMED, timed("001"))
    rows = [f"{row},answer,id{at}" for at, row in enumerate(timed("00110"))]
    assert counted(night(f"{TIMED},step,action_id", rows[:4])) == [1, 0, 3]
    assert counted(night(f"{TIMED},step,action_id", rows)) == [1, 4, 0]
    assert counted(night(TIMED, timed("001101"))) == [1, 5, 0]


def test_a_file_for_each_kc_keeps_both_kcs_of_a_step(night):
    night(TIMED, timed("0101010")[::2], "a.csv")
    night(TIMED, timed("0101010", kc="b")[1::2] + timed("0", start=2, kc="b"), "b.csv")
    assert answers(night.out) == {("s", "k"): "0000", ("s", "b"): "1011"}


def test_the_parts_of_one_write_are_one_export(spark, tmp_path):
    for part in ("00000", "00001"):
        write(
            tmp_path / f"log/part-{part}.csv",
            "\n".join([TIMED, *timed("0"), *timed("1", 5 + int(part))]),
        )
    settings = {"input": {"repeats": "steps"}}
    assert counted(justlearned.run(tmp_path / "log", tmp_path / "out", settings).run) == [4, 0, 0]


@pytest.mark.parametrize("cut", [9, *slow(1, 3, 6, 26, 28)])
@pytest.mark.parametrize("name", ["log.csv", *slow("again.csv")])
def test_a_line_cut_anywhere_leaves_nothing_behind(night, cut, name):
    header = "correct,time,problem,student_id,kc"
    rows = [f"{at % 2},2024-01-31 10:{at:02}:30,p{at},ann,add" for at in range(10, 40)]
    night(header, [*rows[:-1], rows[-1][:-cut]], "log.csv", end="")
    night(header, rows, name)
    assert answers(night.out) == {("ann", "add"): "01" * 15}
    assert len(read(night.out, "transactions")) == 30
    assert list(read(night.out, "kc_params")["kc"]) == ["add"]
    assert read(night.out, "rejected_rows").empty


@pytest.mark.slow
def test_a_whole_last_line_with_no_line_end_stays(night):
    night(TIMED, timed("0011"), end="")
    night(TIMED, timed("001"), end="")  # an older download
    night(TIMED, timed("0", start=9), "1.csv", end="")
    assert answers(night.out) == {("s", "k"): "00110"}


LONG = "0110100110010111"


@pytest.mark.slow
def test_a_log_with_no_key_is_matched_as_a_grown_copy_or_appended(night):
    assert counted(night(BARE, bare(LONG[:12]) + bare("1", "t"))) == [13, 0, 0]
    assert counted(night(BARE, bare(LONG) + bare("10", "t"))) == [5, 13, 0]
    assert counted(night(BARE, bare("001"), "tuesday.csv")) == [3, 0, 0]
    assert counted(night(BARE, bare("0010"), "tuesday.csv")) == [1, 3, 0]
    assert answers(night.out) == {("s", "k"): LONG + "0010", ("t", "k"): "10"}


def restarted(prefix):
    return [f"s,k,{at % 2},{at},{prefix}{at}" for at in range(4)]


def numbered(rows, first):
    return [f"{row},{at}" for at, row in enumerate(rows, first)]


DOUBTS = {
    "a corrected copy": (BARE, bare(LONG), bare("1" + LONG[1:] + "01")),
    "a rolling window": (BARE, bare(LONG), bare(LONG[3:] + "01")),
    "a short overlap": (
        f"{BARE},problem",
        numbered(bare(LONG), 0),
        numbered(bare(LONG[-2:] + "0" * 9), 14),
    ),
    "ids that restart": (
        f"{TIMED},action_id",
        numbered(timed("01"), 0),
        numbered(timed("11", 5), 0),
    ),
    "new ids": (f"{TIMED},action_id", numbered(timed("0101"), 0), numbered(timed("0101"), 10)),
    "lost seconds": (TIMED, timed("0101"), [row.replace(":30", "") for row in timed("0101")]),
    "an order that restarts": (ORDERED, restarted("mon"), restarted("tue")),
}


@pytest.mark.parametrize("doubt", [*list(DOUBTS)[:2], *slow(*list(DOUBTS)[2:])])
def test_a_doubtful_overlap_is_refused_with_a_choice_that_works(night, doubt):
    header, first, second = DOUBTS[doubt]
    night(header, first)
    before = versions(night.out)
    with pytest.raises(JustLearnedError, match=r"2\.csv") as refusal:
        night(header, second)
    assert versions(night.out) == before
    assert {"exports": "separate"} in advice(refusal.value)
    justlearned.update(night.landing, night.out, {"input": {"exports": "separate"}})
    assert len(read(night.out, "steps")) == len(first) + len(second)


@pytest.mark.slow
def test_doubtful_corrections_can_be_accepted(night):
    header = "student_id,kc,correct,order"
    night(header, [f"s,k,0,{at}" for at in range(5)])
    with pytest.raises(JustLearnedError, match=r"input\.exports=overlapping"):
        night(header, [f"s,k,1,{at}" for at in range(5)])
    justlearned.update(night.landing, night.out, {"input": {"exports": "overlapping"}})
    assert answers(night.out) == {("s", "k"): "11111"}


@pytest.mark.parametrize(
    ("first", "second", "column"),
    [
        ((ORDERED, restarted("mon")), (f"{BARE},row", ["s,k,1,7"]), "row"),
        ((BARE, bare("0101")), (TIMED, timed("1")), ""),
    ],
)
def test_another_ordering_is_refused_with_a_remedy_that_works(night, first, second, column):
    night(*first)
    with pytest.raises(JustLearnedError, match="stored rows go by") as refusal:
        night(*second)
    (remedy,) = advice(refusal.value)
    justlearned.update(
        night.landing, night.out, {"input": {"columns": dict.fromkeys(remedy["columns"], column)}}
    )
    assert answers(night.out) == {("s", "k"): "01011"}


@pytest.mark.parametrize(
    ("header", "rows"), [(TIMED, timed), pytest.param(BARE, bare, marks=pytest.mark.slow)]
)
def test_rejected_rows_are_stored_once_and_can_be_retried(night, header, rows):
    outcomes = [*LONG, "meh", *LONG, "what", *LONG]
    night(header, rows(outcomes[:-5]), "log.csv")
    night(header, rows(outcomes), "log.csv")
    assert len(read(night.out, "rejected_rows")) == 2
    remedy = {"input": {"outcomes": {"meh": "incorrect"}}}
    assert justlearned.update(night.landing, night.out, remedy).run.row_counts["used"] == 1
    assert "Nothing new" in justlearned.update(night.landing, night.out, remedy).run.summary[0]
    assert answers(night.out) == {("s", "k"): f"{LONG}0{LONG}{LONG}"}
    assert ["what" in text for text in read(night.out, "rejected_rows")["text"]] == [True]


@pytest.mark.slow
def test_a_retry_undoes_no_correction(night):
    night(TIMED, timed([*"0" * 30, "meh"]))
    night(TIMED, timed("1"))
    justlearned.update(night.landing, night.out, {"input": {"outcomes": {"meh": "correct"}}})
    assert answers(night.out) == {("s", "k"): "1" + "0" * 29 + "1"}


def test_a_run_takes_grown_files_but_discards_no_row(night):
    night(TIMED, timed("0011"), "log.csv")
    write(night.landing / "log.csv", "\n".join([TIMED, *timed("01110")]))
    justlearned.run(night.landing, night.out)
    assert answers(night.out) == {("s", "k"): "01110"}
    write(night.landing / "log.csv", "\n".join([TIMED, *timed("1101", start=2)]))
    with pytest.raises(JustLearnedError, match=r"holds 2 rows.*--replace"):
        justlearned.run(night.landing, night.out)


@pytest.mark.slow
def test_a_run_discards_no_row_of_an_earlier_version_of_a_table(spark, tmp_path):
    from deltalake import write_deltalake

    table, out = tmp_path / "table", tmp_path / "out"
    rows = pd.DataFrame({"student_id": "s", "kc": "k", "correct": 1, "order": range(6)})
    for last in (3, 4):
        write_deltalake(table, rows[:last], mode="overwrite")
        justlearned.run(table, out)
    write_deltalake(table, rows[2:], mode="overwrite")
    with pytest.raises(JustLearnedError, match="would discard"):
        justlearned.run(table, out)
    assert counted(justlearned.update(table, out).run) == [2, 2, 0]


def test_a_file_with_no_bytes_yet_holds_up_no_night(night):
    night(TIMED, timed("01"))
    write(night.landing / "being written.csv", "")
    run = night(TIMED, timed("1", start=2))
    assert "Passed over: being written.csv (empty)." in run.summary
    assert answers(night.out) == {("s", "k"): "011"}


@pytest.mark.needs_spark
@pytest.mark.slow
def test_an_empty_landing_folder_at_a_uri_is_a_quiet_night(plain_run, tmp_path):
    out = shutil.copytree(plain_run, tmp_path / "out")
    (tmp_path / "landing").mkdir()
    assert "Nothing new" in justlearned.update((tmp_path / "landing").as_uri(), out).run.summary[0]
    with pytest.raises(JustLearnedError, match="No log was found"):
        justlearned.update((tmp_path / "mistyped").as_uri(), out)


@pytest.mark.slow
def test_corrections_give_the_scores_of_the_corrected_log(plain_log, plain_run, tmp_path):
    is_wrong = plain_log["order"].astype(int) % 17 == 0
    wrong = plain_log.assign(seconds=plain_log["seconds"].mask(is_wrong, "500"))
    justlearned.run(saved(wrong, tmp_path / "a.csv"), tmp_path / "out", model=plain_run)
    run = justlearned.update(saved(plain_log, tmp_path / "b.csv"), tmp_path / "out").run
    assert run.row_counts["corrected"] == is_wrong.sum() > 100
    assert_same(tmp_path / "out", plain_run, ANALYSIS, ignoring=HELD_OUT)


@pytest.mark.parametrize("split", ["by KC", "by turns"])
def test_like_answers_in_one_minute_are_no_repeats(plain_log, plain_run, tmp_path, split):
    is_first = plain_log["kc"] == plain_log["kc"][0] if split == "by KC" else plain_log.index % 2
    for name, part in plain_log.groupby(is_first):
        saved(part, tmp_path / f"landing/{name}.csv")
    run = justlearned.run(tmp_path / "landing", tmp_path / "out", stop_after="ingest").run
    assert counted(run) == [len(plain_log), 0, 0]
