"""Stops a run that would discard stored rows which its own logs do not hold."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.errors import JustLearnedError
from justlearned.logs.spark.identity import Identity, filled_in
from justlearned.logs.spark.overlap import PLACE
from justlearned.logs.spark.stored import StoredLog
from justlearned.logs.spark.superseded import places
from justlearned.pipeline.ingest import Ingested
from justlearned.tables.destination import Destination


def refuse_loss(destination: Destination, stored: StoredLog, new: Ingested) -> None:
    """A file that is given again loses nothing, whatever other settings make of it."""
    digests, names = ({file[key] for file in new.files} for key in ("digest", "source"))
    if not (gone := [file for file in stored.files if file["digest"] not in digests]):
        return
    is_theirs = F.col("file_number").isin([file["file_number"] for file in gone])
    is_corrected_by_them = F.col("source").isin([file["source"] for file in gone])
    before = stored.transactions.where(is_theirs | is_corrected_by_them)
    cut_lines = [
        (it["file_number"], it["cut_position"])
        for it in gone
        if it["cut_position"] is not None and it["source"] in names
    ]
    before = before.join(places(before.sparkSession, cut_lines), PLACE, "anti")
    now = new.merged.rows.where("status IN ('used', 'filtered')")
    key = Identity.of(new.log, set(new.counts.filled), filled_in(before)).key
    n_lost, n_changed = (_surplus(before, now, it) for it in (key, f"xxhash64({key}, outcome)"))
    # Other answers under an order that starts again would pass for corrections.
    if n_lost or n_changed > max(2, before.count() / 5):
        more = f" and {len(gone) - 1:,} more" if len(gone) > 1 else ""
        raise JustLearnedError(
            f"{destination} holds {n_lost or n_changed:,} rows of another log, or of an earlier "
            f"version of this one ({gone[0]['source']}{more}), which this run would discard. Use "
            "`update` to add to them, or --replace to discard them."
        )


def _surplus(before: DataFrame, now: DataFrame, key: str) -> int:
    """The rows of `before` that `now` has no row for."""
    signed = before.selectExpr(f"{key} AS key", "1 AS n")
    signed = signed.union(now.selectExpr(f"{key} AS key", "-1 AS n"))
    balance = signed.groupBy("key").agg(F.sum("n").alias("n")).where("n > 0")
    return int(balance.selectExpr("coalesce(sum(n), 0)").collect()[0][0])
