"""Compares knowledge models by how well they predict the answers of students they never saw."""

from typing import Any

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.bkt.tracing import trace_steps
from justlearned.settings import Settings
from justlearned.settings.knowledge import BktSettings, LabelSettings
from justlearned.stages.bkt_fit import fit_folds
from justlearned.stages.buckets import by_student_buckets
from justlearned.stages.knowledge import TRACE_SCHEMA, parameters_from, tracing_columns
from justlearned.tables.frames import Keep, recompute
from justlearned.tables.knowledge import CLASS_PARAMS, PARAMETERS

_SHRINKAGE_TO_TRY = 5.0
_AUC_LEVELS = 1_000_000


def variants_to_compare(settings: Settings) -> dict[str, BktSettings]:
    """Plain BKT as `standard`, each variant as one change to it, and the user's own combination.

    All keep the user's bounds. Classes come from the user's class column, or else `problem`.
    """
    own = settings.bkt.model_copy(update={"contextual": "none", "intervals": False})
    shared = own.model_dump(include={"objective", "search", "max_guess", "max_slip", "shrinkage"})
    column = next(iter(own.class_columns), "problem")
    by_likelihood = {"objective": "likelihood", "search": "optimiser"}
    changes: dict[str, dict[str, Any]] = {
        "standard": {},
        **(
            {"no_shrinkage": {"shrinkage": 0}}
            if own.shrinkage
            else {"shrinkage": {"shrinkage": _SHRINKAGE_TO_TRY}}
        ),
        "forgetting": {"forgetting": True, "search": "optimiser"},
        "guess_slip_by_class": by_likelihood | {"guess_slip_by": own.guess_slip_by or column},
        "learn_by_class": by_likelihood | {"learn_by": own.learn_column or column},
        "learn_by_pair": by_likelihood | {"learn_by_pair": own.learn_column or column},
        "student_prior": {**by_likelihood, "student_prior": True},
    }
    variants = {name: BktSettings(**shared | change) for name, change in changes.items()}
    is_listed = any(own.model_dump() == variant.model_dump() for variant in variants.values())
    return variants if is_listed else variants | {"as_configured": own}


def held_out_predictions(
    steps: DataFrame,
    settings: BktSettings,
    n_rows: int,
    keep: Keep = recompute,
) -> DataFrame:
    """As `trace_knowledge`, with `fold`: each step is traced by a model fitted without its fold."""
    steps = steps.where("fold IS NOT NULL")
    fitted = fit_folds(steps, settings, n_rows, keep, held_out=True)
    rows = fitted.selectExpr("fold", *PARAMETERS, *CLASS_PARAMS.names).toArrow().to_pylist()
    models = {
        fold: parameters_from([row for row in rows if row["fold"] == fold], settings)
        for fold in {row["fold"] for row in rows}
    }

    def trace(bucket: pd.DataFrame) -> pd.DataFrame:
        parts = ((fold, bucket[bucket["fold"] == fold]) for fold in models)
        return pd.concat(
            trace_steps(part, models[fold], LabelSettings()).assign(fold=fold)
            for fold, part in parts
            if len(part)
        )

    buckets = by_student_buckets(tracing_columns(steps, settings, "fold"), n_rows)
    return buckets.applyInPandas(trace, f"{TRACE_SCHEMA}, fold int")


def prediction_quality(predictions: DataFrame, variant: str) -> DataFrame:
    """One row of `bkt_comparison`, from `correct` and `p_correct`.

    For the AUC, predictions that agree to six decimals tie, which bounds what is sorted.
    """
    levels = predictions.groupBy(F.expr(f"round(p_correct * {_AUC_LEVELS}) AS level")).agg(
        F.expr("double(sum(correct)) AS n_right"),
        F.expr("double(sum(1 - correct)) AS n_wrong"),
        F.expr("sum(pow(correct - p_correct, 2)) AS error"),
        F.expr("-sum(ln(if(correct = 1, p_correct, 1 - p_correct))) AS loss"),
    )
    up_to_here = "ORDER BY level ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
    ranked = levels.selectExpr("*", f"sum(n_wrong) OVER ({up_to_here}) - n_wrong / 2 AS beaten")
    totals = ranked.selectExpr(
        "try_divide(sum(n_right * beaten), sum(n_right) * sum(n_wrong)) AS auc",
        "sqrt(sum(error) / sum(n_right + n_wrong)) AS rmse",
        "sum(loss) / sum(n_right + n_wrong) AS log_loss",
    )
    return totals.select(F.lit(variant).alias("variant"), "*")
