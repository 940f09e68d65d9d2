"""Decides which columns each kind of model may read."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame

from justlearned.detector.designs import BKT_COLUMNS, Plain
from justlearned.features.catalog import KNOWLEDGE, Feature


@dataclass(frozen=True)
class Inputs:
    """The features that the labelled steps show, with their means there."""

    features: tuple[Feature, ...]
    means: dict[str, float]

    def paper(self, log_scale: bool = False, looking_ahead: bool = True) -> Plain:
        usable = (f for f in self.features if f.in_paper and (looking_ahead or not f.looks_ahead))
        columns = (*(feature.name for feature in usable), *KNOWLEDGE)
        return Plain(columns, log_scale, tuple(self.means[name] for name in columns))

    @property
    def without_future(self) -> tuple[str, ...]:
        features = (feature.name for feature in self.features if not feature.looks_ahead)
        return (*BKT_COLUMNS, *features, *KNOWLEDGE)


def find_inputs(steps: DataFrame, features: Sequence[Feature]) -> Inputs:
    stored = [feature for feature in features if feature.stored]
    names = [*(feature.name for feature in stored), *KNOWLEDGE]
    labelled = steps.where("p_j_label IS NOT NULL")
    found = labelled.selectExpr(*(f"avg({name}) AS {name}" for name in names)).collect()[0]
    means = {name: found[name] or 0.0 for name in names}
    return Inputs(tuple(feature for feature in stored if means[feature.name]), means)
