"""Finds the files that a later export repeats in full, and so the cut lines that it completes.

A last line with no line end is taken, since many whole files end so. It proves to have been cut
when a later export has all the file's other rows, but not that one.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.logs.overlap.versions import STORE, Counts
from justlearned.logs.spark.overlap import PLACE, Overlap


class Superseded(NamedTuple):
    files: Collection[int] = ()
    cut_lines: Collection[tuple[int, int]] = ()


def find_superseded(
    overlap: Overlap, matched: DataFrame, counts: Mapping[int, Counts], with_rejects: set[int]
) -> Superseded:
    """Looks only at the files that may be cut, or that have rejected rows."""
    exports, stored = overlap.exports, overlap.stored
    files = [*(stored.files if stored else []), *exports.files]
    cuts = {it["file_number"]: it["cut_position"] for it in files if it["cut_position"] is not None}
    if not (numbers := {*cuts, *with_rejects}):
        return Superseded()
    rows = matched.where(f"export != {STORE} OR is_repeated").select(*PLACE, "is_repeated")
    if stored:  # with the rows of students who are in no new export
        unrepeated = stored.transactions.select(PLACE).join(rows, PLACE, "anti")
        rows = rows.union(unrepeated.withColumn("is_repeated", F.lit(False)))
    cut_lines = places(rows.sparkSession, cuts.items()).withColumn("is_cut", F.lit(True))
    rows = rows.where(F.col("file_number").isin(*numbers)).join(cut_lines, PLACE, "left")
    kinds = rows.select("file_number", "is_cut", "is_repeated").distinct().collect()
    found, superseded, cut = set(map(tuple, kinds)), set(), []
    for file in (file for file in files if file["file_number"] in numbers):
        number = file["file_number"]
        later = [
            counts[export] | {"size": it["size"] or 0}
            for it in exports.files
            if (export := exports.of_file[it["file_number"]]) in counts
            and export > exports.of_file.get(number, STORE)
            and export not in exports.repeated
        ]
        has_a_copy = any(n["name"] == file["source"] and n["used"] < n["rows"] for n in later)
        # An older, shorter download repeats it too, but brings nothing.
        is_outgrown = any(
            n["duplicate"] < n["rows"] or n["size"] > (file["size"] or 0) for n in later
        )
        is_repeated = (number, None, True) in found or has_a_copy
        if is_outgrown and is_repeated and (number, None, False) not in found:
            superseded.add(number)
            cut += [(number, cuts[number])] if (number, True, False) in found else []
    return Superseded(superseded, cut)


def places(spark: SparkSession, pairs: Collection[tuple[int, int]]) -> DataFrame:
    numbers, positions = [it[0] for it in pairs], [it[1] for it in pairs]
    columns = [pa.array([-1, *numbers], pa.int32()), pa.array([0, *positions], pa.int64())]
    return spark.createDataFrame(pa.table(columns, PLACE))  # not every engine takes an empty one
