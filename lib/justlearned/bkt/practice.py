"""Sequences of answers with their KCs' names and their steps' classes: all that a fit reads."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from justlearned.kernels.arrays import Indices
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


def joint_codes(first: Indices, *others: Indices) -> Indices:
    """Numbers from 0, without gaps, for the combinations of some codes that are not negative."""
    joint = first
    for other in others or (np.zeros_like(first),):
        joint, _ = pd.factorize(joint * (other.max(initial=0) + 1) + other)
    return joint


def starts_of(lengths: Indices) -> Indices:
    return np.concatenate([[0], np.cumsum(lengths)])


def positions_of(origins: Indices, lengths: Indices) -> Indices:
    """The positions in the runs that start at `origins`, run after run."""
    starts = starts_of(lengths)
    positions = np.repeat(origins - starts[:-1], lengths)
    positions += np.arange(starts[-1])
    return positions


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
