"""The adjusted model's prediction of one step, as batch tracing gives it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from justlearned.adjusted.ability import smoothed_share
from justlearned.adjusted.model import AdjustedModel
from justlearned.features.values import Row
from justlearned.kernels.adjusted.ability import ability_from, contribution
from justlearned.kernels.adjusted.jumps import predict_step
from justlearned.kernels.arrays import Floats
from justlearned.kernels.lanes import WIDTH
from justlearned.live.sequence import Data

_UNSEEN = {"item_correct": 0, "item_steps": 0, "ease": None}
_NO_TOTALS = (0.0, 0.0)


class AdjustedPredictor:
    def __init__(self, model: AdjustedModel, adjusted_items: Iterable[Row]) -> None:
        self._model = model
        self._items = {(row["kc"], row["problem"], row["step"]): row for row in adjusted_items}

    def predict(
        self, student: Data, steps: Sequence[Data], kcs: Sequence[Data], action: Row
    ) -> None:
        """Gives the step's row for each KC its `p_correct_adjusted`, then takes the answer in."""
        evidence, weight = student.get("ability", _NO_TOTALS)
        mean_logit, correct = 0.0, steps[0]["correct"]
        for step, kc in zip(steps, kcs, strict=True):
            item, model = self._item(step["kc"], action), self._model.for_kc(step["kc"])
            share = smoothed_share(item["item_correct"], item["item_steps"], model.share_correct)
            mean_logit += math.log(share / (1 - share)) / len(steps)
            step["p_correct_adjusted"], belief = self.chance(
                student, step["kc"], kc, action, correct
            )
            kc["adjusted"] = belief.tolist()

        more_evidence, more_weight = contribution(evidence, weight, mean_logit, correct)
        for totals in (student, *kcs):
            evidence, weight = totals.get("ability", _NO_TOTALS)
            totals["ability"] = [evidence + more_evidence, weight + more_weight]

    def chance(
        self, student: Data, name: str, kc: Data, action: Row, correct: int = 1
    ) -> tuple[float, Floats]:
        """P(right) on one KC, and the belief that this answer would leave. It changes nothing."""
        model, ease = self._model.for_kc(name), self._item(name, action)["ease"]
        evidence, weight = student.get("ability", _NO_TOTALS)
        own_evidence, own_weight = kc.get("ability", _NO_TOTALS)
        ability = ability_from(evidence - own_evidence, weight - own_weight)
        is_first = "adjusted" not in kc
        belief = np.zeros((2, WIDTH)) if is_first else np.array(kc["adjusted"])
        ease = model.ease if ease is None else ease
        return predict_step(belief, is_first, model.values, ease, ability, correct), belief

    def _item(self, kc: str, action: Row) -> Row:
        return self._items.get((kc, action["problem"], action["step"]), _UNSEEN)
