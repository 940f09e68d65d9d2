"""The commands, as Python functions."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from justlearned.errors import JustLearnedError
from justlearned.logs.scores import Codes
from justlearned.logs.spark.sources import Logs
from justlearned.pipeline import compare as comparing
from justlearned.pipeline import run as running
from justlearned.pipeline import update as updating
from justlearned.pipeline import validate as validating
from justlearned.pipeline.analysis import STOPS, Stop
from justlearned.session import spark_session
from justlearned.settings import Settings, layered
from justlearned.tables.destination import Destination, Schema, destination_of
from justlearned.tables.results import Results

Place = str | Path | Destination
"""A folder, or `Schema("catalog.schema")`."""
GivenSettings = Settings | Mapping[str, Any] | None
"""From `load_settings`, or nested as in a settings file: `{"input": {"kc_model": "Default"}}`."""


def run(
    logs: str | Path | DataFrame | Logs,
    out: Place,
    settings: GivenSettings = None,
    *,
    stop_after: Stop = None,
    model: Place | None = None,
    replace: bool = False,
    spark: SparkSession | None = None,
) -> Results:
    """Run the whole pipeline. With no logs, refit on the transactions stored in `out`."""
    if stop_after not in (None, *STOPS):
        raise JustLearnedError(f"stop_after takes one of {', '.join(STOPS)}, not {stop_after!r}.")
    chosen = _settings(settings)
    return running.run(
        spark or _session(chosen, out, model),
        _listed(logs),
        destination_of(out),
        chosen,
        stop_after,
        destination_of(model) if model else None,
        replace,
    )


def update(
    logs: str | Path | DataFrame | Logs,
    out: Place,
    settings: GivenSettings = None,
    *,
    spark: SparkSession | None = None,
) -> Results:
    """Add the logs that `out` has not yet taken, and score them with its stored model."""
    chosen = _settings(settings)
    session = spark or _session(chosen, out)
    return updating.update(session, _listed(logs), destination_of(out), chosen)


def validate(
    place: Place,
    outcomes: str | Path | None = None,
    *,
    missing: Codes = None,
    spark: SparkSession | None = None,
) -> Results:
    """Add the shuffled controls to `metrics`, and figures against a file of outside scores.

    -999 and its like stand for no score. `missing` lists any further codes that do.
    """
    session = spark or _session(Settings(), place)
    return validating.validate(session, destination_of(place), outcomes, missing)


def compare(
    place: Place,
    settings: GivenSettings = None,
    variants: Collection[str] = (),
    *,
    spark: SparkSession | None = None,
) -> Results:
    """Write `bkt_comparison`, for all the variants or for those named."""
    chosen = _settings(settings)
    session = spark or _session(chosen, place)
    return comparing.compare(session, destination_of(place), chosen, variants)


def open_results(place: Place, *, spark: SparkSession | None = None) -> Results:
    """The last complete run. `.table(name)` gives a DataFrame."""
    return Results.open(spark or _session(Settings(), place), destination_of(place))


def _session(settings: Settings, *places: Place | None) -> SparkSession:
    return spark_session(settings.spark, any(isinstance(place, Schema) for place in places))


def _settings(given: GivenSettings) -> Settings:
    return given if isinstance(given, Settings) else layered(given or {})


def _listed(logs: str | Path | DataFrame | Logs) -> Logs:
    return [logs] if isinstance(logs, str | Path | DataFrame) else logs
