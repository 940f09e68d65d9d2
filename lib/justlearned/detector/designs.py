"""How a step's columns become regression terms, and a fitted value becomes a probability.

A design works on a matrix with its `columns`, in which NaN is a missing value.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from justlearned.kernels.arrays import Floats

INTERCEPT = "(intercept)"
BKT_COLUMNS = ("p_j_bkt", "p_unknown", "opportunity", "learn", "guess", "slip")
PROBLEM_EFFECTS = ("problem_difficulty", "problem_sequel")
BASES = ("base", "base * sensitivity", "base * sensitivity / opportunity")
LOG_SHIFT = 0.01
"""Added before taking a logarithm, so that labels near zero do not rule the fit."""
LEAST_MULTIPLIER = 0.05


@dataclass(frozen=True)
class Design(ABC):
    columns: tuple[str, ...]
    log_scale: bool

    @property
    def names(self) -> tuple[str, ...]:
        """Of the terms."""
        return self.columns

    @abstractmethod
    def terms(self, steps: Floats) -> Floats: ...

    @abstractmethod
    def _starting_point(self, steps: Floats) -> Floats | float:
        """What the fit adds to, on the scale of the fit."""

    @abstractmethod
    def _bounded(self, steps: Floats, scores: Floats) -> Floats: ...

    def weighted(self, steps: Floats, weights: Floats) -> Floats:
        return self.terms(steps) @ weights

    def target(self, steps: Floats, labels: Floats) -> Floats:
        return self._scaled(labels) - self._starting_point(steps)

    def score(self, steps: Floats, fitted: Floats) -> Floats:
        scaled = self._starting_point(steps) + fitted
        scores = np.exp(np.minimum(scaled, 1)) - LOG_SHIFT if self.log_scale else scaled
        return self._bounded(steps, scores)

    def _scaled(self, probabilities: Floats) -> Floats:
        return np.log(probabilities + LOG_SHIFT) if self.log_scale else probabilities


@dataclass(frozen=True)
class Plain(Design):
    """The paper's: the features as they are, and scores clipped to [0, 1]."""

    fills: tuple[float, ...]

    def terms(self, steps: Floats) -> Floats:
        return np.where(np.isnan(steps), self.fills, steps)

    def _starting_point(self, steps: Floats) -> float:
        return 0

    def _bounded(self, steps: Floats, scores: Floats) -> Floats:
        return np.minimum(np.maximum(scores, 0), 1)


@dataclass(frozen=True)
class Correction(Design):
    """BKT's own (1 - q) T, times a bounded multiplier. The columns start with BKT_COLUMNS."""

    def terms(self, steps: Floats) -> Floats:
        """Each column on a signed log scale, which tames counts and outliers. Missing is 0."""
        return np.asarray(np.copysign(np.log1p(np.fmax(np.abs(steps), 0)), steps))

    def _starting_point(self, steps: Floats) -> Floats:
        return self._scaled(steps[:, 0])

    def _bounded(self, steps: Floats, scores: Floats) -> Floats:
        base = steps[:, 0]
        # No later answers can make learning here likelier than if they proved the KC known.
        most = base / np.maximum(1 - steps[:, 1] + base, 1e-300)
        return np.minimum(np.maximum(scores, LEAST_MULTIPLIER * base), np.minimum(most, 1))


@dataclass(frozen=True)
class Enhanced(Correction):
    """A linear correction: each of BASES, alone and times each column.

    The label depends on later answers only, so a feature can matter only by foretelling them.
    `base * sensitivity` is the label's covariance, under BKT, with the number of right answers
    among the next two: it says how far better odds on those answers move this step's label.
    """

    @cached_property
    def names(self) -> tuple[str, ...]:
        factors = ("", *(f" * {column}" for column in self.columns))
        return tuple(basis + factor for basis in BASES for factor in factors)

    def terms(self, steps: Floats) -> Floats:
        inputs = np.column_stack([np.ones(len(steps)), super().terms(steps)])
        products: Floats = self._bases(steps)[:, :, None] * inputs[:, None, :]
        return products.reshape(len(steps), -1)

    def weighted(self, steps: Floats, weights: Floats) -> Floats:
        by_basis = weights.reshape(len(BASES), -1)
        factors = super().terms(steps) @ by_basis[:, 1:].T + by_basis[:, 0]
        return np.asarray(np.vecdot(self._bases(steps), factors))

    def _bases(self, steps: Floats) -> Floats:
        # Arithmetic on plain numbers is many times quicker for the live detector's single row.
        columns = steps[0, :6].tolist() if len(steps) == 1 else steps[:, :6].T
        base, unknown, opportunity, learn, guess, slip = columns
        if self.log_scale:
            base = base / (base + LOG_SHIFT)
        sensitive = base * unknown * (1 - learn) * (2 - learn) * (1 - slip - guess)
        return np.array([base, sensitive, sensitive / opportunity]).reshape(len(BASES), -1).T
