"""Opens any source as lines under a header. Workbooks, JSON Lines and sequences become CSV."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from python_calamine import CalamineWorkbook

from justlearned.errors import JustLearnedError
from justlearned.logs.columns import spelt
from justlearned.logs.files import sequences, text
from justlearned.logs.files.sources import Source
from justlearned.logs.formats import known_columns
from justlearned.nested import leaves
from justlearned.settings.input import InputSettings

_LINES_FOR_LAYOUT = 40
_LINES_FOR_KEYS = 10_000

Lines = Iterator[str]


def open_lines(stream: IO[bytes], source: Source, settings: InputSettings) -> tuple[str, Lines]:
    """What the source is saved as, which for ordinary text is its encoding, and its lines."""
    between = settings.between_kcs
    if source.kind == "sheet":
        workbook = CalamineWorkbook.from_filelike(stream)
        sheet = workbook.get_sheet_by_name(source.member or "", load_merged_cells=False)
        return "a workbook", _csv(sheet.iter_rows() if sheet.height else [], between)
    content = text.unpacked(stream, source.member)
    encoding = text.encoding_of(content, settings.encoding)
    rest = text.lines(content, encoding)
    start = list(islice(rest, _LINES_FOR_LAYOUT))
    lines, filled = chain(start, rest), [line for line in start if line.strip(text.FILLER)]
    if filled and _json_object(filled[0]):
        return "JSON Lines", _csv(_json_rows(lines, source.name, settings), between)
    if filled and (found := sequences.students_in(filled, lines, source)):
        return found[0], _csv(sequences.rows_of(found[1], between), between)
    return encoding, lines


def _csv(rows: Iterable[Iterable[object]], between: str) -> Lines:
    for row in rows:
        line = ",".join('"' + spelt(cell, between).replace('"', '""') + '"' for cell in row)
        yield line.encode(errors="replace").decode()  # JSON can hold half of a character


def _json_rows(lines: Lines, source: str, settings: InputSettings) -> Iterator[Iterable[object]]:
    """The keys, and then each line's values. A line that is no object becomes one cell."""
    start = list(islice(lines, _LINES_FOR_KEYS))
    keys = dict.fromkeys(name for line in start for name in _json_object(line))
    yield keys
    for line in chain(start, lines):
        fields = _json_object(line)
        if late := known_columns(fields.keys() - keys, settings):
            raise JustLearnedError(
                f"{source} has the key {late[0]!r}, but not in its first {len(start):,} lines. "
                "Give it in the first line too, as null."
            )
        yield map(fields.get, keys) if fields else [line]


def _json_object(line: str) -> dict[str, Any]:
    try:
        return dict(leaves(json.loads(line))) if line.lstrip().startswith("{") else {}
    except ValueError:
        return {}
