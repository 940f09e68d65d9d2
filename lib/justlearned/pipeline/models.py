"""A model from a run's tables, and to them."""

from pyspark.sql import DataFrame, SparkSession

from justlearned.errors import JustLearnedError
from justlearned.model import Model
from justlearned.tables.catalog import TABLES
from justlearned.tables.frames import frame_of, rows_in
from justlearned.tables.results import Results


def load_model(results: Results) -> Model[DataFrame]:
    if results.run.status in ("stopped after ingest", "stopped after bkt"):
        raise JustLearnedError(
            f"The run in {results.destination} {results.run.status}, so it has no model to score "
            "with. Finish it with `justlearned run` and no LOG."
        )
    return Model.stored(vars(results.run), lambda name: rows_in(results.table(name)), results.table)


def model_behind_curves(results: Results) -> Model[DataFrame]:
    """For a command that needs a whole run's results."""
    results.require_transactions()
    if (model := load_model(results)).detector is None:
        raise JustLearnedError(
            f"The run in {results.destination} {results.run.status}, so it has no curves."
        )
    return model


def model_tables(spark: SparkSession, model: Model[DataFrame]) -> dict[str, DataFrame]:
    small = {name: frame_of(spark, TABLES[name], rows) for name, rows in model.tables.items()}
    return {**model.lookups, **{name: frame.coalesce(1) for name, frame in small.items()}}
