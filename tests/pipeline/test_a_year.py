"""Plays night after night of a landing folder, against a few lines of plain Python."""

import os
import random
from contextlib import suppress
from datetime import datetime, timedelta

import pytest

import justlearned
from justlearned.errors import JustLearnedError
from justlearned.tables import publishing
from log_reading import write
from stored import traces

KEYS = {"id": "time,action_id", "clock": "time", "order": "order", "none": "place"}
EVENTS = (
    ["grown"] * 4 + ["quiet"] * 4 + ["corrected", "window", "renamed", "cut", "refit", "killed"]
)


class KilledError(Exception):
    pass


class Tutor:
    """`log` is the tutor's own record, and `truth` what its exports have said, latest first."""

    def __init__(self, key, seed):
        self.key, self.random = key, random.Random(seed)
        self.students, self.erased = [f"pupil{letter}" for letter in "ABCD"], set()
        self.log, self.truth = [], {}

    def work(self, n_answers):
        for _ in range(n_answers):
            student, kc = self.random.choice(self.students), self.random.choice(["add", "sub"])
            self.log.append([len(self.log), student, kc, self.random.choice("01")])

    def correct(self):
        for row in self.random.sample(self.log, 2):
            row[2:] = self.random.choice(["add", "sub"]), "10"[int(row[3])]

    def export(self, rows):
        def line(at, student, kc, correct):
            time = datetime(2024, 1, 1, 9) + timedelta(seconds=at // 2 * 70)  # in pairs that tie
            key = {"id": f"{time},a{at}", "clock": time, "order": at, "none": "home"}[self.key]
            return f"{correct},{key},{kc},{student},p{at % 50}x\n"

        return f"correct,{KEYS[self.key]},kc,student_id,problem\n" + "".join(
            line(*it) for it in rows
        )

    def answers(self):
        found = {}
        for _, (student, kc, correct) in sorted(self.truth.items()):
            if student not in self.erased:
                found[student, kc] = found.get((student, kc), "") + correct
        return found


def stored_answers(out):
    found, results = {}, justlearned.open_results(out)
    for step in (
        results.table("steps")
        .orderBy("opportunity")
        .select("student_id", "kc", "correct")
        .collect()
    ):
        found[step[:2]] = found.get(step[:2], "") + str(step[2])
    assert results.table("transactions").count() == sum(map(len, found.values()))
    return found


def kill_at_a_commit(patch, number):
    write_tables = publishing.write_tables

    def write_some(destination, frames, *more):
        write_tables(destination, dict(list(frames.items())[:number]), *more)
        raise KilledError

    patch.setattr(publishing, "write_tables", write_some)


@pytest.mark.parametrize(
    ("key", "n_nights"),
    [
        ("clock", 14),
        pytest.param("clock", 365, marks=pytest.mark.slow),
        *(pytest.param(key, 60, marks=pytest.mark.slow) for key in ("id", "order", "none")),
    ],
)
def test_the_store_is_the_latest_truth(spark, tmp_path, monkeypatch, key, n_nights):
    tutor = Tutor(key, int(os.environ.get("SEED", n_nights)))
    landing, out, choice = tmp_path / "landing", tmp_path / "out", tutor.random.choice
    tutor.work(40)
    justlearned.run(write(landing / "log.csv", tutor.export(tutor.log)), out)
    tutor.truth = {at: tuple(rest) for at, *rest in tutor.log}
    for night in range(1, n_nights):
        event = choice(EVENTS)
        if night % 45 == 9:
            tutor.erased.add(student := choice(tutor.students))
            tutor.students.append(f"pupil{night}N")
            justlearned.erase(out, student)
        if event in ("quiet", "refit"):
            justlearned.update(landing, out) if event == "quiet" else justlearned.run([], out)
            assert stored_answers(out) == tutor.answers()
            continue
        tutor.work(choice([1, 3, 8]))
        before = [list(row) for row in tutor.log]
        if event == "corrected":
            tutor.correct()
        rows = tutor.log[-30:] if event == "window" else tutor.log
        path = landing / (f"log ({night}).csv" if event in ("renamed", "window") else "log.csv")
        text = tutor.export(rows)
        if event == "cut":
            with suppress(JustLearnedError):
                justlearned.update(write(path, text[: -choice(range(1, 45))]).parent, out)
        write(path, text)
        if event == "killed":
            with monkeypatch.context() as patch, suppress(KilledError):
                kill_at_a_commit(patch, choice(range(5)))
                justlearned.update(landing, out)
            assert stored_answers(out) == tutor.answers()
        try:
            justlearned.update(landing, out)
            tutor.truth |= {at: tuple(rest) for at, *rest in rows}
        except JustLearnedError:
            assert (key, event) in {("none", "corrected"), ("none", "window")}
            tutor.log = before
            path.unlink()
        assert stored_answers(out) == tutor.answers(), (night, event)
    assert not any(traces(out, student) for student in tutor.erased)
