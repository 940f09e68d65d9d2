"""Sequence files, workbooks, JSON Lines, KC maps and the rest give the steps that they hold."""

import json
from datetime import datetime
from itertools import combinations

import pandas as pd
import pytest

from justlearned.errors import JustLearnedError
from justlearned.logs.formats import FORMATS, split
from log_reading import advice, answers_by_frame, answers_by_run, ingest, inspected, write

EXPECTED = {("7", "1"): "01", ("7", "2"): "1", ("8", "2"): "0"}


@pytest.mark.parametrize(
    ("text", "students"),
    [
        ("3\n1,1,2,\n0,1,1,\n\n1\n2,\n0,\n", ["a:1", "a:2"]),
        ("7,3\n5,6,7\n1,1,2\n0,1,1\n8,1\n5\n2\n0\n", ["7", "8"]),
        ("7,2\nNA\n1,1_2\n0,1\nNA\nNA\n8,1\nNA\n2\n0\nNA\nNA\n", ["7", "8"]),
        (
            "Fold 0, May\nfold,uid,concepts,responses,is_repeat,selectmasks\n"
            '0,7,"1,-1","0,-1","0,-1","1,-1"\n0,7,"1,1,2","0,1,1","0,0,1","-1,1,1"\n1,8,2,0,0,1\n',
            ["7", "8"],
        ),
    ],
)
def test_sequence_files(spark, tmp_path, text, students):
    named = dict(zip("78", students, strict=True))
    found = answers_by_run(spark, write(tmp_path / "a.csv", text))
    assert found == {(named[student], kc): answers for (student, kc), answers in EXPECTED.items()}


def test_a_cut_sequence_file_is_refused(spark, tmp_path):
    log = write(tmp_path / "a.csv", "2\n1,1\n0,1\n" * 2000 + "2\n1,1\n0")
    with pytest.raises(JustLearnedError, match="the lines of student 2,001"):
        ingest(spark, log)


def test_a_workbook_gives_its_logs_and_lists_its_other_sheets(spark, tmp_path):
    times = [datetime(2024, 1, day, 9, 30) for day in (2, 1, 3, 1)]
    columns = {"student_id": [7, 7, 7, 8], "kc": [1, 1, 2, 2], "time": times}
    frame = pd.DataFrame(columns | {"correct": [True, False, True, False]})
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Exported in May"]}).to_excel(book, sheet_name="Notes")
        pd.DataFrame().to_excel(book, sheet_name="Empty")
        frame[:3].to_excel(book, sheet_name="Class A", index=False, startrow=2)
        frame.iloc[3:, ::-1].to_excel(book, sheet_name="Class B", index=False)
    assert answers_by_run(spark, tmp_path / "a.xlsx") == EXPECTED
    assert "Empty (not a log), Notes (not a log)" in inspected(tmp_path)


def test_sheets_that_may_repeat_each_other_are_asked_about(tmp_path):
    frame = pd.DataFrame({"student_id": ["s"], "kc": "k", "correct": 1})
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name in ("raw", "cleaned"):
            frame.to_excel(book, sheet_name=name, index=False)
        frame.drop(columns="kc").to_excel(book, sheet_name="means", index=False)
    with pytest.raises(JustLearnedError, match="several sheets") as raised:
        inspected(tmp_path)
    assert "2 steps" in inspected(tmp_path, **advice(raised.value)[0])
    assert "1 step," in inspected(tmp_path, sheets="cleaned")


def test_json_lines(spark, tmp_path):
    rows = [(7, [1], False), (7, [1, 2], True), (8, [2], False)]
    lines = [json.dumps({"actor": {"id": s}, "kc": kc, "correct": it}) for s, kc, it in rows]
    log = write(tmp_path / "a.jsonl", "\n".join([*lines, "", '{"actor": {"id"']))
    settings = {"columns": {"student_id": "actor.id"}, "max_rejected_share": 0.3}
    assert answers_by_run(spark, log, **settings) == EXPECTED
    assert "3 used, 1 rejected" in inspected(log, **settings)
    with pytest.raises(JustLearnedError, match="Save it as JSON Lines"):
        inspected(write(tmp_path / "b.json", f"[{','.join(lines)}]"))


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("problem,kc\n10,1\n11.0,1~~2\n12,2\n", {}),
        ("problem;skill_id\n10;1\n11;1\n11;2\n12;2\n", {}),
        ("problem,tags\n10,1\n11,2;1\n12,2\n13,1;2\n", {"columns": {"kc": "tags"}}),
        ("Problem Name,KC (A),KC (B)\n10,x,1\n11,x,1~~2\n12,x,2\n", {"kc_model": "b"}),
        ("problem,1,2\n10,1.0,NA\n11,1,1\n12,0,1\n", {}),
    ],
)
def test_a_kc_map_replaces_the_logs_kcs(tmp_path, text, settings):
    columns = {"student_id": [7, 7, 8, 8], "problem": [10, 11, 12, 99], "correct": [0, 1, 0, 1]}
    kc_map = str(write(tmp_path / "map.csv", text))
    frame = pd.DataFrame(columns | {"kc": "own"})
    assert answers_by_frame(frame, kc_map=kc_map, **settings) == EXPECTED


def test_a_matrix_may_call_its_columns_kcs(tmp_path):
    kc_map = str(write(tmp_path / "map.csv", "problem,kc_1,kc_2\np,0,1\n"))
    frame = pd.DataFrame({"student_id": ["s"], "problem": "p", "correct": 1})
    assert answers_by_frame(frame, kc_map=kc_map) == {("s", "kc_2"): "1"}


def test_a_kc_map_by_step_may_lie_beside_the_log(spark, tmp_path):
    write(tmp_path / "a.csv", "student_id,problem,step,correct\n7,p,x,0\n7,p,y,1\n8,q,x,0\n")
    kc_map = write(tmp_path / "b.csv", "problem,step,kc\np,x,1\np,y,1~~2\nq,x,2\n")
    assert answers_by_run(spark, tmp_path, kc_map=str(kc_map)) == EXPECTED


def test_a_file_for_each_student(spark, tmp_path):
    for student in ("ann", "bob"):  # the same bytes
        write(tmp_path / f"{student}.csv", "kc,correct\nk,0\nk,1\n")
    with pytest.raises(JustLearnedError) as raised:
        inspected(tmp_path)
    by_name = advice(raised.value)[-1]
    assert answers_by_run(spark, tmp_path, **by_name) == {("ann", "k"): "01", ("bob", "k"): "01"}
    write(tmp_path / "other class" / "ann.csv", "kc,correct\nk,1\n")
    with pytest.raises(JustLearnedError, match="Several files are named ann"):
        inspected(tmp_path, **by_name)


def test_trials_without_a_problem_are_steps(tmp_path):
    text = "Anon.Student.Id,Outcome,KC..Default.\ns,INCORRECT,k\ns,CORRECT,k\ns,STUDY,k\n"
    assert "2 steps, 1 student, 1 KC; 1 correct" in inspected(write(tmp_path / "a.csv", text))


def test_a_kdd_download_gives_its_graded_rows(tmp_path):
    header = "Anon Student Id\tFirst Transaction Time\tCorrect First Attempt\tKC(Default)\n"
    write(tmp_path / "set_train.txt", f"{header}s\t2024-01-01 10:00:00.0\t1\tk\n")
    write(tmp_path / "set_test.txt", f"{header}s\t\t\tk\n")
    write(tmp_path / "set.txt", "Row\tCorrect First Attempt\n2\t\n")
    shown = inspected(tmp_path)
    assert "Passed over: set.txt" in shown
    assert "2 rows read: 2 used" in shown


def test_only_whole_names_are_passed_over_and_each_is_listed(tmp_path):
    read = ["Licensed schools/a.csv", "ReadMeAStory.csv", "_success_rates.csv", "partial.csv"]
    passed = ["README.txt", "_SUCCESS", ".DS_Store", "b.csv.part", "c.crdownload"]
    for name in read + passed:
        write(tmp_path / name, f"student_id,kc,correct\n{name},k,1\n")
    write(tmp_path / "b.csv", "")
    write(tmp_path / "readme first.txt", "These logs are from May.\n")
    shown = inspected(tmp_path)
    assert "4 steps, 4 students" in shown
    (listed,) = (line for line in shown.splitlines() if line.startswith("Passed over"))
    assert all(f"{name} (" in listed for name in [*passed, "b.csv", "readme first.txt"])


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.name)
def test_any_format_can_lack_optional_columns(format):
    cells = {"time": "2024-01-01 10:00:00", "start": "2024-01-01 10:00:00", "correct": "1"}
    names = {it: split(names)[0] for it, names in format.columns.items() if names}
    names.setdefault("kc", "KC (M)")
    optional = sorted(names.keys() - {"student_id", "kc", "correct"})
    for size in (1, len(optional) - 2, len(optional) - 1, len(optional)):
        for lacking in list(combinations(optional, max(0, size)))[:30]:
            row = {name: [cells.get(it, "1")] for it, name in names.items() if it not in lacking}
            assert list(answers_by_frame(pd.DataFrame(row), format=format.name)) == [("1", "1")]
