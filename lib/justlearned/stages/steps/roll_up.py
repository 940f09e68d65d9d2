"""Numbers each student's graded actions, and finds the step that each belongs to."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.features.timing import LONGEST_SECONDS
from justlearned.kernels.arrays import starts_of
from justlearned.logs import actions as in_memory
from justlearned.logs.columns import sorted_by
from justlearned.logs.reader import fields_of
from justlearned.logs.studies import count_studies
from justlearned.stages.steps.profile import LogProfile, profile_log
from justlearned.stages.workspace import Workspace
from justlearned.tables.declaration import arrow_type
from justlearned.tables.frames import with_nulls
from justlearned.tables.logs import TRANSACTIONS

ACTION_FIELDS = (
    *("time", "school_clock", "hierarchy", "problem", "step", "seconds", "element", "kept"),
    *("is_help", "is_choice", "is_number", "bottom_out", "near_bottom_out"),
    *("is_scaffold", "asked_scaffold", "step_errors", "step_hints", "step_seconds"),
)
"""What later stages read of an action, besides its student and outcome."""

_TO_ORDER = ("student_id", "outcome", "kcs", "action_id", *in_memory.ORDER)
_TO_GROUP = ("hierarchy", "problem", "problem_view", "step", "attempt")
_CLEANED = {
    # These two are only ever compared, and a hash is cheaper to carry than text.
    **{name: f"if({name} IS NULL, null, xxhash64({name}))" for name in ("action_id", "element")},
    **{
        name: f"if({name} BETWEEN 0 AND {LONGEST_SECONDS}, {name}, null)"
        for name in ("seconds", "step_seconds")
    },
}


def find_steps(transactions: DataFrame, multi_kc: str = "split") -> DataFrame:
    """One row per student, KC and opportunity."""
    profile = profile_log(transactions)
    actions = roll_up(transactions, profile, Workspace(profile.n_actions), multi_kc)
    opportunity = "row_number() OVER (PARTITION BY student_id, kc ORDER BY step_number)"
    return step_rows(actions).selectExpr(
        *("student_id", "kc", f"{opportunity} AS opportunity"),
        *("step_number", "problem", "step", "time", "correct"),
        *["study_trials"] * profile.has_studies,
    )


def roll_up(
    transactions: DataFrame,
    profile: LogProfile,
    workspace: Workspace,
    multi_kc: str = "split",
    fields: Sequence[str] = ACTION_FIELDS,
) -> DataFrame:
    """The graded actions, each with its `action_number`, `step_number` and `step_kcs`.

    Numbers count within a student. A step goes by the number of its first action. An action
    `is_current` unless the student has begun another step since its own.
    """
    keys = step_keys(profile) + ["is_study"] * profile.has_studies
    carried = ["student_id", "outcome", *(name for name in fields if not profile.lacks(name))]
    cleaned = transactions.where("outcome IS NOT NULL OR is_study").withColumns(
        {name: F.expr(sql) for name, sql in _CLEANED.items()}
    )
    types = dict(cleaned.dtypes)

    def number(bucket: pa.Table) -> pa.Table:
        return number_actions(bucket, keys, carried, profile.grain, multi_kc)

    narrow = cleaned.select(*dict.fromkeys([*keys, *carried, "file_number", "position"]))
    schema = [f"{name} {types[name]}" for name in carried]
    schema += ["action_number bigint", "step_number bigint", "is_current boolean"]
    schema += ["step_kcs array<string>", *["step_studies map<string,int>"] * profile.has_studies]
    numbered = workspace.in_buckets(narrow).applyInArrow(number, ", ".join(schema))
    absent = [it for it in TRANSACTIONS.fields if it.name in fields and it.name not in carried]
    return with_nulls(workspace.materialize("actions", numbered), absent)


def step_keys(profile: LogProfile) -> list[str]:
    """The fields of `transactions` that decide which rows form a step."""
    keys = [*_TO_ORDER, *(() if profile.grain == "step" else _TO_GROUP)]
    return [name for name in keys if not profile.lacks(name)]


def number_actions(
    rows: pa.Table, keys: list[str], carried: list[str], grain: str, multi_kc: str
) -> pa.Table:
    """For some whole students' rows. Rows that share an action's id become one."""
    as_filed = np.lexsort([rows[name].to_numpy() for name in ("position", "file_number")])
    fields = fields_of(rows.select(keys).take(as_filed))
    actions = in_memory.find_actions(fields, np.ones(len(rows), bool))
    steps = in_memory.find_steps(fields, actions, grain, multi_kc)

    student = fields["student_id"].codes
    in_order = actions.leading[sorted_by(student[actions.leading])]
    number, first_of_step = np.zeros((2, len(rows)), np.int64)
    students_start = starts_of(np.bincount(student[in_order]))
    number[in_order] = 1 + np.arange(len(in_order)) - students_start[student[in_order]]
    first_of_step[actions.rows] = steps.first_rows

    by_row, offsets = sorted_by(steps.rows), starts_of(np.bincount(steps.rows, minlength=len(rows)))
    names = pa.array(steps.kcs, pa.string()).take(steps.kc[by_row])
    first = first_of_step[in_order]
    latest_start = np.maximum.accumulate(np.where(first == in_order, np.arange(len(first)), 0))
    added = {
        "action_number": number[in_order],
        "step_number": number[first],
        "is_current": first == in_order[latest_start],
        "step_kcs": pa.ListArray.from_arrays(offsets, names).take(first),
    }
    if "is_study" in fields:
        counts = count_studies(fields, fields["is_study"].equals(True), steps, multi_kc)[by_row]
        added["step_studies"] = pa.MapArray.from_arrays(offsets, names, counts.astype("i4")).take(
            first
        )
    columns = {name: rows[name].take(as_filed[in_order]) for name in carried}
    if "time" in columns:  # Spark sends it in the session's zone, and wants it back in UTC
        columns["time"] = columns["time"].cast(arrow_type("timestamp"))
    return pa.table(columns | added)


def step_rows(actions: DataFrame) -> DataFrame:
    """Each step's first action, once per KC, with `correct` and any `study_trials`."""
    first = actions.where("action_number = step_number")
    steps = first.selectExpr("*", "int(outcome = 'correct') AS correct", "explode(step_kcs) AS kc")
    if "step_studies" not in actions.columns:
        return steps
    return steps.withColumn("study_trials", F.try_element_at("step_studies", "kc"))
