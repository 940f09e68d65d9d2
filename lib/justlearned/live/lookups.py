"""A model's tables of items and students, indexed for one action at a time."""

from justlearned.detector.designs import PROBLEM_EFFECTS
from justlearned.detector.students import student_hash
from justlearned.features.timing import LEAST_SD
from justlearned.features.values import Row
from justlearned.model import Model
from justlearned.tables.declaration import Rows

_NO_EFFECTS = dict.fromkeys(PROBLEM_EFFECTS)


class Lookups:
    def __init__(self, model: Model[Rows]) -> None:
        tables = model.lookups
        self._folds = {row["student_hash"]: row["fold"] for row in tables["training_students"]}
        self._norms = {
            (it["hierarchy"], it["problem"], it["step"], it["kc"]): it
            for it in tables["time_norms"]
        }
        self._effects = {
            (it["kc"], it["problem"], it["step"], it["correct"]): it
            for it in tables["problem_effects"]
        }

    def fold(self, student_id: str) -> int | None:
        return self._folds.get(student_hash(student_id))

    def seconds_z(self, action: Row, kcs: list[str]) -> float | None:
        own = self._norms.get((action["hierarchy"], action["problem"], action["step"], None))
        norm = own or self._norms.get((None, None, None, kcs[0] if kcs else None))
        if action["seconds"] is None or not norm or (norm["sd"] or 0) <= LEAST_SD:
            return None
        return float((action["seconds"] - norm["mean"]) / norm["sd"])

    def problem_effects(self, kc: str, action: Row, correct: int, fold: int | None) -> Row:
        effects = self._effects.get((kc, action["problem"], action["step"], correct))
        pick = -1 if fold is None else fold
        return {name: effects[name][pick] for name in PROBLEM_EFFECTS} if effects else _NO_EFFECTS
