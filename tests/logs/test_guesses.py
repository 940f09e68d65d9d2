"""Nothing is guessed silently: a log is read rightly, or refused with advice that works."""

import json
import random

import pandas as pd
import pytest

from justlearned.errors import JustLearnedError
from justlearned.settings import stored_settings
from log_reading import advice, answers_by_frame, frame_of, inspected, write

STUDENTS, PROBLEMS = 8, 12


def tries(seed=0, retry_share=1.0):
    """Rows of students who may try again until they are right, and their first answers."""
    rng, rows, first = random.Random(seed), [], {}
    for student in (f"s{number}" for number in range(STUDENTS)):
        for problem in rng.sample(range(PROBLEMS), PROBLEMS):
            kc, answers = f"k{problem % 3}", [int(rng.random() < 0.5)]
            while not answers[-1] and rng.random() < retry_share:
                answers.append(int(rng.random() < 0.6))
            rows += [(student, kc, f"p{problem}", n, right) for n, right in enumerate(answers, 1)]
            first[student, kc] = first.get((student, kc), "") + str(answers[0])
    return pd.DataFrame(rows, columns=["student_id", "kc", "problem", "attempt", "correct"]), first


def every_row(frame):
    return frame.astype({"correct": str}).groupby(["student_id", "kc"])["correct"].sum().to_dict()


def refusal(frame, match, **settings):
    with pytest.raises(JustLearnedError, match=match) as raised:
        answers_by_frame(frame, **settings)
    return advice(raised.value)


@pytest.mark.parametrize("seed", range(10))
def test_retries_are_not_steps(seed):
    frame, first = tries(seed)
    assert answers_by_frame(frame) == first
    assert answers_by_frame(frame.assign(attempt=frame["attempt"] - 1)) == first
    assert answers_by_frame(frame.drop(columns="attempt")) == first
    assert answers_by_frame(frame, repeats="steps") == every_row(frame)


@pytest.mark.parametrize("seed", range(30))
def test_problems_that_recur_by_chance_are_steps(seed):
    rng = random.Random(seed)
    rows = [(f"s{n // 30}", "k", rng.randrange(3), rng.randrange(2)) for n in range(240)]
    frame = pd.DataFrame(rows, columns=["student_id", "kc", "problem", "correct"])
    assert answers_by_frame(frame) == every_row(frame)


def test_occasional_retries_are_asked_about():
    frame, first = tries(retry_share=0.35)
    frame = frame.drop(columns="attempt")
    retries, steps = refusal(frame, r"after \d+% of wrong answers and 0% of right")
    assert answers_by_frame(frame, **retries) == first
    assert answers_by_frame(frame, **steps) == every_row(frame)


@pytest.mark.parametrize(
    ("shown_by", "name", "dropped"),
    [
        ("problem", "Question Id", "attempt"),
        ("problem", "step", "attempt"),
        ("attempt", "try_number", "problem"),
    ],
)
def test_retries_shown_by_an_unread_column_are_refused(shown_by, name, dropped):
    frame, first = tries()
    frame = frame.drop(columns=dropped).rename(columns={shown_by: name})
    read_it, steps = refusal(frame, f"{name}.* shows retries")
    assert answers_by_frame(frame, **read_it) == first
    assert answers_by_frame(frame, **steps) == every_row(frame)


@pytest.mark.parametrize("first_try", [True, False])
def test_a_column_that_flags_retries_is_refused(first_try):
    frame, first = tries()
    flagged = frame.assign(first_try=(frame["attempt"] == 1) == first_try)
    refusal(flagged.drop(columns=["problem", "attempt"]), "Add a column `attempt`")
    mended = flagged.assign(attempt=frame["attempt"].clip(upper=2)).drop(columns="problem")
    assert answers_by_frame(mended) == first


def test_retries_cannot_be_asked_for_without_problems():
    refusal(tries()[0].drop(columns=["problem", "attempt"]), "columns.problem", repeats="retries")


def test_datashop_without_step_names_goes_by_its_attempts():
    frame, first = tries()
    names = ["Anon Student Id", "KC (M)", "Problem Name", "Attempt At Step", "Outcome"]
    assert answers_by_frame(frame.set_axis(names, axis=1)) == first


def test_hints_numbered_zero_join_their_step():
    rows = ["0,hint", "0,hint", "1,0", "0,hint", "2,1", "1,1", "0,hint", "1,1"]
    frame = frame_of("student_id,kc,attempt,correct\n" + "".join(f"s,k,{it}\n" for it in rows))
    assert answers_by_frame(frame) == {("s", "k"): "010"}


def test_an_attempt_that_counts_practice_makes_no_retries():
    frame, _ = tries(retry_share=0)
    on_kc = frame.assign(attempt=frame.groupby(["student_id", "kc"]).cumcount() + 1)
    assert answers_by_frame(on_kc.drop(columns="problem")) == every_row(frame)
    in_all = frame.assign(attempt=frame.groupby("student_id").cumcount() + 1, problem=frame["kc"])
    steps, _ = refusal(in_all, "follow a right answer")
    assert answers_by_frame(in_all, **steps) == every_row(frame)


@pytest.mark.parametrize(("hint", "other"), [("AskHint", "Try"), ("yes", "no")])
def test_a_column_that_marks_hints_is_found(hint, other):
    frame = frame_of(f"student_id,kc,correct,is hint\ns,k,,{hint}\ns,k,1,{other}\ns,k,,{other}\n")
    assert answers_by_frame(frame) == {("s", "k"): "01"}


def test_other_marks_of_a_hint_can_be_named():
    frame = frame_of("student_id,kc,correct,event\ns,k,,Clue\ns,k,1,Try\n")
    refusal(frame, "input.help_values", columns={"help": "event"})
    found = answers_by_frame(frame, columns={"help": "event"}, help_values="clue")
    assert found == {("s", "k"): "01"}


def kcs_read(cells, column="kc", **settings):
    frame = pd.DataFrame({"user_id": "s", "order_id": range(len(cells)), column: cells})
    mapping = {"student_id": "user_id", "order": "order_id"} if column == "kc" else {}
    answers = answers_by_frame(frame.assign(correct=1), columns=mapping, **settings)
    return {kc: len(text) for (_, kc), text in answers.items()}


@pytest.mark.parametrize(
    "spell",
    [
        *(separator.join for separator in ("~~", ";", "|", ", ", "_", " ")),
        lambda kcs: str(kcs),
        lambda kcs: f"[{', '.join(kcs)}]",
        lambda kcs: f"[{' '.join(map(repr, kcs))}]",
        lambda kcs: f"{{{','.join(kcs)}}}",
        lambda kcs: f"c({', '.join(map(repr, kcs))})",
        lambda kcs: kcs,
        lambda kcs: str(tuple(kcs)),
    ],
)
def test_lists_of_kcs_are_split(spell):
    cells = [spell(kcs) for kcs in (["1"], ["2"], ["3"], ["1", "2"], ["3", "1"])]
    assert kcs_read(cells) == {"1": 3, "2": 2, "3": 2}


@pytest.mark.parametrize(
    "names",
    [
        ["3_2", "3_1", "4_1"],
        ["add", "subtract", "add_subtract", "add subtract"],
        ["Area, circles", "Area, squares", "Area"],
        ["[Rule: a, b]", "[Rule: c; d]"],
    ],
)
@pytest.mark.parametrize("column", ["kc", "skill_name"])
def test_names_are_not_split(names, column):
    assert kcs_read(names, column) == dict.fromkeys(names, 1)


@pytest.mark.parametrize(
    ("cells", "column", "parts"),
    [
        (["a, b", "b, c"], "kc", "abc"),
        (["a", "b", "a\nb"], "kc", "ab"),
        (["a;b", "a;c"], "kc", "abc"),
        (["a", "b", "a+b"], "kc", "ab"),
        (["3_2"], "skill_id", "23"),
    ],
)
def test_what_may_be_a_list_is_asked_about(cells, column, parts):
    with pytest.raises(JustLearnedError, match="may be a list") as raised:
        kcs_read(cells, column)
    as_list, as_name = advice(raised.value)
    assert sorted(kcs_read(cells, column, **as_list)) == list(parts)
    assert sorted(kcs_read(cells, column, **as_name)) == sorted(cells)


def test_names_in_a_list_are_unescaped():
    names = ["\u00e9", 'say "a"', "it's"]
    assert kcs_read([json.dumps(names), str(names)]) == dict.fromkeys(names, 2)


def test_a_repeated_kc_column_survives_pandas():
    assert len(answers_by_frame(frame_of("student_id,kc,kc,correct\ns,a,b,1\n"))) == 2


def test_lists_that_come_after_the_sample_are_noticed():
    with pytest.raises(JustLearnedError, match="may be a list"):
        kcs_read(["a", "b"] * 1500 + ["a;b"])


def test_kinds_of_space_are_one_name():
    cells = ["add up", "add\u00a0up", "add\u202fup", "\ufeffadd\u3000up\u200b"]
    assert kcs_read(cells) == {"add up": 4}
    assert len(kcs_read(cells, exact_spaces=True)) == 4


def test_kinds_of_space_are_one_problem():
    frame = frame_of("student_id,kc,problem,attempt,correct\ns,k,p 1,1,0\ns,k,p\u00a01,2,1\n")
    assert answers_by_frame(frame) == {("s", "k"): "0"}


def backwards(**columns):
    """One student's answers 000111, last first."""
    return pd.DataFrame({"student_id": "s", "kc": "k", "correct": [1, 1, 1, 0, 0, 0]} | columns)


DAYS = range(18, 12, -1)
IN_ORDER, IN_FILE_ORDER = {("s", "k"): "000111"}, {("s", "k"): "111000"}


@pytest.mark.parametrize(
    "columns",
    [
        {"timestamp": [f"2024-01-{day}" for day in DAYS]},
        {"when answered": [f"{day}/1/2024 9:00" for day in DAYS], "born": "2012-01-01"},
        {"time_done": [1_700_000_000_000_000 + day for day in DAYS]},
        {"order": [f"2024-01-{day} 10:00:00" for day in DAYS]},
        {"date": "2024-01-01", "submitted_at": [1_700_000_000 + day for day in DAYS]},
        {"taken_at": [1_700_000_000 + day for day in DAYS]},
        {"order": [10**18 + day for day in DAYS]},
        {"order": [str(10**18 + day) for day in DAYS]},
    ],
)
def test_rows_go_by_their_clock_or_order(columns):
    assert answers_by_frame(backwards(**columns)) == IN_ORDER


@pytest.mark.parametrize(
    "columns",
    [
        {"date": "2024-01-01", "trial": DAYS},
        {"time": "2024-01-01", "row": DAYS},
        {"date": [20240100 + day for day in DAYS]},
        {"seen": [f"2024-01-{day}" for day in DAYS]},
        {"trial": [60, 50, 40, 30, 20, 10]},
        {"x": DAYS},
        {"answer_id": [9, 8, 6, 5, 3, 1]},
    ],
)
def test_a_counter_against_file_order_is_asked_about(columns):
    by_it, by_file = refusal(backwards(**columns), "not in the order of its column")
    assert answers_by_frame(backwards(**columns), **by_it) == IN_ORDER
    assert answers_by_frame(backwards(**columns), **by_file) == IN_FILE_ORDER


@pytest.mark.parametrize(
    "columns",
    [
        {"item_number": DAYS},
        {"reaction_time": [30_000 + 7 * it for it in DAYS]},
        {"due_date": [f"2024-01-{day}" for day in DAYS]},
        {"version": [f"3.1.{it}" for it in DAYS]},
        {"hint_time": ["2024-01-02", "2024-01-01", *[None] * 4]},
        {"term": pd.period_range("2024", periods=6), "band": pd.cut(range(6), 2), "note": "\ud83d"},
        {"item_id": DAYS},
        {"response_time": [30_000 + 7 * it for it in DAYS]},
        {"trial": range(6)},
    ],
)
def test_other_columns_leave_file_order(columns):
    assert answers_by_frame(backwards(**columns)) == IN_FILE_ORDER


def test_doubtful_clocks_are_asked_about():
    days = [f"2024-01-{day}" for day in DAYS]
    two = backwards(answered=days, marked=days[::-1])
    assert answers_by_frame(two, **refusal(two, "two clocks")[0]) == IN_ORDER
    unreadable = backwards(stamp=[f"Mon 10:{day}" for day in DAYS])
    assert (
        answers_by_frame(unreadable, **refusal(unreadable, "with their dates")[0]) == IN_FILE_ORDER
    )
    for from_zero in (backwards(time=DAYS), backwards(time=pd.to_timedelta(DAYS, "s"))):
        assert answers_by_frame(from_zero, **refusal(from_zero, "not a date")[0]) == IN_ORDER


def test_numbered_files_are_not_taken_in_the_wrong_order(tmp_path):
    for day in (2, 10):
        write(tmp_path / f"day{day}.csv", "student_id,kc,correct\ns,k,1\n")
    with pytest.raises(JustLearnedError, match="10 comes before 2"):
        inspected(tmp_path)
    (tmp_path / "day2.csv").rename(tmp_path / "day02.csv")
    assert "2 steps" in inspected(tmp_path)


@pytest.mark.parametrize(
    ("columns", "advised"),
    [
        ({"action_id": [1, 2, 3] * 2}, 0),
        ({"action_id": 1, "correct": 1, "time": [1_700_000_000 + 99 * it for it in DAYS]}, 0),
        ({"order": 1.7e12}, 1),
        ({"order": [1, 2] * 3}, 2),
    ],
)
def test_ids_and_orders_that_collide_drop_no_answer(columns, advised):
    frame = backwards(**columns)
    remedy = refusal(frame, "share an")[advised]
    assert answers_by_frame(frame, **remedy) == every_row(frame)


@pytest.mark.parametrize("column", ["student_id", "order", "time"])
def test_numbers_that_a_spreadsheet_rounded_are_refused(column):
    refusal(backwards(**{column: "1.70123E+12"}), "lost digits")


def test_fit_bkt_counts_duplicates(caplog):
    frame = backwards(order=DAYS)
    assert answers_by_frame(pd.concat([frame, frame[:4]])) == IN_ORDER
    assert "duplicates: 4" in caplog.text


def test_summer_time_ends_in_order():
    rows = [("01:50", "EDT", 0), ("01:58", "EDT", 0), ("01:03", "EST", 1), ("01:10", "EST", 1)]
    text = "".join(f"s,k,2024-11-03 {time}:00,{zone},{right}\n" for time, zone, right in rows)
    frame = frame_of(f"Anon Student Id,KC (M),Time,Time Zone,Outcome\n{text}")
    assert answers_by_frame(frame) == {("s", "k"): "0011"}
    as_format_1 = stored_settings("{}").input.model_dump()
    assert answers_by_frame(frame, **as_format_1) == {("s", "k"): "1100"}


def test_a_wide_file_can_be_mended_as_advised():
    wide = pd.DataFrame({"pupil": ["a", "b"], "Q1": [1, 0], "Q2": [0, 0], "Q3": [1, 1]})
    (mapping,) = refusal(wide, r"is wide.*melt\('pupil', var_name='kc', value_name='correct'\)")
    melted = wide.melt("pupil", var_name="kc", value_name="correct")
    assert answers_by_frame(melted, **mapping)["b", "Q3"] == "1"


def test_a_file_without_a_header_can_be_mended_as_advised(tmp_path):
    text = "1\tann\tadd\n0\tann\tadd\n1\tbob\tadd\n"
    with pytest.raises(JustLearnedError, match="has no header"):
        inspected(write(tmp_path / "a.txt", text))
    assert "3 steps" in inspected(write(tmp_path / "a.txt", f"correct\tstudent_id\tkc\n{text}"))
