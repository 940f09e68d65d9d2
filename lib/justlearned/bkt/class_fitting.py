"""Gives each class of a KC, and its study trials, a slot for a parameter of their own."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from justlearned.bkt.practice import Practice
from justlearned.kernels.arrays import (
    FORGET,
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
from justlearned.kernels.error_limit import ERROR_LIMIT, most_learn
from justlearned.kernels.optimiser import Bounds, starting_points
from justlearned.settings.knowledge import HIGHEST, LOWEST, BktSettings
from justlearned.tables.knowledge import CLASS_PARAMS, PARAMETERS, STUDENT_PRIOR

_SHARES = starting_points(1)[0]


class _Key(NamedTuple):
    """What a slot beyond the KC's own five stands for."""

    kind: int
    previous_class: str | None
    own_class: str


_STUDY = [_Key(LEARN, None, "study"), _Key(FORGET, None, "study")]
"""The last two slots of a KC that has study trials. The second is held at 0."""


def refine(
    practice: Practice,
    points: Floats,
    scores: Floats,
    bounds: Bounds,
    pooled: Floats,
    settings: BktSettings,
) -> tuple[Floats, Floats, Floats, pd.DataFrame]:
    """From a plain fit and its scores: the KCs' values, their scores, their learn rates at a study
    trial, and class_params."""
    points, scores, study_learn = points.copy(), scores.copy(), np.full(len(points), np.nan)
    names, rows = (STUDENT_PRIOR, *PARAMETERS[1:]), []
    is_studied = _studied_kcs(practice)
    is_limited = settings.limits_errors and not settings.has_classes
    for kc in np.flatnonzero(is_studied | settings.has_classes).tolist():
        steps, keys, studies = _lay_out(practice, kc, settings)
        further = keys + _STUDY if is_studied[kc] else keys
        slots = _slots(further, points[kc], bounds.low[kc], bounds.high[kc], pooled)
        if is_studied[kc]:
            steps = _with_studies(steps, studies, slots)
        fitted, scores[kc] = fit_classes(steps, slots, float(settings.shrinkage))
        if is_limited and _hold_to_error_limit(slots, fitted):
            fitted, scores[kc] = fit_classes(steps, slots, float(settings.shrinkage))
        points[kc] = np.clip(_kc_values(steps, fitted), bounds.low[kc], bounds.high[kc])
        study_learn[kc] = fitted[-len(_STUDY)] if is_studied[kc] else np.nan
        rows += [
            (practice.kcs[kc], names[kind], previous, own, value)
            for (kind, previous, own), value in zip(keys, fitted[N_PARAMETERS:], strict=False)
        ]
    return points, scores, study_learn, pd.DataFrame(rows, columns=CLASS_PARAMS.names)


def _studied_kcs(practice: Practice) -> NDArray[np.bool_]:
    if practice.studies is None:
        return np.zeros(len(practice.kcs), bool)
    _, starts, _, kc_starts = practice.sequences
    return np.asarray(np.maximum.reduceat(practice.studies, starts[kc_starts[:-1]]) > 0)


def _with_studies(steps: Steps, studies: Indices, slots: Slots) -> Steps:
    """Puts each study trial in its sequence, as a step that has no answer."""
    learn, forget = range(len(slots.low))[-len(_STUDY) :]
    slots.low[learn], slots.high[learn] = LOWEST, HIGHEST  # a supplied learn rate is the steps'
    for values in slots:
        values[forget] = 0
    step, ends = np.repeat(np.arange(len(studies)), studies + 1), starts_of(studies + 1)
    uses, is_trial = steps.uses[step], np.ones(len(step), bool)
    is_trial[ends[1:] - 1] = False
    uses[is_trial, GUESS], uses[is_trial, LEARN], uses[is_trial, FORGET] = UNSCORED, learn, forget
    return Steps(steps.correct[step], ends[steps.starts], steps.counts, uses)


def _hold_to_error_limit(slots: Slots, fitted: Floats) -> bool:
    """If errors alone would pass the limit, fixes the parameters that decide it, and says so."""
    held = fitted[:N_PARAMETERS].copy()
    held[LEARN] = max(most_learn(ERROR_LIMIT, *held[[GUESS, SLIP, FORGET]]), slots.low[LEARN])
    if fitted[LEARN] <= held[LEARN]:
        return False
    for kind in (LEARN, GUESS, SLIP, FORGET):
        slots.low[kind] = slots.high[kind] = slots.starts[kind] = held[kind]
    return True


def _lay_out(
    practice: Practice, kc: int, settings: BktSettings
) -> tuple[Steps, list[_Key], Indices]:
    """The KC's steps, what its further slots stand for, and the study trials before each step."""
    positions, starts, counts = _in_canonical_order(practice, kc)
    studies = np.zeros_like(positions) if practice.studies is None else practice.studies[positions]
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
        steps, keys = _with_student_priors(steps, keys)
        studies = np.append(studies, studies[starts[:-1]])
        studies[starts[:-1]] = 0  # the first answer chooses the prior, whatever came before
    return steps, keys, studies


def _in_canonical_order(practice: Practice, kc: int) -> tuple[Indices, Indices, Indices]:
    """One KC's positions, starts and counts, with equal sequences merged and the rest in an order
    that their content decides. Rounding, which a long climb can magnify, then never varies."""
    correct, starts, counts, kc_starts = practice.sequences
    first, last = kc_starts[kc : kc + 2]
    offset, span = starts[first], slice(starts[first], starts[last])
    columns = [correct, *(classes.codes for classes in practice.classes.values())]
    columns += [] if practice.studies is None else [practice.studies]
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
