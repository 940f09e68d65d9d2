"""The live detector."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean

import numpy as np

from justlearned.detector.context import CONTEXT
from justlearned.detector.scorers import Scorer
from justlearned.errors import JustLearnedError
from justlearned.features.timing import LONGEST_SECONDS
from justlearned.features.values import Row
from justlearned.kernels.tracing import Belief, after_studying, first_belief
from justlearned.kernels.wheel_spinning import OPENING, spins_wheels
from justlearned.live import sequence
from justlearned.live.adjusted import AdjustedPredictor
from justlearned.live.estimates import Chance, Estimate, Knowledge
from justlearned.live.history import History
from justlearned.live.lookups import Lookups
from justlearned.live.saved import saved_students
from justlearned.live.sequence import Data
from justlearned.live.stored import load_model
from justlearned.live.tracing import as_belief, p_correct, trace_step
from justlearned.logs.single_rows import RowReader
from justlearned.model import Model
from justlearned.tables.declaration import Rows

_NO_STUDENT: Data = {"kcs": {}, "totals": {}}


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

    def knowledge(self, student_id: object) -> dict[str, Knowledge]:
        """The student's standing on each KC that they have met. It records nothing."""
        states = self._students.get(self._reader.student(student_id), _NO_STUDENT)["kcs"]
        standings = {}
        for kc, state in states.items():
            own = self._model.parameters.for_step(kc)
            known = self._beliefs(kc, state, own.prior)[1][0]
            progress = self._progress(state, known)
            standings[kc] = Knowledge(state.get("opportunity", 0), known, *progress, own.pooled)
        return standings

    def chances(
        self, student_id: object, candidates: Iterable[Mapping[str, object]]
    ) -> list[Chance]:
        """For each candidate, as if it came next. It records nothing.

        A candidate is a row with no student or outcome, such as `{"kc": "area", "problem": "p7"}`.
        """
        student = self._students.get(self._reader.student(student_id), _NO_STUDENT)
        rows = ({**row, "student_id": student_id, "correct": "correct"} for row in candidates)
        return [self._chance(student, self._reader.read(row)) for row in rows]

    def save(self, student_id: object = None) -> str:
        """One student's state, or every student's, as JSON."""
        known = self._students.keys()
        ids = known if student_id is None else known & {self._reader.student(student_id)}
        students = {each: self._students[each] for each in ids}
        return json.dumps({"model": self._model.trained_by, "students": students}, allow_nan=False)

    def restore(self, saved: str) -> None:
        """Carry on from `save`. Other students' states are kept."""
        self._students |= saved_students(saved, self._model.trained_by)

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

    def _chance(self, student: Data, action: Data) -> Chance:
        if not (kcs := sequence.own_kcs(action, self._model.settings.input.multi_kc)):
            raise JustLearnedError(
                f"The candidate {action['problem'] or 'row'} has no KC. Give it one."
            )
        by_bkt, adjusted, pooled = [], [], False
        for kc in kcs:
            state = student["kcs"].get(kc, {"totals": {}})
            own = self._model.parameters.for_step(kc, self._classes(action), state.get("classes"))
            by_bkt.append(p_correct(self._beliefs(kc, state, own.prior)[1][0], own.guess, own.slip))
            pooled |= own.pooled
            if self._adjusted:
                adjusted.append(
                    self._adjusted.chance(student["totals"], kc, state["totals"], action)[0]
                )
        return Chance(fmean(by_bkt), fmean(adjusted) if adjusted else None, pooled)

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
        classes = self._classes(action)
        own = self._model.parameters.for_step(step["kc"], classes, state.get("classes"))
        prior, step["learn"], step["guess"], step["slip"], step["forget"], _ = own
        before, step["before_in_context"] = self._beliefs(step["kc"], state, prior)
        opportunity, opening = state.get("opportunity", 0) + 1, state.get("opening", "")
        if len(opening) == opportunity - 1 < OPENING:
            state["opening"] = opening + str(step["correct"])
        state["n_wrong"] = state.get("n_wrong", 0) + 1 - step["correct"]
        step["opportunity"] = state["opportunity"] = opportunity
        step["p_correct"] = p_correct(before[0], own.guess, own.slip)
        state["classes"], state["studies"] = classes, 0
        state["belief"] = trace_step(
            before, step, self._student_prior(step), self._model.settings.label.reading
        )

    def _classes(self, action: Row) -> Data:
        kept, columns = action["kept"] or {}, self._model.settings.bkt.class_columns
        return {name: kept.get(name, action.get(name)) for name in columns}

    def _beliefs(self, kc: str, state: Data, prior: float) -> tuple[Belief, Belief]:
        """Before the next step on the KC: in the first pass, and in any contextual one."""
        first = state.get("belief") or first_belief(prior)
        second = state.get("in_context") or first
        if not (n_trials := state.get("studies")):
            return first, second
        studied = self._model.parameters.p_learned_studying(kc, n_trials)
        return after_studying(as_belief(first), studied), after_studying(as_belief(second), studied)

    def _progress(self, state: Data, p_known: float) -> tuple[bool, bool | None]:
        """`mastered` and `wheel_spinning`, as in `curves`."""
        has_right = state.get("opportunity", 0) > state.get("n_wrong", 0)
        is_mastered = has_right and p_known >= self._model.settings.curves.mastery
        return is_mastered, spins_wheels(state.get("opening", ""))

    def _student_prior(self, step: Row) -> float:
        if step["opportunity"] > 1:
            return math.nan
        return self._model.parameters.student_prior(step["kc"], step["correct"])

    def _estimate(self, first: Data, state: Data, action: Row) -> Estimate:
        self._history.note_on_step(first, action)
        step = self._second_pass(first, state) if self._context else first
        known = step["p_known_after"]
        return Estimate(
            *(step["kc"], step["opportunity"], known, _score(self._detector, step)),
            not action["is_first"],
            step.get("p_correct_adjusted"),
            p_correct(step["p_known_before"], first["guess"], first["slip"]),
            *self._progress(state, known),
            self._model.parameters.for_step(step["kc"]).pooled,
        )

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
