"""Sequences of answers with their KCs' names and their steps' classes: all that a fit reads."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from justlearned.kernels.arrays import Answers, Indices, starts_of
from justlearned.kernels.prefix_tree import Sequences
from justlearned.logs.columns import sorted_by


class Practice(NamedTuple):
    kcs: list[str]
    sequences: Sequences
    classes: dict[str, "pd.Categorical"]
    """Per class column, each answer's class. The categories are sorted."""
    studies: Indices | None = None
    """The study trials just before each answer, if the fit counts any."""


def run_starts(*keys: Indices) -> Indices:
    """Where each run of equal keys starts, and where the last ends."""
    changes = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(np.concatenate([[True], changes, [True]]))


def from_counts(counted: pd.DataFrame, class_columns: tuple[str, ...] = ()) -> Practice:
    """From `kc`, `answers` (such as "0111"), `count`, and any lists: `classes_0`, `studies`."""
    counted = counted.sort_values("kc", kind="stable")
    kc, names = pd.factorize(counted["kc"])
    correct = np.frombuffer("".join(counted["answers"]).encode(), np.int8) - np.int8(ord("0"))
    starts = starts_of(np.fromiter(map(len, counted["answers"]), np.int64))
    counts = counted["count"].to_numpy(np.int64, copy=True)
    classes = {
        column: pd.Categorical(np.concatenate(counted[f"classes_{number}"].to_list()))
        for number, column in enumerate(class_columns)
    }
    studies = np.concatenate(counted["studies"].to_list()) if "studies" in counted else None
    return Practice(
        list(names), Sequences(correct, starts, counts, run_starts(kc)), classes, studies
    )


def from_steps(
    kcs: list[str], kc: Indices, student: Indices, correct: Answers
) -> tuple[Practice, Indices]:
    """From steps that are in order within each student. Also gives their order in the practice."""
    order = sorted_by(kc, student)
    kc = kc[order]
    starts = run_starts(kc, student[order])
    kc_starts = run_starts(kc[starts[:-1]])
    sequences = Sequences(correct[order], starts, np.ones(len(starts) - 1, np.int64), kc_starts)
    return Practice([kcs[code] for code in kc[starts[kc_starts[:-1]]]], sequences, {}), order
