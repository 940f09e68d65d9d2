"""Says what became of each curve: the student knew the KC, learned it, or has not yet."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from justlearned.kernels.arrays import Floats, Indices

STATUSES = ("learned", "knew_it", "not_yet")
"""A curve with none of these is unclear."""
SURE = 2 / 3
"""The probability from which a status is given."""
LEAST_SHARE_AFTER = 1 / 3
"""Someone who learned gets more than this share right afterward."""
NEARLY_ALL = 0.9


def mastery_of(steps: Mapping[str, Floats], bounds: Indices, mastery: float) -> dict[str, Any]:
    """The columns of `curves` on mastery. `steps` has curves end to end, split at `bounds`."""
    at_mastery = (steps["p_known_after"] >= mastery) & (_right_so_far(steps, bounds) > 0)
    mastered_at = _first_place(at_mastery, bounds)
    return {
        "mastered_at": mastered_at,
        "mastered": at_mastery[bounds[1:] - 1],
        "practice_after_mastery": np.diff(bounds) - mastered_at,
    }


def status_of(steps: Mapping[str, Floats], bounds: Indices, mastered: Any) -> dict[str, Any]:
    """`status`, and the columns of `curves` that come from the adjusted model.

    That model says who stepped up. Its levels are relative to the student, so it takes plain BKT
    to say who knows the KC. No status may go against the answers themselves.
    """
    first, last, n_steps = bounds[:-1], bounds[1:] - 1, np.diff(bounds)
    from_start, never = steps["p_known_adjusted"][first], 1 - steps["p_known_adjusted"][last]
    p_learned = np.maximum(1 - from_start - never, 0)
    moment, p_moment = _likeliest_moment(steps["p_j_adjusted"], bounds)

    right_so_far = _right_so_far(steps, bounds)
    n_right = right_so_far[last]
    right_before = right_so_far[first + np.nan_to_num(moment, nan=1).astype(np.int64) - 1]
    share_right, share_wrong = n_right / n_steps, (n_steps - n_right) / n_steps
    share_before, share_after = right_before / moment, (n_right - right_before) / (n_steps - moment)
    bkt_knew, bkt_knows = steps["p_known_hindsight"][first], steps["p_known_hindsight"][last]

    learned = (p_learned >= SURE) & (share_after > np.maximum(share_before, LEAST_SHARE_AFTER))
    # Either both models agree, or BKT has nearly all of the answers on its side.
    knew_it = (bkt_knew >= SURE) & (share_right >= np.where(from_start >= SURE, 0.5, NEARLY_ALL))
    not_yet = (bkt_knows <= 1 - SURE) & (
        share_wrong >= np.where(p_learned <= 1 - SURE, 0.5, NEARLY_ALL)
    )
    status = np.select([learned, knew_it, not_yet & ~mastered], STATUSES, "unclear")
    return {
        "status": pa.array(status, mask=np.isnan(from_start)),
        "moment_of_learning": np.where(learned, moment, np.nan),
        "p_moment": np.where(learned, p_moment, np.nan),
        "p_learned": p_learned,
        "p_known_from_start": from_start,
        "p_never_learned": never,
    }


def _likeliest_moment(p_j: Floats, bounds: Indices) -> tuple[Floats, Floats]:
    followed = p_j.copy()
    followed[bounds[1:] - 1] = np.nan  # no answer can show learning after the last opportunity
    highest = np.fmax.reduceat(followed, bounds[:-1])
    return _first_place(followed == np.repeat(highest, np.diff(bounds)), bounds), highest


def _right_so_far(steps: Mapping[str, Floats], bounds: Indices) -> Floats:
    """At each step, the curve's right answers up to and including it."""
    running = np.cumsum(steps["correct"])
    return np.asarray(
        running - np.repeat((running - steps["correct"])[bounds[:-1]], np.diff(bounds))
    )


def _first_place(holds: Any, bounds: Indices) -> Floats:
    """The first opportunity of each curve at which something holds, or NaN."""
    places = np.where(holds, np.arange(len(holds)), np.nan)
    return np.asarray(np.fmin.reduceat(places, bounds[:-1]) - bounds[:-1] + 1)
