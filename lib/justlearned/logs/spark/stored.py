"""What a destination has read already."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from justlearned.tables.declaration import Rows
from justlearned.tables.frames import rows_in
from justlearned.tables.results import Results


@dataclass(frozen=True)
class StoredLog:
    transactions: DataFrame
    rejected_rows: DataFrame
    files: Rows
    """Rows of `input_files`, oldest first."""

    @classmethod
    def of(cls, results: Results) -> "StoredLog":
        files = sorted(rows_in(results.table("input_files")), key=lambda it: it["file_number"])
        return cls(results.table("transactions"), results.table("rejected_rows"), files)

    @property
    def next_number(self) -> int:
        return 1 + max((int(file["file_number"]) for file in self.files), default=-1)

    def known(self, digests: Rows, unless_changed_back: bool) -> set[str]:
        """The names of those of these files whose content was taken before.

        One has changed back if other content has been taken under its name since.
        """
        taken = {file["digest"] for file in self.files} - {None}
        latest = {file["source"]: file["digest"] for file in self.files if unless_changed_back}
        return {
            file["source"]
            for file in digests
            if file["digest"] in taken
            and latest.get(file["source"], file["digest"]) == file["digest"]
        }
