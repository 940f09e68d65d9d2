"""The exports that one command reads, from earliest to latest."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.tables.declaration import Rows

# The files of one write by Spark, between which a student's rows may be spread at random.
_one_write = re.compile(r"(.*[/\\])part-\d+(-[0-9a-f-]{36})?").match


@dataclass(frozen=True)
class Exports:
    files: Rows
    """Rows of `input_files`, by number."""
    repeated_files: Collection[int]
    """The numbers of those that were taken before."""
    by_date: bool
    """Whether a file is later for being modified later, or only for its name."""

    @cached_property
    def of_file(self) -> dict[int, int]:
        """Each file's export. Those taken before come last, so that they decide nothing."""
        in_order = sorted(
            self.files,
            key=lambda it: (
                it["file_number"] in self.repeated_files,
                self.by_date and (it["modified"] or 0),
            ),
        )
        exports: dict[object, int] = {}
        numbers = {}
        for file in in_order:
            number, write = file["file_number"], _one_write(file["source"])
            group = (write.groups(), number in self.repeated_files) if write else number
            numbers[number] = exports.setdefault(group, len(exports))
        return numbers

    def __len__(self) -> int:
        return len(set(self.of_file.values()))

    @property
    def repeated(self) -> set[int]:
        return {self.of_file[number] for number in self.repeated_files}

    def name(self, export: int) -> str:
        return next(
            str(it["source"]) for it in self.files if self.of_file[it["file_number"]] == export
        )

    def numbering(self, rows: DataFrame) -> DataFrame:
        """With the column `export`."""
        exports = json.dumps([self.of_file[file["file_number"]] for file in self.files])
        place = F.col("file_number") - self.files[0]["file_number"]
        return rows.withColumn("export", F.get(F.from_json(F.lit(exports), "array<int>"), place))
