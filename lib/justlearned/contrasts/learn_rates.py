"""Compares the levels' learn rates under the adjusted model."""

import numpy as np
import pandas as pd
from scipy.sparse.linalg import splu
from scipy.special import expit

from justlearned.adjusted.model import AdjustedModel
from justlearned.adjusted.practice import practice_by
from justlearned.contrasts.rows import contrast_rows, count_students, fewer_students
from justlearned.contrasts.shifts import KINDS, LEARN, Shifted
from justlearned.kernels.adjusted import model as values
from justlearned.kernels.arrays import Floats, Indices
from justlearned.kernels.clusters import means_by_level, t_test

MEASURE = "learn_rate"
_TYPICAL = np.linspace(0.005, 0.995, 100)


def contrast_learn_rates(steps: pd.DataFrame, model: AdjustedModel, n_levels: int) -> pd.DataFrame:
    """From whole curves' steps, each with its `student`, `kc`, `level`, `ability` and `ease`.

    A step with none of the levels has `n_levels`. Learning shows only in a later answer, so only
    students who went on from a step at a level count for it.
    """
    shifted, student = _laid_out(steps, model, n_levels + 1)
    is_followed = np.append(shifted.practice.place[1:] > 0, False)
    n_students = count_students(student[is_followed], shifted.level[is_followed], n_levels + 1)
    shifts = shifted.fit()
    first = LEARN * len(shifts) // len(KINDS)
    by_level, by_kc = np.split(shifts[first:], [shifted.n_levels])

    # Ability is measured on other KCs, where the level may have helped too. Its part is added back.
    step = shifted.cell_step
    slope = shifted.values[shifted.kc[step], values.LEARN_SLOPE].mean()
    ability = slope * shifted.practice.ability[step]
    by_ability, influences = means_by_level(
        student[step], shifted.level[step], ability, np.ones(len(step)), shifted.n_levels
    )
    logits = (by_level + by_ability - ability.mean())[:n_levels]

    scores = shifted.scores(shifted.trace(shifted.to_cells @ shifts)[1], student)
    curvature, variances = splu(shifted.curvature(shifts)), np.zeros(n_levels)
    for level in 1 + np.flatnonzero(n_students[1:n_levels]):
        contrast = np.zeros(len(shifts))
        contrast[first + level], contrast[first] = 1, -1
        weights = curvature.solve(contrast)
        moves = scores @ weights + influences @ contrast[first : first + shifted.n_levels]
        # The prior's part keeps the interval wide where the answers say little.
        variances[level] = moves @ moves + shifted.precision @ weights**2

    own = shifted.logits(values.LEARN, values.LEARN_SLOPE)[step] + by_kc[shifted.kc[step]]
    typical = np.quantile(own, _TYPICAL)

    def rate(shift: Floats) -> Floats:
        return np.asarray(expit(typical + shift[:, None]).mean(axis=1))

    low, high, p_value = t_test(
        logits - logits[0], variances, fewer_students(n_students[:n_levels])
    )
    rates = rate(logits)
    test = (rate(logits[0] + low) - rates[0], rate(logits[0] + high) - rates[0], p_value)
    return contrast_rows(MEASURE, rates, test, n_students[:n_levels])


def _laid_out(steps: pd.DataFrame, model: AdjustedModel, n_levels: int) -> tuple[Shifted, Indices]:
    """The model on these steps, and each step's student as a number."""
    kc, names = pd.factorize(steps["kc"], sort=True)
    numbered = steps.assign(
        curve=np.unique(steps["curve"], return_inverse=True)[1] + kc * len(steps)
    )
    (practice,) = practice_by(numbered, np.zeros(len(steps), np.int64))
    row, models = practice.row, [model.for_kc(name) for name in names]
    ease = steps["ease"].to_numpy(np.float64)
    ease = np.where(np.isnan(ease), np.array([it.ease for it in models])[kc], ease)
    level, kc_values = steps["level"].to_numpy(np.int64), np.array([it.values for it in models])
    shifted = Shifted(practice, kc[row], level[row], ease[row], kc_values, n_levels)
    return shifted, pd.factorize(steps["student"].to_numpy()[row])[0]
