"""A model from parameters that a caller hands in, which may have come from any program."""

import numpy as np
import pandas as pd

from justlearned.bkt.fitting import Fitted, pooled_rows
from justlearned.bkt.lookup import Parameters
from justlearned.errors import JustLearnedError
from justlearned.logs.columns import spelt
from justlearned.logs.values.names import tidy
from justlearned.settings import Settings
from justlearned.settings.knowledge import NEAREST_TO_CERTAIN
from justlearned.tables.knowledge import PARAMETERS, STUDENT_PRIOR, STUDY_LEARN


def given_model(given: pd.DataFrame | Fitted, settings: Settings) -> Parameters:
    """With `kc_params` alone, an unseen KC gets the medians of the others."""
    kc_params, class_params = given if isinstance(given, tuple) else (given, None)
    values = _checked(kc_params, settings.input.exact_spaces)
    if class_params is None:
        by_class = pooled_rows(values[list(PARAMETERS)].median().to_numpy())
    else:
        by_class = class_params.astype(object).replace({np.nan: None}).to_dict("records")  # type: ignore[assignment]
    bkt, fitted = settings.bkt, {row["parameter"] for row in by_class if row["kc"] is not None}
    asked = {
        "guess": bkt.guess_slip_by,
        "learn": bkt.learn_column,
        STUDENT_PRIOR: bkt.student_prior,
    }
    is_unasked = any(not asked.get(name, bkt.guess_slip_by) for name in fitted)
    if is_unasked or (bkt.has_classes and class_params is None):
        raise JustLearnedError(
            "For a model with classes, give predict_bkt all that fit_bkt_tables returned, and the "
            "same settings, such as learn_by."
        )
    return Parameters(values.to_dict("records"), by_class, bkt)  # type: ignore[arg-type]


def _checked(kc_params: pd.DataFrame, exact_spaces: bool) -> pd.DataFrame:
    needed = ["kc", *PARAMETERS[:-1]]
    if not (isinstance(kc_params, pd.DataFrame) and len(kc_params) and {*needed} <= {*kc_params}):
        raise JustLearnedError(
            f"kc_params must be a pandas DataFrame as fit_bkt returns, with {', '.join(needed)}."
        )
    kcs = [spelt(kc) if exact_spaces else tidy(spelt(kc)) for kc in kc_params["kc"]]
    given = kc_params.reindex(columns=PARAMETERS, fill_value=0)
    values: pd.DataFrame = given.apply(pd.to_numeric, errors="coerce").astype(float).assign(kc=kcs)
    if len(twice := values["kc"][values["kc"].duplicated()]):
        raise JustLearnedError(f"kc_params has the KC {twice.iloc[0]!r} twice. Keep one row.")
    for name in PARAMETERS:
        if len(bad := values["kc"][~values[name].between(0, 1)]):
            raise JustLearnedError(f"The {name} of the KC {bad.iloc[0]!r} must be from 0 to 1.")
    if STUDY_LEARN in kc_params:
        values[STUDY_LEARN] = pd.to_numeric(kc_params[STUDY_LEARN], errors="coerce").clip(0, 1)
    # Certainty would make some answers impossible.
    sure = ["prior", "guess", "slip"]
    values[sure] = values[sure].clip(NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN)
    return values
