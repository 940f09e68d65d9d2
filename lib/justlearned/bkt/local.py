"""Fits BKT to a pandas frame in this process, with no Spark and no Java."""

from typing import Any

import pandas as pd

from justlearned.bkt.fitting import Fitted, fit_kcs, fit_pooled, openings, pooled_rows
from justlearned.bkt.plain_log import from_plain_log
from justlearned.errors import JustLearnedError
from justlearned.settings import Settings, layered
from justlearned.settings.knowledge import BktSettings

Chosen = Settings | BktSettings | dict[str, Any] | None


def fit_bkt(frame: pd.DataFrame, settings: Chosen = None, **overrides: Any) -> pd.DataFrame:
    """`kc_params` for a log in any format that has a header, read as a run reads it.

    Overrides are `bkt` settings, as in `fit_bkt(log, max_slip=0.1)`."""
    return fit_bkt_tables(frame, settings, **overrides).kc_params


def fit_bkt_tables(frame: pd.DataFrame, settings: Chosen = None, **overrides: Any) -> Fitted:
    """As `fit_bkt`, but the whole model: `kc_params` and `class_params`."""
    if not isinstance(frame, pd.DataFrame):
        raise JustLearnedError(f"fit_bkt takes a pandas DataFrame, not a {type(frame).__name__}.")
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
    practice = from_plain_log(frame, chosen)
    pooled = fit_pooled(openings(practice.sequences), chosen.bkt)
    kc_params, by_class = fit_kcs(practice, pooled, chosen.bkt)
    parts = [part for part in (pd.DataFrame(pooled_rows(pooled)), by_class) if len(part)]
    return Fitted(kc_params, pd.concat(parts, ignore_index=True))
