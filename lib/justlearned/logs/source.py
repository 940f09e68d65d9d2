"""One file or table of a log, and the rules for which files count."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal

from justlearned.errors import JustLearnedError
from justlearned.logs.head import DAMAGE, unreadable

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_NOT_A_LOG = re.compile(
    r"\.|_(success|started|committed|temporary|metadata|common_metadata|spark_metadata|_macosx)"
    r"|~\$|readme|licen[cs]e|thumbs\.db$|desktop\.ini$|.*\.(md|pdf|html|toml|crc)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    name: str
    """The full path, or the table's name."""
    kind: Literal["text", "zip", "parquet", "partitioned", "delta", "table", "frame"]
    path: str = ""
    """What to open. For a file in a zip, that is the zip."""
    size: int | None = None
    modified: int | None = None
    """In milliseconds since 1970."""
    member: str | None = None
    """The file's name within its zip."""
    remote: bool = False
    """Only Spark can open it."""
    frame: DataFrame | None = field(default=None, compare=False)

    def open(self) -> IO[bytes]:
        """A local file's bytes, as they are stored."""
        try:
            return Path(self.path).open("rb")
        except OSError as error:
            raise unreadable(self.name, error.strerror) from None


def is_log(name: str) -> bool:
    """False for the hidden files, markers and documents that lie beside logs."""
    return not _NOT_A_LOG.match(name)


def file_source(path: str, size: int, modified: int) -> Source:
    if path.lower().endswith((".parquet", ".pq")):
        return Source(path, "parquet", path, size, modified)
    return Source(path, "zip" if path.lower().endswith(".zip") else "text", path, size, modified)


def folder_sources(folder: str, inside: Iterable[Source], is_delta: bool) -> list[Source]:
    """A folder is one table if Delta or partition folders say so. Otherwise it is its files."""
    if is_delta:
        return [Source(folder, "delta", folder)]
    found = list(inside)
    if found and all(
        source.kind == "parquet" and re.search("=.*/", source.path.removeprefix(folder))
        for source in found
    ):
        return [Source(folder, "partitioned", folder)]
    return found


def zip_members(stream: IO[bytes], archive: Source) -> list[Source]:
    try:
        names = zipfile.ZipFile(stream).namelist()
    except DAMAGE as error:
        raise unreadable(archive.name, error) from None
    logs = [name for name in names if name[-1] != "/" and all(map(is_log, name.split("/")))]
    if not logs:
        raise JustLearnedError(f"{archive.name} holds no log. Download it again, or leave it out.")
    return [
        replace(archive, name=f"{archive.name}/{name}", kind="text", member=name) for name in logs
    ]
