"""Every row is accounted for, and a log in doubt is refused with the cause and the remedy."""

import gzip

import pytest

from justlearned.errors import JustLearnedError
from justlearned.logs.files.head import SAMPLE_ROWS
from log_reading import column, ingest, open_log, rows_of, write

HEADER = "student_id,kc,correct"
SECONDS = {"1,5": 1.5, "1,234": 1.234, "1.234": 1234, "NA": None, "slow": None}


def test_every_row_is_counted_once(spark, tmp_path):
    text = (
        f"{HEADER},order,class\n"
        "s,a,1,1,x\ns,a,1.0,1.0,x\n"  # a repeat, respelt
        "s,b,1,1,x\n"  # the same action, on another KC
        "s,a,0,1,x\n"  # another answer that shares its order
        "\n,,,,\n"
        "s,a,1,2,out\n"
        "s,,0.5,3,x\ns,A,STUDY,4,x\ns,a,,5,x\ns,B,1,6,x,,\n"
        ",a,1,7,x\ns,a,maybe,8,x\ns,a,1,soon,x\ns,a\ns,a,1,9,x,y\n"
    )
    log = write(tmp_path / "a.csv", text)
    read = ingest(spark, log, where="class != 'out'", max_rejected_share=0.5, duplicates="drop")
    used, counts = read.transactions, read.counts
    assert read.row_counts["read"] == text.count("\n") - 1
    assert counts.lines()[0] == (
        "16 rows read: 7 used, 2 blank, 1 filtered out, 1 duplicate, 5 rejected."
    )
    assert counts.examples["an outcome that is not known"][-1] == f"{log}: s,a,maybe,8,x"
    assert set(counts.rejected.values()) == {1}
    assert counts.ungraded == {"(empty)": 1, "STUDY": 1}
    assert [counts.graded[kind] for kind in ("all", "no_kc", "partial_credit")] == [5, 1, 1]
    assert "'B' and 'b'" in counts.lines()[-1]
    ids = column(used.where("sequence = 1").orderBy("position").collect(), "action_id")
    assert ids[0] == ids[1] != ids[2]


def test_equal_rows_without_an_identity_are_two_answers(spark, tmp_path):
    read = ingest(spark, write(tmp_path / "a.csv", f"{HEADER}\ns,a,1\ns,a,1\n"))
    assert read.counts.by_status == {"used": 2}


def test_ungraded_outcomes_are_named_up_to_a_bound(spark, tmp_path):
    rows = "".join(f"s,p,x,a,word{n}\n" for n in range(25))
    text = f"Anon Student Id,Problem Name,Step Name,KC (M),Outcome\n{rows}s,p,x,a,OK\n"
    named = ingest(spark, write(tmp_path / "a.csv", text)).counts.lines()[1]
    assert (named.count("word"), named[-11:]) == (10, "15 (other).")


MANY = "s,a,1\n" * 99
TIMED = f"{HEADER},time\n" + "s,a,1,1/2/2024 10:00\n" * (SAMPLE_ROWS + 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}\n", "header but no rows"),
        (f"{HEADER}\n{MANY}s,a,2\n", "not coded 0 and 1.*input.outcomes.2=correct"),
        (f"{HEADER}\ns,a,1\ns,a,fail\n", "1 of 2 rows.*input.max_rejected_share.*outcomes.WORD"),
        (f"{HEADER}\ns,NA,1\n", "No graded row has a KC"),
        (f"{HEADER}\ns,a,study\n", "No row is graded: the outcomes are 1 study"),
        (f"{HEADER}\n{MANY}s,{'~~'.join(map(str, range(201)))},1\n", "over 200 KCs"),
        ("student_id;kc;correct;order\ns;a;1;999\ns;a;1;1.001\n", "input.decimal_comma"),
        (f'{HEADER},seconds\ns,a,1,"1,234"\n', "input.decimal_comma"),
        (TIMED, "day and month cannot be told apart.*input.date_order"),
        (f"{TIMED}s,a,1,13/2/2024 9:00\ns,a,1,2/13/2024 9:00\n", "a date with the month first"),
        (f"{HEADER}\n{MANY * 30}s,{'a' * 4_000_000},1\n", "over 4,000,000 characters"),
    ],
    ids=range(11),
)
def test_a_doubtful_log_is_refused(spark, tmp_path, text, message):
    with pytest.raises(JustLearnedError, match=message):
        ingest(spark, write(tmp_path / "a.csv", text))


def test_one_late_date_settles_day_and_month(spark, tmp_path):
    log = write(tmp_path / "a.csv", f"{TIMED}s,a,1,13/2/2024 9:00\n")
    assert open_log(spark, log).log.settings.date_order == "day_first"


def test_stray_bytes_matter_only_in_names(spark, tmp_path):
    free = write(tmp_path / "a.csv", f"{HEADER},step\ns,a,1,café\n", "cp1252")
    assert column(rows_of(spark, free), "step") == ["caf\ufffd"]
    named = write(tmp_path / "b.csv", f"{HEADER}\n{MANY}s,café €,1\n", "cp1252")
    with pytest.raises(JustLearnedError, match=r"input\.encoding"):
        ingest(spark, named)
    assert rows_of(spark, named, encoding="windows-1252")[-1]["kcs"] == ["café €"]


@pytest.mark.parametrize("name", ["split_by_spark.txt.gz", "streamed_in_python.GZ"])
def test_a_gzip_cut_past_its_head_is_refused(spark, tmp_path, name):
    rows = "".join(f"s{n}\tp\tx\ta\tCORRECT\n" for n in range(60_000))
    text = f"Anon Student Id\tProblem Name\tStep Name\tKC (M)\tOutcome\n{rows}"
    (tmp_path / name).write_bytes(gzip.compress(text.encode())[:-2000])
    with pytest.raises(JustLearnedError, match=f"^Cannot read {tmp_path / name}: .*again.$"):
        ingest(spark, tmp_path / name)


FILTERED = f"{HEADER},Level (Unit),score\ns,a,1,Post,1.5\ns,b,1,,10\ns,score,1,Pre,\n"


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("`level (unit)` != 'Post'", ["b", "score"]),
        ('"Level (Unit)" = "Post" OR kc = \'score\'', ["a", "score"]),
        ("score > 2 OR score IS NULL", ["b", "score"]),
        ("lower(level_unit) LIKE 'p%' AND 2 > score", ["a"]),
    ],
)
def test_the_row_filter(spark, tmp_path, where, kept):
    rows = rows_of(spark, write(tmp_path / "a.csv", FILTERED), where=where)
    assert [row["kcs"][0] for row in rows if row["status"] == "used"] == kept


@pytest.mark.parametrize(
    "where", ["hints < offered", "offered - hints > 0", "correct BETWEEN 0 AND 1 AND offered>hints"]
)
def test_the_row_filter_compares_columns_of_numbers_as_numbers(spark, tmp_path, where):
    log = write(tmp_path / "a.csv", f"{HEADER},hints,offered\ns,a,1,9,10\ns,b,1,10,9\ns,c,1,,1\n")
    assert column(rows_of(spark, log, where=where), "status") == ["used", "filtered", "filtered"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"where": "scor > 2"}, "input.where.*Is it 'score'"),
        ({"where": "kc = b"}, "single quotes"),
        ({"where": "kc = = 'b"}, "not a SQL condition"),
        ({"where": "int(kc) > 1"}, "try_cast"),
        ({"keep": "school"}, "input.keep.*no column 'school'"),
        ({"kc_model": "Default"}, "no KC model 'Default'"),
        ({"main_problems_only": True}, "does not say which problems are scaffolds"),
    ],
)
def test_a_setting_that_does_not_fit_the_log_is_refused(spark, tmp_path, settings, message):
    with pytest.raises(JustLearnedError, match=message):
        ingest(spark, write(tmp_path / "a.csv", FILTERED), **settings)


def test_the_decimal_mark_is_pinned_and_a_later_log_must_keep_to_it(spark, tmp_path):
    header = "student_id\tkc\tcorrect\tseconds\n"
    first = write(tmp_path / "a.tsv", header + "".join(f"s\ta\t1\t{n}\n" for n in SECONDS))
    assert open_log(spark, first).log.settings.decimal_comma
    read = ingest(spark, first)
    used, counts = read.transactions, read.counts
    assert column(used.orderBy("position").collect(), "seconds") == list(SECONDS.values())
    assert counts.graded["bad_seconds"] == 1
    with pytest.raises(JustLearnedError, match="the other decimal mark"):
        ingest(spark, write(tmp_path / "b.tsv", header + "s\ta\t1\t1.5\n"), decimal_comma=True)


def test_two_spellings_of_an_accent_are_one_name(spark, tmp_path):
    text = f"{HEADER}\nZo\u00eb,\u1ec7 \u304c,1\nZoe\u0308,e\u0323\u0302 \u304b\u3099,1\n"
    rows = rows_of(spark, write(tmp_path / "a.csv", text))
    assert [(row["student_id"], row["kcs"]) for row in rows] == [
        ("Zo\u00eb", ["\u1ec7 \u304c"])
    ] * 2
