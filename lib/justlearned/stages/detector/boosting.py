"""Fits MLlib's boosted trees, and writes them as rows of `trees`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.settings.detector import DetectorSettings
from justlearned.stages.detector.regression import scale_of
from justlearned.stages.detector.sums import Regression, as_doubles, matrix
from justlearned.tables.declaration import Rows

_NODE = re.compile(
    r"Tree (?P<tree>\d+) \(weight (?P<weight>\S+)\)"
    r"|If \(feature (?P<column>\d+) <= (?P<threshold>\S+)\)"
    r"|(?P<otherwise>Else) |Predict: (?P<leaf>\S+)"
)


def fit_boosted(steps: DataFrame, regression: Regression, settings: DetectorSettings) -> Rows:
    from pyspark.ml.functions import array_to_vector  # slow to import, and seldom wanted
    from pyspark.ml.regression import GBTRegressor

    design = regression.design
    numbers = steps.where("p_j_label IS NOT NULL").selectExpr(
        *as_doubles([*design.columns, "p_j_label"])
    )
    rows = numbers.mapInPandas(
        partial(_training_rows, regression), "terms array<double>, label double, weight double"
    )
    training = rows.select(array_to_vector(F.col("terms")).alias("features"), "label", "weight")
    booster = GBTRegressor(
        maxIter=settings.trees,
        maxDepth=4,
        minInstancesPerNode=200,
        weightCol="weight",
        seed=settings.seed,
    )
    nodes = parse_trees(booster.fit(training).toDebugString, design.columns)
    return [node | {"scale": scale_of(design)} for node in nodes]


def parse_trees(description: str, columns: Sequence[str]) -> Rows:
    """MLlib's description is the one way to its trees that Spark Connect also offers."""
    nodes: Rows = []
    open_splits: Rows = []
    tree, weight = 0, 1.0
    for found in _NODE.finditer(description):
        node = {"tree": tree, "node": len(nodes), "feature": None, "right_node": None}
        if found["tree"]:
            tree, weight = int(found["tree"]), float(found["weight"])
        elif found["otherwise"]:
            open_splits.pop()["right_node"] = len(nodes)
        elif found["leaf"]:
            nodes.append(node | {"value": weight * float(found["leaf"])})
        else:
            split = {"feature": columns[int(found["column"])], "value": float(found["threshold"])}
            nodes.append(node | split)
            open_splits.append(nodes[-1])
    return nodes


def _training_rows(
    regression: Regression, batches: Iterable[pd.DataFrame]
) -> Iterator[pd.DataFrame]:
    design = regression.design
    for batch in batches:
        steps, labels = matrix(batch, design.columns), batch["p_j_label"].to_numpy()
        weights = regression.weights(labels)
        yield pd.DataFrame(
            {
                "terms": list(design.terms(steps)),
                "label": design.target(steps, labels),
                "weight": 1.0 if weights is None else weights,
            }
        )
