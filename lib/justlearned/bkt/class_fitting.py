"""Gives each class of a KC a slot for its own parameter, and reads the fitted slots back."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from justlearned.bkt.practice import Practice
from justlearned.kernels.arrays import (
    GUESS,
    LEARN,
    N_PARAMETERS,
    PRIOR,
    SLIP,
    Floats,
    Indices,
    SmallIndices,
    positions_of,
    starts_of,
)
from justlearned.kernels.belief import chances, observe
from justlearned.kernels.classes import UNSCORED, Slots, Steps, fit_classes
from justlearned.kernels.optimiser import Bounds, starting_points
from justlearned.settings.knowledge import BktSettings
from justlearned.tables.knowledge import CLASS_PARAMS, PARAMETERS, STUDENT_PRIOR

_SHARES = starting_points(1)[0]


class _Key(NamedTuple):
    """What a slot beyond the KC's own five stands for."""

    kind: int
    previous_class: str | None
    own_class: str


def fit_by_class(
    practice: Practice, points: Floats, bounds: Bounds, pooled: Floats, settings: BktSettings
) -> tuple[Floats, Floats, pd.DataFrame]:
    """Refine a fit without classes. Returns the KCs' values, their scores, and class_params."""
    values, scores = np.empty_like(points), np.empty((len(points), 3))
    names = (STUDENT_PRIOR, *PARAMETERS[1:])
    rows = []
    for kc, name in enumerate(practice.kcs):
        steps, keys = _lay_out(practice, kc, settings)
        slots = _slots(keys, points[kc], bounds.low[kc], bounds.high[kc], pooled)
        fitted, scores[kc] = fit_classes(steps, slots, float(settings.shrinkage))
        values[kc] = np.clip(_kc_values(steps, fitted), bounds.low[kc], bounds.high[kc])
        rows += [
            (name, names[kind], previous, own, value)
            for (kind, previous, own), value in zip(keys, fitted[N_PARAMETERS:], strict=True)
        ]
    return values, scores, pd.DataFrame(rows, columns=CLASS_PARAMS.names)


def _lay_out(practice: Practice, kc: int, settings: BktSettings) -> tuple[Steps, list[_Key]]:
    positions, starts, counts = _in_canonical_order(practice, kc)
    uses = np.tile(np.arange(N_PARAMETERS, dtype=np.int32), (len(positions), 1))
    keys: list[_Key] = []
    by_kind = {
        GUESS: settings.guess_slip_by,
        SLIP: settings.guess_slip_by,
        LEARN: settings.learn_column,
    }
    for kind, column in by_kind.items():
        if column:
            paired = kind == LEARN and settings.learn_by_pair is not None
            slot, found = _classes(practice.classes[column][positions], starts, paired)
            uses[:, kind] = slot + N_PARAMETERS + len(keys)
            keys += [_Key(kind, *pair) for pair in found]
    steps = Steps(practice.sequences.correct[positions], starts, counts, uses)
    if settings.student_prior and "prior" not in settings.fixed_for(practice.kcs[kc]):
        return _with_student_priors(steps, keys)
    return steps, keys


def _in_canonical_order(practice: Practice, kc: int) -> tuple[Indices, Indices, Indices]:
    """One KC's positions, starts and counts, with equal sequences merged and the rest in an order
    that their content decides. Rounding, which a long climb can magnify, then never varies."""
    correct, starts, counts, kc_starts = practice.sequences
    first, last = kc_starts[kc : kc + 2]
    offset, span = starts[first], slice(starts[first], starts[last])
    columns = [correct, *(classes.codes for classes in practice.classes.values())]
    # Big-endian bytes sort as the classes' names do, whichever other classes have codes.
    content = np.stack([column[span] for column in columns], axis=1, dtype=">i4")
    edges = (starts[first : last + 1] - offset).tolist()
    merged: dict[bytes, list[int]] = {}
    for (start, end), count in zip(pairwise(edges), counts[first:last].tolist(), strict=True):
        merged.setdefault(content[start:end].tobytes(), [start, end - start, 0])[2] += count
    origins, lengths, totals = np.array([merged[key] for key in sorted(merged)]).T.copy()
    return positions_of(origins + offset, lengths), starts_of(lengths), totals


def _classes(
    classes: "pd.Categorical", starts: Indices, paired: bool
) -> tuple[SmallIndices, list[tuple[str | None, str]]]:
    """Each step's class or pair of classes as a number, and what each number stands for."""
    names = classes.categories.to_numpy()
    pair = np.zeros(len(classes), np.int64)  # in place, as one KC may have millions of steps
    if paired:
        pair[1:] = classes.codes[:-1]
        pair += 1
        pair[starts[:-1]] = 0
    pair *= len(names)
    pair += classes.codes
    pairs = np.sort(pd.unique(pair))
    found = [
        (names[before - 1] if before else None, names[own])
        for before, own in (divmod(code, len(names)) for code in pairs.tolist())
    ]
    return np.searchsorted(pairs, pair).astype(np.int32), found


def _with_student_priors(steps: Steps, keys: list[_Key]) -> tuple[Steps, list[_Key]]:
    """Split off each first answer. Alone, it is scored under the KC's prior. In its sequence, it
    only chooses the prior that the later answers are scored under."""
    correct, starts, counts, uses = steps
    firsts = starts[:-1]
    alone = uses[firsts]
    answers, slot = np.unique(correct[firsts], return_inverse=True)
    uses[firsts, PRIOR], uses[firsts, GUESS] = slot + N_PARAMETERS + len(keys), UNSCORED
    both = Steps(
        np.concatenate([correct, correct[firsts]]),
        np.concatenate([firsts, starts[-1] + np.arange(len(starts))]),
        np.tile(counts, 2),
        np.concatenate([uses, alone]),
    )
    return both, keys + [_Key(PRIOR, None, str(answer)) for answer in answers]


def _slots(keys: list[_Key], plain: Floats, low: Floats, high: Floats, pooled: Floats) -> Slots:
    """One lane starts from the fit without classes, one from just inside it, the rest anywhere."""
    kinds = np.array([*range(N_PARAMETERS), *(key.kind for key in keys)])
    starts = low[:, None] + (high - low)[:, None] * _SHARES
    starts[:, 0], starts[:, 1] = plain, 0.8 * plain + 0.1 * (low + high)
    starts, centre = starts[kinds], np.concatenate([pooled, plain[kinds[N_PARAMETERS:]]])
    for slot, key in enumerate(keys, N_PARAMETERS):
        if key.kind == PRIOR:  # what plain BKT makes of that first answer
            chance = chances(int(key.own_class), plain[GUESS], plain[SLIP])
            posterior = observe(plain[PRIOR], 1 - plain[PRIOR], *chance)[0]
            centre[slot] = starts[slot, :2] = np.clip(posterior, low[PRIOR], high[PRIOR])
    return Slots(low[kinds], high[kinds], centre, starts)


def _kc_values(steps: Steps, fitted: Floats) -> Floats:
    """What an unseen class gets: the mean over the KC's steps of their own classes' values."""
    weights = np.repeat(steps.counts.astype(float), np.diff(steps.starts))
    weights[steps.uses[:, GUESS] == UNSCORED] = 0
    values = np.array([np.einsum("i,i", weights, fitted[slots]) for slots in steps.uses.T])
    values /= weights.sum()
    values[PRIOR] = fitted[PRIOR]
    return np.asarray(values)
