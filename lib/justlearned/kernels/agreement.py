"""How well scores agree with labels, worked out from sums so that students can be resampled."""

from typing import NamedTuple

import numpy as np
from scipy import special

from justlearned.kernels.arrays import Floats

RESAMPLES = 1000
MOST_CLUSTERS = 6000
"""Past this many students, random groups of them are resampled, to bound the driver's memory."""


class Sums(NamedTuple):
    """Over labelled steps, with y the label and p the score. Arrays, for many sets at once."""

    n: Floats
    y: Floats
    yy: Floats
    p: Floats
    pp: Floats
    py: Floats

    def total(self, times: Floats) -> "Sums":
        """The sums over all sets, taking each this many times."""
        return Sums(*(times @ part for part in self))

    @property
    def r(self) -> Floats:
        """Pearson's r, or NaN where the label or the score is constant."""
        spreads = _spread(self.n, self.y, self.yy) * _spread(self.n, self.p, self.pp)
        return np.asarray((self.py - self.p * self.y / self.n) / np.sqrt(spreads))

    @property
    def errors(self) -> "Sums":
        """The sums with label minus score in place of the score."""
        squared = self.yy - 2 * self.py + self.pp
        return Sums(self.n, self.y, self.yy, self.y - self.p, squared, self.yy - self.py)


def _spread(n: Floats, total: Floats, squares: Floats) -> Floats:
    spread = squares - total**2 / n
    return np.where(spread > 1e-12 * squares, spread, np.nan)


def gain(r: Floats, baseline_r: Floats) -> Floats:
    """The share of the variance left by the baseline that the model explains, or NaN."""
    left = 1 - baseline_r**2
    return (r**2 - baseline_r**2) / np.where(left > 1e-4, left, np.nan)


def resamples(n_sets: int, seed: int) -> Floats:
    """How many times to take each set: once in the first row, then by a resample in each row."""
    drawn = np.random.default_rng(seed).multinomial(n_sets, np.full(n_sets, 1 / n_sets), RESAMPLES)
    return np.vstack([np.ones(n_sets), drawn])


def with_interval(name: str, values: Floats) -> dict[str, float]:
    """A figure and the middle 95% of its resamples, from its value on each row of `resamples`."""
    defined = values[1:][np.isfinite(values[1:])]
    low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
    return {name: float(values[0]), f"{name}_low": float(low), f"{name}_high": float(high)}


def difference_z(r1: Floats, r2: Floats, r12: Floats, n: Floats) -> Floats:
    """Hotelling's t for two correlations with one label, as a z. NaN where it is undefined."""
    determinant = 1 - r1**2 - r2**2 - r12**2 + 2 * r1 * r2 * r12
    freedom = np.where((n >= 4) & (determinant > 1e-12), n - 3, np.nan)
    with np.errstate(all="ignore"):
        t = (r1 - r2) * np.sqrt(freedom * (1 + r12) / (2 * determinant))
        z = -special.ndtri(special.stdtr(freedom, -np.abs(t)))
        # Where the tail area underflows, Wallace's approximation is good to many digits.
        far = np.sqrt(freedom * np.log1p(t**2 / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
    return np.asarray(np.sign(t) * np.where(np.isinf(z), far, z))
