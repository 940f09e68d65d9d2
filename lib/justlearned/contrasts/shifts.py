"""The adjusted model, with shifts in three logits: the prior, items' ease and the learn rate.

Each level has the three shifts, so that knowing more at the start, or getting easier problems, does
not pass for learning faster. So has each KC, so that levels are compared within KCs.

A cell is the part of a curve that has one level. Its shifts are its level's plus its KC's.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.special import expit

from justlearned.adjusted.practice import Practice
from justlearned.kernels.adjusted import model
from justlearned.kernels.adjusted.jumps import trace_jumps
from justlearned.kernels.adjusted.model import SUDDEN, Curves, Posterior, Rates, empty_posterior
from justlearned.kernels.arrays import Floats, Indices

PRIOR, EASE, LEARN = KINDS = range(3)
_LEVEL_SD, _KC_SD = 1.5, 1.0
_NUDGE = 1e-5
_MOST_STEPS, _TOLERANCE = 60, 1e-7


@dataclass(frozen=True)
class Shifted:
    practice: Practice
    """With each KC's curves together."""
    kc: Indices
    level: Indices
    ease: Floats
    """These three have an entry a step."""
    values: Floats
    """A row a KC, from the stored model."""
    n_levels: int

    @cached_property
    def cell(self) -> Indices:
        """Each step's. A curve's cells are numbered consecutively."""
        _, cell = np.unique(self.practice.curve * self.n_levels + self.level, return_inverse=True)
        return np.asarray(cell)

    @cached_property
    def cell_step(self) -> Indices:
        """A step of each cell."""
        return np.unique(self.cell, return_index=True)[1]

    @cached_property
    def to_cells(self) -> sparse.csr_array:
        """From shifts to cells' shifts. Both are laid out by kind, and levels come before KCs."""
        cells, step = np.arange(len(self.cell_step)), self.cell_step
        at = (np.tile(cells, 2), np.append(self.level[step], self.n_levels + self.kc[step]))
        shape = (len(cells), self.n_levels + len(self.values))
        one_kind = sparse.csr_array((np.ones(2 * len(cells)), at), shape)
        return sparse.block_diag([one_kind] * len(KINDS), "csr")

    @cached_property
    def precision(self) -> Floats:
        sds = np.repeat([_LEVEL_SD, _KC_SD], [self.n_levels, len(self.values)])
        return np.tile(sds**-2, len(KINDS))

    def logits(self, intercept: int, slope: int) -> Floats:
        """The stored model's, by step."""
        intercepts, slopes = self.values[self.kc, intercept], self.values[self.kc, slope]
        return np.asarray(intercepts + slopes * self.practice.ability)

    @cached_property
    def _unshifted(self) -> Floats:
        prior = self.logits(model.PRIOR, model.PRIOR_SLOPE)
        return np.array([prior, self.ease, self.logits(model.LEARN, model.LEARN_SLOPE)])

    def trace(self, by_cell: Floats) -> tuple[float, Floats]:
        """The log-likelihood at these cells' shifts, and its slope in each."""
        curves, by_kind = self.practice.curves, by_cell.reshape(len(KINDS), -1)
        first, found = curves.starts[:-1], empty_posterior(curves)
        prior = expit(self._unshifted[PRIOR, first] + by_kind[PRIOR, self.cell[first]])
        odds = np.exp(self._unshifted[EASE] + by_kind[EASE, self.cell])
        learn = expit(self._unshifted[LEARN] + by_kind[LEARN, self.cell])
        kc_starts = np.searchsorted(self.kc[first], np.arange(len(self.values) + 1))
        for values, (a, b) in zip(self.values, pairwise(kc_starts), strict=True):
            own = Curves(curves.starts[a : b + 1], curves.correct, curves.ability[a:b])
            part = Posterior(found.log_likelihood[a:b], found.scores[a:b], *found[2:])
            trace_jumps(own, odds, values, SUDDEN, part, Rates(prior[a:b], learn))
        slopes = (
            np.bincount(self.cell[first], found.p_known[first] - prior, by_kind.shape[1]),
            np.bincount(self.cell, found.residual),
            np.bincount(self.cell, found.p_learned - learn * (1 - found.p_known)),
        )
        return float(found.log_likelihood.sum()), np.concatenate(slopes)

    def scores(self, slopes: Floats, unit: Indices) -> sparse.csr_array:
        """From the cells' slopes, each `unit`'s slopes in the shifts. `unit` is by step."""
        at = (np.tile(unit[self.cell_step], len(KINDS)), np.arange(len(slopes)))
        return sparse.csr_array((slopes, at)) @ self.to_cells

    def fit(self) -> Floats:
        """The most probable shifts, with the curves' squared scores in place of the curvature."""
        shifts, prior = np.zeros(len(self.precision)), sparse.diags_array(self.precision)
        height, slopes = self.trace(self.to_cells @ shifts)
        for _ in range(_MOST_STEPS):
            scores = self.scores(slopes, self.practice.curve)
            gradient = scores.sum(axis=0) - self.precision * shifts
            move = splu((scores.T @ scores + prior).tocsc()).solve(gradient)
            move /= max(1, abs(move).max())
            while (gain := gradient @ move) > _TOLERANCE:
                likelihood, slopes = self.trace(self.to_cells @ (trial := shifts + move))
                if (reached := likelihood - self.precision @ trial**2 / 2) > height + gain / 10:
                    break
                move /= 2
            else:
                break
            shifts, height = trial, reached
        return shifts

    def curvature(self, shifts: Floats) -> sparse.csc_array:
        """Minus the Hessian of the log posterior.

        Curves are independent, so one pass can nudge a cell of each and tell the effects apart.
        """
        at, curve = self.to_cells @ shifts, self.practice.curve[self.cell_step]
        _, slopes = self.trace(at)
        n_cells, first = len(curve), np.searchsorted(curve, curve)
        place, size = np.arange(n_cells) - first, np.bincount(curve)[curve]
        total = sparse.diags_array(self.precision)
        for kind in KINDS:
            for nth in range(size.max()):
                nudged = at.copy()
                nudged[kind * n_cells + np.flatnonzero(place == nth)] += _NUDGE
                effects = (slopes - self.trace(nudged)[1]) / _NUDGE
                moved = np.flatnonzero(np.tile(size > nth, len(KINDS)))
                cause = self.to_cells[kind * n_cells + first[moved % n_cells] + nth]
                total += self.to_cells[moved].T @ cause.multiply(effects[moved, None])
        return sparse.csc_array((total + total.T) / 2)
