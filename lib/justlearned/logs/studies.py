"""Study trials and worked examples: chances to learn that have no answer, and so make no step."""

import numpy as np
import pandas as pd

from justlearned.kernels.arrays import Indices
from justlearned.logs.actions import Steps, in_order, order_keys, tags
from justlearned.logs.columns import Fields, Mask, codes_of, joint_codes
from justlearned.logs.values.names import BETWEEN_KCS


def count_studies(fields: Fields, is_study: Mask, steps: Steps, multi_kc: str) -> Indices:
    """For each step and KC, the student's study trials on it since their last step on it."""
    trials = _distinct_trials(fields, np.flatnonzero(is_study))
    if multi_kc == "combine":
        names = [(it or "").replace(BETWEEN_KCS, "~~") for it in fields["kc"].objects()[trials]]
        rows, kc = trials, pd.Index(steps.kcs).get_indexer(pd.Index(names))
    else:
        tagged, kc, _ = tags(fields["kc"], trials)
        rows = trials[tagged]

    # With steps and trials sorted together, each step directly follows the trials that it counts.
    rows, kc = np.append(steps.rows, rows[kc >= 0]), np.append(steps.kc, kc[kc >= 0])
    curve = joint_codes(codes_of(fields, rows, "student_id"), kc)
    place = np.argsort(in_order(order_keys(fields), np.arange(len(is_study))))
    order = np.lexsort((place[rows], curve))
    step_at = np.flatnonzero(order < len(steps.rows))
    curve_start = np.searchsorted(curve[order], curve[order[step_at]])
    counts = np.zeros(len(steps.rows), np.int64)
    counts[order[step_at]] = step_at - np.maximum(curve_start, np.append(0, step_at + 1)[:-1])
    return counts


def _distinct_trials(fields: Fields, rows: Indices) -> Indices:
    """Without repeats of an id, or trials that lack the time or order that the log goes by."""
    for key in order_keys(fields)[:1]:
        rows = rows[np.isfinite(key[rows])]
    if "action_id" not in fields:
        return rows
    is_repeat = pd.Index(codes_of(fields, rows, "student_id", "action_id", "kc")).duplicated()
    return rows[~is_repeat | fields["action_id"].equals(None)[rows]]
