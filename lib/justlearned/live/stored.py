"""Reads a stored model into memory with `deltalake`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder
from deltalake.exceptions import DeltaError

from justlearned.bkt.lookup import Parameters
from justlearned.detector.designs import PROBLEM_EFFECTS
from justlearned.detector.scorers import Scorer, load_scorers
from justlearned.errors import JustLearnedError
from justlearned.features.catalog import Feature, available_features
from justlearned.features.timing import LEAST_SD
from justlearned.features.values import Row
from justlearned.live.adjusted import AdjustedPredictor
from justlearned.settings import Settings, stored_settings
from justlearned.tables.runs import require_known_format, version_left_by, writer_of

_NO_EFFECTS = dict.fromkeys(PROBLEM_EFFECTS)


@dataclass(frozen=True)
class StoredModel:
    run_id: str
    settings: Settings
    features: list[Feature]
    parameters: Parameters
    adjusted: AdjustedPredictor | None
    """None for a model of format 1, until it is refitted."""
    detector: Scorer
    context: dict[str, Scorer]
    folds: dict[str, int]
    """By the hash of the student's id."""
    norms: dict[tuple[str | None, ...], Row]
    effects: dict[tuple[Any, ...], Row]

    def seconds_z(self, action: Row, kcs: list[str]) -> float | None:
        own = self.norms.get((action["hierarchy"], action["problem"], action["step"], None))
        norm = own or self.norms.get((None, None, None, kcs[0] if kcs else None))
        if action["seconds"] is None or not norm or (norm["sd"] or 0) <= LEAST_SD:
            return None
        return float((action["seconds"] - norm["mean"]) / norm["sd"])

    def problem_effects(self, kc: str, action: Row, correct: int, fold: int | None) -> Row:
        found = self.effects.get((kc, action["problem"], action["step"], correct))
        pick = -1 if fold is None else fold
        return {name: found[name][pick] for name in PROBLEM_EFFECTS} if found else _NO_EFFECTS


def load_model(place: str | Path, storage_options: dict[str, str] | None) -> StoredModel:
    run = _last_run(place, storage_options)
    versions = dict(run["table_versions"])

    def rows(name: str) -> list[dict[str, Any]]:
        if name not in versions:  # the run's format did not have it yet
            return []
        table = DeltaTable(f"{place}/{name}", storage_options=storage_options)
        writers = {c["version"]: writer_of(c.get("userMetadata")) for c in table.history()}
        table.load_as_version(version_left_by(versions[name], writers))
        return _rows(table)

    settings = stored_settings(run["settings"])
    features = available_features(settings.features, set(run["supplied"]))
    scorers = load_scorers(rows("coefficients"), rows("trees"))
    finals = {name: scorer for (name, fold), scorer in scorers.items() if fold is None}
    _refuse_looking_ahead(finals[run["detector"]], features)
    adjusted_params = rows("adjusted_params")
    return StoredModel(
        run["trained_by"],
        settings,
        [feature for feature in features if not feature.looks_ahead],
        Parameters(rows("kc_params"), rows("class_params"), settings.bkt),
        AdjustedPredictor(adjusted_params, rows("adjusted_items")) if adjusted_params else None,
        finals[run["detector"]],
        {name: scorer for name, scorer in finals.items() if name.startswith("context_")},
        {row["student_hash"]: row["fold"] for row in rows("training_students")},
        {(n["hierarchy"], n["problem"], n["step"], n["kc"]): n for n in rows("time_norms")},
        {(e["kc"], e["problem"], e["step"], e["correct"]): e for e in rows("problem_effects")},
    )


def _last_run(place: str | Path, storage_options: dict[str, str] | None) -> Mapping[str, Any]:
    try:
        runs = _rows(DeltaTable(f"{place}/runs", storage_options=storage_options))
    except (DeltaError, OSError):
        raise JustLearnedError(
            f"{place} holds no complete run. Give the folder of a `justlearned run`."
        ) from None
    run = max(runs, key=lambda row: row["run_number"])
    require_known_format(run["format_version"], str(place))
    if run["detector"] is None:
        raise JustLearnedError(f"The run in {place} {run['status']}, so it has no detector.")
    return run


def _rows(table: DeltaTable) -> list[dict[str, Any]]:
    batches = QueryBuilder().register("rows", table).execute("SELECT * FROM rows")
    return list(pa.table(batches.read_all()).to_pylist())


def _refuse_looking_ahead(detector: Scorer, features: list[Feature]) -> None:
    if used := [f.name for f in features if f.looks_ahead and f.name in detector.design.columns]:
        raise JustLearnedError(
            f"This detector reads {', '.join(used)}, which only the next step can tell. "
            "Train with detector.model = enhanced for live use."
        )
