"""Measures students' ability, against the share of all students who get each item right."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from justlearned.bkt.practice import run_starts
from justlearned.kernels.adjusted.ability import abilities
from justlearned.kernels.arrays import Floats

_IMAGINED_ANSWERS = 5


def smoothed_share(n_correct: Any, n_steps: Any, toward: Any) -> Any:
    """An item's share is smoothed toward its KC's, and a KC's toward the log's."""
    return (n_correct + _IMAGINED_ANSWERS * toward) / (n_steps + _IMAGINED_ANSWERS)


def measure_ability(steps: pd.DataFrame, kc_share: Floats) -> tuple[Floats, Floats]:
    """Two abilities a step, both from other KCs: from earlier steps, and from all steps.

    `steps` holds whole students, in any order. `kc_share` is the share correct of each one's KC.
    """
    n_correct, n_steps = steps[["item_correct", "item_steps"]].fillna(0).to_numpy(np.float64).T
    item_logit = logit(smoothed_share(n_correct, n_steps, kc_share))
    student, number, curve = (
        steps[name].to_numpy() for name in ("student", "step_number", "curve")
    )
    order = np.lexsort((curve, number, student))
    student, number = student[order], number[order]
    before, overall = np.empty((2, len(steps)))
    before[order], overall[order] = abilities(
        *(run_starts(student), run_starts(student, number), pd.factorize(curve[order])[0]),
        *(item_logit[order], steps["correct"].to_numpy(np.int8)[order]),
    )
    return before, overall
