"""Each format's fields, on small invented logs that were worked by hand."""

import pytest

from justlearned.errors import JustLearnedError
from justlearned.stages.steps import find_steps
from log_reading import column, ingest, open_log, rows_of, write

NOON = 1_709_294_400  # 2024-03-01 12:00:00 UTC

TRANSACTIONS = """\
Transaction Id|Anon Student Id|Time|Time Zone|Duration (sec)|Student Response Subtype|Level (Unit)|\
Problem Name|Problem View|Step Name|Outcome|Selection|Action|Input|Help Level|Total Num Hints|\
KC (Single-KC)|KC (M)|KC (M)|Condition Name|Condition Name
t1|007|2024-03-01 12:00:00|US/Eastern|.||u|p||s|HINT|box|ButtonPressed||1|2|x|||a|b
t2|007|2024-03-01 12:00:01|US/Eastern|1.5||u|p||s|HINT|box|ButtonPressed||2|2|x|||a|
t3|007|2024-03-01 12:00:02|UTC|2||u|p|1|s|INCORRECT|box|UpdateTextField|"5|0|0|x|b|a+(c)||
t4|007|2024-03-01 12:00:03||3||u|p|1|s|CORRECT|list|UpdateComboBox|-1/2|||x|b|b||
t5|007|2024-03-01 12:00:04||3|tutor-performed|u|p|1|s|CORRECT||||||x|b|||
t6|007|2024-03-01 12:00:05||3||u|p|1|s|STUDY||||||x|b|||
""".replace("|", "\t")


def test_datashop_transactions(spark, tmp_path):
    log = write(tmp_path / "tx.txt", TRANSACTIONS)
    rows = rows_of(spark, log, keep=["condition name", "Time"])
    assert column(rows, "outcome") == ["hint", "hint", "incorrect", "correct", None, None]
    assert column(rows, "kcs")[1:4] == [[], ["a+(c)", "b"], ["b"]]
    assert column(rows, "seconds")[:2] == [None, 1.5]
    assert column(rows, "time")[:3] == [NOON, NOON + 1, NOON + 2]
    assert column(rows, "school_clock")[1:4] == [NOON + 1, None, NOON + 3]
    assert column(rows, "problem_view")[1:3] == ["", "1"]
    assert column(rows, "is_help")[:4] == [True, True, False, False]
    assert column(rows, "near_bottom_out")[:4] == [True, False, False, False]
    assert column(rows, "bottom_out")[:4] == [False, True, False, False]
    assert column(rows, "is_choice")[:4] == [None, None, False, True]
    assert column(rows, "is_number")[:4] == [None, None, False, True]
    assert rows[0]["kept"] == {
        "condition_name": "a, b",
        "condition": "a, b",
        "time_log": "2024-03-01 12:00:00",
    }
    first = [rows[0][name] for name in ("student_id", "action_id", "grain", "is_scaffold")]
    assert first == ["007", "t1", "view", None]
    in_zone = rows_of(spark, log, school_time_zone="America/New_York")
    assert column(in_zone, "school_clock")[1:3] == [NOON + 1, NOON + 2 - 5 * 3600]


def test_the_kc_model_is_picked_and_pinned_or_listed(spark, tmp_path):
    one = write(tmp_path / "one.txt", TRANSACTIONS)
    assert open_log(spark, one).log.settings.kc_model == "M"
    two = write(tmp_path / "two.txt", TRANSACTIONS.replace("Single-KC", "Other"))
    with pytest.raises(JustLearnedError, match=r"(?s)--kc-model.*M: 2 KCs, on 67% of rows"):
        open_log(spark, two)
    with pytest.raises(JustLearnedError, match=r"(?s)no KC model 'N'.*Other: 1 KC, on 100%"):
        open_log(spark, two, kc_model="N")


STEPS = """\
Anon Student Id,Problem Name,Problem View,Step Name,Step Start Time,First Transaction Time,\
Step Duration (sec),{},Incorrects,Hints,KC(M)
s,p,1,x,2024-03-01 12:00:00.0,2024-03-01 12:00:07.0,20,{},2,1,a
s,p,1,x,2024-03-01 12:00:00.0,2024-03-01 12:00:07.0,20,{},2,1,b
s,p,1,y,2024-03-01 12:01:00.0,,.,1,0,0,a~~c
"""


@pytest.mark.parametrize(
    ("heading", "written", "outcome", "is_help"),
    [("First Attempt", "hint", "hint", True), ("Correct First Attempt", 0, "incorrect", None)],
)
def test_student_steps(spark, tmp_path, heading, written, outcome, is_help):
    rows = rows_of(spark, write(tmp_path / "steps.csv", STEPS.format(heading, written, written)))
    names = ("outcome", "is_help", "seconds", "step_seconds", "step_errors", "step_hints")
    assert [rows[0][name] for name in names] == [outcome, is_help, 7, 20, 2, 1]
    assert rows[0]["action_id"] == rows[1]["action_id"] != rows[2]["action_id"]
    assert [rows[2][name] for name in ("time", "seconds", "kcs")] == [NOON + 60, None, ["a", "c"]]


PROBLEMS = """\
order_id,user_id,assistment_id,problem_id,original,correct,attempt_count,ms_first_response,\
answer_type,skill_id,skill_name,hint_count,hint_total,first_action,bottom_hint,answer_text
100,7,50,51,1,0,0,1500,choose_1,{}
9,7.0,40,41,1,0,3,-20,algebra,1.0,Sums,2,3,0,0,"1,000"
101,7,50,52,0,0,1,900,fill_in_1,13,Area,3,3,1,1,NA
"""
REST = "0,0,2,NA,"


def test_assistments_2009(spark, tmp_path):
    log = write(tmp_path / "a.csv", PROBLEMS.format(f"1_13,Sums,{REST}"))
    rows = rows_of(spark, log)
    expected = {
        "student_id": ["7", "7", "7"],
        "sequence": [100, 9, 101],
        "hierarchy": ["50", "40", "50"],
        "kcs": [["1", "13"], ["1"], ["13"]],
        "kc_names": [None, {"1": "Sums"}, {"13": "Area"}],
        "outcome": ["hint", "incorrect", "hint"],
        "seconds": [1.5, -0.02, 0.9],
        "is_scaffold": [False, False, True],
        "asked_scaffold": [True, False, False],
        "is_choice": [True, False, False],
        "is_number": [None, True, None],
        "bottom_out": [False, False, True],
        "near_bottom_out": [False, True, True],
        "step_errors": [0, 2, 0],
    }
    assert {name: column(rows, name) for name in expected} == expected
    main = rows_of(spark, log, main_problems_only=True)
    assert column(main, "status") == ["used", "used", "filtered"]


def test_the_three_releases_of_2009_agree(spark, tmp_path):
    again = "\n100,7,50,51,1,0,0,1500,choose_1,"
    per_skill = f"1,Sums,{REST}{again}13,Area,{REST}"
    for release in (f"1_13,Sums,{REST}", per_skill, f"{per_skill}{again}1,Sums,{REST}"):
        used = ingest(spark, write(tmp_path / "a.csv", PROBLEMS.format(release))).transactions
        steps = find_steps(used).select("kc", "opportunity", "step_number").collect()
        assert sorted(steps) == [("1", 1, 1), ("1", 2, 2), ("13", 1, 2), ("13", 2, 3)]


def test_assistments_2012(spark, tmp_path):
    text = (
        "problem_log_id,skill,user_id,start_time,problem_type,correct,actions,skill_id\n"
        '5,Sums,7,2024-03-01 12:00:00.25,choose_1,1,"- start\n- ""answer"", 3\n",1\n'
        "6,,7,2024-03-01 12:00:09,algebra,0.5,,\n"
    )
    rows = rows_of(spark, write(tmp_path / "a.csv", text))
    assert column(rows, "time") == [NOON + 0.25, NOON + 9]
    assert column(rows, "kcs") == [["1"], []]
    assert column(rows, "outcome") == ["correct", "incorrect"]


def test_assistments_2015(spark, tmp_path):
    log = write(tmp_path / "a.csv", "user_id,log_id,sequence_id,correct\n7,9,70,0.8\n7,8,70,0.2\n")
    rows = rows_of(spark, log, min_score=0.5)
    assert [(r["sequence"], r["kcs"], r["outcome"], r["is_help"]) for r in rows] == [
        (9, ["70"], "correct", None),
        (8, ["70"], "incorrect", None),
    ]


def test_assistments_2017(spark, tmp_path):
    text = (
        "studentId,action_num,skill,problemId,startTime,timeTaken,correct,original,hint,"
        "hintCount,hintTotal,bottomHint,stlHintUsed,attemptCount\n"
        f"8,1,area,3,{NOON},4,0,1,1,1,1,0,1,1\n"
        f"8,2,noskill,4,{NOON + 4},2,1,0,0,0,0,0,0,2\n"
    )
    rows = rows_of(spark, write(tmp_path / "a.csv", text))
    names = ("outcome", "kcs", "attempt", "near_bottom_out", "is_scaffold", "time", "school_clock")
    assert [[row[name] for name in names] for row in rows] == [
        ["hint", ["area"], 1, True, False, NOON, None],
        ["correct", [], 2, False, True, NOON + 4, None],
    ]


def test_a_bare_plain_log_supplies_nothing_it_cannot_know(spark, tmp_path):
    (row,) = rows_of(spark, write(tmp_path / "a.csv", "student_id,kc,correct\n007,1.10,0\n"))
    filled = {name: value for name, value in row.items() if value is not None}
    del filled["source"], filled["position"], filled["bad_seconds"], filled["partial_credit"]
    assert filled == {
        "file_number": 0,
        "student_id": "007",
        "grain": "step",
        "outcome": "incorrect",
        "outcome_text": "0",
        "kcs": ["1.10"],
        "status": "used",
    }


def test_real_times_by_another_name_are_used_and_pinned(spark, tmp_path):
    text = "student_id,kc,correct,timestamp\ns,a,1,{}\n"
    timed = open_log(spark, write(tmp_path / "a.csv", text.format(NOON))).log
    assert timed.settings.columns == {"time": "timestamp"}
    (note,) = open_log(spark, write(tmp_path / "b.csv", text.format(0))).log.notes()
    assert "file order" in note


def test_logs_of_different_grain_are_refused(spark, tmp_path):
    write(tmp_path / "a.csv", "student_id,kc,correct\ns,a,1\n")
    write(tmp_path / "b.csv", "student_id,kc,correct,attempt\ns,a,1,1\n")
    with pytest.raises(JustLearnedError, match=r"a\.csv are steps.*b\.csv are actions"):
        open_log(spark, tmp_path)
