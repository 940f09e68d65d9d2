"""For whole students' rows in memory: their actions in order, and the steps that these form."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from justlearned.kernels.arrays import Floats, Indices, positions_of, starts_of
from justlearned.logs.columns import Column, Fields, Mask, codes_of, joint_codes, sorted_by
from justlearned.logs.values.names import BETWEEN_KCS

ORDER = ("time", "sequence", "sequence_rest")
PROBLEM = ("student_id", "hierarchy", "problem")
PROBLEM_STEP = (*PROBLEM, "step")


class Actions(NamedTuple):
    rows: Indices
    """The graded rows in order, without duplicates."""
    first: Indices
    """For each, the place in `rows` of the first row of its action."""
    duplicates: Indices

    @property
    def leading(self) -> Indices:
        """The first row of each action."""
        return np.extract(self.first == np.arange(len(self.rows)), self.rows)


class Steps(NamedTuple):
    rows: Indices
    """The first row of each step, once for each of its KCs, in order."""
    kc: Indices
    kcs: list[str]
    first_rows: Indices
    """For each of `Actions.rows`, the first row of its step."""


def find_actions(fields: Fields, used: Mask, by_order: bool = False) -> Actions:
    """`by_order` says that ids are made from the order, and so need not be made if none recurs."""
    rows = np.flatnonzero(used & ~fields["outcome"].equals(None))
    keys = order_keys(fields)
    rows = in_order(keys, rows)
    own = np.arange(len(rows))
    if "action_id" not in fields or (by_order and not _has_ties(fields, rows, keys)):
        return Actions(rows, own, rows[:0])
    by_id = _first_alike(codes_of(fields, rows, "student_id", "action_id"))
    action = np.where(fields["action_id"].equals(None)[rows], own, by_id)
    is_new = _first_alike(joint_codes(action, codes_of(fields, rows, "kc"))) == own
    return Actions(rows[is_new], _first_alike(action[is_new]), rows[~is_new])


def order_keys(fields: Fields) -> list[Floats]:
    """Those of `ORDER` that the log fills. A row that lacks one comes first."""
    columns = (fields[name] for name in ORDER if name in fields)
    filled = (it for it in columns if it.values.null_count < len(it.values))
    return [np.nan_to_num(column.numbers(), nan=-np.inf) for column in filled]


def in_order(keys: list[Floats], rows: Indices) -> Indices:
    return rows[np.lexsort([key[rows] for key in reversed(keys)])] if keys else rows


def find_steps(fields: Fields, actions: Actions, grain: str, multi_kc: str) -> Steps:
    rows, first = actions.rows, actions.first
    step, kc, kcs = tags(fields["kc"], rows)
    first_of_step = first if grain == "step" else _first_of_steps(fields, actions, grain)
    if len(step) and (first_of_step != np.arange(len(rows))).any():
        # A step has the KCs of its right answers, or if those have none, of all its actions.
        is_right, step = fields["outcome"].equals("correct")[rows[first[step]]], first_of_step[step]
        counted = is_right | ~np.isin(step, step[is_right])
        step, kc = np.divmod(np.unique(step[counted] * len(kcs) + kc[counted]), len(kcs))
    if multi_kc == "combine":
        joint = pd.Series(np.array(kcs, object)[kc]).groupby(step).agg("~~".join)
        kc, names = pd.factorize(joint, sort=True)
        step, kcs = joint.index.to_numpy(), list(names)
    return Steps(rows[step], kc, kcs, rows[first_of_step])


def starts_a_step(attempt: Any, outcome: Any, last_attempt: Any = 1, last_outcome: Any = "") -> Any:
    """Attempt 1 starts a step, unless the last action on that problem step had attempt 0.

    Attempt 0 starts one too. Some tutors give it to every hint, so beside a hint it starts one only
    if the last action solved the step. This takes one action's values, or arrays of them.
    """
    has_no_hint = (outcome != "hint") & (last_outcome != "hint")
    from_zero = (attempt == 0) & ((last_outcome == "correct") | has_no_hint)
    return ((attempt == 1) & (last_attempt != 0)) | from_zero


def later_attempts(fields: Fields, rows: Indices) -> tuple[Indices, Mask]:
    """An order of `rows` by problem step, and in it, whether each joins the step before it."""
    place = codes_of(fields, rows, *PROBLEM_STEP)
    order, joins = sorted_by(place), np.zeros(len(rows), bool)
    attempt, outcome = (
        fields["attempt"].numbers()[rows[order]],
        fields["outcome"].objects()[rows[order]],
    )
    starts = starts_a_step(attempt[1:], outcome[1:], attempt[:-1], outcome[:-1])
    joins[1:] = (np.diff(place[order]) == 0) & ~starts
    return order, joins


def _has_ties(fields: Fields, rows: Indices, keys: list[Floats]) -> bool:
    if not np.logical_and.reduce([key[rows[1:]] == key[rows[:-1]] for key in keys]).any():
        return False
    return not pd.Index(codes_of(fields, rows, "student_id", *ORDER)).is_unique


def _first_of_steps(fields: Fields, actions: Actions, grain: str) -> Indices:
    """For each row, the place of the first row of its step."""
    leads, rows = np.unique(actions.first), actions.leading
    view = np.zeros(len(rows), np.int64)
    if grain == "view":
        view = codes_of(fields, rows, "student_id", "problem_view")
    elif grain == "attempt":
        order, joins = later_attempts(fields, rows)
        view[order] = np.cumsum(~joins)
    else:
        order = sorted_by(codes_of(fields, rows, "student_id"))
        view[order[1:]] = np.cumsum(np.diff(codes_of(fields, rows[order], *PROBLEM)) != 0)
    first = np.zeros(len(actions.rows), np.int64)
    first[leads] = leads[_first_alike(joint_codes(codes_of(fields, rows, *PROBLEM_STEP), view))]
    return first[actions.first]


def tags(column: Column, rows: Indices) -> tuple[Indices, Indices, list[str]]:
    """For each KC on each row: the row's place in `rows`, and the KC's in the sorted names."""
    texts: list[str | None] = column.values.to_pylist()
    listed = [text.split(BETWEEN_KCS) if text else [] for text in texts]
    names = sorted({name for kcs in listed for name in kcs})
    numbers = {name: number for number, name in enumerate(names)}
    flat = np.array([numbers[name] for kcs in listed for name in kcs], np.int64)
    sizes, cell = np.array([len(kcs) for kcs in listed], np.int64), column.codes[rows]
    if (sizes == 1).all():  # the usual case, at a third of the cost
        return np.arange(len(rows)), flat[cell], names
    tagged = np.repeat(np.arange(len(rows)), sizes[cell])
    return tagged, flat[positions_of(starts_of(sizes)[cell], sizes[cell])], names


def _first_alike(codes: Indices) -> Indices:
    _, first, alike = np.unique(codes, return_index=True, return_inverse=True)
    return first[alike]
