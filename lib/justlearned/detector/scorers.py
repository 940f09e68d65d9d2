"""Fitted detectors, built from the rows of `coefficients` and `trees`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from justlearned.detector.designs import (
    BASES,
    BKT_COLUMNS,
    INTERCEPT,
    Correction,
    Design,
    Enhanced,
    Plain,
)
from justlearned.kernels.arrays import Floats, Indices
from justlearned.kernels.trees import sum_of_trees

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Linear:
    design: Design
    weights: Floats
    intercept: float

    def score(self, steps: Floats) -> Floats:
        return self.design.score(steps, self.design.weighted(steps, self.weights) + self.intercept)


@dataclass(frozen=True)
class Boosted:
    design: Design
    roots: Indices
    column: Indices
    value: Floats
    right: Indices

    def score(self, steps: Floats) -> Floats:
        terms = np.ascontiguousarray(self.design.terms(steps))
        fitted = sum_of_trees(terms, self.roots, self.column, self.value, self.right)
        return self.design.score(steps, fitted)


Scorer = Linear | Boosted
Scorers = dict[tuple[str, int | None], Scorer]
"""By model and the fold that it left out. The final model's fold is None."""


def load_scorers(coefficients: Iterable[Row], trees: Iterable[Row] = ()) -> Scorers:
    linear: Scorers = {key: _linear(rows) for key, rows in _by_model(coefficients).items()}
    return linear | {key: _boosted(rows) for key, rows in _by_model(trees).items()}


def _by_model(rows: Iterable[Row]) -> dict[tuple[str, int | None], list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["model"], row["fold"]].append(row)
    return grouped


def _linear(rows: Sequence[Row]) -> Linear:
    weights = {row["feature"]: row["weight"] for row in rows}
    log_scale = rows[0]["scale"] == "log"
    design: Design
    if INTERCEPT in weights:
        fills = dict(sorted((r["feature"], r["fill"]) for r in rows if r["feature"] != INTERCEPT))
        design = Plain(tuple(fills), log_scale, tuple(fills.values()))
    else:
        inputs = (name.rpartition(" * ")[2] for name in weights if name not in BASES)
        design = Enhanced(_after_bkt_columns(inputs), log_scale)
    ordered = np.array([weights.get(name, 0.0) for name in design.names])
    return Linear(design, ordered, weights.get(INTERCEPT, 0.0))


def _boosted(rows: Sequence[Row]) -> Boosted:
    nodes = sorted(rows, key=lambda row: row["node"])
    columns = _after_bkt_columns(node["feature"] for node in nodes if node["feature"])
    _, roots = np.unique([node["tree"] for node in nodes], return_index=True)
    return Boosted(
        Correction(columns, nodes[0]["scale"] == "log"),
        roots,
        np.array([columns.index(node["feature"]) if node["feature"] else -1 for node in nodes]),
        np.array([node["value"] for node in nodes]),
        np.array([node["right_node"] or 0 for node in nodes]),
    )


def _after_bkt_columns(inputs: Iterable[str]) -> tuple[str, ...]:
    return (*BKT_COLUMNS, *sorted(set(inputs) - set(BKT_COLUMNS)))
