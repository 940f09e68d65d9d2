"""Matches the rows of exports in which a row has a key: its id, or its clock and problem step.

`match` takes some whole students' rows, and `judge` its counts over all the students.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from justlearned.errors import JustLearnedError
from justlearned.logs.overlap.versions import Counts, Matches, doubt, pairs

COUNTS = ("late", "retagged", "shared", "doubtful", "reused_id", "lookalike")


@dataclass(frozen=True)
class KeyedMatcher:
    by_id: bool
    has_clock: bool
    has_problem: bool
    repeated: Collection[int]
    """The exports that were taken before, and so correct nothing."""
    parts: frozenset[int] = frozenset()
    """The exports that fill gaps in the log. In these, another KC means another row."""

    def match(self, rows: pd.DataFrame) -> pd.DataFrame:
        matches = Matches(rows)
        turn = rows.groupby("key")["export"].rank(method="dense")
        held = rows[(turn == 1) & rows["key"].isin(rows["key"][turn > 1])]
        for _, new in rows[turn > 1].groupby(turn):
            held = held[held["key"].isin(new["key"])]
            later, earlier = self._pair(new, held)
            is_same = rows["content"].to_numpy()[later] == rows["content"].to_numpy()[earlier]
            is_same |= rows["export"].iloc[later].isin(self.repeated).to_numpy()
            matches.add(later, earlier, is_same)
            held = pd.concat([held.drop(earlier[~is_same]), new.drop(later[is_same])])
            held = held.iloc[np.argsort(matches.first[held.index])]
        return matches.result().assign(**self._evidence(rows, matches))

    def _pair(self, new: pd.DataFrame, held: pd.DataFrame) -> np.ndarray:
        """Each new row that is a version of a held one, above that one."""
        may_differ = new[~new["export"].isin([*self.parts, *self.repeated])]
        # Where an export restates all the rows under a key, its order of them stands too.
        n_new, n_held = may_differ["key"].value_counts(), held["key"].value_counts()
        alike = pairs(may_differ, held, "key", "content")[0]
        n_alike = may_differ.loc[alike, "key"].value_counts().reindex(n_new.index, fill_value=0)
        restated = n_new.index[(n_new >= n_held[n_new.index]) & (n_alike < n_new)]
        found = pairs(may_differ[may_differ["key"].isin(restated)], held, "key")
        for keys in (("key", "content"), ("key", "tags"), ("key",)):
            new, held = new[~new.index.isin(found[0])], held[~held.index.isin(found[1])]
            if keys == ("key",):
                new = new[~new["export"].isin(self.parts)]
            found = np.hstack([found, pairs(new, held, *keys)])
        return found

    def _evidence(self, rows: pd.DataFrame, matches: Matches) -> dict[str, "pd.Series[bool]"]:
        """For each of `COUNTS`, the rows that count."""
        is_new = pd.Series(matches.earlier < 0)
        before = rows.iloc[matches.earlier].reset_index(drop=True)
        changed = {
            name: ~is_new & (rows[name] != before[name])
            for name in ("content", "tags", "minute", "problem")
        }
        is_shared = _after_another_export(rows, "place")
        if self.by_id:
            doubtful = changed["minute"] | changed["problem"]
        elif self.has_problem:  # an order may start again in each export, but a clock cannot
            matches_nothing = is_new.groupby([rows["place"], rows["export"]]).transform("all")
            doubtful = is_shared & matches_nothing & (not self.has_clock)
        else:
            is_tied = rows.duplicated(["key", "export"], keep=False)
            doubtful = changed["content"] & (is_tied | (not self.has_clock))
        alone = rows[is_new & ~matches.is_repeated & (rows["likeness"] != 0)]
        return {
            "late": is_new & (rows["when"] <= _latest_before(rows)),
            "retagged": changed["tags"],
            "shared": is_shared | ~is_new,
            "doubtful": doubtful,
            "reused_id": changed["minute"] & changed["problem"],
            "lookalike": _looks_repeated(alone).reindex(rows.index, fill_value=False),
        }

    def judge(self, counts: Mapping[int, Counts], trusted: bool) -> "KeyedMatcher":
        """This matcher, told which exports are parts. Raises if the matches are in doubt."""
        parts = {
            export
            for export, n in counts.items()
            if n["retagged"] and n["late"] > n["duplicate"] + n["corrected"] / 5
        }
        for export, n in counts.items():
            if export not in self.repeated:
                self._refuse_doubt(n, trusted)
        return replace(self, parts=frozenset(parts))

    def _refuse_doubt(self, n: Counts, trusted: bool) -> None:
        if n["lookalike"] > max(2, n["rows"] / 5):
            raise doubt(
                n,
                f"repeats {n['lookalike']:,} earlier answers, but under other ids, times or "
                "steps, as when a spreadsheet drops the seconds. Export it as before.",
            )
        if not trusted and (n["reused_id"] or n["doubtful"] > max(2, n["shared"] / 5)):
            key = "id" if self.by_id else "time" if self.has_clock else "order"
            answers = "If they are, --set input.exports=separate."
            if key == "order":
                answers = (
                    "If the order starts again in each file, `run` all the files with --set "
                    "input.columns.order=. If it goes on, --set input.exports=separate."
                )
            raise JustLearnedError(
                f"{n['doubtful']:,} rows of {n['name']} have the student and {key} of an earlier "
                f"row, but seem to be other answers. {answers} If they correct those rows, --set "
                "input.exports=overlapping."
            )


def _after_another_export(rows: pd.DataFrame, *columns: str) -> "pd.Series[bool]":
    return rows["export"] > rows.groupby([*columns])["export"].transform("min")


def _looks_repeated(rows: pd.DataFrame) -> "pd.Series[bool]":
    """Like answers in one minute are usual, so they must share the second too, or have lost it."""
    second = rows["when"] // 1_000_000
    has_no_seconds = (second % 60 == 0).groupby(rows["likeness"]).transform("any")
    return _after_another_export(rows.assign(at=second.mask(has_no_seconds, 0)), "likeness", "at")


def _latest_before(rows: pd.DataFrame) -> np.ndarray:
    """For each row, its student's latest `when` in the exports before its own."""
    groups = rows.groupby(["student", "export"])
    latest = groups["when"].max().groupby("student").cummax().groupby("student").shift()
    return latest.to_numpy()[groups.ngroup()]
