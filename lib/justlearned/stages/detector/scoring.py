"""Applies fitted models to steps."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf

from justlearned.detector.scorers import Scorer, Scorers
from justlearned.stages.detector.sums import as_doubles, matrix

ByFold = Mapping[int | None, Scorer]
"""Each fold's rows go to that fold's scorer. The one under None takes all rows."""


def final(scorers: Scorers, model: str) -> ByFold:
    return {None: scorers[model, None]}


def out_of_fold(scorers: Scorers, model: str) -> ByFold:
    return {f: scorer for (m, f), scorer in scorers.items() if m == model and f is not None}


def add_scores(steps: DataFrame, outputs: Mapping[str, ByFold]) -> DataFrame:
    """Adds a column for each output, all in one trip through Python."""
    scorers = [scorer for by_fold in outputs.values() for scorer in by_fold.values()]
    read = [name for scorer in scorers for name in scorer.design.columns]
    read += ["fold"] if "fold" in steps.columns else []

    def score(batch: pd.DataFrame) -> pd.DataFrame:
        return _score_batch(outputs, batch)

    udf = pandas_udf(score, ", ".join(f"{name} double" for name in outputs))  # type: ignore[call-overload]
    scores = udf(F.expr(f"struct({', '.join(as_doubles(read or ['opportunity']))})"))
    return steps.withColumn("scores", scores).select(*steps.columns, "scores.*")


def _score_batch(outputs: Mapping[str, ByFold], batch: pd.DataFrame) -> pd.DataFrame:
    scores = {name: np.full(len(batch), np.nan) for name in outputs}
    for fold in {fold for by_fold in outputs.values() for fold in by_fold}:
        rows = slice(None) if fold is None else (batch["fold"] == fold).to_numpy()
        own = batch[rows]
        for name, by_fold in outputs.items():
            if fold in by_fold and len(own):
                scorer = by_fold[fold]
                scores[name][rows] = scorer.score(matrix(own, scorer.design.columns))
    return pd.DataFrame(scores)
