"""All that a run has learned, as tables of plain data. Batch and live scoring both read this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from justlearned.adjusted.model import AdjustedModel
from justlearned.bkt.lookup import Parameters
from justlearned.detector.scorers import Scorers, load_scorers
from justlearned.errors import JustLearnedError
from justlearned.features.catalog import Feature, available_features
from justlearned.settings import Settings, stored_settings
from justlearned.tables.catalog import LOOKUP_TABLES, SMALL_MODEL_TABLES
from justlearned.tables.declaration import Rows


@dataclass(frozen=True)
class Model[Lookup]:
    settings: Settings
    supplied: frozenset[str]
    """The fields that its features may read."""
    trained_by: str
    detector: str | None = None
    tables: Mapping[str, Rows] = field(default_factory=dict)
    """Those that grow only with the number of KCs, and so are held in memory."""
    lookups: Mapping[str, Lookup] = field(default_factory=dict)
    """Those with a row for each item or student: DataFrames in a batch, and rows when live."""

    @classmethod
    def stored(
        cls, run: Mapping[str, Any], rows: Callable[[str], Rows], lookup: Callable[[str], Lookup]
    ) -> Self:
        """From a row of `runs`, and two ways to read its tables by name."""
        return cls(
            stored_settings(run["settings"]),
            frozenset(run["supplied"]),
            run["trained_by"],
            run["detector"],
            {table.name: rows(table.name) for table in SMALL_MODEL_TABLES},
            {table.name: lookup(table.name) for table in LOOKUP_TABLES},
        )

    def with_rows(self, **more: Rows) -> Self:
        longer = {name: self.rows(name) + rows for name, rows in more.items()}
        return replace(self, tables={**self.tables, **longer})

    def with_lookups(self, **more: Lookup) -> Self:
        return replace(self, lookups={**self.lookups, **more})

    def rows(self, table: str) -> Rows:
        return self.tables.get(table, [])

    @cached_property
    def features(self) -> list[Feature]:
        return available_features(self.settings.features, self.supplied)

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.rows("kc_params"), self.rows("class_params"), self.settings.bkt)

    @cached_property
    def adjusted(self) -> AdjustedModel | None:
        """None for a model of format 1, until it is refitted."""
        rows = self.rows("adjusted_params")
        return AdjustedModel(rows) if rows else None

    @cached_property
    def scorers(self) -> Scorers:
        return load_scorers(self.rows("coefficients"), self.rows("trees"))

    def require_features(self, fields: frozenset[str]) -> None:
        """Refuse a log whose fields cannot give a feature that scoring reads."""
        needed = {
            column
            for (name, fold), scorer in self.scorers.items()
            if fold is None and (name == self.detector or name.startswith("context_"))
            for column in scorer.design.columns
        }
        possible = {f.name for f in available_features(self.settings.features, fields)}
        if lacking := [f.name for f in self.features if f.name in needed - possible]:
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
