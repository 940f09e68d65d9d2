"""Matches the rows of exports that have no id, clock or order, where one is a grown copy.

An export is a grown copy of some earlier rows if it starts, for each student, just as they do.
`match` takes some whole students' rows, and `judge` its counts over all the students.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from justlearned.logs.overlap import signs
from justlearned.logs.overlap.versions import STORE, Counts, Matches, doubt, pairs

ORIGINALS = ("first", "namesake", "last")
"""What it may be a copy of: the store or first export, a file of its name, or the last file."""
COUNTS = (
    *(f"{original}_{count}" for original in ORIGINALS for count in ("met", "equal", "changes")),
    *("in_stretch", "distinctive", "overlaps", "known_students"),
)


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
        rows = rows[~rows["was_rejected"]].sort_values(signs.BLOCK, ignore_index=True)
        content, is_cut = rows["content"].to_numpy(), rows["may_be_cut"].to_numpy()
        is_change = signs.is_change(rows)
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
        return matches.result().assign(**evidence, **self._signs(rows))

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

    def _signs(self, rows: pd.DataFrame) -> dict[str, Any]:
        is_known = rows["export"] > rows.groupby("student")["export"].transform("min")
        return {
            "in_stretch": signs.in_repeated_stretch(rows),
            # Only where rows name problems are most of them unlike all the others.
            "distinctive": signs.is_second_of_its_kind(rows) & self.has_problem,
            "overlaps": signs.ends_an_overlap(rows, 2 if self.has_problem else signs.STRETCH),
            "known_students": is_known & ~rows.duplicated(signs.BLOCK),
        }

    def judge(self, counts: Mapping[int, Counts], trusted: bool) -> "GrownMatcher":
        """This matcher, told which exports are copies. Raises if one repeats rows unclearly."""
        originals = {}
        for export, n in counts.items():
            if export in self.repeated:
                continue
            if clear := [it for it in ORIGINALS if self._is_clear(n, it, trusted)]:
                originals[export] = max(clear, key=lambda it: n[f"{it}_met"])
            elif _seems_to_repeat(n):
                raise doubt(
                    n,
                    "seems to repeat earlier rows, but is not just a longer copy of them, and has "
                    "no id, time or order to match them by. Export it with one.",
                )
        return replace(self, originals=originals)

    def _is_clear(self, n: Counts, original: str, trusted: bool) -> bool:
        is_all_of_its_name = original == "namesake" and n["namesake_met"] == n["stored_by_name"]
        is_no_chance = n[f"{original}_changes"] >= (3 if self.has_problem else signs.STRETCH)
        agrees = 0 < n[f"{original}_met"] == n[f"{original}_equal"]
        return bool(agrees and (trusted or is_all_of_its_name or is_no_chance))


def _seems_to_repeat(n: Counts) -> bool:
    most = min(n["rows"], n["earlier_rows"])
    nearly_agrees = any(n[f"{it}_equal"] >= max(8, 0.9 * n[f"{it}_met"]) for it in ORIGINALS)
    is_a_window = n["overlaps"] > n["known_students"] / 3
    is_rearranged = n["in_stretch"] > most / 2 or n["distinctive"] > max(2, 0.8 * most)
    return bool(nearly_agrees or is_a_window or is_rearranged)
