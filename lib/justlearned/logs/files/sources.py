"""The files and tables that make up a log, and which files are passed over."""

from __future__ import annotations

import glob
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from io import BufferedReader
from pathlib import Path, PurePath
from typing import IO, TYPE_CHECKING, Literal

from deltalake import DeltaTable
from deltalake.exceptions import DeltaError
from pyarrow import ArrowInvalid
from python_calamine import CalamineError, CalamineWorkbook

from justlearned.errors import JustLearnedError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

DAMAGE = (
    OSError,
    EOFError,
    UnicodeError,
    RuntimeError,
    zlib.error,
    zipfile.BadZipFile,
    CalamineError,
    DeltaError,
    ArrowInvalid,
)
"""What reading a missing, cut, locked or encrypted file raises."""

PASSED_OVER = "Passed over"
URI = re.compile(r"[A-Za-z][\w+.-]+:/")
_TABLE_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`)){0,2}")
_NOT_LOGS = {
    "unfinished": r".*\.(part|partial|crdownload|download|tmp|_copying_)|_temporary",
    "hidden": r"\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini",
    "a marker": r"_(success|(started|committed)_\d+|(common_|spark_)?metadata)|.*\.crc",
    "a document": r"(readme|licen[cs]e)(\.txt)?|.*\.(md|pdf|html|toml)",
}


@dataclass(frozen=True)
class Source:
    name: str
    """The full path, or the table's name."""
    kind: Literal["text", "sheet", "parquet", "partitioned", "delta", "table", "frame"]
    path: str = ""
    """What to open. For a file in a zip, or a sheet, that is what holds it."""
    size: int | None = None
    modified: int | None = None
    """In milliseconds since 1970."""
    member: str | None = None
    """The file's name within its zip, or the sheet's."""
    remote: bool = False
    """Only Spark can open it."""
    passed_over: str | None = None
    """Why it is not read, if it is not."""
    frame: DataFrame | None = field(default=None, compare=False)

    def open(self) -> BufferedReader:
        """A local file's bytes, as they are stored."""
        try:
            return Path(self.path).open("rb")
        except OSError as error:
            raise unreadable(self.name, error.strerror) from None

    @property
    def is_local(self) -> bool:
        """Whether it can be opened with no engine."""
        return not self.remote and self.kind not in ("table", "frame")

    @property
    def uri(self) -> str:
        """For Spark, which may take a path with no scheme to be on HDFS or DBFS."""
        is_clear = URI.match(self.path) or self.path.startswith("/Volumes/")
        return self.path if is_clear else f"file:///{Path(self.path).as_posix().lstrip('/')}"

    @property
    def stem(self) -> str:
        return file_stem(self.name)

    @property
    def has_members(self) -> bool:
        is_archive = self.name.lower().endswith((".zip", ".xlsx", ".xlsm", ".xls", ".ods"))
        return is_archive and self.kind == "text" and not self.passed_over


def unreadable(name: str, cause: object) -> JustLearnedError:
    return JustLearnedError(
        f"Cannot read {name}: {str(cause).rstrip('.')}. If it is cut short or damaged, "
        "download or export it again."
    )


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise unreadable(name, error) from None


def file_stem(name: str) -> str:
    return Path(name.removesuffix(".gz")).stem


def nothing_at(log: str, found: Sequence[Source] = ()) -> JustLearnedError:
    said = " ".join([f"No log was found at {log}.", *passed_over_note(found)])
    return JustLearnedError(f"{said} Check the path or the table's name.")


def passed_over_note(sources: Iterable[Source], shown: int = 10) -> list[str]:
    passed = [source for source in sources if source.passed_over]
    passed.sort(key=lambda source: source.passed_over == "hidden")
    names = ", ".join(f"{Path(it.name).name} ({it.passed_over})" for it in passed[:shown])
    more = f" and {len(passed) - shown:,} more" if len(passed) > shown else ""
    return [f"{PASSED_OVER}: {names}{more}."] if passed else []


def why_no_log(path: str) -> str | None:
    """For a path within a folder or zip. Only a whole name counts, never how it begins."""
    for why, pattern in _NOT_LOGS.items():
        if any(re.fullmatch(pattern, part, re.IGNORECASE) for part in PurePath(path).parts):
            return why
    return None


def file_source(path: str, size: int, modified: int) -> Source:
    is_parquet = path.lower().endswith((".parquet", ".pq"))
    return Source(path, "parquet" if is_parquet else "text", path, size, modified)


def folder_sources(folder: str, files: list[Source]) -> list[Source]:
    """A folder is one table if partition folders say so. Otherwise it is its files."""
    # A download or an export starts as an empty file under its final name.
    files = [it if it.passed_over or it.size else replace(it, passed_over="empty") for it in files]
    logs = [source for source in files if not source.passed_over]
    are_in_partitions = all(re.search(r"=.*[/\\]", it.path.removeprefix(folder)) for it in logs)
    if are_in_partitions and {source.kind for source in logs} == {"parquet"}:
        return [Source(folder, "partitioned", folder, remote=logs[0].remote)]
    return files


def members(stream: IO[bytes], archive: Source) -> list[Source]:
    """A zip's files, or a workbook's sheets."""
    with refusing_damage(archive.name):
        if archive.name.lower().endswith(".zip"):
            names = [name for name in zipfile.ZipFile(stream).namelist() if name[-1] != "/"]
            found = [replace(archive, member=name, passed_over=why_no_log(name)) for name in names]
        elif stream.read(2) in (b"PK", b"\xd0\xcf"):
            stream.seek(0)
            sheets = CalamineWorkbook.from_filelike(stream).sheet_names
            found = [replace(archive, kind="sheet", member=name) for name in sheets]
        else:  # many sites give their text exports the ending .xls
            return [archive]
    if all(source.passed_over for source in found):
        raise JustLearnedError(f"{archive.name} holds no log. Download it again, or leave it out.")
    return [replace(source, name=f"{archive.name}/{source.member}") for source in found]


def once_each(sources: Iterable[Source], kc_map: str | None = None) -> list[Source]:
    """By name. A file that was named by itself is read, even if its folder passes it over."""
    named = {it.name: it for it in sorted(sources, key=lambda it: not it.passed_over)}
    return [
        replace(it, passed_over="the KC map") if it.path == kc_map else it
        for _, it in sorted(named.items())
    ]


def local_sources(log: str | Path, may_be_empty: bool = False) -> list[Source] | None:
    """The sources of a local file, folder or glob. None if only Spark can find `log`."""
    text = os.path.expanduser(log)  # noqa: PTH111 (Path would drop a URI's second slash)
    if URI.match(text):
        return None
    with refusing_damage(text):
        if text and Path(text).exists():
            found = list(_expand(Path(text).resolve()))
        else:
            paths = map(Path, glob.glob(text, recursive=True))  # noqa: PTH207
            found = [it for path in paths for it in _expand(path.resolve(), why_no_log(path.name))]
            if not found and _TABLE_NAME.fullmatch(text):
                return None
    if all(it.passed_over for it in found) and not (may_be_empty and text and Path(text).is_dir()):
        raise nothing_at(text, found)
    return found


def _expand(path: Path, passed_over: str | None = None) -> Iterator[Source]:
    if passed_over or not path.is_dir():
        found = [_local_file(path, passed_over)]
    elif (path / "_delta_log").is_dir():
        found = [Source(str(path), "delta", str(path), remote=not _is_plain_delta(path))]
    else:
        found = folder_sources(str(path), list(_walk(path)))
    for source in found:
        if source.has_members:
            with source.open() as stream:
                yield from members(stream, source)
        else:
            yield source


def _is_plain_delta(path: Path) -> bool:
    """Whether pyarrow can read it. Deletion vectors and renamed columns take Spark."""
    with refusing_damage(str(path)):
        protocol = DeltaTable(path.as_uri()).protocol()
    features = set(protocol.reader_features or ()) - {"timestampNtz"}
    return protocol.min_reader_version != 2 and not features


def _walk(folder: Path) -> Iterator[Source]:
    for path in folder.iterdir():
        if path.name == "_delta_log":
            raise JustLearnedError(
                f"{folder} is a Delta table inside a folder of logs. Name it by itself, "
                "or move it out of that folder."
            )
        if why := why_no_log(path.name):
            yield _local_file(path, why)
        else:
            yield from _walk(path) if path.is_dir() else [_local_file(path.resolve())]


def _local_file(path: Path, passed_over: str | None = None) -> Source:
    if passed_over:
        return Source(str(path), "text", str(path), passed_over=passed_over)
    if not path.is_file():
        raise JustLearnedError(f"{path} is not a regular file. Save the log to a file first.")
    status = path.stat()
    return file_source(str(path), status.st_size, status.st_mtime_ns // 1_000_000)
