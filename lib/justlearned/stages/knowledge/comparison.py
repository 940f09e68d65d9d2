"""Compares knowledge models by how well they predict the answers of students they never saw."""

from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from justlearned.bkt.fitting import fit_pooled
from justlearned.bkt.held_out import predict_held_out
from justlearned.bkt.practice import from_counts
from justlearned.settings import Settings
from justlearned.settings.knowledge import BktSettings
from justlearned.stages.knowledge.fitting import count_openings, count_sequences
from justlearned.stages.workspace import Workspace

_SHRINKAGE_TO_TRY = 5.0


def variants_to_compare(settings: Settings) -> dict[str, BktSettings]:
    """Plain BKT as `standard`, each variant as one change to it, and the user's own combination.

    All keep the user's bounds. Classes come from the user's class column, or else `problem`.
    """
    own = settings.bkt.model_copy(update={"contextual": "none", "intervals": False})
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
    variants = {
        name: BktSettings(**own.plain().model_dump() | change) for name, change in changes.items()
    }
    is_listed = any(own.model_dump() == variant.model_dump() for variant in variants.values())
    return variants if is_listed else variants | {"as_configured": own}


def held_out_predictions(
    steps: DataFrame, settings: BktSettings, workspace: Workspace
) -> DataFrame:
    """`p_correct` from a model fitted without the `fold`, for `n_steps` steps that are alike.

    The task that fits a KC also predicts it, so no fold's parameters leave that task.
    """
    sequences = count_sequences(steps, settings, workspace, ("fold", "cluster"))
    openings = count_openings(sequences)
    pooled = {
        fold: fit_pooled(from_counts(openings[openings["fold"] != fold]).sequences, settings)
        for fold in openings["fold"].unique()
    }

    def predict(bucket: pd.DataFrame) -> pd.DataFrame:
        folds = bucket["fold"]
        return pd.concat(
            predict_held_out(bucket[folds != it], bucket[folds == it], pooled[it], settings)
            for it in folds.unique()
        )

    by_kc = workspace.in_buckets(sequences, "xxhash64(kc)")
    return by_kc.applyInPandas(
        predict, "correct int, p_correct double, n_steps bigint, cluster int"
    )
