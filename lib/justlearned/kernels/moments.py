"""All that least squares needs of a set of rows, in a form that merges without losing digits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from justlearned.kernels.arrays import Floats


@dataclass(frozen=True)
class Moments:
    """Weighted means and centred cross-products of columns. By custom the target is last."""

    n: int
    weight: float
    mean: Floats
    cross: Floats

    @classmethod
    def of(cls, rows: Floats, weights: Floats | None = None) -> "Moments":
        mean = np.average(rows, axis=0, weights=weights)
        centred = rows - mean
        if weights is not None:
            centred *= np.sqrt(weights)[:, None]
        total = len(rows) if weights is None else weights.sum()
        return cls(len(rows), float(total), mean, centred.T @ centred)

    def __add__(self, other: "Moments") -> "Moments":
        weight = self.weight + other.weight
        gap = other.mean - self.mean
        between = np.outer(gap, gap) * (self.weight * other.weight / weight)
        mean = self.mean + gap * (other.weight / weight)
        return Moments(self.n + other.n, weight, mean, self.cross + other.cross + between)

    def select(self, columns: Sequence[int]) -> "Moments":
        """These columns, and the target."""
        chosen = [*columns, -1]
        return Moments(self.n, self.weight, self.mean[chosen], self.cross[np.ix_(chosen, chosen)])

    def penalised(self, penalty: Floats) -> "Moments":
        """Moments whose plain least squares is ridge regression with this penalty matrix."""
        return Moments(self.n, self.weight, self.mean, self.cross + np.pad(penalty, (0, 1)))

    @property
    def uncentred(self) -> Floats:
        return self.cross + self.weight * np.outer(self.mean, self.mean)

    def equivalent_rows(self) -> Floats:
        """Twice as many rows as columns, on which any least squares gives the same answer."""
        spread = np.sqrt(np.diag(self.cross))
        spread[spread == 0] = 1
        values, vectors = np.linalg.eigh(self.cross / np.outer(spread, spread))
        root = (vectors * np.sqrt(values.clip(0))).T * spread
        offsets = root * np.sqrt(len(root) / self.weight)
        return np.vstack([self.mean + offsets, self.mean - offsets])

    def packed(self) -> bytes:
        return np.concatenate([[self.n, self.weight], self.mean, self.cross.ravel()]).tobytes()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Moments":
        flat = np.frombuffer(packed)
        width = int(np.sqrt(len(flat) - 2))
        cross = flat[2 + width :].reshape(width, width)
        return cls(int(flat[0]), float(flat[1]), flat[2 : 2 + width], cross)


def merged(parts: Iterable[Moments]) -> Moments:
    return reduce(Moments.__add__, parts)
