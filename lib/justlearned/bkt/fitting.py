"""Fits every KC of a `Practice`, and lays the result out as the model's two tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from justlearned.bkt.class_fitting import refine
from justlearned.bkt.flags import counts_and_flags
from justlearned.bkt.practice import Practice
from justlearned.kernels.arrays import Floats, positions_of, starts_of
from justlearned.kernels.grid import search_grid
from justlearned.kernels.intervals import profile_intervals
from justlearned.kernels.objective import Objective
from justlearned.kernels.optimiser import Bounds, loss_at, optimise
from justlearned.kernels.prefix_tree import Sequences, prefix_forest
from justlearned.settings.knowledge import HIGHEST, LOWEST, BktSettings
from justlearned.tables.declaration import Rows
from justlearned.tables.knowledge import CLASS_PARAMS, KC_PARAMS, PARAMETERS, STUDY_LEARN

POOLED_ANSWERS = 10
"""The pooled values fit this many first answers of every sequence, so their input is bounded."""

_CUSTOMARY = np.array([0.4, 0.15, 0.2, 0.1, 0.02])
"""One imagined observation of each keeps the pooled values of a tiny log off the bounds."""


class Fitted(NamedTuple):
    kc_params: pd.DataFrame
    class_params: pd.DataFrame


def fit_pooled(openings: Sequences, settings: BktSettings) -> Floats:
    """The parameters of all KCs taken as one, from each sequence's first `POOLED_ANSWERS`."""
    bounds = _bounds([None], settings)
    if not len(openings.correct):
        return np.asarray(np.clip(_CUSTOMARY, *bounds)[0])
    as_one = openings._replace(kc_starts=np.array([0, len(openings.counts)]))
    objective = Objective(False, 1.0, np.clip(_CUSTOMARY, *bounds)[0], settings.limits_errors)
    return np.asarray(optimise(prefix_forest(as_one), bounds, objective).points[0])


def pooled_rows(pooled: Floats) -> Rows:
    """The pooled values as rows of class_params."""
    values = zip(PARAMETERS, pooled.tolist(), strict=True)
    nothing = dict.fromkeys(CLASS_PARAMS.names)
    return [nothing | {"parameter": name, "value": value} for name, value in values]


def openings(sequences: Sequences) -> Sequences:
    """Each sequence cut to its first `POOLED_ANSWERS`."""
    lengths = np.minimum(np.diff(sequences.starts), POOLED_ANSWERS)
    kept = positions_of(sequences.starts[:-1], lengths)
    return sequences._replace(correct=sequences.correct[kept], starts=starts_of(lengths))


def fit_kcs(practice: Practice, pooled: Floats, settings: BktSettings) -> Fitted:
    """The model, but for the pooled values, which are not any KC's."""
    forest, bounds = prefix_forest(practice.sequences), _bounds(practice.kcs, settings)
    squared = settings.objective == "squared_error"
    objective = Objective(squared, float(settings.shrinkage), pooled, settings.limits_errors)
    search = search_grid if settings.search == "grid" else optimise
    points, _, converged = search(forest, bounds, objective)
    ends = np.full((2, *points.shape), np.nan)
    if settings.intervals:
        ends = profile_intervals(forest, bounds, objective, points)
    log_likelihood = -loss_at(forest, points, Objective(False, 0.0, pooled))
    scores = np.column_stack(
        [log_likelihood, loss_at(forest, points, Objective(True, 0.0, pooled)), converged]
    )
    del forest  # on a KC of millions of steps, the next stage needs the room
    points, scores, study_learn, classes = refine(
        practice, points, scores, bounds, pooled, settings
    )
    log_likelihood, squared_error, converged = scores.T
    columns = {
        "kc": practice.kcs,
        "kc_name": None,
        **dict(zip(PARAMETERS, points.T, strict=True)),
        "log_likelihood": log_likelihood,
        "squared_error": squared_error,
        STUDY_LEARN: study_learn,
        **counts_and_flags(practice.sequences, points, bounds, converged),
        **{f"{name}_low": ends[0, :, i] for i, name in enumerate(PARAMETERS)},
        **{f"{name}_high": ends[1, :, i] for i, name in enumerate(PARAMETERS)},
    }
    return Fitted(pd.DataFrame({name: columns[name] for name in KC_PARAMS.names}), classes)


def _bounds(kcs: Sequence[str | None], settings: BktSettings) -> Bounds:
    forgets = float(settings.forgetting)
    low = np.tile([LOWEST, LOWEST, LOWEST, LOWEST, LOWEST * forgets], (len(kcs), 1))
    highest = [1, 1, settings.max_guess, settings.max_slip, forgets]
    high = np.tile(np.minimum(highest, HIGHEST), (len(kcs), 1))
    everywhere = settings.fixed_for(None)
    for row, kc in enumerate(kcs):
        fixed = settings.fixed_for(kc) if kc in settings.fixed_by_kc else everywhere
        for name, value in fixed.items():
            low[row, PARAMETERS.index(name)] = high[row, PARAMETERS.index(name)] = value
    return Bounds(low, high)
