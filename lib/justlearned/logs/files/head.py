"""The start of a log: its header, and a sample of its rows."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pyarrow as pa

from justlearned.errors import JustLearnedError
from justlearned.logs.columns import as_text
from justlearned.logs.files import text
from justlearned.logs.files.conversions import open_lines
from justlearned.logs.files.sources import Source, members, refusing_damage
from justlearned.logs.formats import known_columns
from justlearned.logs.reasons import MAX_LINE
from justlearned.settings.input import InputSettings

SAMPLE_ROWS = 2_000

_FULLY_SAMPLED_SOURCES = 3
_TITLE_LINES = 100
_SAMPLE_CHARACTERS = 8_000_000
_places_rows = re.compile("WRITE|CREATE|REPLACE|OPTIMIZE|MERGE|RESTORE").search


@dataclass(frozen=True)
class Head:
    names: tuple[str, ...]
    sample: list[list[str]]
    separator: str = ""
    """Empty for a table."""
    top: tuple[str, ...] = ()
    """The header line, and any title lines above it."""
    saved_as: str = "a table"
    """For ordinary text, its encoding."""
    gzip: bool = False
    is_whole: bool = False
    """Whether the sample is all that there is."""
    keeps_order: Callable[[], bool] | None = None
    """For a stored table, finds out whether its rows still lie as they were written."""
    ends_mid_line: bool = False
    """Whether its last line has no line end, and so may still be being written."""


def sample_rows(place: int) -> int:
    """How many rows to sample from the source at this place among the sources."""
    return SAMPLE_ROWS if place < _FULLY_SAMPLED_SOURCES else max(10, SAMPLE_ROWS // place)


def table_head(start: pa.Table, settings: InputSettings, rows: int = SAMPLE_ROWS) -> Head:
    columns = [as_text(it, settings.between_kcs).array().to_pylist() for it in start.columns]
    sample = list(map(list, zip(*columns, strict=True)))
    return Head(tuple(map(str.strip, start.column_names)), sample, is_whole=len(sample) < rows)


def keeps_order(files: Sequence[str], operations: Sequence[str] | None) -> bool:
    """The numbered parts of one write keep a table's rows in order. Nothing else does.

    `operations` are a Delta table's, latest first. Compaction merges files by their size.
    """
    parts = {"".join(re.findall(r"^part-(\d{1,5})", Path(file).name)) for file in files}
    changes = filter(_places_rows, operations or ["WRITE"])
    return len(parts) == len(files) and next(changes, "").startswith(("WRITE", "CREATE", "REPLACE"))


def read_head(stream: IO[bytes], source: Source, settings: InputSettings, rows: int | None) -> Head:
    with refusing_damage(source.name):
        gzip = text.is_gzip(stream)
        unended = not (gzip or source.member or text.ends_a_line(stream))
        saved_as, rest = open_lines(stream, source, settings)
        lines = _checked(rest, source.name, _SAMPLE_CHARACTERS if rows else math.inf)
        top, separator, below = _find_header(lines, source, settings)
        records = (it for it in text.records(chain(below, lines), separator) if it != top[-1])
        sample = [text.split_cells(record, separator) for record in islice(records, rows)]
        is_whole = next(chain(records, rest), None) is None
    names = tuple(text.split_cells(top[-1], separator))
    titles = tuple(line for line in top if line.strip(text.FILLER))
    filled = [row for row in sample if any(row)]
    return Head(names, filled, separator, titles, saved_as, gzip, is_whole, ends_mid_line=unended)


def whole_file(path: str | Path, settings: InputSettings) -> Head:
    """Every row of a small local file, such as a KC map. Of a workbook, its first sheet."""
    source = Source(str(path), "text", str(Path(path).expanduser()))
    with source.open() as stream:
        source = members(stream, source)[0] if source.has_members else source
        stream.seek(0)
        return read_head(stream, source, settings, None)


def _checked(lines: Iterator[str], name: str, most: float) -> Iterator[str]:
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
        if (size := size + len(line)) > most:
            return


def _find_header(
    lines: Iterator[str], source: Source, settings: InputSettings
) -> tuple[list[str], str, list[str]]:
    """The lines down to the header, its separator, and the lines that were read past it.

    The header is the first line to name three known columns, or else the likeliest one.
    """
    seen: list[str] = []
    best, at, separator = (0, False), -1, ","
    for line in lines:
        seen.append(line)
        for candidate in text.SEPARATORS if line.strip(text.FILLER) else "":
            cells = text.split_cells(line, candidate)
            score = (len(known_columns(cells[:1000], settings)), len(cells) > 1)
            if score > best or at < 0:
                best, at, separator = score, len(seen) - 1, candidate
        if best[0] >= 3 or (at >= 0 and len(seen) > at + _TITLE_LINES):
            break
    if at < 0 and source.kind != "sheet":
        raise JustLearnedError(f"{source.name} is empty. Export it again, or leave it out.")
    if best[0] < 3 and any("\0" in line or line.count("\ufffd") > 10 for line in seen):
        raise _not_text(source.name)
    return seen[: at + 1] or [""], separator, seen[at + 1 :]


def _not_text(name: str) -> JustLearnedError:
    return JustLearnedError(
        f"{name} is a binary file, not a text log. Save it as CSV or tab-separated text; "
        "if it is text already, name its encoding in input.encoding."
    )
