"""Signs that rows with no key repeat earlier ones, though they cannot be matched one to one.

Each takes rows in the order of their exports, with each student's together, and marks some.
"""

import numpy as np
import pandas as pd

from justlearned.logs.columns import Mask

STRETCH = 6
"""So many changes from row to row, in the same order, are seldom chance."""
BLOCK = ["export", "student"]
_BASE = 0x9E3779B97F4A7C15  # odd, so that it has an inverse modulo 2**64


def is_change(rows: pd.DataFrame) -> "pd.Series[bool]":
    """Whether a row differs from the one before it. A run of equal rows is little evidence."""
    starts = ~rows.duplicated(BLOCK)
    return starts | (rows["content"] != np.roll(rows["content"], 1))


def in_repeated_stretch(rows: pd.DataFrame) -> Mask:
    """The rows of any `STRETCH` runs that an earlier export has too."""
    run = is_change(rows).cumsum().to_numpy() - 1
    runs = rows.loc[is_change(rows), [*BLOCK, "content"]].assign(length=np.bincount(run))
    own = pd.util.hash_pandas_object(runs[["content", "length"]], index=False).to_numpy()
    ahead = pd.DataFrame({n: np.roll(own, -n) for n in range(STRETCH)})
    stretch = pd.util.hash_pandas_object(ahead, index=False).to_numpy()
    is_whole = runs.groupby(BLOCK).cumcount(ascending=False) >= STRETCH - 1
    recurs = is_whole & (runs["export"] > runs["export"].groupby(stretch).transform("min"))
    return np.take(np.asarray(recurs.rolling(STRETCH, min_periods=1).max() > 0), run)


def is_second_of_its_kind(rows: pd.DataFrame) -> Mask:
    """The rows that have come just once before, in an earlier export."""
    by_content = rows.groupby("content")
    is_later = rows["export"] > by_content["export"].transform("min")
    return np.asarray(is_later & (by_content.cumcount() == 1))


def ends_an_overlap(rows: pd.DataFrame, least_changes: int) -> Mask:
    """The row up to which a student's export is just how their export before it ended.

    Every start is compared with every end at once, by a polynomial hash.
    """
    by_block, content = rows.groupby(BLOCK), rows["content"].to_numpy().astype(np.uint64)
    place, from_end = by_block.cumcount().to_numpy(), by_block.cumcount(ascending=False).to_numpy()
    powers, inverses = (
        np.cumprod(np.full(place.max(initial=0) + 1, base, np.uint64))
        for base in (_BASE, pow(_BASE, -1, 2**64))
    )
    sums, at = np.cumsum(np.append(np.uint64(0), content * powers[place])), np.arange(len(rows))
    turn = rows.groupby("student")["export"].rank(method="dense")
    starts = pd.DataFrame(
        {"turn": turn - 1, "hash": (sums[at + 1] - sums[at - place]) * inverses[0]}
    )
    ends = pd.DataFrame(
        {"turn": turn, "hash": (sums[at + from_end + 1] - sums[at]) * inverses[place]}
    )
    is_long = is_change(rows).astype(int).groupby(by_block.ngroup()).cumsum() >= least_changes
    found = pd.MultiIndex.from_frame(starts).isin(pd.MultiIndex.from_frame(ends))
    return np.asarray(is_long & found)
