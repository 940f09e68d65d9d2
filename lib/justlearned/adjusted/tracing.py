"""Applies a fitted model to a frame of steps that holds whole students."""

import numpy as np
import pandas as pd

from justlearned.adjusted.ability import measure_ability
from justlearned.adjusted.model import AdjustedModel
from justlearned.adjusted.practice import practice_by
from justlearned.kernels.adjusted.jumps import predict_curves, trace_jumps
from justlearned.kernels.adjusted.model import SUDDEN, empty_posterior


def trace_adjusted(steps: pd.DataFrame, model: AdjustedModel) -> pd.DataFrame:
    """`ADJUSTED_FIELDS`, under the same index. An unseen item's counts and `ease` are NaN."""
    kc, names = pd.factorize(steps["kc"])
    models = [model.for_kc(name) for name in names]
    shares, usual_eases = np.array([(each.share_correct, each.ease) for each in models]).T
    ability_before, ability = measure_ability(steps, shares[kc])
    ease = steps["ease"].to_numpy(np.float64)
    ease = np.where(np.isnan(ease), usual_eases[kc], ease)

    p_j, p_known, p_correct = np.empty((3, len(steps)))
    for practice in practice_by(steps.assign(ability=ability), kc):
        row, curves = practice.row, practice.curves
        values, found = models[kc[row[0]]].values, empty_posterior(curves)
        trace_jumps(curves, np.exp(ease[row]), values, SUDDEN, found, None)
        p_j[row], p_known[row] = found.p_learned, found.p_known
        p_correct[row] = predict_curves(
            curves.starts, curves.correct, values, ease[row], ability_before[row]
        )
    columns = {
        "p_j_adjusted": np.minimum(p_j, 1),  # rounding can pass 1 by a hair
        "p_known_adjusted": np.minimum(p_known, 1),
        "p_correct_adjusted": p_correct,
        "ability_elsewhere": ability,
    }
    return pd.DataFrame(columns, steps.index)
