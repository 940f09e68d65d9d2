"""How well a knowledge model's predictions match the answers, with intervals over students."""

from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.kernels.arrays import Floats
from justlearned.kernels.clusters import mean_with_interval
from justlearned.kernels.ranking import auc, auc_margin
from justlearned.stages.workspace import Workspace

N_CLUSTERS = 200
CLUSTER = f"int(pmod(xxhash64(student_id), {N_CLUSTERS})) AS cluster"
"""Intervals go by random groups of students, so that their cost does not grow with the log."""
_AUC_LEVELS, _COARSE_LEVELS = 1_000_000, 500


class Quality(NamedTuple):
    auc: float
    auc_margin: float
    rmse: float
    losses: Floats
    n_steps: Floats
    """These two are sums by cluster."""

    def row(self, variant: str, standard: "Quality") -> dict[str, Any]:
        """For `bkt_comparison`."""
        difference, low, high = mean_with_interval(self.losses - standard.losses, self.n_steps)
        figures = {
            "auc": self.auc,
            "rmse": self.rmse,
            "log_loss": self.losses.sum() / self.n_steps.sum(),
            "auc_low": np.maximum(self.auc - self.auc_margin, 0),
            "auc_high": np.minimum(self.auc + self.auc_margin, 1),
            "difference": difference,
            "low": low,
            "high": high,
        }
        return {"variant": variant} | {
            n: None if np.isnan(it) else float(it) for n, it in figures.items()
        }


def prediction_quality(predictions: DataFrame, workspace: Workspace) -> Quality:
    """From `correct`, `p_correct`, `cluster` and any `n_steps`.

    For the AUC, predictions that agree to six decimals tie, which bounds what the driver holds.
    """
    n = "n_steps" if "n_steps" in predictions.columns else "1"
    sums = {
        "n_right": f"double({n} * correct)",
        "n_wrong": f"double({n} * (1 - correct))",
        "error": f"{n} * pow(correct - p_correct, 2)",
        "loss": f"-{n} * ln(if(correct = 1, p_correct, 1 - p_correct))",
    }
    terms = predictions.selectExpr(
        "cluster", "p_correct", *(f"{sql} AS {name}" for name, sql in sums.items())
    )
    terms = workspace.materialize("predictions", terms)

    def tallies(n_levels: int, *by: str) -> dict[str, Any]:
        level = F.expr(f"int(round(p_correct * {n_levels})) AS level")
        table = (
            terms.groupBy(level, *by)
            .agg(*(F.sum(it).alias(it) for it in sums))
            .toArrow()
            .sort_by("level")
        )
        return {name: table[name].to_numpy() for name in table.column_names}

    fine, coarse = tallies(_AUC_LEVELS), tallies(_COARSE_LEVELS, "cluster")
    right, wrong, loss = by_cluster = np.zeros((3, N_CLUSTERS, _COARSE_LEVELS + 1))
    by_cluster[:, coarse["cluster"], coarse["level"]] = [
        coarse[it] for it in ("n_right", "n_wrong", "loss")
    ]
    n_steps = (right + wrong).sum(axis=1)
    return Quality(
        float(auc(fine["n_right"], fine["n_wrong"])),
        auc_margin(right[n_steps > 0], wrong[n_steps > 0]),
        float(np.sqrt(fine["error"].sum() / n_steps.sum())),
        loss.sum(axis=1),
        n_steps,
    )
