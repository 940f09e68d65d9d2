"""Refuses a log whose ids or orders would make real answers pass for duplicates."""

import numpy as np
import pandas as pd

from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Indices
from justlearned.logs.actions import ORDER, Actions
from justlearned.logs.columns import Fields, codes_of
from justlearned.logs.layout import Layout

CLOCK_SLACK = 60
"""Seconds by which two copies of a row may differ, since spreadsheets save only the minute."""


def refuse_shared_ids(are_shared: bool) -> None:
    if are_shared:
        raise JustLearnedError(
            "Different actions share an id, so real answers would be dropped as duplicates. "
            "Restore the ids, or take every row as an action: --set input.duplicates=keep. "
            "If the rows really are copies, --set input.duplicates=drop."
        )


def refuse_tied_orders(n_tied: int, n_duplicates: int) -> None:
    """`n_tied` rows share their student, KCs, time and order with a different answer.

    A few of those cannot explain many duplicates.
    """
    if 0 < n_duplicates <= 20 * n_tied:
        raise JustLearnedError(
            "Different answers share an order, so rows that agree may be copies or further "
            "answers. If they are copies, --set input.duplicates=drop. If they are answers, --set "
            "input.duplicates=keep, and ties go by file order. If the order starts again within a "
            "student and the file is in order, --set input.columns.order="
        )


def check_duplicates(fields: Fields, actions: Actions, layout: Layout) -> None:
    """For a log in memory. `spark.checks` makes the same tests."""
    rows = np.concatenate([actions.rows, actions.duplicates])
    if len(actions.leading) == len(rows):
        return
    rows = rows[~fields["action_id"].equals(None)[rows]]
    action = codes_of(fields, rows, "student_id", "action_id", "file_number")

    def spread(values: Indices, groups: Indices = action) -> "pd.Series[float]":
        by_group = pd.Series(values).groupby(groups)
        return by_group.transform("max") - by_group.transform("min")

    if layout.has("action_id"):
        differ = spread(codes_of(fields, rows, "student_id", "problem", "sequence", "outcome")) > 0
        if "time" in fields:
            by_time = spread(fields["time"].numbers()[rows] / 1e6)
            differ |= np.fmin(by_time, spread(fields["school_clock"].numbers()[rows])) > CLOCK_SLACK
        refuse_shared_ids(bool(differ.any()))
    elif layout.has("order"):
        is_tied = (
            spread(action, codes_of(fields, rows, "student_id", "kc", "file_number", *ORDER)) > 0
        )
        refuse_tied_orders(is_tied.sum(), len(actions.duplicates))
