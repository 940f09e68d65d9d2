"""One row read in Python has the values that Spark gives it."""

import csv
import random
from datetime import UTC, datetime

import pytest

from justlearned.errors import JustLearnedError
from justlearned.logs.formats.plain import PLAIN
from justlearned.logs.plain_row import read_row
from justlearned.settings.input import InputSettings
from justlearned.tables.logs import TRANSACTIONS
from log_reading import rows_of

FLAGS = ["1", "0", "TRUE", "no", "", "1.0", "?"]
COUNTS = ["0", "1", "2", "3.0", "", "NA"]
SECONDS = ["3", "", ".", "-4", "5e-4", "1.234", "slow"] * 3 + ["1.5", "2,25", "1,234"]
TEXTS = ["p", " q ", "", "NA", "1.0"]
CELLS = dict.fromkeys(PLAIN.columns, TEXTS) | {
    "student_id": ["007", " s\u00a0", "e\u0301"] * 5 + ["NA"],
    "kc": ["a", "b ~~ a~~a", "", "noskill", "a~~NA", "1_2", " x"],
    "correct": ["1", "0", "true", "Hint", "incorrect", "0.5", "", "study"] * 3 + ["2", "eh"],
    "time": ["2024-07-01 09:00:00", "13/1/24 9:05", "2024-11-03T06:30:00.25Z", "1700000000"] * 3
    + ["2024-01-01 00:00:00+05:30", "45000.25", "", "late"],
    "order": ["1", "2e0", "12345678901234567890"] * 5 + ["", "x", "2.0", "2,5"],
    "attempt": ["1", "2.0", ""] * 4 + ["x"],
    "answer_type": ["choose_1", "UpdateTextField", "", "other"],
    "answer": ["3/4", "x", ".", "", "-1.5"],
    **dict.fromkeys(["seconds", "step_seconds"], SECONDS),
    **dict.fromkeys(["help", "bottom_out", "near_bottom_out", "scaffold", "asked_scaffold"], FLAGS),
    **dict.fromkeys(["hint_level", "hint_total", "step_errors", "step_hints"], COUNTS),
}
COMPARED = [
    name for name in TRANSACTIONS.names if name not in ("source", "file_number", "position")
]


@pytest.mark.parametrize(
    ("left_out", "chosen"),
    [
        ([], {"decimal_comma": True, "keep": ["element"]}),
        (["action_id", "help", "bottom_out", "near_bottom_out"], {"decimal_comma": False}),
        (["action_id", "time", "attempt"], {"min_score": 0.5}),
        (["help"], {"decimal_comma": True, "school_time_zone": "America/Chicago"}),
    ],
)
def test_it_agrees_with_spark(spark, tmp_path, left_out, chosen):
    chosen = {"date_order": "day_first", **chosen}
    choose = random.Random(0).choice
    names = [name for name in CELLS if name not in left_out]
    rows = [{name: choose(CELLS[name]) for name in names} for _ in range(300)]
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([names, *(row.values() for row in rows)])
    settings = InputSettings(**chosen)
    for row, batch in zip(rows, rows_of(spark, tmp_path / "a.csv", **chosen), strict=True):
        if batch["status"] == "rejected":
            with pytest.raises(JustLearnedError):
                read_row(row, settings)
        else:
            live = read_row(row, settings)
            assert {n: live[n] for n in COMPARED} == {n: batch[n] for n in COMPARED}, row


def test_typed_values_and_mapped_names():
    settings = InputSettings(columns={"kc": "skill"})
    time = datetime(2024, 3, 1, 12, tzinfo=UTC)
    row = {"student_id": 7.0, "skill": ["b", 3], "correct": True, "time": time, "seconds": None}
    read = read_row(row, settings)
    assert [read[name] for name in ("student_id", "kcs", "outcome", "time", "seconds")] == [
        *("7", ["3", "b"], "correct", time.timestamp(), None)
    ]
    assert read_row({"student_id": "s", "kc": "a", "correct": 0}, settings)["kcs"] == ["a"]
    with pytest.raises(JustLearnedError, match="no column 'skill'"):
        read_row({"student_id": "s", "correct": 0}, settings)
