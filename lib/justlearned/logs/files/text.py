"""Opens a file's bytes as records of text: unzipped, decoded, and with quoted line breaks kept."""

import codecs
import gzip
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, cast

import pyarrow as pa
import pyarrow.compute as pc

from justlearned.logs.reasons import MAX_LINE

SEPARATORS = "\t,;|"
FILLER = SEPARATORS + ' "'
"""A line of only these is empty."""

_IN_QUOTES = '(?:[^"]++|"")*+'
_CHUNK = 1 << 22


def cell_pattern(separator: str) -> str:
    """Matches each cell of a record that has one more separator at its end.

    The first group is the inside of a well-formed quoted cell, and the second any other cell.
    Quotation marks in those are data, as in DataShop's exports.
    """
    return f'(?: *+"({_IN_QUOTES})" *|([^{separator}]*+))[{separator}]'


def split_cells(record: str, separator: str) -> list[str]:
    if '"' not in record:
        return [cell.strip(" ") for cell in record.split(separator)]
    cells = re.findall(cell_pattern(separator), record + separator)
    return [(quoted.replace('""', '"') + bare).strip(" ") for quoted, bare in cells]


def peek(stream: IO[bytes], size: int) -> bytes:
    start = stream.read(size)
    stream.seek(0)
    return start


def ends_a_line(stream: IO[bytes]) -> bool:
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - 2))
    end = stream.read()
    stream.seek(0)
    return end.rstrip(b"\0").endswith((b"\n", b"\r"))  # UTF-16 puts a zero after it


def is_gzip(stream: IO[bytes]) -> bool:
    return peek(stream, 2) == b"\x1f\x8b"


def unpacked(stream: IO[bytes], member: str | None) -> IO[bytes]:
    if member:
        stream = zipfile.ZipFile(stream).open(member)  # noqa: SIM115 (closes with `stream`)
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_gzip(stream) else stream


def encoding_of(content: IO[bytes], setting: str) -> str:
    marked = peek(content, 2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return "utf-16" if marked else codecs.lookup(setting).name.removesuffix("-sig")


def lines(content: IO[bytes], encoding: str) -> Iterator[str]:
    """Lines without their ends. One past the limit comes in pieces, the first still too long."""
    text = io.TextIOWrapper(content, encoding, errors="replace")
    for line in iter(partial(text.readline, MAX_LINE + 2), ""):
        yield line.removesuffix("\n").removeprefix("\ufeff")


def lines_within(stream: IO[bytes], start: int, end: int) -> pa.Array:
    """The lines that begin within this range of bytes, without their ends."""
    start, end = _next_line(stream, start), _next_line(stream, end)
    stream.seek(start)
    block = stream.read(end - start)
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    found = pc.split_pattern(pa.array([block], pa.binary()), "\n").flatten()
    return found[:-1] if block[-1:] in b"\n" else found


def _next_line(stream: IO[bytes], place: int) -> int:
    """Where the first line from `place` on begins. One that is past the limit gets cut."""
    if place == 0:
        return 0
    stream.seek(place - 1)
    ahead = stream.read(4 * MAX_LINE)
    ending = re.search(rb"\r\n?|\n", ahead)
    return place - 1 + (ending.end() if ending else len(ahead))


def records(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Joins the lines that one quoted cell spans. A quote that never closes well joins nothing."""
    ends_line = f' *"{_IN_QUOTES}" *$'
    opens = re.compile(f'(?>(?!{ends_line}){cell_pattern(separator)})*? *"{_IN_QUOTES}').fullmatch
    goes_on = re.compile(_IN_QUOTES).fullmatch
    closes = re.compile(f'{_IN_QUOTES}" *(?:[{separator}]|$)').match
    held: list[str] = []
    size = 0
    for line in lines:
        if held:
            size += len(line)
            if size <= MAX_LINE and goes_on(line):
                held.append(line)
                continue
            if size <= MAX_LINE and (end := closes(line)):
                held.append(line)
                if not opens(line, end.end()):
                    yield "\n".join(held)
                    held = []
                continue
            yield from held
            held = []
        if '"' in line and opens(line):
            held, size = [line], len(line)
        else:
            yield line
    yield from held


def has_open_quote(content: IO[bytes]) -> bool:
    """Whether any line has an odd number of quotation marks, and so may not be a whole record."""
    others = bytes(set(range(256)) - set(b'"\r\n'))
    odd = b""
    for chunk in iter(partial(content.read, _CHUNK), b""):
        if odd or b'"' in chunk:
            unpaired = (odd + chunk.translate(None, others)).replace(b'""', b"")
            if b'"' in unpaired[:-1]:
                return True
            odd = b'"' if unpaired.endswith(b'"') else b""
    return False
