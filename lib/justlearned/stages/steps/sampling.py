"""Samples whole students, in the same way on every engine."""

from pyspark.sql import DataFrame

from justlearned.adjusted.practice import SAMPLE_GRAIN


def some_students(rows: DataFrame, share: float) -> DataFrame:
    if share >= 1:
        return rows
    return rows.where(f"pmod(xxhash64(student_id, 1), {SAMPLE_GRAIN}) < {share * SAMPLE_GRAIN}")
