"""Simulated steps and actions in the columns of each kind of log."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from justlearned.simulation.behaviour import (
    HINT,
    HINTS_ON_OFFER,
    RIGHT,
    Actions,
    Ints,
    places_in_runs,
)
from justlearned.simulation.curriculum import NO_KC
from justlearned.simulation.practice import CHANCES, Records

CLASS_SIZE = 25
Columns = list[tuple[str, Any]]
"""Headers, which may repeat, each with an array or with one value for every row."""


@dataclass(frozen=True)
class Batch:
    """Some whole students' work. The text properties have one entry for each step."""

    steps: Records
    actions: Actions
    kc_names: pa.Array
    multi_kc: bool
    has_experiment: bool
    numeric_ids: bool
    steps_before: int
    actions_before: int
    rng: np.random.Generator

    @cached_property
    def student(self) -> pa.Array:
        number = _text(self.steps["student"])
        return number if self.numeric_ids else _joined("Stu_", pc.utf8_lpad(number, 6, "0"))

    @cached_property
    def class_number(self) -> Ints:
        return np.asarray((self.steps["student"] + CLASS_SIZE - 1) // CLASS_SIZE)

    @cached_property
    def problem(self) -> pa.Array:
        kc, problem = self.steps["kc"][:, 0] + 1, self.steps["problem"] + 1
        return _joined("P", _text(kc), "-", _text(problem))

    @cached_property
    def step_name(self) -> pa.Array:
        return _named(["answer", "scaffold1", "scaffold2"], self.steps["scaffold"])

    def condition(self, header: str, step: Ints) -> Columns:
        """A column for these steps, if there is an experiment."""
        if not self.has_experiment:
            return []
        return [(header, _named(["control", "treatment"], self.steps["treated"][step]))]

    def kc(self, numbers: Ints) -> pa.Array:
        return self.kc_names.take(pa.array(numbers, mask=numbers == NO_KC))

    def per_kc(self, step: Ints) -> tuple[Ints, Ints]:
        """Repeat rows for each KC of their step: the rows' places, and which KC each is for."""
        row, slot = np.nonzero(self.steps["kc"][step] != NO_KC)
        return row, slot


def datashop(batch: Batch) -> Columns:
    """A transaction export."""
    actions, step = batch.actions, batch.actions.step
    steps, n_rows = batch.steps[step], len(step)
    hint = actions.outcome == HINT
    student = batch.student.take(step)
    first = np.arange(n_rows) - places_in_runs(np.cumsum(batch.steps["scaffold"] == 0)[step])
    problem_start = actions.time[first] - actions.seconds[first].astype("timedelta64[s]")
    typed = np.where(actions.outcome == RIGHT, 0, actions.attempt) + steps["problem"] + 12
    widget = _named(["UpdateTextField", "UpdateRadioButton"], _multiple_choice(steps))
    kc_columns: Columns = []
    for slot in range(1 + batch.multi_kc):
        kc = batch.kc(steps["kc"][:, slot])
        kc_columns += [("KC (Default)", kc), ("KC Category (Default)", None)]
    return [
        ("Row", batch.actions_before + np.arange(1, n_rows + 1)),
        ("Sample Name", "Simulated"),
        ("Transaction Id", _hex_ids(n_rows, batch.rng)),
        ("Anon Student Id", student),
        ("Session Id", _joined(student, "-", _text(actions.session + 1))),
        ("Time", actions.time),
        ("Time Zone", "US/Eastern"),
        ("Duration (sec)", actions.seconds),
        ("Student Response Type", _named(["ATTEMPT", "HINT_REQUEST"], hint)),
        ("Student Response Subtype", None),
        ("Tutor Response Type", _named(["RESULT", "HINT_MSG"], hint)),
        ("Tutor Response Subtype", None),
        ("Level (Unit)", _joined("Unit ", _text(batch.steps["kc"][:, 0] // 4 + 1)).take(step)),
        ("Problem Name", batch.problem.take(step)),
        ("Problem View", steps["view"]),
        ("Problem Start Time", problem_start),
        ("Step Name", batch.step_name.take(step)),
        ("Attempt At Step", actions.attempt),
        ("Is Last Attempt", actions.last.astype(np.int8)),
        ("Outcome", _named(["INCORRECT", "CORRECT", "HINT"], actions.outcome)),
        ("Selection", batch.step_name.take(step)),
        ("Action", widget),
        ("Input", pa.array(typed, mask=hint)),
        (
            "Feedback Text",
            _named(["Not quite. Try again.", "Well done!", "Here is a hint."], actions.outcome),
        ),
        ("Feedback Classification", None),
        ("Help Level", pa.array(actions.help_level, mask=~hint)),
        ("Total Num Hints", pa.array(np.full(n_rows, HINTS_ON_OFFER), mask=~hint)),
        *batch.condition("Condition Name", step),
        *[("Condition Type", "condition")] * batch.has_experiment,
        *kc_columns,
        ("KC (Single-KC)", "Single-KC"),
        ("KC Category (Single-KC)", None),
        ("School", "Simulated school"),
        ("Class", _joined("Class ", _text(batch.class_number)).take(step)),
    ]


def assistments(batch: Batch) -> Columns:
    """The 2009 skill-builder layout, with one row for each problem and skill."""
    actions = batch.actions
    step, slot = batch.per_kc(np.arange(len(batch.steps)))
    steps = batch.steps[step]
    first = np.flatnonzero(actions.attempt == 1)[step]
    hints = np.bincount(actions.step, actions.outcome == HINT).astype(np.int64)[step]
    skill = batch.steps["kc"][step, slot]
    assistment = (steps["kc"][:, 0] + 1) * 100_000 + steps["problem"] + 1
    return [
        ("order_id", batch.steps_before + step + 1),
        ("assignment_id", steps["kc"][:, 0] + 1),
        ("user_id", steps["student"]),
        ("assistment_id", assistment),
        ("problem_id", 10 * assistment + steps["scaffold"]),
        ("original", (steps["scaffold"] == 0).astype(np.int8)),
        ("correct", steps["correct"].astype(np.int8)),
        ("attempt_count", np.bincount(actions.step)[step] - hints),
        ("ms_first_response", 1000 * actions.seconds[first]),
        ("tutor_mode", "tutor"),
        ("answer_type", _named(["algebra", "choose_1"], _multiple_choice(steps))),
        ("sequence_id", steps["kc"][:, 0] + 1),
        ("student_class_id", batch.class_number[step]),
        ("position", 1),
        ("type", "MasterySection"),
        ("base_sequence_id", steps["kc"][:, 0] + 1),
        ("skill_id", skill + 1),
        ("skill_name", batch.kc(skill)),
        ("teacher_id", batch.class_number[step]),
        ("school_id", 1),
        ("hint_count", hints),
        ("hint_total", HINTS_ON_OFFER),
        ("overlap_time", 1000 * np.bincount(actions.step, actions.seconds).astype(np.int64)[step]),
        ("template_id", assistment),
        ("answer_id", None),
        ("answer_text", steps["problem"] + 13 - steps["correct"]),
        ("first_action", (actions.outcome[first] == HINT).astype(np.int8)),
        ("bottom_hint", pa.array((hints == HINTS_ON_OFFER).astype(np.int8), mask=hints == 0)),
        ("opportunity", batch.steps["opportunity"][step, slot]),
        ("opportunity_original", None),
        *batch.condition("Condition Name", step),
    ]


def plain(batch: Batch) -> Columns:
    """One row for each action and KC. A hint is a row that is not correct."""
    actions = batch.actions
    action, slot = batch.per_kc(actions.step)
    step = actions.step[action]
    return [
        ("student_id", batch.student.take(step)),
        ("kc", batch.kc(batch.steps["kc"][step, slot])),
        ("correct", (actions.outcome[action] == RIGHT).astype(np.int8)),
        ("time", actions.time[action]),
        ("order", batch.actions_before + action + 1),
        ("problem", batch.problem.take(step)),
        ("step", batch.step_name.take(step)),
        ("attempt", actions.attempt[action]),
        ("seconds", actions.seconds[action]),
        *batch.condition("Condition Name", step),
    ]


def answers(batch: Batch) -> Columns:
    """The least that a plain log can hold: one row for each step and KC, in order."""
    step, slot = batch.per_kc(np.arange(len(batch.steps)))
    return [
        ("student_id", batch.student.take(step)),
        ("kc", batch.kc(batch.steps["kc"][step, slot])),
        ("correct", batch.steps["correct"][step].astype(np.int8)),
        *batch.condition("Condition Name", step),
    ]


def true_states(batch: Batch, with_chances: bool) -> Columns:
    """Whether the KC was known at each opportunity, and whether it was learned just after."""
    step, slot = batch.per_kc(np.arange(len(batch.steps)))
    kc = batch.steps["kc"][step, slot]
    return [
        ("student_id", batch.student.take(step)),
        ("kc", kc + 1 if batch.numeric_ids else batch.kc(kc)),
        ("opportunity", batch.steps["opportunity"][step, slot]),
        ("known", batch.steps["known"][step, slot]),
        ("learned", batch.steps["learned"][step, slot]),
        *((f"true_{name}", batch.steps[name][step, slot]) for name in CHANCES if with_chances),
    ]


LAYOUTS: dict[str, Callable[[Batch], Columns]] = {
    layout.__name__: layout for layout in (datashop, assistments, plain, answers)
}


def _multiple_choice(steps: Records) -> Any:
    return steps["problem"] % 4 == 3


def _text(numbers: Ints) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def _joined(*parts: Any) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _named(names: list[str], codes: Any) -> pa.Array:
    return pa.array(names).take(codes.astype(np.int8))


def _hex_ids(count: int, rng: np.random.Generator) -> pa.Array:
    digits = pa.py_buffer(rng.bytes(16 * count).hex().encode())
    offsets = pa.py_buffer(32 * np.arange(count + 1, dtype=np.int32))
    return pa.StringArray.from_buffers(count, offsets, digits)
