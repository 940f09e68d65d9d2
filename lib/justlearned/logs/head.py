"""The start of a log: its header, and a sample of its rows."""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

from justlearned.errors import JustLearnedError
from justlearned.logs import files
from justlearned.logs.formats import FORMATS
from justlearned.logs.header import key
from justlearned.logs.reasons import MAX_LINE
from justlearned.settings.input import InputSettings

DAMAGE = (OSError, EOFError, UnicodeError, RuntimeError, zlib.error, zipfile.BadZipFile)
"""What reading a missing, cut, locked or encrypted file raises."""

SAMPLE_ROWS = 2_000

_FULLY_SAMPLED_SOURCES = 3
_ROWS_OF_OTHERS = 10
_SEPARATORS = "\t,;|"
_TITLE_LINES = 100
_SAMPLE_CHARACTERS = 8_000_000
_KNOWN = frozenset(
    key(name) for format in FORMATS for names in format.columns.values() for name in names
)


@dataclass(frozen=True)
class Head:
    names: tuple[str, ...]
    sample: list[list[str]]
    separator: str = ""
    """Empty for a table."""
    top: tuple[str, ...] = ()
    """The header line, and any title lines above it."""
    encoding: str = "utf-8"
    gzip: bool = False


def sample_rows(place: int) -> int:
    """How many rows to sample from the source at this place among the sources."""
    return SAMPLE_ROWS if place < _FULLY_SAMPLED_SOURCES else _ROWS_OF_OTHERS


def read_head(
    stream: IO[bytes], name: str, member: str | None, settings: InputSettings, rows: int
) -> Head:
    try:
        gzip = files.is_gzip(stream)
        content = files.unpacked(stream, member)
        encoding = files.encoding_of(content, settings.encoding)
        lines = _checked(files.lines(content, encoding), name)
        top, separator, below = _find_header(lines, name, settings)
        records = islice(files.records(chain(below, lines), separator), rows)
        sample = [files.split_cells(record, separator) for record in records]
    except DAMAGE as error:
        raise unreadable(name, error) from None
    names = tuple(files.split_cells(top[-1], separator))
    titles = tuple(line for line in top if line.strip(_SEPARATORS + ' "'))
    return Head(names, [row for row in sample if any(row)], separator, titles, encoding, gzip)


def unreadable(name: str, cause: object) -> JustLearnedError:
    return JustLearnedError(
        f"Cannot read {name}: {str(cause).rstrip('.')}. If it is cut short or damaged, "
        "download or export it again."
    )


def _checked(lines: Iterator[str], name: str) -> Iterator[str]:
    size = 0
    for line in lines:
        if size == 0 and "\0" in line:
            raise _not_text(name)
        if len(line) > MAX_LINE:
            raise JustLearnedError(
                f"{name} has a line of over {MAX_LINE:,} characters, which is the limit. "
                "Check that it is a log with one row to a line."
            )
        yield line
        if (size := size + len(line)) > _SAMPLE_CHARACTERS:
            return


def _find_header(
    lines: Iterator[str], name: str, settings: InputSettings
) -> tuple[list[str], str, list[str]]:
    """The lines down to the header, its separator, and the lines that were read past it.

    The header is the first line to name three known columns, or else the likeliest one.
    """
    known = _KNOWN | {key(column) for column in settings.columns.values() if column}
    seen: list[str] = []
    best, at, separator = (0, False), -1, ""
    for line in lines:
        seen.append(line)
        for candidate in _SEPARATORS if line.strip(_SEPARATORS + " ") else "":
            cells = files.split_cells(line, candidate)
            score = (len(known.intersection(map(key, cells[:1000]))), len(cells) > 1)
            if score > best or at < 0:
                best, at, separator = score, len(seen) - 1, candidate
        if best[0] >= 3 or (at >= 0 and len(seen) > at + _TITLE_LINES):
            break
    if at < 0:
        raise JustLearnedError(f"{name} is empty. Export it again, or leave it out.")
    if best[0] < 3 and any("\0" in line or line.count("\ufffd") > 10 for line in seen):
        raise _not_text(name)
    return seen[: at + 1], separator, seen[at + 1 :]


def _not_text(name: str) -> JustLearnedError:
    return JustLearnedError(
        f"{name} is a binary file, not a text log. Save it as CSV or tab-separated text; "
        "if it is text already, name its encoding in input.encoding."
    )
