"""One KC's steps as arrays, in an order that does not depend on how the rows arrived."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from justlearned.bkt.practice import run_starts
from justlearned.kernels.adjusted.model import Curves
from justlearned.kernels.arrays import Answers, Floats, Indices

FEWEST_STUDENTS = 20
"""For a KC to be fitted alone or judged, and for a problem to be tested."""
SAMPLE_GRAIN = 2**20


@dataclass(frozen=True)
class Practice:
    """Whole curves, or their beginnings, laid end to end. Each array has an entry a step."""

    row: Indices
    """The step's place in the frame that it came from."""
    place: Indices
    """Its place in its curve, from 0."""
    item: Indices
    correct: Answers
    ability: Floats
    n_items: int

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def curves(self) -> Curves:
        firsts = np.flatnonzero(self.place == 0)
        return Curves(np.append(firsts, len(self)), self.correct, self.ability[firsts])

    @cached_property
    def curve(self) -> Indices:
        """Each step's curve, from 0."""
        return np.cumsum(self.place == 0, dtype=np.int64) - np.int64(1)

    @property
    def variety_of_order(self) -> float:
        """The share of the variance of place that lies within items: 0 if fixed, 1 if random."""
        visits = np.bincount(self.item)
        usual_place = np.bincount(self.item, self.place) / np.maximum(visits, 1)
        within = np.square(self.place - usual_place[self.item]).sum()
        if_random = (len(self) - np.count_nonzero(visits)) * self.place.var()
        return float(within / if_random) if if_random else 1.0

    def where(self, selected: NDArray[np.bool_]) -> "Practice":
        """Some of the steps. Items keep their numbers."""
        by_step = ("row", "place", "item", "correct", "ability")
        return replace(self, **{name: getattr(self, name)[selected] for name in by_step})


def practice_by(steps: pd.DataFrame, group: Indices) -> Iterator[Practice]:
    """Each group's practice, from `curve`, `step_number`, `item`, `correct` and `ability`.

    `curve` and `item` are hashes, so curves come in an order that is both fixed and as if random.
    """
    if steps.empty:
        return
    curve, item = steps["curve"].to_numpy(), steps["item"].to_numpy()
    correct, ability = steps["correct"].to_numpy(np.int8), steps["ability"].to_numpy(np.float64)
    order = np.lexsort((steps["step_number"].to_numpy(), curve, group))
    curve_starts = run_starts(curve[order])
    place = np.arange(len(order)) - np.repeat(curve_starts[:-1], np.diff(curve_starts))
    for start, end in pairwise(run_starts(group[order])):
        row = order[start:end]
        numbers, items = pd.factorize(item[row])
        yield Practice(row, place[start:end], numbers, correct[row], ability[row], len(items))


def in_sample(curve: Indices, share: Floats | float) -> NDArray[np.bool_]:
    """Picks about this share of the curves, by their hashes."""
    return np.asarray(curve % SAMPLE_GRAIN < share * SAMPLE_GRAIN)
