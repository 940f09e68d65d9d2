"""Reads a stored model into memory with `deltalake`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder
from deltalake.exceptions import DeltaError

from justlearned.engines.delta_log import Commit, commits_in
from justlearned.errors import JustLearnedError
from justlearned.logs.files.sources import URI
from justlearned.model import Model
from justlearned.tables.declaration import Rows
from justlearned.tables.runs import require_known_format, version_left_by


def load_model(place: str | Path, storage_options: dict[str, str] | None) -> Model[Rows]:
    run = _last_run(place, storage_options)
    versions = dict(run["table_versions"])

    def rows(name: str) -> Rows:
        if name not in versions:  # the run's format did not have it yet
            return []
        table = _open(place, name, storage_options)
        if _is_uri(place):
            commits = {it["version"]: Commit(it.get("userMetadata"), 0) for it in table.history()}
        else:
            commits = commits_in(Path(place, name).expanduser())
        table.load_as_version(version_left_by(versions[name], commits))
        return _rows(table)

    return Model.stored(run, rows, rows)


def _last_run(place: str | Path, storage_options: dict[str, str] | None) -> Mapping[str, Any]:
    try:
        runs = _rows(_open(place, "runs", storage_options))
    except (DeltaError, OSError):
        raise JustLearnedError(
            f"{place} holds no complete run. Give the folder of a `justlearned run`."
        ) from None
    run = max(runs, key=lambda row: row["run_number"])
    require_known_format(run["format_version"], str(place))
    if run["detector"] is None:
        raise JustLearnedError(f"The run in {place} {run['status']}, so it has no detector.")
    return run


def _is_uri(place: str | Path) -> bool:
    return bool(URI.match(str(place)))


def _open(place: str | Path, name: str, storage_options: dict[str, str] | None) -> DeltaTable:
    """A path goes as a URI, or a # or ? in it would end it."""
    uri = (
        f"{place}/{name}" if _is_uri(place) else Path(place, name).expanduser().absolute().as_uri()
    )
    return DeltaTable(uri, storage_options=storage_options)


def _rows(table: DeltaTable) -> Rows:
    batches = QueryBuilder().register("rows", table).execute("SELECT * FROM rows")
    return list(pa.table(batches.read_all()).to_pylist())
