"""Recognises rows already stored, in logs whose rows have no identity of their own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.tables.logs import TRANSACTIONS

Files = Sequence[Mapping[str, Any]]
_CONTENT = "xxhash64(student_id, time, sequence, 0, problem, 0, step, attempt, outcome_text, kcs)"


def content_digests(rows: DataFrame, is_ordered: bool) -> dict[int, str]:
    """By file number, a fingerprint for sources that are tables and so have no bytes to hash.

    The order of a student's rows counts only where no column gives it.
    """
    values = [
        f"map_entries({field.name})" if field.type.startswith("map") else field.name
        for field in TRANSACTIONS.fields
        if field.name not in ("source", "file_number", "position", "sequence_rest")
    ]
    if not is_ordered:
        values.append("row_number() OVER (PARTITION BY file_number, student_id ORDER BY position)")
    hashed = rows.selectExpr("file_number", f"xxhash64({', 0, '.join(values)}) AS hash")
    total = F.expr("concat('rows:', count(*), ':', sum(CAST(hash AS decimal(38))))")
    return {row[0]: row[1] for row in hashed.groupBy("file_number").agg(total).collect()}


def mark_regrown(
    rows: DataFrame,
    stored: DataFrame,
    files: Files,
    taken: Files,
    materialize: Callable[[str, DataFrame], DataFrame],
) -> DataFrame:
    """Marks as duplicates a table taken before, and the old part of a source that has grown.

    A source has grown if it starts, for each student, with all that is stored under its name.
    """
    digests, names = {file["digest"] for file in taken}, {file["source"] for file in taken}
    if known := [file["file_number"] for file in files if file["digest"] in digests]:
        rows = _marked(rows, f"file_number IN ({', '.join(map(str, known))})")
    again = [file["source"] for file in files if file["source"] in names]
    if not again:
        return rows
    key = ["source", "student_id", "place", "content"]
    old = _placed(stored.where(F.col("source").isin(again))).select(key)
    new = _placed(rows.where("status = 'used'").where(F.col("source").isin(again)))
    matched = materialize(
        "matched", old.join(new.select(*key, "file_number", "position"), key, "left")
    )
    changed = matched.where("position IS NULL").select("source")
    repeats = matched.join(changed, "source", "anti").selectExpr(
        "file_number", "position", "true AS repeated"
    )
    joined = rows.join(repeats, ["file_number", "position"], "left")
    return materialize("rows", _marked(joined, "repeated").select(rows.columns))


def _placed(rows: DataFrame) -> DataFrame:
    in_order = "OVER (PARTITION BY source, student_id ORDER BY file_number, position)"
    return rows.selectExpr("*", f"row_number() {in_order} AS place", f"{_CONTENT} AS content")


def _marked(rows: DataFrame, condition: str) -> DataFrame:
    status = f"if(status IN ('used', 'rejected') AND {condition}, 'duplicate', status)"
    return rows.withColumn("status", F.expr(status))
