"""The live detector."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from justlearned.detector.context import CONTEXT
from justlearned.detector.scorers import Scorer
from justlearned.errors import JustLearnedError
from justlearned.features.timing import LONGEST_SECONDS
from justlearned.features.values import Row
from justlearned.kernels.tracing import after_studying, first_belief
from justlearned.live import sequence
from justlearned.live.adjusted import AdjustedPredictor
from justlearned.live.history import History
from justlearned.live.lookups import Lookups
from justlearned.live.sequence import Data
from justlearned.live.stored import load_model
from justlearned.live.tracing import as_belief, trace_step
from justlearned.logs.single_rows import RowReader
from justlearned.model import Model
from justlearned.tables.declaration import Rows


class Estimate(NamedTuple):
    kc: str
    opportunity: int
    p_known_after: float
    p_j: float
    revised: bool
    """True if this replaces the estimate given at an earlier action on the same step."""
    p_correct_adjusted: float | None
    """The chance that the adjusted model gave the step's first answer of being right."""


class LiveDetector:
    """Knowledge and P(J) for one action at a time, equal to what a batch run would give."""

    def __init__(self, model: Model[Rows]) -> None:
        finals = {name: scorer for (name, fold), scorer in model.scorers.items() if fold is None}
        self._model, self._lookups = model, Lookups(model)
        self._detector = finals[model.detector or ""]
        _refuse_looking_ahead(self._detector, model)
        self._context = {name: it for name, it in finals.items() if name.startswith("context_")}
        items = model.lookups["adjusted_items"]
        self._adjusted = AdjustedPredictor(model.adjusted, items) if model.adjusted else None
        self._reader = RowReader(model.settings.input)
        self._history = History([it for it in model.features if not it.looks_ahead])
        self._students: dict[str, Data] = {}

    @classmethod
    def load(
        cls, place: str | Path, storage_options: dict[str, str] | None = None
    ) -> "LiveDetector":
        """From the folder of a run's tables. `storage_options` go to `deltalake`."""
        return cls(load_model(place, storage_options))

    def observe(self, row: Mapping[str, object]) -> list[Estimate]:
        """Take one row of a plain log, and return an estimate for each KC of its step.

        A retry or hint revises the estimates until the student starts another step. After that
        they are final, so a return to the step gives none, as does an ungraded or repeated row.
        """
        action = self._reader.read(row)
        if not (action["outcome"] or action["is_study"]):
            return []
        student = self._students.get(action["student_id"]) or self._meet(action["student_id"])
        if action["is_study"]:
            sequence.note_study(student, action, self._model.settings.input.multi_kc)
            return []
        if not sequence.admit(student, action, self._model.settings.input.duplicates):
            return []
        number, kcs = sequence.place_in_step(student, action, self._model.settings.input.multi_kc)
        self._complete(action, student["n_actions"], number, kcs)
        states = [student["kcs"].setdefault(kc, {"totals": {}}) for kc in kcs]
        self._history.note_recent(student["totals"], action)
        if action["is_first"]:
            student["latest"] = number
            student["open"] = self._open_step(student, action, kcs, states)
        self._history.note_earlier(student["totals"], [s["totals"] for s in states], action)
        if number != student["latest"]:
            return []
        steps = zip(student["open"], states, strict=True)
        return [self._estimate(step, state, action) for step, state in steps]

    def save(self, student_id: object = None) -> str:
        """One student's state, or every student's, as JSON."""
        known = self._students.keys()
        ids = known if student_id is None else known & {self._reader.student(student_id)}
        students = {each: self._students[each] for each in ids}
        return json.dumps({"model": self._model.trained_by, "students": students}, allow_nan=False)

    def restore(self, saved: str) -> None:
        """Carry on from `save`. Other students' states are kept."""
        state = json.loads(saved)
        if state["model"] != self._model.trained_by:
            raise JustLearnedError(
                f"This state was made with the model of run {state['model']}, not "
                f"{self._model.trained_by}. Load that model, or replay the student's actions."
            )
        self._students |= state["students"]

    def forget(self, student_id: object) -> None:
        """Free a student's memory, as after `save`."""
        self._students.pop(self._reader.student(student_id), None)

    def _meet(self, student_id: str) -> Data:
        student: Data = {
            "fold": self._lookups.fold(student_id),
            "n_actions": 0,
            "last": None,
            "steps": {},
            "kcs": {},
            "totals": {},
        }
        return self._students.setdefault(student_id, student)

    def _complete(self, action: Data, action_number: int, step_number: int, kcs: list[str]) -> None:
        """Adds the fields that the roll-up and the time norms add in a batch."""
        for name in ("seconds", "step_seconds"):
            if action[name] is not None and not 0 <= action[name] <= LONGEST_SECONDS:
                action[name] = None
        action["action_number"], action["is_first"] = action_number, action_number == step_number
        action["epoch"], action["seconds_z"] = action["time"], self._lookups.seconds_z(action, kcs)

    def _open_step(
        self, student: Data, action: Row, kcs: list[str], states: list[Data]
    ) -> list[Data]:
        if not kcs:
            return []
        shared = self._history.at_first_action(student["totals"], action)
        shared["correct"] = correct = int(action["outcome"] == "correct")
        steps = [shared | {"kc": kc} for kc in kcs]
        for step, state in zip(steps, states, strict=True):
            self._history.before_on_kc(step, state["totals"], action)
            self._first_pass(step, state, action)
            step |= self._lookups.problem_effects(step["kc"], action, correct, student["fold"])
        totals = [state["totals"] for state in states]
        if self._adjusted:
            self._adjusted.predict(student["totals"], steps, totals, action)
        self._history.note_traced(student["totals"], steps, totals, action["action_number"])
        return steps

    def _first_pass(self, step: Data, state: Data, action: Row) -> None:
        settings = self._model.settings
        kept = action["kept"] or {}
        classes = {name: kept.get(name, action.get(name)) for name in settings.bkt.class_columns}
        own = self._model.parameters.for_step(step["kc"], classes, state.get("classes"))
        prior, step["learn"], step["guess"], step["slip"], step["forget"], _ = own
        before = state.get("belief") or first_belief(prior)
        in_context = state.get("in_context") or before
        if trials := state.pop("studies", None):
            studied = self._model.parameters.p_learned_studying(step["kc"], len(trials))
            before, in_context = (
                after_studying(as_belief(it), studied) for it in (before, in_context)
            )
        step["opportunity"] = state["opportunity"] = state.get("opportunity", 0) + 1
        step["p_correct"] = before[0] * (1 - own.slip) + before[1] * own.guess
        step["before_in_context"] = in_context
        state["classes"] = classes
        state["belief"] = trace_step(
            before, step, self._student_prior(step), settings.label.reading
        )

    def _student_prior(self, step: Row) -> float:
        if step["opportunity"] > 1:
            return math.nan
        return self._model.parameters.student_prior(step["kc"], step["correct"])

    def _estimate(self, step: Data, state: Data, action: Row) -> Estimate:
        self._history.note_on_step(step, action)
        if self._context:
            step = self._second_pass(step, state)
        p_j = _score(self._detector, step)
        known, revised = step["p_known_after"], not action["is_first"]
        predicted = step.get("p_correct_adjusted")
        return Estimate(step["kc"], step["opportunity"], known, p_j, revised, predicted)

    def _second_pass(self, first: Data, state: Data) -> Data:
        settings = self._model.settings
        step = first | {name: _score(scorer, first) for name, scorer in self._context.items()}
        for name in self._context:
            step[name.removeprefix("context_")] = CONTEXT[settings.bkt.contextual][name].of(step)
        before, prior = first["before_in_context"], self._student_prior(step)
        state["in_context"] = trace_step(before, step, prior, settings.label.reading)
        return step


def _refuse_looking_ahead(detector: Scorer, model: Model[Rows]) -> None:
    ahead = (feature.name for feature in model.features if feature.looks_ahead)
    if used := [name for name in ahead if name in detector.design.columns]:
        raise JustLearnedError(
            f"This detector reads {', '.join(used)}, which only the next step can tell. "
            "Train with detector.model = enhanced for live use."
        )


def _score(scorer: Scorer, step: Row) -> float:
    columns = np.array([[step[name] for name in scorer.design.columns]], np.float64)
    return float(scorer.score(columns)[0])
