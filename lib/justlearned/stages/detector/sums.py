"""One pass over the steps that gives every regression all it needs, for every fold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from justlearned.detector.designs import Design
from justlearned.kernels.arrays import Floats
from justlearned.kernels.moments import Moments, merged

_SCHEMA = "regression string, fold int, moments binary"


@dataclass(frozen=True)
class Regression:
    design: Design
    label: str = "p_j_label"
    peak_weight: float = 0

    def weights(self, labels: Floats) -> Floats | None:
        return 1 + self.peak_weight * labels if self.peak_weight else None


def sum_by_fold(
    steps: DataFrame, regressions: Mapping[str, Regression]
) -> dict[str, dict[int, Moments]]:
    """The moments of each regression's terms and target, over each fold's labelled steps."""
    read = (name for each in regressions.values() for name in (*each.design.columns, each.label))
    labelled = " OR ".join(f"{each.label} IS NOT NULL" for each in regressions.values())
    numbers = steps.where(labelled).selectExpr("fold", *as_doubles(read))
    parts = numbers.mapInPandas(partial(_sum_partition, regressions), _SCHEMA)
    sums: dict[str, dict[int, Moments]] = defaultdict(dict)
    for row in parts.groupBy("regression", "fold").applyInPandas(_merge, _SCHEMA).collect():
        sums[row["regression"]][row["fold"]] = Moments.unpacked(bytes(row["moments"]))
    return {name: dict(sorted(sums[name].items())) for name in regressions}


def as_doubles(columns: Iterable[str]) -> list[str]:
    return [f"double({name}) AS {name}" for name in dict.fromkeys(columns)]


def matrix(batch: pd.DataFrame, columns: Sequence[str]) -> Floats:
    return batch[list(columns)].to_numpy(np.float64)


def _sum_partition(
    regressions: Mapping[str, Regression], batches: Iterable[pd.DataFrame]
) -> Iterator[pd.DataFrame]:
    sums: dict[tuple[str, int], Moments] = {}
    for batch in batches:
        for name, regression in regressions.items():
            for fold, moments in _sum_batch(regression, batch):
                key = (name, fold)
                sums[key] = sums[key] + moments if key in sums else moments
    rows = [(*key, moments.packed()) for key, moments in sums.items()]
    if rows:
        yield pd.DataFrame(rows, columns=["regression", "fold", "moments"])


def _sum_batch(regression: Regression, batch: pd.DataFrame) -> Iterator[tuple[int, Moments]]:
    design = regression.design
    steps, labels = matrix(batch, design.columns), batch[regression.label].to_numpy(np.float64)
    folds = np.where(np.isnan(labels), -1, batch["fold"].to_numpy())
    for fold in np.unique(folds[folds >= 0]):
        own, own_labels = steps[folds == fold], labels[folds == fold]
        rows = np.column_stack([design.terms(own), design.target(own, own_labels)])
        yield int(fold), Moments.of(rows, regression.weights(own_labels))


def _merge(parts: pd.DataFrame) -> pd.DataFrame:
    return parts.head(1).assign(moments=[merged(map(Moments.unpacked, parts["moments"])).packed()])
