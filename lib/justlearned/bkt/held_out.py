"""Predicts some students' answers from a fit to the others'."""

import numpy as np
import pandas as pd

from justlearned.bkt.fitting import fit_kcs, pooled_rows
from justlearned.bkt.lookup import Parameters
from justlearned.bkt.practice import from_counts
from justlearned.bkt.tracing import trace_steps
from justlearned.kernels.arrays import Floats
from justlearned.settings.knowledge import BktSettings, LabelSettings


def predict_held_out(
    training: pd.DataFrame, held_out: pd.DataFrame, pooled: Floats, settings: BktSettings
) -> pd.DataFrame:
    """`correct`, `p_correct` and `n_steps`. Both frames hold sequences as `from_counts` takes."""
    kc_params, class_params = [], pooled_rows(pooled)
    if len(training):
        fitted = fit_kcs(from_counts(training, settings.class_columns), pooled, settings)
        by_class = fitted.class_params.astype(object).replace({np.nan: None})
        kc_params = fitted.kc_params.to_dict("records")
        class_params += by_class.to_dict("records")  # type: ignore[arg-type]

    kcs, sequences, classes = from_counts(held_out, settings.class_columns)
    sequence = np.repeat(np.arange(len(sequences.counts)), np.diff(sequences.starts))
    columns = {
        "student_id": sequence,
        "kc": np.repeat(np.array(kcs, object), np.diff(sequences.kc_starts))[sequence],
        "step_number": np.arange(len(sequence)),
        "correct": sequences.correct,
        **{f"class_{at}": values for at, values in enumerate(classes.values())},
    }
    model = Parameters(kc_params, class_params, settings)  # type: ignore[arg-type]
    traced = trace_steps(pd.DataFrame(columns), model, LabelSettings())
    return traced[["correct", "p_correct"]].assign(n_steps=sequences.counts[sequence[traced.index]])
