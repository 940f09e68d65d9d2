"""The commands, as Python functions."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyspark.sql import DataFrame, SparkSession

from justlearned.engines.choice import EngineChoice
from justlearned.errors import JustLearnedError
from justlearned.logs.columns import spelt
from justlearned.logs.scores import Codes, ScoreColumns
from justlearned.logs.spark.sources import Logs
from justlearned.pipeline import compare as comparing
from justlearned.pipeline import erase as erasing
from justlearned.pipeline import run as running
from justlearned.pipeline import update as updating
from justlearned.pipeline import validate as validating
from justlearned.pipeline.method import STOPS, Stop
from justlearned.pipeline.outside_scores import OutsideScores
from justlearned.settings import Settings, layered
from justlearned.tables.destination import Destination, Schema, destination_of
from justlearned.tables.results import Results

if TYPE_CHECKING:
    from justlearned.pipeline.kc_models import Ranking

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
    chosen, place = _settings(settings), destination_of(out)
    model_from = destination_of(model) if model else None
    return _engine(chosen, spark, out, model).run(
        lambda it: running.run(it, _listed(logs), place, chosen, stop_after, model_from, replace)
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
    return _engine(chosen, spark, out).run(
        lambda session: updating.update(session, _listed(logs), destination_of(out), chosen)
    )


def erase(
    place: Place,
    students: str | Collection[str],
    *,
    settings: GivenSettings = None,
    spark: SparkSession | None = None,
) -> Results:
    """Remove these students for good, and keep them out of later logs."""
    ids = list(map(spelt, [students] if isinstance(students, str | int) else students))
    return _engine(_settings(settings), spark, place).run(
        lambda session: erasing.erase(session, destination_of(place), ids)
    )


def validate(
    place: Place,
    outcomes: str | Path | None = None,
    *,
    missing: Codes = None,
    student_column: str | None = None,
    score_column: str | None = None,
    covariates: str | Collection[str] = (),
    post_test: str | None = None,
    pre_test: str | None = None,
    logs: str | Path | DataFrame | Logs = (),
    settings: GivenSettings = None,
    spark: SparkSession | None = None,
) -> Results:
    """Add the shuffled controls to `metrics`, and figures against outside scores.

    Those are in the file `outcomes`, as are any `covariates`. -999 and its like stand for no
    score, and `missing` lists any further codes that do. Or `post_test`, like `pre_test`, is a SQL
    condition that picks rows of the `logs`, which are by default the run's own.
    Of `settings`, only `spark` is read.
    """
    columns = ScoreColumns(student_column, score_column, _names(covariates))
    asked = OutsideScores(outcomes, columns, missing, post_test, pre_test, _listed(logs))
    return _engine(_settings(settings), spark, place).run(
        lambda session: validating.validate(session, destination_of(place), asked)
    )


def contrast(
    place: Place,
    by: str,
    reference: str | None = None,
    *,
    settings: GivenSettings = None,
    spark: SparkSession | None = None,
) -> Results:
    """Compare the levels of a column of `steps`, into `contrasts` and `kc_contrasts`."""
    from justlearned.pipeline.contrast import contrast

    level = None if reference is None else spelt(reference)
    return _engine(_settings(settings), spark, place).run(
        lambda session: contrast(session, destination_of(place), by, level)
    )


def kc_models(
    logs: str | Path | DataFrame | Logs,
    settings: GivenSettings = None,
    *,
    maps: str | Path | Collection[str | Path] = (),
    columns: str | Collection[str] = (),
    csv: str | Path | None = None,
    spark: SparkSession | None = None,
) -> "Ranking":
    """Rank the log's KC models, with those of any further `maps` and `columns`."""
    from justlearned.pipeline.kc_models import rank_kc_models

    chosen = _settings(settings)
    return _engine(chosen, spark).run(
        lambda it: rank_kc_models(it, _listed(logs), chosen, _names(maps), _names(columns), csv)
    )


def compare(
    place: Place,
    settings: GivenSettings = None,
    variants: Collection[str] = (),
    *,
    spark: SparkSession | None = None,
) -> Results:
    """Write `bkt_comparison`, for the usual models or for those named."""
    chosen = _settings(settings)
    return _engine(chosen, spark, place).run(
        lambda session: comparing.compare(session, destination_of(place), chosen, variants)
    )


def export(
    place: Place,
    folder: str | Path,
    format: str = "csv",
    tables: str | Collection[str] = (),
    *,
    settings: GivenSettings = None,
    spark: SparkSession | None = None,
) -> dict[str, int]:
    """Write all the tables, or those named, with a codebook and methods. Returns their rows."""
    from justlearned.exporting.folder import export

    names = _names(tables)
    return _engine(_settings(settings), spark, place).run(
        lambda session: export(Results.open(session, destination_of(place)), folder, format, names)
    )


def open_results(
    place: Place, *, settings: GivenSettings = None, spark: SparkSession | None = None
) -> Results:
    """The last complete run. `.table(name)` gives a DataFrame."""
    return _engine(_settings(settings), spark, place).run(
        lambda session: Results.open(session, destination_of(place))
    )


def _engine(
    settings: Settings,
    spark: SparkSession | None,
    *places: Place | None,
) -> EngineChoice:
    uses_catalog = any(isinstance(place, Schema) for place in places)
    return EngineChoice(settings.spark, spark, uses_catalog)


def _settings(given: GivenSettings) -> Settings:
    return given if isinstance(given, Settings) else layered(given or {})


def _names(given: str | Path | Collection[str | Path]) -> list[str]:
    return [str(given)] if isinstance(given, str | Path) else list(map(str, given))


def _listed(logs: str | Path | DataFrame | Logs) -> Logs:
    return [logs] if isinstance(logs, str | Path | DataFrame) else logs
