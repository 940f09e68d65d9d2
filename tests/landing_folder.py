"""Plays night after night of a landing folder, against a few lines of plain Python."""

import random
from contextlib import suppress
from datetime import datetime, timedelta
from unittest import mock

import justlearned
from justlearned.errors import JustLearnedError
from justlearned.tables import publishing
from log_reading import write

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


def killed_at_a_commit(number):
    write_tables = publishing.write_tables

    def write_some(destination, frames, *more):
        write_tables(destination, dict(list(frames.items())[:number]), *more)
        raise KilledError

    return mock.patch.object(publishing, "write_tables", write_some)


def play(tutor, folder, nights):
    """Checks the store after each night, and returns the tutor as the last one left it."""
    landing, out, choice = folder / "landing", folder / "out", tutor.random.choice
    if not out.exists():
        tutor.work(40)
        justlearned.run(write(landing / "log.csv", tutor.export(tutor.log)), out)
        tutor.truth = {at: tuple(rest) for at, *rest in tutor.log}
    for night in nights:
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
            with killed_at_a_commit(choice(range(5))), suppress(KilledError):
                justlearned.update(landing, out)
            assert stored_answers(out) == tutor.answers()
        try:
            justlearned.update(landing, out)
            tutor.truth |= {at: tuple(rest) for at, *rest in rows}
        except JustLearnedError:
            assert (tutor.key, event) in {("none", "corrected"), ("none", "window")}
            tutor.log = before
            path.unlink()
        assert stored_answers(out) == tutor.answers(), (night, event)
    return tutor
