"""Assigns whole students to folds."""

from typing import NamedTuple

from pyspark.sql import DataFrame

from justlearned.detector.students import STUDENT_HASH_SQL
from justlearned.settings.detector import DetectorSettings
from justlearned.stages.workspace import Workspace
from justlearned.tables.steps import HELD_OUT_FIELDS

FEWEST_STUDENTS = 2
FEWEST_LABELS = 100


class Folds(NamedTuple):
    assignment: DataFrame
    n_folds: int
    too_few: str | None
    """Why the steps cannot train a detector, if they cannot."""

    @classmethod
    def of(cls, steps: DataFrame, settings: DetectorSettings, workspace: Workspace) -> "Folds":
        assignment = workspace.materialize("folds", assign_folds(steps, settings))
        totals = assignment.selectExpr("count_if(n_labelled > 0)", "coalesce(sum(n_labelled), 0)")
        n_students, n_labelled = totals.collect()[0]
        too_few = None
        if n_students < FEWEST_STUDENTS or n_labelled < FEWEST_LABELS:
            too_few = (
                f"a detector needs {FEWEST_STUDENTS} students and {FEWEST_LABELS} labelled steps, "
                f"and this log has {n_students:,} and {n_labelled:,}"
            )
        elif n_students < settings.folds:
            assignment = assignment.withColumn("fold", assignment["draw"] % n_students)
        return cls(assignment, min(n_students, settings.folds), too_few)


def assign_folds(steps: DataFrame, settings: DetectorSettings) -> DataFrame:
    """`student_id`, `fold`, `n_labelled`, and `draw`, the student's place in a seeded shuffle.

    Students with labels go first, so that no fold is left with nothing to test on.
    """
    students = steps.groupBy("student_id").agg({"p_j_label": "count"}).toDF("student_id", "n")
    shuffled = f"ORDER BY n = 0, xxhash64(student_id, {settings.seed}L), student_id"
    drawn = students.selectExpr(
        "student_id", "n AS n_labelled", f"row_number() OVER ({shuffled}) - 1 AS draw"
    )
    return drawn.selectExpr("*", f"draw % {settings.folds} AS fold")


def hashed_folds(fold_assignment: DataFrame) -> DataFrame:
    return fold_assignment.selectExpr(f"{STUDENT_HASH_SQL} AS student_hash", "fold")


def recall_folds(steps: DataFrame, training_students: DataFrame) -> DataFrame:
    """`student_id` and `fold`, for those of these students whom a stored model was trained on."""
    students = steps.select("student_id").distinct()
    hashed = students.selectExpr("student_id", f"{STUDENT_HASH_SQL} AS student_hash")
    return hashed.join(training_students, "student_hash", "inner").select("student_id", "fold")


def with_folds(steps: DataFrame, folds: DataFrame) -> DataFrame:
    return steps.join(folds.select("student_id", "fold"), "student_id", "left")


def carry_held_out_scores(steps: DataFrame, before: DataFrame) -> DataFrame:
    """Gives recomputed steps the `fold` and held-out scores that they had, and new ones nulls.

    A step is known by its content, since a late row renumbers the opportunities after it.
    """
    content = "xxhash64(problem, 0, step, 0, time, correct)"
    copy = f"row_number() OVER (PARTITION BY student_id, kc, {content} ORDER BY opportunity)"
    identity = (f"{content} AS content", f"{copy} AS copy")
    scores = before.selectExpr(
        "student_id", "kc", *identity, "fold", "p_j_cv", *(it.name for it in HELD_OUT_FIELDS)
    )
    key = ["student_id", "kc", "content", "copy"]
    return steps.selectExpr("*", *identity).join(scores, key, "left").drop("content", "copy")
