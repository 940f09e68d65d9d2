"""A batch of rows, split into cells that have no meaning yet."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from justlearned.logs.columns import spelt
from justlearned.logs.files.sources import file_stem
from justlearned.logs.files.text import split_cells
from justlearned.logs.layout import FILE_NAME_AT, REQUIRED, Layout
from justlearned.logs.reasons import MAX_LINE, Reason


class Cells(NamedTuple):
    n_rows: int
    column: Callable[[int], pa.Array]
    """By position. It is text, unless it comes from a table."""
    line: Callable[[int], str]
    """A row as it was written."""
    misshapen: dict[int, Reason]

    def from_files(self, names: pa.Array) -> "Cells":
        """With the column `file_name`, given each row's source."""

        def column(at: int) -> pa.Array:
            if at != FILE_NAME_AT:
                return self.column(at)
            sources = names.dictionary_encode()
            stems = [file_stem(source) for source in sources.dictionary.to_pylist()]
            return pa.array(stems, pa.string()).take(sources.indices)

        return self._replace(column=column)


def of_table(n_rows: int, column: Callable[[int], pa.Array], positions: Collection[int]) -> Cells:
    def line(row: int) -> str:
        return ",".join(spelt(column(at)[row].as_py()) for at in sorted(positions) if at >= 0)

    return Cells(n_rows, column, line, {})


def of_rows(rows: Sequence[Sequence[str]], layout: Layout, separator: str = ",") -> Cells:
    """From rows that are split already, and may be short or long."""
    width = len(layout.header.names)
    least = 1 + max(layout.columns.get(name, (0,))[0] for name in REQUIRED)
    misshapen = {
        place: Reason.FEW_CELLS if len(row) < least else Reason.MANY_CELLS
        for place, row in enumerate(rows)
        if len(row) < least or "".join(row[width:]).strip(' \t\0\u00a0,;|"\x1a')
    }

    def column(at: int) -> pa.Array:
        return pa.array([row[at] if at < len(row) else "" for row in rows], pa.string())

    return Cells(len(rows), column, lambda row: (separator or ",").join(rows[row]), misshapen)


def of_lines(lines: pa.Array, separator: str, layout: Layout, positions: Collection[int]) -> Cells:
    """pyarrow splits the lines that are sound CSV. `split_cells` takes the few that are not."""
    is_odd = np.array(pc.greater(pc.binary_length(lines), MAX_LINE))
    too_long = [row for row in np.flatnonzero(is_odd) if len(lines[row].as_py()) > MAX_LINE]
    if b'"' in (lines.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
        cell = f'(?:"(?:[^"]|"")*"| *(?:[^ "{separator}][^{separator}]*)?)'
        is_sound = pc.match_substring_regex(lines, f"^{cell}(?:[{separator}]{cell})*$")
        is_odd |= ~np.asarray(is_sound)
    sound = np.flatnonzero(~is_odd)
    table, ragged = _read_csv(
        lines.take(sound) if is_odd.any() else lines, separator, len(layout.header.names), positions
    )
    is_odd[sound[ragged]] = True
    odd = np.flatnonzero(is_odd)
    rest = of_rows([split_cells(it, separator) for it in lines.take(odd).to_pylist()], layout)
    places = np.argsort(np.concatenate([np.flatnonzero(~is_odd), odd]), kind="stable")

    def column(at: int) -> pa.Array:
        if not len(odd):
            return table[str(at)]
        return pa.chunked_array([*table[str(at)].chunks, rest.column(at)]).take(places)

    misshapen = {int(odd[row]): reason for row, reason in rest.misshapen.items()}
    misshapen |= dict.fromkeys(map(int, too_long), Reason.LONG_LINE)
    return Cells(len(lines), column, lambda row: lines[row].as_py(), misshapen)


def _read_csv(
    lines: pa.Array, separator: str, width: int, positions: Collection[int]
) -> tuple[pa.Table, list[int]]:
    """The lines that have `width` cells, and the places of the others."""
    ragged: list[int] = []

    def set_aside(row: csv.InvalidRow) -> str:
        ragged.append(row.number - 2)  # lines count from 1, and the first is the header
        return "skip"

    header = pa.array([separator.join(map(str, range(width)))])
    ended = pa.concat_arrays([header, lines, pa.array([""])])
    whole = pa.ListArray.from_arrays([0, len(ended)], ended)
    content = pc.binary_join(whole, "\n")[0].as_buffer()
    wanted = {str(at): pa.string() for at in positions if at >= 0}
    read = csv.ReadOptions(use_threads=False, block_size=content.size + 1)
    parse = csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False)
    parse.invalid_row_handler = set_aside
    convert = csv.ConvertOptions(check_utf8=False, column_types=wanted, include_columns=[*wanted])
    return csv.read_csv(pa.BufferReader(content), read, parse, convert), ragged
