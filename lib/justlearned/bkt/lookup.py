"""Finds a step's parameters in a fitted model's two tables, fast enough to call at every step."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from justlearned.settings.knowledge import NEAREST_TO_CERTAIN, BktSettings
from justlearned.tables.knowledge import PARAMETERS, STUDENT_PRIOR, STUDY_LEARN

Row = Mapping[str, Any]


class StepParameters(NamedTuple):
    prior: float
    learn: float
    guess: float
    slip: float
    forget: float
    pooled: bool
    """Whether the model never saw the KC."""


def class_name(value: object) -> str:
    """A class column's value as Spark casts it to text. No value is a class like any other."""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None or value != value else str(value)


class Parameters:
    """A fitted model. An unseen class gets its KC's value, and an unseen KC the pooled values."""

    def __init__(
        self, kc_params: Iterable[Row], class_params: Iterable[Row], settings: BktSettings
    ) -> None:
        self.settings, kc_params = settings, list(kc_params)
        # A KC with no such rate has None, or NaN.
        self._study_learn = {
            it["kc"]: it[STUDY_LEARN] for it in kc_params if (it.get(STUDY_LEARN) or 0) > 0
        }
        self._kcs = {
            row["kc"]: StepParameters._make([*(row[name] for name in PARAMETERS), False])
            for row in kc_params
        }
        self._values: dict[tuple[str | None, str, str | None, str | None], float] = {
            (row["kc"], row["parameter"], row["previous_class"], row["class"]): row["value"]
            for row in class_params
        }
        pooled = [self._values[None, name, None, None] for name in PARAMETERS]
        self._pooled = StepParameters._make([*pooled, True])

    def for_step(
        self, kc: str, classes: Row | None = None, previous: Row | None = None
    ) -> StepParameters:
        """`classes` holds the step's `settings.class_columns`, and `previous` those of the
        student's previous opportunity on the KC, if there was one."""
        settings, values = self.settings, self._values
        own = self._kcs.get(kc)
        if own is None:
            return self._pooled._replace(**settings.fixed_for(kc))  # type: ignore[arg-type]
        if not classes:
            return own
        prior, learn, guess, slip, forget, _ = own
        if column := settings.guess_slip_by:
            name = class_name(classes[column])
            guess = values.get((kc, "guess", None, name), guess)
            slip = values.get((kc, "slip", None, name), slip)
        if column := settings.learn_column:
            before = class_name(previous[column]) if settings.learn_by_pair and previous else None
            learn = values.get((kc, "learn", before, class_name(classes[column])), learn)
        return StepParameters(prior, learn, guess, slip, forget, False)

    def p_learned_studying(self, kc: str, n_trials: int) -> float:
        """P(an unknown KC is learned in this many study trials)."""
        p_learned = 1 - (1 - self._study_learn.get(kc, 0.0)) ** n_trials
        return float(min(p_learned, 1 - NEAREST_TO_CERTAIN))

    def student_prior(self, kc: str, first_answer: int) -> float:
        """P(known at the first opportunity | its answer), or NaN to leave it to Bayes' rule."""
        return self._values.get((kc, STUDENT_PRIOR, None, str(int(first_answer))), math.nan)
