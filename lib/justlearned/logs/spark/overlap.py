"""Runs a matcher over the exports and the store, and marks the duplicates and corrections."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.logs.overlap import grown, keyed
from justlearned.logs.overlap.grown import GrownMatcher
from justlearned.logs.overlap.keyed import KeyedMatcher
from justlearned.logs.overlap.versions import RESULT, STORE, Counts
from justlearned.logs.spark.exports import Exports
from justlearned.logs.spark.identity import Identity
from justlearned.logs.spark.stored import StoredLog

PLACE = ["file_number", "position"]
Materialize = Callable[[str, DataFrame], DataFrame]
_ROWS_OF_A_BUCKET = 250_000


@dataclass(frozen=True)
class Overlap:
    exports: Exports
    identity: Identity
    stored: StoredLog | None
    materialize: Materialize

    def match(
        self, rows: DataFrame, theirs: DataFrame | None, n_rows: int, trusted: bool
    ) -> tuple[DataFrame, dict[int, Counts]]:
        """Each row's `RESULT`, and each export's counts. `theirs` is these students' stored rows.

        Raises if the matches are in doubt. That takes all the students to judge, so where the
        judgement changes how rows are matched, they are matched again.
        """
        hashes = self.identity.columns()
        narrow = rows.where("status = 'used'").selectExpr(*PLACE, "export", "was_rejected", *hashes)
        if theirs is not None:
            as_stored = (f"{STORE} AS export", "false AS was_rejected")
            narrow = narrow.union(theirs.selectExpr(*PLACE, *as_stored, *hashes))
            n_rows += theirs.count()
        matcher = self._matcher()
        matched = self._run(matcher, narrow, n_rows)
        counts = self._count(matched)
        judged = matcher.judge({at: n for at, n in counts.items() if at != STORE}, trusted)
        if judged != matcher:
            matched = self._run(judged, narrow, n_rows)
            counts = self._count(matched)
        return matched, counts

    def _matcher(self) -> KeyedMatcher | GrownMatcher:
        shared, repeated = self.identity.shared, self.exports.repeated
        if self.identity.has_key:
            return KeyedMatcher(
                "action_id" in shared, "time" in shared, "problem" in shared, repeated
            )
        if self.stored is None:
            return GrownMatcher("problem" in shared, repeated, 0, -1)
        (last,) = self.stored.transactions.selectExpr("max(file_number)").collect()[0]
        return GrownMatcher("problem" in shared, repeated, STORE, last)

    @property
    def _counted(self) -> tuple[str, ...]:
        return keyed.COUNTS if self.identity.has_key else grown.COUNTS

    def _run(self, matcher: KeyedMatcher | GrownMatcher, rows: DataFrame, n_rows: int) -> DataFrame:
        files = [*(self.stored.files if self.stored else []), *self.exports.files]
        cuts = {
            it["file_number"]: it["cut_position"] for it in files if it["cut_position"] is not None
        }

        def match(bucket: pd.DataFrame) -> pd.DataFrame:
            in_order = bucket.sort_values(["export", "was_rejected", *PLACE], ignore_index=True)
            places = pd.MultiIndex.from_frame(in_order[PLACE])
            return matcher.match(in_order.assign(may_be_cut=places.isin(list(cuts.items()))))

        n_buckets = max(1, ceil(n_rows / _ROWS_OF_A_BUCKET))
        bucketed = rows.withColumn("bucket", F.expr(f"pmod(student, {n_buckets})"))
        buckets = bucketed.repartition(2 * n_buckets - 1, "bucket").groupBy("bucket")
        schema = ", ".join([RESULT, *(f"{name} boolean" for name in self._counted)])
        return self.materialize("matched", buckets.applyInPandas(match, schema))

    def _count(self, matched: DataFrame) -> dict[int, Counts]:
        tests = {"rows": "true"} | {
            it: f"status = '{it}'" for it in ("used", "duplicate", "corrected")
        }
        tests |= {name: name for name in self._counted} | {"replaced": "NOT is_final"}
        totals = (F.expr(f"count_if({test})").alias(name) for name, test in tests.items())
        found = matched.groupBy("export").agg(*totals).orderBy("export").collect()
        by_name, counts, earlier_rows = self._stored_by_name(), {}, 0
        for row in found:
            name = "" if row["export"] == STORE else self.exports.name(row["export"])
            about = {
                "name": name,
                "earlier_rows": earlier_rows,
                "stored_by_name": by_name.get(name),
            }
            counts[row["export"]] = row.asDict() | about
            earlier_rows += row["rows"]
        return counts

    def _stored_by_name(self) -> Mapping[str, int]:
        if self.stored is None or self.identity.has_key:
            return {}
        return dict(map(tuple, self.stored.transactions.groupBy("source").count().collect()))


def with_matches(rows: DataFrame, matched: DataFrame) -> DataFrame:
    """The rows with their new `status`, and with `is_final` and the place to store them in."""
    is_plain = "status = 'used' AND position = final_position AND file_number = final_file_number"
    changes = matched.where(f"export != {STORE} AND NOT ({is_plain})").selectExpr(
        *PLACE, "status AS new_status", "is_final", "final_file_number", "final_position"
    )
    kept = {
        "status": F.coalesce("new_status", "status"),
        "is_final": F.coalesce("is_final", F.col("status") == "used"),
        **{f"final_{name}": F.coalesce(f"final_{name}", name) for name in PLACE},
    }
    return rows.join(changes, PLACE, "left").withColumns(kept).drop("new_status")
