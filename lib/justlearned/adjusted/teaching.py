"""Tests whether students learn more often at one problem than at the others of its KC.

It is a score test in the adjusted model. Suppose that each step of the problem added some effect
to the learn rate. A step's score is the slope of the log-likelihood in that effect, at 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse, special

from justlearned.adjusted.estimate import Fit, fit
from justlearned.adjusted.practice import FEWEST_STUDENTS, Practice
from justlearned.adjusted.priors import standalone_prior
from justlearned.kernels.adjusted.model import LEARN, LEARN_SLOPE, SUDDEN
from justlearned.kernels.arrays import Floats, Indices

LEAST_SHARE = 0.1
"""A problem is not tested if other explanations leave less than this share of its evidence."""
_MOST_ITEMS = 300
"""The eases of this many of the commonest items are allowed for. It bounds time and memory."""
_PLACES = 12
"""Each of the first opportunities may have a learn rate of its own, and the rest share one."""


class Evidence(NamedTuple):
    """Sums by problem, which add up over separate sets of students. 0 if it cannot be tested."""

    n_compared: Floats
    score: Floats
    information: Floats
    """The effect is score / information."""
    variance: Floats
    """The score's."""


def weigh_problems(practice: Practice, problem: Indices) -> Evidence:
    """`problem` numbers each step's problem from 0."""
    is_followed = np.append(practice.place[1:] > 0, False)
    n_compared = count_students(
        practice.curve[is_followed], problem[is_followed], int(problem.max()) + 1
    )
    is_common = n_compared >= FEWEST_STUDENTS
    sums = np.zeros((3, len(n_compared)))
    if is_common.any():
        # The rare problems go as one, so that memory does not grow with their number.
        number = np.where(is_common, np.cumsum(is_common) - 1, is_common.sum())
        sums[:, is_common] = _score_test(practice, number[problem], is_followed)[
            :, number[is_common]
        ]
    return Evidence(n_compared, *sums)


def _score_test(practice: Practice, problem: Indices, is_followed: NDArray[np.bool_]) -> Floats:
    """Rows of score, information and variance. Learning shows only in later answers."""
    fitted = fit(practice, SUDDEN, standalone_prior(practice, SUDDEN))
    learn = special.expit(fitted.values[LEARN] + fitted.values[LEARN_SLOPE] * practice.ability)
    could_learn = (1 - fitted.posterior.p_known) * is_followed
    learned = fitted.posterior.p_learned * is_followed
    scores = (learned - learn * could_learn) / (learn * (1 - learn))
    score, share_left, variance = _less_other_explanations(practice, problem, scores, fitted)

    # Where few students happened to learn, their own scores understate the noise.
    chances = np.bincount(problem, could_learn)
    variance = np.maximum(variance, share_left * chances * np.square(scores).sum() / chances.sum())
    information = _information(problem, scores, score, share_left)
    # No problem can take the learn rate below 0.
    score = np.maximum(score, -information * np.average(learn, weights=could_learn))
    return np.asarray(np.stack([score, information, variance]) * (share_left >= LEAST_SHARE))


def count_students(curve: Indices, problem: Indices, n_problems: int) -> Floats:
    pairs = np.sort(curve * n_problems + problem)
    distinct = pairs[np.diff(pairs, prepend=-1) != 0]
    return np.bincount(distinct % n_problems, minlength=n_problems).astype(np.float64)


def _less_other_explanations(
    practice: Practice, problem: Indices, scores: Floats, fitted: Fit
) -> tuple[Floats, Floats, Floats]:
    """Each problem's score, the share of its variance that is left, and that variance.

    A problem may seem to teach because the next one is easy, or because it comes when students
    learn anyway. So its scores are regressed, curve by curve, on those of the eases, the model's
    values and a learn rate for each opportunity. Leave-one-out residuals keep small logs honest.
    """
    free, posterior = fitted.prior.sd > 0, fitted.posterior
    commonest = np.argsort(-np.bincount(practice.item), kind="stable")[:_MOST_ITEMS]
    own = _by_curve(practice, problem, scores)
    by_place = _by_curve(practice, np.minimum(practice.place, _PLACES), scores)
    by_item = _by_curve(practice, practice.item, posterior.residual)[:, commonest]
    others = sparse.hstack([by_place, sparse.csr_array(posterior.scores[:, free]), by_item], "csr")
    n_places = by_place.shape[1]
    precision = np.concatenate(
        [np.ones(n_places), fitted.prior.sd[free] ** -2, np.ones(len(commonest))]
    )

    inverse = linalg.inv((others.T @ others).toarray() + np.diag(precision))
    slopes = inverse @ (others.T @ own)
    # At the optimum the other scores sum to about 0, so only those by opportunity are subtracted.
    raw = own.sum(axis=0)
    score = raw - by_place.sum(axis=0) @ slopes[:n_places]
    # That may weaken the evidence but not add to it: where few learn, one curve sways the slopes.
    score = np.clip(score, np.minimum(raw, 0), np.maximum(raw, 0))
    weight = 1 / (1 - others.multiply(others @ inverse).sum(axis=1)) ** 2
    weighted = others.multiply(weight[:, None]).T.tocsr()
    residual_variance = (
        weight @ own.power(2)
        - 2 * ((weighted @ own).toarray() * slopes).sum(axis=0)
        + ((weighted @ others) @ slopes * slopes).sum(axis=0)
    )
    raw_variance = np.maximum(own.power(2).sum(axis=0), 1e-300)
    return score, np.clip(residual_variance / raw_variance, 0, 1), residual_variance


def _information(problem: Indices, scores: Floats, score: Floats, share: Floats) -> Floats:
    """What an effect of 1 would add to each problem's score.

    That is the sum of squared scores if there were no effect. A real one makes large scores
    commoner, so each is divided by its likelihood ratio under the estimate, until that settles.
    """
    information = np.maximum(share * np.bincount(problem, scores**2), 1e-9)
    for _ in range(12):
        ratio = np.maximum(1 + (score / information)[problem] * scores, 0.2)
        information = (information + share * np.bincount(problem, scores**2 / ratio)) / 2
    return np.asarray(information)


def _by_curve(practice: Practice, column: Indices, values: Floats) -> sparse.csr_array:
    """The steps' values, summed into a row for each curve."""
    return sparse.csr_array((values, (practice.curve, column)))
