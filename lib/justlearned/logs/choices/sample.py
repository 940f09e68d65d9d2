"""A source's head, together with what its columns are."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa

from justlearned.logs import cells
from justlearned.logs.files.head import Head
from justlearned.logs.files.sources import Source
from justlearned.logs.layout import FILE_NAME_AT, Layout


class Sample(NamedTuple):
    source: Source
    head: Head
    layout: Layout

    def at(self, position: int) -> list[str]:
        if position == FILE_NAME_AT:
            return [self.source.stem] * len(self.head.sample)
        return [row[position] if position < len(row) else "" for row in self.head.sample]

    def cells(self) -> cells.Cells:
        rows = cells.of_rows(self.head.sample, self.layout, self.head.separator)
        return rows.from_files(pa.repeat(self.source.name, rows.n_rows))


def texts(samples: Iterable[Sample], column: str) -> list[str]:
    """The cells under our name for a column, with its first position standing for them all."""
    return [
        text for it in samples for at in it.layout.columns.get(column, ())[:1] for text in it.at(at)
    ]


def shared_student(samples: Iterable[Sample]) -> str | None:
    """One who is in the samples of several sources."""
    counts = Counter(it for sample in samples for it in set(texts([sample], "student_id")) - {""})
    return min((student for student, count in counts.items() if count > 1), default=None)


def unread_texts(samples: Iterable[Sample], name: str) -> list[str]:
    """The cells of a column that is not read. A source without it gives empty ones."""
    columns = ((it, it.layout.unused.get(name)) for it in samples)
    return [
        text
        for it, at in columns
        for text in ([""] * len(it.head.sample) if at is None else it.at(at))
    ]
