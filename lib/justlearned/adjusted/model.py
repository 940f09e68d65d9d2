"""A fitted model's values for each KC, to and from the rows of `adjusted_params`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from justlearned.kernels.adjusted.model import LEARN, N_VALUES, PRIOR, SPREAD
from justlearned.kernels.arrays import Floats

_VALUES = ("ability_weight", "gap", "spread", "prior", "prior_slope", "learn", "learn_slope")
"""The columns, in the order of a KC's values."""


class KcModel(NamedTuple):
    share_correct: float
    ease: float
    """That of an item which the fit did not see."""
    values: Floats

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "KcModel":
        values = np.zeros(N_VALUES)
        values[: len(_VALUES)] = [row[name] for name in _VALUES]
        values[[PRIOR, LEARN]] = logit(values[[PRIOR, LEARN]])
        return cls(row["share_correct"], row["ease"], values)

    def as_row(self, kc: str | None) -> dict[str, Any]:
        values = self.values[: len(_VALUES)].copy()
        values[[PRIOR, LEARN]] = expit(values[[PRIOR, LEARN]])
        values[SPREAD] = abs(values[SPREAD])  # talent is symmetric, so its sign means nothing
        named = dict(zip(_VALUES, values.tolist(), strict=True))
        return {"kc": kc, "share_correct": self.share_correct, "ease": self.ease, **named}


class AdjustedModel:
    def __init__(self, adjusted_params: Iterable[Mapping[str, Any]]) -> None:
        self._kcs = {row["kc"]: KcModel.from_row(row) for row in adjusted_params}

    def for_kc(self, kc: str) -> KcModel:
        """An unseen KC gets the pooled values."""
        return self._kcs.get(kc) or self._kcs[None]
