"""All that a run has learned, as tables of plain data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame

from justlearned.detector.scorers import Scorers, load_scorers
from justlearned.errors import JustLearnedError
from justlearned.features.catalog import Feature, available_features
from justlearned.settings import Settings
from justlearned.stages.adjusted import AdjustedTables
from justlearned.stages.knowledge import KnowledgeModel
from justlearned.tables.catalog import MODEL_TABLES
from justlearned.tables.results import Results


@dataclass
class Model:
    """Filled in stage by stage in training, or loaded whole."""

    settings: Settings
    supplied: frozenset[str]
    """The fields that its features may read."""
    trained_by: str
    detector: str | None = None
    tables: dict[str, DataFrame] = field(default_factory=dict)
    scorers: Scorers = field(default_factory=dict)
    has_adjusted: bool = False
    """False for a model of format 1, until it is refitted."""

    @classmethod
    def load(cls, results: Results) -> "Model":
        run = results.run
        if run.status in ("stopped after ingest", "stopped after bkt"):
            raise JustLearnedError(
                f"The run in {results.destination} {run.status}, so it has no model to score "
                "with. Finish it with `justlearned run` and no LOG."
            )
        tables = {table.name: results.table(table.name) for table in MODEL_TABLES}
        coefficients = tables["coefficients"].where("fold IS NULL").toArrow().to_pylist()
        trees = tables["trees"].toArrow().to_pylist() if run.detector == "boosted" else []
        scorers = load_scorers(coefficients, trees)
        facts = (results.settings, frozenset(run.supplied), run.trained_by, run.detector)
        return cls(*facts, tables, scorers, not tables["adjusted_params"].isEmpty())

    @cached_property
    def features(self) -> list[Feature]:
        return available_features(self.settings.features, self.supplied)

    @property
    def knowledge(self) -> KnowledgeModel:
        return KnowledgeModel(self.tables["kc_params"], self.tables["class_params"])

    @property
    def adjusted(self) -> AdjustedTables | None:
        if not self.has_adjusted:
            return None
        return AdjustedTables._make(self.tables[name] for name in AdjustedTables._fields)

    def require_features(self, present: frozenset[str]) -> None:
        """Refuse a log that cannot give a feature that scoring reads."""
        used = (
            scorer.design.columns
            for (name, fold), scorer in self.scorers.items()
            if fold is None and (name == self.detector or name.startswith("context_"))
        )
        needed = {column for columns in used for column in columns}
        offered = {f.name for f in available_features(self.settings.features, present)}
        if lacking := [f.name for f in self.features if f.name in needed - offered]:
            raise JustLearnedError(
                f"The model needs features that this log cannot supply: {', '.join(lacking)}. "
                "Add or map the columns behind them (see docs/features.md), or train a model "
                "on a log like this one."
            )

    def facts(self) -> dict[str, Any]:
        """Its part of a row of `runs`."""
        return {
            "settings": self.settings.model_dump_json(),
            "supplied": sorted(self.supplied),
            "trained_by": self.trained_by,
            "detector": self.detector,
        }
