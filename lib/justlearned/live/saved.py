"""Checks students' state that comes back from storage."""

import json
from typing import Any

from pydantic import BaseModel, ValidationError

from justlearned.errors import JustLearnedError
from justlearned.live.sequence import Data


class _Kc(BaseModel):
    totals: dict[str, Any]
    opportunity: int = 0
    belief: tuple[float, float, float] | None = None


class _Student(BaseModel):
    fold: int | None
    n_actions: int
    last: dict[str, Any] | None
    steps: dict[str, list[Any]]
    kcs: dict[str, _Kc]
    totals: dict[str, Any]


class _Saved(BaseModel):
    model: str
    students: dict[str, _Student]


def saved_students(saved: str | bytes, trained_by: str) -> dict[str, Data]:
    try:
        model = _Saved.model_validate_json(saved, strict=True).model
    except ValidationError as error:
        # Only the kind of fault, since its place and value would name a student.
        raise JustLearnedError(
            f"This is not a state that `save` made ({error.errors()[0]['type']}). Give its whole "
            "text, or replay the student's actions."
        ) from None
    if model != trained_by:
        raise JustLearnedError(
            f"This state was made with the model of run {model}, not {trained_by}. Load that "
            "model, or replay the student's actions."
        )
    return dict(json.loads(saved)["students"])
