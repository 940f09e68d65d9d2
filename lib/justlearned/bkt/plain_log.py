"""Rolls a pandas plain log up into steps and sequences, as the Spark stages do for files."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from justlearned.bkt.cells import Cells
from justlearned.bkt.practice import Practice, joint_codes, positions_of, run_starts, starts_of
from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Indices
from justlearned.kernels.prefix_tree import Sequences
from justlearned.logs.formats.format import IDENTIFYING, NO_KC
from justlearned.logs.names import tidy
from justlearned.logs.outcomes import meaning
from justlearned.settings import Settings
from justlearned.settings.input import InputSettings

_SCORES = {"correct": 1.0, "incorrect": 0.0, "hint": 0.0, "ignore": np.nan, None: None}
_DESCRIBING = (*IDENTIFYING, "correct", "help")


def from_plain_log(frame: pd.DataFrame, settings: Settings) -> Practice:
    if settings.input.where:
        raise JustLearnedError("input.where is SQL and needs Spark. Filter the frame instead.")
    cells = Cells(frame, settings.input)
    student, student_names = cells.coded("student_id")
    graded, right = _outcomes(cells, settings.input)
    _require(cells, "student_id", graded & (student == student_names.index(None)))
    rows, kc, kcs = _steps(cells, student, _in_order(cells, graded), right, settings.input)
    order = _sorted_by(kc, student[rows])
    rows, kc = rows[order], kc[order]
    starts = run_starts(kc, student[rows])
    kc_starts = run_starts(kc[starts[:-1]])
    once = np.ones(len(starts) - 1, np.int64)
    return Practice(
        [kcs[code] for code in kc[starts[kc_starts[:-1]]]],
        Sequences(right[rows].astype(np.int8), starts, once, kc_starts),
        {name: _classes(cells, name, rows) for name in settings.bkt.class_columns},
    )


def _steps(
    cells: Cells, student: Indices, rows: Indices, right: NDArray[np.bool_], settings: InputSettings
) -> tuple[Indices, Indices, list[str]]:
    """For each step and KC, in order: its first row, and the KC's place in the sorted names."""
    first_of_action = _first_rows_of_actions(cells, student, rows)
    first_of_step = _first_rows_of_steps(cells, student, rows, first_of_action)
    step, kc, kcs = _tags(cells, rows, settings)
    if not len(step):
        raise JustLearnedError("The frame has no graded step with a KC: there is nothing to fit.")
    if (first_of_step != np.arange(len(rows))).any():
        step, kc = _kcs_of_steps(first_of_step[step], kc, right[rows[first_of_action[step]]])
    if settings.multi_kc == "combine":
        step, kc, kcs = _combined(step, kc, kcs)
    return rows[step], kc, kcs


def _outcomes(cells: Cells, settings: InputSettings) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which rows are graded actions, and which are right answers."""
    expected = "0 or 1, a score between them, or a word such as correct, incorrect or hint"
    score = cells.read("correct", lambda text: _SCORES[meaning(text, settings)], expected)
    asked = cells.flags("help")
    graded = ~np.isnan(score) | asked
    if settings.main_problems_only:
        graded &= ~cells.flags("scaffold")
    return graded, (score == 1) & ~asked


def _require(cells: Cells, name: str, missing: NDArray[np.bool_]) -> None:
    if missing.any():
        cells.refuse(name, missing, "a value in every graded row")


def _in_order(cells: Cells, graded: NDArray[np.bool_]) -> Indices:
    """The graded rows by time, then order, then position. A wholly empty column is unused."""
    rows = np.flatnonzero(graded)
    for name in ("order", "time"):
        if name in cells:
            key = cells.times() if name == "time" else cells.numbers(name)
            if not np.isnan(key).all():
                _require(cells, name, graded & np.isnan(key))
                rows = rows[np.argsort(key[rows], kind="stable")]
    return rows


def _first_rows_of_actions(cells: Cells, student: Indices, rows: Indices) -> Indices:
    """A student's rows are one action with several KCs if they share an `action_id`, or if the log
    has none, if they share an `order` and all else that describes an action."""
    own = np.arange(len(rows))
    if "action_id" in cells:
        action, names = cells.coded("action_id")
        alike, named = joint_codes(student[rows], action[rows]), action[rows] != names.index(None)
    elif "order" in cells:
        order = cells.numbers("order")[rows]
        if (order[1:] > order[:-1]).all():
            return own
        alike, named = joint_codes(student[rows], pd.factorize(order)[0] + 1), ~np.isnan(order)
        if alike.max() + 1 == len(rows):
            return own
        alike = joint_codes(alike, *(cells.coded(n)[0][rows] for n in _DESCRIBING if n in cells))
    else:
        return own
    return np.where(named, _first_alike(alike), own)


def _first_rows_of_steps(
    cells: Cells, student: Indices, rows: Indices, first_of_action: Indices
) -> Indices:
    """Attempt 1 starts a step. Other actions join the latest on their problem and step name."""
    if "attempt" not in cells:
        return first_of_action
    names = [
        cells.coded(name)[0][rows] for name in ("hierarchy", "problem", "step") if name in cells
    ]
    place = joint_codes(student[rows], *names)
    opens = (cells.numbers("attempt")[rows] == 1) & (first_of_action == np.arange(len(rows)))
    view = pd.Series(opens).groupby(place).cumsum().to_numpy(np.int64)
    return _first_alike(joint_codes(place, view))[first_of_action]


def _first_alike(codes: Indices) -> Indices:
    return np.unique(codes, return_index=True)[1][codes]


def _tags(
    cells: Cells, rows: Indices, settings: InputSettings
) -> tuple[Indices, Indices, list[str]]:
    """For each KC on each row: the row's place in `rows`, and the KC's in the sorted names."""
    cell, texts = cells.coded("kc")
    listed = [_kcs_in(text, settings) for text in texts]
    names = sorted({name for kcs in listed for name in kcs})
    numbers = {name: number for number, name in enumerate(names)}
    flat = np.array([numbers[name] for kcs in listed for name in kcs], np.int64)
    sizes, cell = np.array([len(kcs) for kcs in listed]), cell[rows]
    if (sizes[cell] == 1).all():  # the usual case, at a third of the cost
        return np.arange(len(rows)), flat[starts_of(sizes)[cell]], names
    tagged = np.repeat(np.arange(len(rows)), sizes[cell])
    return tagged, flat[positions_of(starts_of(sizes)[cell], sizes[cell])], names


def _kcs_in(text: str | None, settings: InputSettings) -> list[str]:
    parts = (text or "").split(settings.kc_separator) if settings.kc_separator else [text or ""]
    return sorted({tidy(part) for part in parts} - {"", NO_KC, *settings.missing})


def _kcs_of_steps(step: Indices, kc: Indices, right: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """A step has the KCs of its right answers, or if those have none, of all its actions."""
    counted = right | ~np.isin(step, step[right])
    width = kc.max(initial=0) + 1
    return np.divmod(np.unique(step[counted] * width + kc[counted]), width)


def _combined(step: Indices, kc: Indices, kcs: list[str]) -> tuple[Indices, Indices, list[str]]:
    """Each step's KCs as one joint KC."""
    joint = pd.Series(np.array(kcs, object)[kc]).groupby(step).agg("~~".join)
    codes, names = pd.factorize(joint, sort=True)
    return joint.index.to_numpy(), codes, list(names)


def _sorted_by(*keys: Indices) -> Indices:
    """A stable order. NumPy sorts keys of up to 16 bits by radix, several times faster."""
    return np.lexsort([key.astype(np.min_scalar_type(key.max())) for key in reversed(keys)])


def _classes(cells: Cells, name: str, rows: Indices) -> "pd.Categorical":
    codes, texts = cells.coded(name)
    return pd.Categorical([text or "" for text in texts])[codes[rows]]
