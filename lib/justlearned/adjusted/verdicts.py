"""Says whether students learned a KC, and if so whether in one jump or little by little.

*Whether* rests on a trend with practice, fitted in the STREAKS form, so that runs of good and bad
answers are not taken for it. *How* rests on which form best predicts held-out students.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from justlearned.adjusted.estimate import Fit, fit
from justlearned.adjusted.practice import FEWEST_STUDENTS, Practice, practice_by
from justlearned.adjusted.priors import standalone_prior
from justlearned.kernels.adjusted.climbs import LONGEST_CURVE
from justlearned.kernels.adjusted.jumps import predict_curves
from justlearned.kernels.adjusted.model import GRADUAL, STREAKS, SUDDEN, TREND
from justlearned.kernels.clusters import USUAL_Z

LEARNING_VERDICTS = ("sudden", "gradual", "shape_unclear")

LEARNING_Z = 3.0
"""Stricter than the usual 1.96, as a log has many KCs: 1 flat KC in 700 passes by chance."""
NEGLIGIBLE_RISE = 5.0
"""In percentage points."""
MANY_LEARNED = 0.15
EARLIEST_HORIZON, LATEST_HORIZON = 5, 10
"""The rise runs to the latest opportunity at most. Before the earliest, a low one shows nothing."""
FIXED_ORDER = 0.25
"""An order with less variety than this counts as fixed."""
_FOLDS = 3
_NUDGE = 0.25
"""How far the trend is moved, to find its standard error."""
_LEAST_SD = 0.05
"""Of students' leads, in nats. Or a trifling lead that they all share would have a huge z."""


class Verdict(NamedTuple):
    """Its fields are columns of `kc_summary`."""

    verdict: str
    verdict_reason: str
    rise: float | None = None
    rise_low: float | None = None
    rise_high: float | None = None
    rise_by: int | None = None
    z_over_gradual: float | None = None
    z_over_streaks: float | None = None


class _Rise(NamedTuple):
    z: float
    points: float
    low: float
    high: float
    horizon: int


def judge_kcs(steps: pd.DataFrame) -> pd.DataFrame:
    """`kc` and a verdict, for each KC of these steps. They carry their KC's `share_learned`."""
    kc, names = pd.factorize(steps["kc"], sort=True)
    shares = steps["share_learned"].to_numpy()
    verdicts = [judge(practice, shares[practice.row[0]]) for practice in practice_by(steps, kc)]
    return pd.DataFrame(verdicts).assign(kc=names)


def judge(practice: Practice, share_learned: float) -> Verdict:
    """`share_learned` is of the KC's whole curves whose status is learned."""
    practice = practice.where(practice.place < LONGEST_CURVE)
    horizon = int((np.bincount(practice.place) >= FEWEST_STUDENTS).sum())
    if horizon < 2:
        return Verdict("cannot_tell", f"Fewer than {FEWEST_STUDENTS} students practised it twice.")
    if practice.variety_of_order < FIXED_ORDER:
        return _judge_in_fixed_order(practice)
    rise = _rise(practice, min(horizon, LATEST_HORIZON))
    leads = _leads_of_sudden(practice) if rise.z > LEARNING_Z else None
    verdict, reason = _shape(*leads) if leads else _without_clear_rise(rise, share_learned)
    return Verdict(verdict, reason, rise.points, rise.low, rise.high, rise.horizon, *(leads or ()))


def _without_clear_rise(rise: _Rise, share_learned: float) -> tuple[str, str]:
    if rise.z < -LEARNING_Z:
        return "cannot_tell", "Answers get worse, as when weaker students are given more practice."
    if rise.high >= NEGLIGIBLE_RISE:
        return "cannot_tell", "There are too few answers to show learning, or to rule it out."
    if rise.horizon < EARLIEST_HORIZON:
        return "cannot_tell", "Practice ends too soon to rule out learning."
    if share_learned > MANY_LEARNED:
        return "cannot_tell", "Many students seem to step up, but early practice shows no rise."
    return "no_learning", f"Up to ten opportunities add under {NEGLIGIBLE_RISE:.0f} points, if any."


def _shape(over_gradual: float, over_streaks: float) -> tuple[str, str]:
    if over_gradual < -USUAL_Z:
        return "gradual", "Answers improve, and a gradual climb predicts them better than one jump."
    if over_gradual <= USUAL_Z:
        return "shape_unclear", "Answers improve, but one jump or a gradual climb could explain it."
    if over_streaks <= 0:
        return "shape_unclear", "Answers improve in jumps, but students seem to fall back too."
    return "sudden", "Answers improve, and one jump predicts them better than a climb or streaks."


def _judge_in_fixed_order(practice: Practice) -> Verdict:
    """Easier problems could explain any rise, but not students' jumping at different times."""
    over_gradual, over_streaks = _leads_of_sudden(practice)
    if min(over_gradual, over_streaks) > USUAL_Z:
        verdict, why = "sudden", "but students jump at different points in it, and stay up"
    else:
        verdict, why = "cannot_tell", "so their difficulty could mimic or hide learning"
    reason = f"Problems come in a fixed order, {why}."
    return Verdict(verdict, reason, z_over_gradual=over_gradual, z_over_streaks=over_streaks)


def _rise(practice: Practice, horizon: int) -> _Rise:
    """The trend as a change in percent correct, for the same students on the same problems."""
    fitted, error = _trend(practice)
    trend, firsts = fitted.point[TREND], practice.where(practice.place == 0)
    # The data pin the trend line down in the middle of practice, so other slopes pivot there.
    middle = np.log1p(practice.place).mean()

    def percent_correct(slope: float, opportunity: int) -> float:
        ease = fitted.eases[firsts.item] + trend * middle + slope * (math.log(opportunity) - middle)
        starts = firsts.curves.starts
        chances = predict_curves(starts, firsts.correct, fitted.values, ease, firsts.ability)
        return float(100 * chances.mean())

    slopes = (trend, trend - USUAL_Z * error, trend + USUAL_Z * error)
    rises = [percent_correct(slope, horizon) - percent_correct(slope, 1) for slope in slopes]
    return _Rise(trend / error, rises[0], min(rises), max(rises), horizon)


def _trend(practice: Practice) -> tuple[Fit, float]:
    """The fit, and its trend's standard error: from how much worse it is with the trend moved."""
    prior = standalone_prior(practice, STREAKS)
    held = prior._replace(sd=np.where(np.arange(len(prior.sd)) == TREND, 0, prior.sd))
    best = fit(practice, STREAKS, prior)
    while True:
        moved = best.point.copy()
        moved[TREND] -= math.copysign(_NUDGE, moved[TREND])
        probe = fit(practice, STREAKS, held, moved)
        worsening = probe.loss + (moved[TREND] / prior.sd[TREND]) ** 2 / 2 - best.loss
        if worsening > -1e-6:
            error = _NUDGE / math.sqrt(2 * max(worsening, 1e-9))
            return best, min(error, prior.sd[TREND])
        best = fit(practice, STREAKS, prior, probe.point)  # the first was only a local optimum


def _leads_of_sudden(practice: Practice) -> tuple[float, float]:
    """Vuong's z for SUDDEN over GRADUAL and over STREAKS, on each student's held-out likelihood."""
    folds = [practice.curve % _FOLDS == fold for fold in range(_FOLDS)]
    splits = [(practice.where(~held_out), practice.where(held_out)) for held_out in folds]

    def held_out_likelihoods(form: int) -> np.ndarray:
        prior = standalone_prior(practice, form)
        found = (fit(training, form, prior).posterior_of(test) for training, test in splits)
        return np.concatenate([each.log_likelihood for each in found])

    sudden = held_out_likelihoods(SUDDEN)
    leads = (sudden - held_out_likelihoods(rival) for rival in (GRADUAL, STREAKS))
    over_gradual, over_streaks = (
        float(lead.mean() / max(lead.std(ddof=1), _LEAST_SD) * math.sqrt(len(lead)))
        for lead in leads
    )
    return over_gradual, over_streaks
