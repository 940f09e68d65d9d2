"""Fits and traces BKT on a pandas frame in this process, with no Spark and no Java."""

import logging
from typing import Any

import pandas as pd

from justlearned.bkt.fitting import Fitted, fit_kcs, fit_pooled, openings, pooled_rows
from justlearned.bkt.given import given_model
from justlearned.bkt.plain_log import from_plain_log, plain_steps
from justlearned.bkt.tracing import trace_steps
from justlearned.errors import JustLearnedError
from justlearned.settings import Settings, layered
from justlearned.settings.knowledge import BktSettings

logger = logging.getLogger("justlearned")
Chosen = Settings | BktSettings | dict[str, Any] | None


def fit_bkt(frame: pd.DataFrame, settings: Chosen = None, **overrides: Any) -> pd.DataFrame:
    """`kc_params` for a log in any format that has a header, read as a run reads it.

    Overrides are `bkt` settings, as in `fit_bkt(log, max_slip=0.1)`."""
    return fit_bkt_tables(frame, settings, **overrides).kc_params


def fit_bkt_tables(frame: pd.DataFrame, settings: Chosen = None, **overrides: Any) -> Fitted:
    """As `fit_bkt`, but the whole model: `kc_params` and `class_params`."""
    chosen = _settled("fit_bkt", frame, settings, overrides)
    practice = from_plain_log(frame, chosen)
    pooled = fit_pooled(openings(practice.sequences), chosen.bkt)
    kc_params, by_class = fit_kcs(practice, pooled, chosen.bkt)
    parts = [part for part in (pd.DataFrame(pooled_rows(pooled)), by_class) if len(part)]
    return Fitted(kc_params, pd.concat(parts, ignore_index=True))


def predict_bkt(
    frame: pd.DataFrame, kc_params: pd.DataFrame | Fitted, settings: Chosen = None, **overrides: Any
) -> pd.DataFrame:
    """Knowledge, predictions and labels for each step and KC, as in the `steps` table.

    Rows are in the frame's order, and have the index of their step's first action.
    """
    chosen = _settled("predict_bkt", frame, settings, overrides)
    model = given_model(kc_params, chosen)
    traced = trace_steps(plain_steps(frame, chosen), model, chosen.label)
    traced = traced.drop(columns="step_number").astype({"correct": int}).sort_index(kind="stable")
    if unseen := traced.loc[traced["pooled"], "kc"].unique().tolist():
        logger.warning(
            "KCs that kc_params lacks, and that got pooled values: %s, such as %r.",
            f"{len(unseen):,}",
            unseen[0],
        )
    return traced.set_axis(frame.index[traced.index])


def _settled(caller: str, frame: object, settings: Chosen, overrides: dict[str, Any]) -> Settings:
    if not isinstance(frame, pd.DataFrame):
        raise JustLearnedError(f"{caller} takes a pandas DataFrame, not a {type(frame).__name__}.")
    if isinstance(settings, dict):
        settings = layered(settings)
    if not isinstance(settings, Settings | BktSettings | None):
        raise JustLearnedError("Give settings from load_settings(), or as keywords: max_slip=0.1.")
    if isinstance(settings, BktSettings):
        settings = Settings(bkt=settings)
    chosen = layered((settings or Settings()).model_dump(), {"bkt": overrides})
    if chosen.bkt.contextual != "none":
        raise JustLearnedError(
            "bkt.contextual needs the detector's features: use `justlearned run`."
        )
    return chosen
