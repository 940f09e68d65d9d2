"""Looks for hints and retries in the columns that are not read."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from justlearned.errors import JustLearnedError
from justlearned.logs.actions import find_actions
from justlearned.logs.choices.repeats import look_like_retries
from justlearned.logs.choices.sample import Sample, texts, unread_texts
from justlearned.logs.columns import Mask, codes_of, sorted_by
from justlearned.logs.formats import NAMES_A_PROBLEM
from justlearned.logs.header import key
from justlearned.logs.reader import Reader, Rows
from justlearned.logs.values.numbers import count, flag
from justlearned.settings.input import InputSettings
from justlearned.text import set_option

_MOST_KINDS_OF_EVENT = 30
_names_a_try = re.compile("attempt|try|tries|submission").search
_names_a_task = re.compile(f"{NAMES_A_PROBLEM.pattern}|step|content|activity|^qid$").search
_says_hint = re.compile("hint|help", re.IGNORECASE).search


def hint_column(
    samples: Sequence[Sample], settings: InputSettings
) -> tuple[str, tuple[str, ...]] | None:
    """Event logs leave a hint's outcome empty, and mark it in another column.

    This gives that column, and the values that mark a hint unless it holds yes and no.
    """
    layout = samples[0].layout
    is_graded = [text not in ("", *settings.missing) for text in texts(samples, "correct")]
    is_open = "help" in layout.format.columns and "help" not in {*layout.columns, *settings.columns}
    if all(is_graded) or not is_open:
        return None
    for name in layout.unused:
        cells = unread_texts(samples, name)
        on_answers = {cell for cell, graded in zip(cells, is_graded, strict=True) if graded}
        on_others = set(cells) - on_answers
        if _says_hint(name) and any(map(flag, on_others)) and not any(map(flag, on_answers)):
            return name, ()
        marks = sorted(filter(_says_hint, on_others))
        if marks and len(set(cells)) <= _MOST_KINDS_OF_EVENT:
            return name, tuple(marks)
    return None


def refuse_unread_retries(sample: Sample, reader: Reader) -> None:
    """Retries would pass for steps if the column that shows them had a name of its own."""
    layout, repeats = sample.layout, reader.settings.repeats
    if repeats == "steps" or layout.grain(repeats) != "step":
        return
    if repeats:
        raise JustLearnedError(
            f"input.repeats=retries needs to know each row's problem, and {layout.source} does not "
            "say. Name its column: --set input.columns.problem=NAME"
        )
    steps = {layout.name_at(at): at for at in layout.columns.get("step", ())}
    suspects = {name: at for name, at in layout.unused.items() if _names_a_try(key(name))}
    if not layout.has("problem"):
        suspects |= {
            name: at for name, at in layout.unused.items() if _names_a_task(key(name))
        } | steps
    if not suspects or layout.is_rolled_up:
        return
    fields = Rows(reader, sample.cells())
    rows = find_actions(fields, fields.are("used")).leading
    rows = rows[sorted_by(codes_of(fields, rows, "student_id"))]
    is_same_student = np.diff(codes_of(fields, rows, "student_id")) == 0
    is_right = fields["outcome"].equals("correct")[rows[:-1]]
    for name, at in suspects.items():
        for again, remedy in _signs(name, np.array(sample.at(at), object)[rows]):
            if look_like_retries(again & is_same_student, is_right):
                raise JustLearnedError(
                    f"The column {name!r} of {layout.source} shows retries, which would count as "
                    f"steps. {remedy}. If each row is a step of its own, --set input.repeats=steps."
                )


def _signs(name: str, cells: NDArray[np.object_]) -> list[tuple[Mask, str]]:
    """The ways in which a column may say that each row goes again, with the remedy for each."""
    if not _names_a_try(key(name)):
        return [
            (cells[1:] == cells[:-1], f"Read it with {set_option('input.columns.problem', name)}")
        ]
    counts = np.array([count(cell) or 0 for cell in cells])
    if len(marks := set(cells)) == 2 and counts.max() < 2:
        remedy = "Add a column `attempt` that is 1 for a first try and 2 for a retry"
        return [(cells[1:] == mark, remedy) for mark in marks]
    return [(np.diff(counts) == 1, f"Read it with {set_option('input.columns.attempt', name)}")]
