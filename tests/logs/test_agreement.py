"""A run, `fit_bkt` and the live detector read one log alike."""

import csv
import random
import re
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from justlearned.errors import JustLearnedError
from justlearned.live.stored import load_model
from justlearned.logs.formats import PLAIN
from justlearned.logs.reasons import Reason
from justlearned.logs.single_rows import RowReader
from justlearned.settings.input import InputSettings
from justlearned.tables.logs import TRANSACTIONS
from log_reading import answers_by_frame, answers_by_live, answers_by_run, ingest, rows_of

START = datetime(2024, 3, 13, 9, tzinfo=UTC)
CLOCKS = [
    {},
    {"time": lambda n: f"{START + timedelta(minutes=n):%d/%m/%Y %I:%M %p}"},
    {"timestamp": lambda n: (START + timedelta(seconds=n)).isoformat()},
    {"answered_at": lambda n: 1_700_000_000_000 + n},
    {"order": lambda n: 10**18 + n},
    {"order": lambda n: f"{n}.0", "action_id": lambda n: f"a{n}"},
]
LISTS = ["~~".join, str, ";".join]
FAULTS = [
    ("time", "10", Reason.TIME),
    ("order", "", Reason.NO_ORDER),
    ("order", "1.70E+12", Reason.ROUNDED),
    ("student_id", "NA", Reason.NO_STUDENT),
    ("correct", "maybe", Reason.OUTCOME),
]


def awkward_log(seed):
    """Rows in order, their right steps, and the reason for refusing them if they have a fault."""
    rng, rows, truth = random.Random(seed), [], {}
    clock, spell = CLOCKS[seed % len(CLOCKS)], rng.choice(LISTS)
    first_attempt, repeats_rows = rng.choice([None, 0, 1]), "order" in clock
    for student in ("007", "7", "Zo\u00eb B"):
        for problem in rng.sample(range(14), 14):
            kcs, answers = [["1"], ["2"], ["3"], ["1", "2"], ["2", "3"]][problem % 5], []
            while answers[-1:] not in (["TRUE"], ["1.0"]):
                answers.append(rng.choice(["TRUE", "1.0", "0", "wrong", "Hint"]))
            for kc in kcs:
                truth[student, kc] = truth.get((student, kc), "") + str(int(len(answers) == 1))
            for attempt, answer in enumerate(answers, first_attempt or 0):
                name = rng.choice([student, f" {student}", student.replace(" ", "\u00a0")])
                row = {"student_id": name, "kc": spell(kcs), "problem": problem, "correct": answer}
                row |= {} if first_attempt is None else {"attempt": attempt}
                row |= {column: of(len(rows)) for column, of in clock.items()}
                rows += [row] * (1 + (repeats_rows and rng.random() < 0.1))
    column, cell, reason = rng.choice(FAULTS)
    if column not in rows[0] or rng.random() < 0.6:
        return rows, truth, None
    return [*rows[:-1], rows[-1] | {column: cell}], truth, reason


@pytest.fixture(scope="module")
def model(plain_run):
    return load_model(plain_run, None)


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 60))]
)
def test_one_log_gives_one_set_of_steps_or_one_refusal(spark, model, tmp_path, seed):
    rows, truth, reason = awkward_log(seed)
    frame, log = pd.DataFrame(rows), tmp_path / "a.csv"
    if CLOCKS[seed % len(CLOCKS)]:
        frame = frame.sample(frac=1, random_state=seed)
    frame.to_csv(log, index=False, sep="\t,"[seed % 2])
    trained = ingest(spark, log).log.settings.model_dump() if not reason else {}
    trained = trained or {"date_order": "day_first", "kc_separator": None}
    for read in (
        lambda: answers_by_run(spark, log, max_rejected_share=0),
        lambda: answers_by_frame(frame),
        lambda: answers_by_live(model, rows, **trained),
    ):
        if reason:
            with pytest.raises(JustLearnedError, match=re.escape(reason.text)):
                read()
        else:
            assert read() == truth


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"action_id": [1, 1, 2]}, "share an id"),
        ({"action_id": [1, 2, 1]}, "share an id"),
        ({"order": [1, 1, 1]}, "share an order"),
    ],
)
def test_all_three_refuse_ids_that_collide(spark, model, tmp_path, columns, message):
    frame = pd.DataFrame({"student_id": "s", "kc": "k", "correct": [0, 1, 1]} | columns)
    frame.to_csv(tmp_path / "a.csv", index=False)
    for read in (
        lambda **chosen: answers_by_run(spark, tmp_path, **chosen),
        lambda **chosen: answers_by_frame(frame, **chosen),
        lambda **chosen: answers_by_live(model, frame.to_dict("records"), **chosen),
    ):
        with pytest.raises(JustLearnedError, match=message):
            read()
        assert read(duplicates="keep") == {("s", "k"): "011"}


def test_live_goes_by_a_clock_of_another_name(model):
    row = {"student_id": "s", "kc": "k", "correct": 1}
    with pytest.raises(JustLearnedError, match="out of order"):
        answers_by_live(model, [row | {"timestamp": f"2024-01-0{day}"} for day in (2, 1)])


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
def test_a_single_row_has_the_fields_that_a_run_gives_it(spark, tmp_path, left_out, chosen):
    chosen = {"date_order": "day_first", "kc_separator": "~~", **chosen}
    choose = random.Random(0).choice
    names = [name for name in CELLS if name not in left_out]
    rows = [{name: choose(CELLS[name]) for name in names} for _ in range(300)]
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([names, *(row.values() for row in rows)])
    read_row = RowReader(InputSettings(**chosen)).read
    for row, batch in zip(rows, rows_of(spark, tmp_path / "a.csv", **chosen), strict=True):
        if batch["status"] == "rejected":
            with pytest.raises(JustLearnedError):
                read_row(row)
        else:
            live = read_row(row)
            if live["is_id_made"]:  # stored ids are hashed, and live ones need not be
                live["action_id"] = batch["action_id"]
            assert {n: live[n] for n in COMPARED} == {n: batch[n] for n in COMPARED}, row


def test_typed_values_and_mapped_names():
    read_row = RowReader(InputSettings(columns={"kc": "skill"})).read
    time = datetime(2024, 3, 1, 12, tzinfo=UTC)
    row = {"student_id": 7.0, "skill": ["b", 3], "correct": True, "time": time, "seconds": None}
    read = read_row(row)
    assert [read[name] for name in ("student_id", "kcs", "outcome", "time", "seconds")] == [
        *("7", ["3", "b"], "correct", time.timestamp(), None)
    ]
    assert read_row({"student_id": "s", "kc": "a", "correct": 0})["kcs"] == ["a"]
    with pytest.raises(JustLearnedError, match="no column 'kc'"):
        read_row({"student_id": "s", "correct": 0})
