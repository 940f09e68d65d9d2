"""Sequences of answers with their KCs' names and their steps' classes: all that a fit reads."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from justlearned.kernels.arrays import Indices, starts_of
from justlearned.kernels.prefix_tree import Sequences


class Practice(NamedTuple):
    kcs: list[str]
    sequences: Sequences
    classes: dict[str, "pd.Categorical"]
    """Per class column, each answer's class. The categories are sorted."""


def run_starts(*keys: Indices) -> Indices:
    """Where each run of equal keys starts, and where the last ends."""
    changes = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(np.concatenate([[True], changes, [True]]))


def from_counts(counted: pd.DataFrame, class_columns: tuple[str, ...] = ()) -> Practice:
    """From rows of `kc`, `answers` (such as "0111"), `count`, and `classes_0`... (a list each)."""
    counted = counted.sort_values("kc")
    kc, names = pd.factorize(counted["kc"])
    correct = np.frombuffer("".join(counted["answers"]).encode(), np.int8) - np.int8(ord("0"))
    starts = starts_of(np.fromiter(map(len, counted["answers"]), np.int64))
    counts = counted["count"].to_numpy(np.int64, copy=True)
    classes = {
        column: pd.Categorical(np.concatenate(counted[f"classes_{number}"].to_list()))
        for number, column in enumerate(class_columns)
    }
    return Practice(list(names), Sequences(correct, starts, counts, run_starts(kc)), classes)
