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
    """`correct`, `p_correct`, `n_steps` and `cluster`. Both frames are as `from_counts` takes."""
    kc_params, class_params = [], pooled_rows(pooled)
    if len(training):
        fitted = fit_kcs(from_counts(training, settings.class_columns), pooled, settings)
        by_class = fitted.class_params.astype(object).replace({np.nan: None})
        kc_params = fitted.kc_params.to_dict("records")
        class_params += by_class.to_dict("records")  # type: ignore[arg-type]

    held_out = held_out.sort_values("kc")
    kcs, sequences, classes, studies = from_counts(held_out, settings.class_columns)
    sequence = np.repeat(np.arange(len(sequences.counts)), np.diff(sequences.starts))
    columns = {
        "student_id": sequence,
        "kc": np.repeat(np.array(kcs, object), np.diff(sequences.kc_starts))[sequence],
        "step_number": np.arange(len(sequence)),
        "correct": sequences.correct,
        **{f"class_{at}": values for at, values in enumerate(classes.values())},
        **({} if studies is None else {"study_trials": studies}),
    }
    model = Parameters(kc_params, class_params, settings)  # type: ignore[arg-type]
    traced = trace_steps(pd.DataFrame(columns), model, LabelSettings())
    own = sequence[traced.index]
    clusters = held_out["cluster"].to_numpy()[own]
    return traced[["correct", "p_correct"]].assign(n_steps=sequences.counts[own], cluster=clusters)
