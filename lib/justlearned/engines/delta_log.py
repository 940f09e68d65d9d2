"""A Delta table's log and files, where they are in a local folder. It needs no engine."""

import json
from pathlib import Path
from typing import NamedTuple

from deltalake import DeltaTable

_VERSION = "[0-9]" * 20


class Commit(NamedTuple):
    note: str | None
    made: float
    """In seconds since 1970."""


def commits_in(folder: Path, limit: int = 1000) -> dict[int, Commit]:
    """The latest, by version. `deltalake` finds no history under a path with a percent sign."""
    files = sorted(folder.glob(f"_delta_log/{_VERSION}.json"))[-limit:]
    return {int(file.stem): Commit(_note_of(file), file.stat().st_mtime) for file in files}


def _note_of(commit: Path) -> str | None:
    with commit.open(encoding="utf-8") as lines:
        commits = (json.loads(line).get("commitInfo") for line in lines)
        return next((about.get("userMetadata") for about in commits if about), None)


def delete_history(folder: Path) -> None:
    """Leaves only what the latest version needs. The table reads whole throughout."""
    table, log = DeltaTable(folder.as_uri()), folder / "_delta_log"
    table.create_checkpoint()
    live = {Path(file).name for file in table.file_uris()}
    latest = f"{table.version():020}"
    # Oldest first, as Delta's own cleanup goes, since readers refuse a log with a gap.
    for path in sorted(folder.rglob("*")):
        name = path.name.removeprefix(".").removesuffix(".crc")  # Hadoop's checksum of that file
        if log in path.parents:
            stays = name == "_last_checkpoint" or (name[:20].isdigit() and name[:20] >= latest)
        else:
            stays = name in live
        if path.is_file() and not stays:
            path.unlink()
