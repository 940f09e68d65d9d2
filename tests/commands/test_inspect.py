import os
import subprocess
import sys

import pandas as pd
import pytest
from deltalake import write_deltalake

from justlearned.errors import JustLearnedError
from justlearned.logs.description import describe
from justlearned.logs.preview import preview
from justlearned.settings import Settings

EXPORT = """\
Anon Student Id,Time,Time Zone,Duration (sec),Problem Name,Step Name,Outcome,KC (A),KC (B)
s,2024-03-01 12:00:00,UTC,0,p,x,HINT,a,
s,2024-03-01 12:00:05,UTC,0,p,x,JIT,a,b
"""


def described(log):
    return "\n".join(describe(preview([str(log)], Settings()), Settings()))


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


def test_it_lists_models_outcomes_and_features(tmp_path):
    (tmp_path / "log.csv").write_text(EXPORT)
    lines = [" ".join(line.split()) for line in described(tmp_path).splitlines()]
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
    assert "plain log, as a table" in described(tmp_path / "a.parquet")


def test_it_refuses_what_a_run_would(tmp_path):
    (tmp_path / "log.csv").write_text("user,kc,correct\n")
    with pytest.raises(JustLearnedError, match=r"input\.columns\.student_id"):
        described(tmp_path)
