"""Merges the rows of some exports with each other and with the store, so that each is held once."""

from collections.abc import Collection
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.logs.accounting import RowCounts
from justlearned.logs.log import Log
from justlearned.logs.overlap.versions import STORE
from justlearned.logs.spark import checks, rejects
from justlearned.logs.spark.exports import Exports
from justlearned.logs.spark.identity import Identity, filled_in, refuse_other_ordering
from justlearned.logs.spark.overlap import PLACE, Materialize, Overlap, with_matches
from justlearned.logs.spark.stored import StoredLog
from justlearned.logs.spark.superseded import Superseded, find_superseded, places
from justlearned.tables.declaration import Rows


class Staging(NamedTuple):
    any_frame: Materialize
    rows_read: Materialize
    """For rows as the reader gives them, which have many columns of nulls."""


class Merged(NamedTuple):
    rows: DataFrame
    """All that were read, with their final `status`."""
    taken: DataFrame
    """Those to store, in their places."""
    rejected: DataFrame | None
    """The whole of `rejected_rows`, or None if it is empty and stays so."""
    replaced: DataFrame | None = None
    """The places of the stored rows that must go, if any must."""
    superseded: Superseded = Superseded()
    repeated_files: Collection[int] = ()


def each_row_once(
    rows: DataFrame,
    files: Rows,
    log: Log,
    counts: RowCounts,
    stored: StoredLog | None,
    staging: Staging,
) -> Merged:
    """First within each export, and then between them."""
    theirs, filled, filled_before = None, set(counts.filled), None
    if stored:
        students = rows.where("status = 'used'").select("student_id").distinct()
        theirs = stored.transactions.join(students, "student_id", "semi")
        refuse_other_ordering(log, filled, filled_before := filled_in(theirs))
    identity = Identity.of(log, filled, filled_before)
    # With a key, a file that changes back undoes a correction. A DataFrame's name means nothing.
    by_name = identity.has_key and all(it.source.kind != "frame" for it in log.samples)
    known = stored.known(files, unless_changed_back=by_name) if stored else set()
    repeated = {file["file_number"] for file in files if file["source"] in known}
    exports = Exports(files, repeated, by_date=identity.has_key)

    numbered = exports.numbering(rows)
    # Most logs repeat nothing, which is far cheaper to find out than to shuffle every column.
    if log.has_identity and checks.shares_ids(numbered, counts.by_status.total()):
        rows = numbered = staging.rows_read("marked", checks.mark_duplicates(numbered))
        checks.check_duplicates(rows, log)
    if stored is None and len(exports) == 1:
        return Merged(rows, rows.where("status = 'used'"), rows.where("status = 'rejected'"))
    overlap = Overlap(exports, identity, stored, staging.any_frame)
    return _merge(numbered, theirs, overlap, log, counts)._replace(repeated_files=repeated)


def _merge(
    rows: DataFrame, theirs: DataFrame | None, overlap: Overlap, log: Log, counts: RowCounts
) -> Merged:
    """`theirs` is the stored rows of these rows' students."""
    stored, has_key, spark = overlap.stored, overlap.identity.has_key, rows.sparkSession
    if stored and log.is_retry:
        rows = rejects.mark_retried(rows, stored.rejected_rows, has_key)
    else:
        nowhere = {f"old_{name}": F.lit(None).cast(dict(rows.dtypes)[name]) for name in PLACE}
        rows = rows.withColumns(nowhere | {"was_rejected": F.lit(False)})
    with_rejects = _files_of(stored.rejected_rows) if stored else set()
    with_rejects |= _files_of(rows.where("status = 'rejected'")) if counts.rejected else set()

    if log.settings.exports == "separate":
        rows, replaced, superseded = _kept_apart(rows), None, Superseded()
    else:
        trusted = log.settings.exports == "overlapping"
        matched, by_export = overlap.match(rows, theirs, counts.by_status["used"], trusted)
        superseded = find_superseded(overlap, matched, by_export, with_rejects)
        rows, cut_lines = with_matches(rows, matched), places(spark, superseded.cut_lines)
        replaced = None
        if superseded.cut_lines or by_export.get(STORE, {}).get("replaced"):
            replaced = matched.where(f"export = {STORE} AND NOT is_final").select(PLACE)
            replaced = replaced.union(cut_lines)
        if superseded.cut_lines:
            is_cut = rows.join(cut_lines.withColumn("is_cut", F.lit(True)), PLACE, "left")
            rows = _left_out(is_cut, "is_cut AND is_final", "corrected").drop("is_cut")
    if repeated := overlap.exports.repeated:
        is_old = f"export IN ({', '.join(map(str, repeated))}) AND NOT was_rejected"
        rows = _left_out(rows, f"{is_old} AND status IN ('used', 'rejected')", "duplicate")

    rows = overlap.materialize("merged", rows)
    is_mended = F.col("was_rejected") & (F.col("status") == "used")
    place = {
        it: F.when(is_mended, F.col(f"old_{it}")).otherwise(F.col(f"final_{it}")) for it in PLACE
    }
    rejected = None
    if with_rejects:
        before = stored.rejected_rows if stored else None
        rejected = rejects.still_rejected(rows, before, has_key, superseded.files)
    return Merged(rows, rows.where("is_final").withColumns(place), rejected, replaced, superseded)


def _kept_apart(rows: DataFrame) -> DataFrame:
    """Every row is new. Rows that share an id would be one action, so each file gets its own."""
    own = {f"final_{name}": F.col(name) for name in PLACE}
    own["action_id"] = F.expr("concat(string(file_number), ':', action_id)")
    return rows.withColumns(own | {"is_final": F.col("status") == "used"})


def _left_out(rows: DataFrame, condition: str, status: str) -> DataFrame:
    changes = {
        "status": f"IF({condition}, '{status}', status)",
        "is_final": f"IF({condition}, false, is_final)",
    }
    return rows.withColumns({name: F.expr(sql) for name, sql in changes.items()})


def _files_of(rows: DataFrame) -> set[int]:
    return {number for (number,) in rows.select("file_number").distinct().collect()}
