"""Wrote format_1.zip, when run with the `lib` of commit 0000b6a on PYTHONPATH.

The log is simulated. It is given as a DataFrame, so that the results name no path.
"""

import shutil
import tempfile
from pathlib import Path

import pandas as pd
from justlearned.session import spark_session

import justlearned

with tempfile.TemporaryDirectory() as scratch:
    log, out = Path(scratch, "log.csv"), Path(scratch, "results")
    justlearned.simulate(log, 40, kcs=2, problems_per_kc=3, steps_per_student=14)
    rows = pd.read_csv(log, dtype=str).assign(ability="high")
    frame = spark_session().createDataFrame(rows).coalesce(1)
    assert justlearned.run(frame, out, {"input": {"keep": ["ability"]}}).run.format_version == 1
    shutil.rmtree(out / "justlearned_lease")  # it names the machine
    for checksum in out.rglob("*.crc"):
        checksum.unlink()
    shutil.make_archive(str(Path(__file__).with_name("format_1")), "zip", out)
