"""Matches the rows of exports that have no id, clock or order, where one is a grown copy.

An export is a grown copy of some earlier rows if it starts, for each student, just as they do.
`match` takes some whole students' rows, and `judge` its counts over all the students.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from justlearned.logs.overlap.versions import STORE, Counts, Matches, doubt, pairs

ORIGINALS = ("first", "namesake", "last")
"""What it may be a copy of: the store or first export, a file of its name, or the last file."""
COUNTS = (
    *(f"{original}_{count}" for original in ORIGINALS for count in ("met", "equal", "changes")),
    *("in_stretch", "distinctive"),
)
_STRETCH = 6
"""So many changes from row to row, in the same order, are seldom chance."""


@dataclass(frozen=True)
class GrownMatcher:
    has_problem: bool
    repeated: Collection[int]
    """The exports that were taken before."""
    first_export: int
    last_file: int
    """The last that gave stored rows."""
    originals: Mapping[int, str] = field(default_factory=dict)
    """For each export that is a grown copy, one of `ORIGINALS`."""

    def match(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A row that was rejected before is left out, since no earlier export has it."""
        rows = rows[~rows["was_rejected"]].reset_index(drop=True)
        content, is_cut = rows["content"].to_numpy(), rows["may_be_cut"].to_numpy()
        is_change = rows["content"].ne(rows.groupby(["export", "student"])["content"].shift())
        matches, copies = Matches(rows), []
        evidence: dict[str, Any] = {}
        for original in ORIGINALS:
            later, earlier = found = self._lined_up(rows, original)
            is_equal = content[later] == content[earlier]
            met = rows.index.isin(later)
            equal = rows.index.isin(later[is_equal | is_cut[later] | is_cut[earlier]])
            counted = {"met": met, "equal": equal, "changes": equal & is_change}
            evidence |= {f"{original}_{name}": it for name, it in counted.items()}
            is_copy = rows["export"].iloc[later].map(self.originals) == original
            copies.append(found[:, is_copy])
        later, earlier = np.hstack(copies)
        latest = np.arange(len(rows))  # by first version
        for _, of_export in pd.Series(earlier, later).groupby(rows["export"]):
            new, first = of_export.index.to_numpy(), matches.first[of_export.to_numpy()]
            is_same = (content[new] == content[latest[first]]) | is_cut[new]
            matches.add(new, latest[first], is_same)
            latest[first[~is_same]] = new[~is_same]
        return matches.result().assign(**evidence, **self._repeats(rows, is_change))

    def _lined_up(self, rows: pd.DataFrame, original: str) -> np.ndarray:
        """Each student's nth row of an export, above their nth of that original."""
        export, is_stored = rows["export"], rows["export"] == STORE
        if original == "namesake":
            return pairs(rows[~is_stored], rows[is_stored], "student", "name")
        if original == "last":
            earlier = rows[~is_stored | (rows["file_number"] == self.last_file)]
            return pairs(rows.assign(export=export - 1), earlier, "student", "export")
        numbered = rows.assign(place=rows.groupby(["export", "student"]).cumcount()).reset_index()
        is_first = export == self.first_export
        met = numbered[~is_first].merge(numbered[is_first], on=["student", "place"])
        return met[["index_x", "index_y"]].to_numpy(np.int64).T

    def _repeats(self, rows: pd.DataFrame, is_change: "pd.Series[bool]") -> dict[str, np.ndarray]:
        """Signs that rows repeat earlier ones, wherever in the exports they stand."""
        run = is_change.groupby([rows["export"], rows["student"]]).cumsum()
        by_run = rows.groupby(["export", "student", run.rename("run")])
        runs = by_run["content"].agg(["first", "size"])
        own = pd.util.hash_pandas_object(runs, index=False).astype("UInt64")
        by_student = own.groupby(["export", "student"])
        ahead = pd.concat([by_student.shift(-n) for n in range(_STRETCH)], axis=1).dropna()
        stretches = pd.util.hash_pandas_object(ahead, index=False).rename("hash").reset_index()
        recurs = stretches["export"] > stretches.groupby("hash")["export"].transform("min")
        starts = pd.Series(recurs.to_numpy(), ahead.index).reindex(runs.index, fill_value=False)
        covered = starts.rolling(_STRETCH, min_periods=1).max() > 0
        # Where rows name problems, few recur, so one that has come just once before is a sign too.
        before = rows.groupby("content").cumcount()
        is_later = rows["export"] > rows.groupby("content")["export"].transform("min")
        return {
            "in_stretch": covered.to_numpy()[by_run.ngroup()],
            "distinctive": ((before == 1) & is_later & self.has_problem).to_numpy(),
        }

    def judge(self, counts: Mapping[int, Counts], trusted: bool) -> "GrownMatcher":
        """This matcher, told which exports are copies. Raises if one repeats rows unclearly."""
        originals = {}
        for export, n in counts.items():
            if export in self.repeated:
                continue
            if clear := [it for it in ORIGINALS if self._is_clear(n, it, trusted)]:
                originals[export] = max(clear, key=lambda it: n[f"{it}_met"])
            elif _mostly_repeats(n):
                raise doubt(
                    n,
                    "mostly repeats earlier rows, but is not just a longer copy of them, and has "
                    "no id, time or order to match them by. Export it with one.",
                )
        return replace(self, originals=originals)

    def _is_clear(self, n: Counts, original: str, trusted: bool) -> bool:
        is_all_of_its_name = original == "namesake" and n["namesake_met"] == n["stored_by_name"]
        is_no_chance = n[f"{original}_changes"] >= (3 if self.has_problem else _STRETCH)
        agrees = 0 < n[f"{original}_met"] == n[f"{original}_equal"]
        return bool(agrees and (trusted or is_all_of_its_name or is_no_chance))


def _mostly_repeats(n: Counts) -> bool:
    most = min(n["rows"], n["earlier_rows"])
    nearly_agrees = any(n[f"{it}_equal"] >= max(8, 0.9 * n[f"{it}_met"]) for it in ORIGINALS)
    return bool(
        nearly_agrees or n["in_stretch"] > most / 2 or n["distinctive"] > max(2, 0.8 * most)
    )
