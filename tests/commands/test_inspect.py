import os
import subprocess
import sys

import pandas as pd
import pytest
from deltalake import write_deltalake

from justlearned.errors import JustLearnedError
from log_reading import ingest, inspected

EXPORT = """\
Anon Student Id,Time,Time Zone,Duration (sec),Problem Name,Step Name,Outcome,KC (A),KC (B)
s,2024-03-01 12:00:00,UTC,0,p,x,HINT,a,
s,2024-03-01 12:00:05,UTC,0,p,x,JIT,a,b
"""


def test_it_reads_only_the_start_and_loads_no_spark(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(EXPORT + EXPORT.split("\n", 1)[1] * 2000)
    os.truncate(log, 1 << 30)
    program = (
        "import sys; from justlearned.cli import main; main(); assert 'pyspark' not in sys.modules"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "inspect", log], capture_output=True, text=True, check=True
    )
    assert "DataShop transactions" in done.stdout
    assert "The sample is 2,000 rows" in done.stdout


def test_a_name_that_the_terminal_cannot_show_is_spelt_out(tmp_path):
    (tmp_path / "log.csv").write_text("student_id,kc,correct\ns,caf\u00e9,1\n", encoding="utf-8")
    command = [sys.executable, "-m", "justlearned", "inspect", tmp_path]
    shown = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert rb"KCs: 'caf\xe9'" in shown


def test_it_lists_models_outcomes_and_features(tmp_path):
    (tmp_path / "log.csv").write_text(EXPORT)
    lines = [" ".join(line.split()) for line in inspected(tmp_path).splitlines()]
    expected = {"correct Outcome", "B: 1 KC, on 50% of rows", "HINT 1 hint", "JIT 1 not graded"}
    assert expected <= set(lines)
    supported, unseen, impossible = lines[-4:-1]
    assert "first_help" in supported
    assert "first_seconds" in unseen
    assert "in_school_hours" in unseen
    assert "saw_bottom_out" in impossible


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, lambda f, to: write_deltalake(to, f)])
def test_it_opens_local_tables(tmp_path, save):
    save(pd.DataFrame({"student_id": [1], "kc": ["a"], "correct": [True]}), tmp_path / "a.parquet")
    assert "plain log, as a table" in inspected(tmp_path / "a.parquet")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,kc,correct\n", "input.columns.student_id"),
        ("student_id,kc,correct\ns,a,1\ns,a,2\n", "not coded 0 and 1"),
        ("student_id,kc,correct\ns,,1\n", "No graded row has a KC"),
        ("student_id,kc,correct,time\ns,a,1,1/2/2024\n", "input.date_order"),
        ("student_id,kc,correct\ns,a;b,1\ns,a;c,1\n", "may be a list"),
        ("student_id,kc,correct,action_id\ns,a,1,x\ns,a,0,x\n", "share an id"),
        ("student_id,kc,correct,problem\ns,a,0,p\ns,a,0,p\ns,a,1,p\ns,a,1,q\n", "repeats"),
    ],
)
def test_it_refuses_in_the_words_of_a_run(spark, tmp_path, text, message):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(JustLearnedError, match=message) as by_inspect:
        inspected(tmp_path)
    with pytest.raises(JustLearnedError) as by_run:
        ingest(spark, tmp_path)
    assert str(by_inspect.value) == str(by_run.value)


def test_it_applies_the_row_filter(spark, tmp_path):
    (tmp_path / "log.csv").write_text("student_id,kc,correct\ns,a,1\ns,b,maybe\n")
    shown = inspected(tmp_path, where="kc = 'a'")
    assert "1 used, 1 filtered out" in shown
    assert "KCs: 'a'" in shown
