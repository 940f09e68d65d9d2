"""Deals whole students into folds."""

from pyspark.sql import DataFrame

from justlearned.detector.students import STUDENT_HASH_SQL


def deal_students(steps: DataFrame, n_folds: int, seed: int) -> DataFrame:
    """`student_id`, `fold`, `n_labelled`, and `draw`, the student's place in a seeded shuffle.

    Students with labels are dealt first, so that no fold is left with nothing to test on.
    """
    students = steps.groupBy("student_id").agg({"p_j_label": "count"}).toDF("student_id", "n")
    shuffled = f"ORDER BY n = 0, xxhash64(student_id, {seed}L), student_id"
    drawn = students.selectExpr(
        "student_id", "n AS n_labelled", f"row_number() OVER ({shuffled}) - 1 AS draw"
    )
    return drawn.selectExpr("*", f"draw % {n_folds} AS fold")


def hashed_folds(dealt: DataFrame) -> DataFrame:
    return dealt.selectExpr(f"{STUDENT_HASH_SQL} AS student_hash", "fold")


def recall_folds(steps: DataFrame, training_students: DataFrame) -> DataFrame:
    """`student_id` and `fold`, for those of these students whom a stored model was trained on."""
    students = steps.select("student_id").distinct()
    hashed = students.selectExpr("student_id", f"{STUDENT_HASH_SQL} AS student_hash")
    return hashed.join(training_students, "student_hash", "inner").select("student_id", "fold")


def with_folds(steps: DataFrame, folds: DataFrame) -> DataFrame:
    return steps.join(folds.select("student_id", "fold"), "student_id", "left")


def carry_held_out_scores(steps: DataFrame, before: DataFrame) -> DataFrame:
    """Gives recomputed steps the `fold` and `p_j_cv` that they had, and new ones nulls.

    A step is known by its content, since a late row renumbers the opportunities after it.
    """
    content = "xxhash64(problem, 0, step, 0, time, correct)"
    twin = f"row_number() OVER (PARTITION BY student_id, kc, {content} ORDER BY opportunity)"
    identity = (f"{content} AS content", f"{twin} AS twin")
    scores = before.selectExpr("student_id", "kc", *identity, "fold", "p_j_cv")
    key = ["student_id", "kc", "content", "twin"]
    return steps.selectExpr("*", *identity).join(scores, key, "left").drop("content", "twin")
