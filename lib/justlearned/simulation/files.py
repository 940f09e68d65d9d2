"""Writing delimited text a batch at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from justlearned.drafts import draft_of
from justlearned.simulation.exports import Columns


@contextmanager
def delimited_file(path: Path, delimiter: str) -> Iterator[Callable[[Columns], int]]:
    """Gives a function that adds rows and counts them. The file appears only once it is whole."""
    options = csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style="none")
    with draft_of(path) as draft, pa.output_stream(draft) as stream:
        started = False

        def write(columns: Columns) -> int:
            nonlocal started
            rows = _table(columns)
            if not started:
                stream.write(f"{delimiter.join(rows.column_names)}\n".encode())
                started = True
            csv.write_csv(rows, stream, options)
            return len(rows)

        yield write


def _table(columns: Columns) -> pa.Table:
    n_rows = len(columns[0][1])
    arrays = [
        values if isinstance(values, np.ndarray | pa.Array) else pa.repeat(values, n_rows)
        for _, values in columns
    ]
    return pa.table(arrays, names=[name for name, _ in columns])
