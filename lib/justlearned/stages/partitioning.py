"""Brings each student's rows together, once, for all the windows that follow."""

from pyspark.sql import DataFrame

from justlearned.stages.buckets import bucket_count


def by_student(frame: DataFrame, n_rows: int) -> DataFrame:
    return frame.repartition(bucket_count(n_rows), "student_id")
