"""Expands what the user named into files and tables, and fingerprints them."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from justlearned.errors import JustLearnedError
from justlearned.logs.head import DAMAGE, unreadable
from justlearned.logs.source import Source, file_source, folder_sources, is_log, zip_members

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

__all__ = ["Source", "digests", "is_empty_folder", "list_sources", "local_sources", "once_each"]

_URI = re.compile(r"[A-Za-z][\w+.-]+:/")
_TABLE_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`)){0,2}")


def list_sources(spark: SparkSession, logs: Sequence[str | Path | DataFrame]) -> list[Source]:
    """Every file and table that `logs` name, once each, by name."""
    found: list[Source] = []
    for place, log in enumerate(logs, start=1):
        if isinstance(log, str | os.PathLike):
            found += local_sources(log) or _through_spark(spark, str(log))
        else:
            number = str(place).zfill(len(str(len(logs))))
            found.append(Source(f"DataFrame {number}", "frame", frame=log))
    return once_each(found)


def once_each(sources: Iterable[Source]) -> list[Source]:
    return sorted({source.name: source for source in sources}.values(), key=lambda s: s.name)


def local_sources(log: str | Path) -> list[Source]:
    """The sources of a local file, folder or glob. Empty if only Spark can find `log`."""
    text = os.path.expanduser(log)  # noqa: PTH111 (Path would drop a URI's second slash)
    if _URI.match(text):
        return []
    try:
        if text and Path(text).exists():
            paths = [Path(text)]
        else:
            matches = map(Path, glob.glob(text, recursive=True))  # noqa: PTH207
            paths = [path for path in matches if is_log(path.name)]
        found = [source for path in paths for source in _expand(path.resolve())]
    except DAMAGE as error:
        raise unreadable(text, error) from None
    if not found and (paths or not _TABLE_NAME.fullmatch(text)):
        raise _nothing_at(text)
    return found


def is_empty_folder(log: object) -> bool:
    """True for a local folder with no log in it, as a landing folder is on a quiet night."""
    return isinstance(log, str | Path) and Path(log).is_dir() and not any(_expand(Path(log)))


def _expand(path: Path) -> Iterator[Source]:
    if path.is_dir():
        inside = map(_local_file, _walk(path))
        found = folder_sources(str(path), inside, is_delta=(path / "_delta_log").is_dir())
    else:
        found = [_local_file(path)]
    for source in found:
        if source.kind == "zip":
            with source.open() as stream:
                yield from zip_members(stream, source)
        else:
            yield source


def _walk(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name == "_delta_log":
            raise JustLearnedError(
                f"{folder} is a Delta table inside a folder of logs. Name it by itself, "
                "or move it out of that folder."
            )
        if is_log(path.name):
            yield from _walk(path) if path.is_dir() else [path.resolve()]


def _local_file(path: Path) -> Source:
    if not path.is_file():
        raise JustLearnedError(f"{path} is not a regular file. Save the log to a file first.")
    status = path.stat()
    return file_source(str(path), status.st_size, status.st_mtime_ns // 1_000_000)


def _through_spark(spark: SparkSession, log: str) -> list[Source]:
    from justlearned.logs import remote

    if _URI.match(log):
        found = [replace(source, remote=True) for source in remote.list_uri(spark, log)]
    else:
        found = [Source(log, "table", log)] if remote.table_exists(spark, log) else []
    if not found:
        raise _nothing_at(log)
    return found


def _nothing_at(log: str) -> JustLearnedError:
    return JustLearnedError(f"No log was found at {log}. Check the path or the table's name.")


def digests(spark: SparkSession, sources: Sequence[Source]) -> list[str | None]:
    """A fingerprint of each file's content. Tables and DataFrames have none."""
    stored = {source.path: source for source in sources if source.size is not None}
    found = {path: _sha256(source) for path, source in stored.items() if not source.remote}
    if far := [source for source in stored.values() if source.remote]:
        from justlearned.logs import remote

        found |= remote.digests(spark, far)
    return [
        "/".join(filter(None, (found[source.path], source.member)))
        if source.path in found
        else None
        for source in sources
    ]


def _sha256(source: Source) -> str:
    digest = hashlib.sha256()
    with source.open() as stream:
        while chunk := stream.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()
