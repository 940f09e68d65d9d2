"""What both ways of matching share: rows that are versions of one another, and which is stored.

A frame of rows is in the order of the exports, and is indexed from 0. The store is export -1.
"""

from typing import Any

import numpy as np
import pandas as pd

from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Indices
from justlearned.logs.columns import Mask

STORE = -1
RESULT = (
    "export int, file_number int, position bigint, status string, is_repeated boolean, "
    "is_final boolean, final_file_number int, final_position bigint"
)
Counts = dict[str, Any]
"""An export's `name`, its `rows`, those of each status, and a matcher's own counts."""


class Matches:
    def __init__(self, rows: pd.DataFrame) -> None:
        self._rows, n_rows = rows, len(rows)
        self.earlier = np.full(n_rows, -1)
        """The row that each row repeats or corrects, or -1."""
        self.first = np.arange(n_rows)
        """The first version of each row."""
        self._status = np.full(n_rows, "used", object)
        self._is_final = np.ones(n_rows, bool)

    def add(self, later: Indices, earlier: Indices, is_same: Mask) -> None:
        self.earlier[later], self.first[later] = earlier, self.first[earlier]
        self._status[later] = np.where(is_same, "duplicate", "corrected")
        self._is_final[np.where(is_same, later, earlier)] = False

    @property
    def is_repeated(self) -> Mask:
        """Whether a later export has a version of the row."""
        export = self._rows["export"]
        return (export < export.groupby(self.first).transform("max")).to_numpy()

    def result(self) -> pd.DataFrame:
        """The version that `is_final` takes the lowest place of them all, so ties keep their order.

        Where no version is stored yet, the final one counts as used, and those before as corrected.
        """
        rows, status = self._rows, self._status.copy()
        is_unstored = rows["export"].to_numpy()[self.first] != STORE
        status[is_unstored & (status == "used")] = "corrected"
        status[is_unstored & self._is_final] = "used"
        places = rows[["file_number", "position"]].assign(first=self.first)
        lowest = places.sort_values(["file_number", "position"]).groupby("first").transform("first")
        return rows[["export", "file_number", "position"]].assign(
            status=status,
            is_repeated=self.is_repeated,
            is_final=self._is_final,
            final_file_number=lowest["file_number"],
            final_position=lowest["position"],
        )


def pairs(later: pd.DataFrame, earlier: pd.DataFrame, *keys: str) -> np.ndarray:
    """Two rows of indices. Among rows that agree in `keys`, the nth later meets the nth earlier."""

    def numbered(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[list(keys)].assign(nth=rows.groupby(list(keys)).cumcount(), row=rows.index)

    met = numbered(later).merge(numbered(earlier), on=[*keys, "nth"])
    return met[["row_x", "row_y"]].to_numpy(np.int64).T


def doubt(counts: Counts, cause: str) -> JustLearnedError:
    return JustLearnedError(
        f"{counts['name']} {cause} If its rows are all new answers, --set input.exports=separate. "
        "If it is the whole log, `run` it alone, with --replace."
    )
