"""Reads a file of outside scores, such as a post-test: one `student_id` and `score` a row."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from justlearned.errors import JustLearnedError
from justlearned.logs.files.head import Head, whole_file
from justlearned.logs.header import Header
from justlearned.logs.missing_scores import missing_codes
from justlearned.logs.values import numbers
from justlearned.logs.values.names import tidy
from justlearned.settings.input import InputSettings

Codes = Collection[str | float] | str | float | None
_COLUMNS = ("student_id", "score")


class Scores(NamedTuple):
    by_student: dict[str, float | None]
    """None where the cell is empty, or holds a code for no score."""
    coded: list[float]
    """Each such code, as often as it came."""


def read_scores(path: str | Path, settings: InputSettings, missing: Codes = None) -> Scores:
    """-999 and its like stand for no score. `missing` lists any further codes that do."""
    listed = [missing] if isinstance(missing, str | int | float) else missing or ()
    given = [code.strip() for each in listed for code in str(each).split(",")]
    head = whole_file(path, InputSettings(columns={"score": "score"}, encoding=settings.encoding))
    comma = settings.decimal_comma
    if comma is None and head.separator != ";":
        comma = False
    scores: dict[str, float | None] = {}
    for student, text in _pairs(path, head, settings):
        if not student or student in scores:
            problem = f"student {student!r} twice" if student else "a score with no student"
            raise JustLearnedError(f"{path} has {problem}. Give one row for each student.")
        scores[student] = numbers.number(text.removesuffix("%").strip(), comma)
        if scores[student] is None and text and text not in (*settings.missing, *given):
            raise JustLearnedError(f"{path} has the score {text!r}. Give a number, or nothing.")
    values = [score for score in scores.values() if score is not None]
    codes = {code for text in given if (code := numbers.number(text, False)) is not None}
    codes |= missing_codes(
        [each for each in values if each not in codes], str(path), missing is None
    )
    by_student = {student: None if score in codes else score for student, score in scores.items()}
    return Scores(by_student, [value for value in values if value in codes])


def _pairs(path: str | Path, head: Head, settings: InputSettings) -> Iterator[tuple[str, str]]:
    header = Header(head.names)
    for name in _COLUMNS:
        if not header.find(name):
            raise JustLearnedError(f"{path} {header.lacks(name)} It needs student_id and score.")
    for row in head.sample:
        cells = row + [""] * len(head.names)
        student, score = (tidy(cells[header.find(it)[0]], settings.exact_spaces) for it in _COLUMNS)
        if student or score:
            yield student, score
