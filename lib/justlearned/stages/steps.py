"""Rolls graded actions up into steps."""

from pyspark.sql import DataFrame

from justlearned.features.timing import LONGEST_SECONDS
from justlearned.stages.partitioning import by_student
from justlearned.stages.survey import Survey, survey_log

_LOG_ORDER = "time, sequence, file_number, position"
_IN_ORDER = "ORDER BY action_number"
_SO_FAR = f"{_IN_ORDER} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
_AS_LOGGED = (
    "student_id hierarchy problem step time school_clock outcome is_help is_choice is_number "
    "bottom_out near_bottom_out is_scaffold asked_scaffold step_errors step_hints kept"
)


def find_steps(transactions: DataFrame, multi_kc: str = "split") -> DataFrame:
    """One row per student, KC and opportunity."""
    steps = step_rows(roll_up(transactions, survey_log(transactions), multi_kc))
    opportunity = "row_number() OVER (PARTITION BY student_id, kc ORDER BY step_number)"
    return steps.selectExpr(
        "student_id",
        "kc",
        f"{opportunity} AS opportunity",
        *("step_number", "problem", "step", "time", "correct"),
    )


def roll_up(transactions: DataFrame, survey: Survey, multi_kc: str = "split") -> DataFrame:
    """The graded actions, numbered per student, each with its step and that step's KCs.

    A step goes by `step_number`, the `action_number` of its first action.
    """
    actions = by_student(_graded(transactions), survey.n_actions)
    if survey.shares_ids:
        actions = _merge_rows_of_one_action(actions)
    number = f"row_number() OVER (PARTITION BY student_id ORDER BY {_LOG_ORDER})"
    actions = actions.selectExpr("*", f"bigint({number}) AS action_number")
    if survey.grain == "step":
        actions = actions.selectExpr("*", "action_number AS step_number", "kcs AS step_kcs")
    else:
        actions = _group_into_steps(_number_views(actions, survey.grain))
    if multi_kc == "combine":
        joint = "if(size(step_kcs) > 1, array(array_join(step_kcs, '~~')), step_kcs)"
        actions = actions.selectExpr("* EXCEPT (step_kcs)", f"{joint} AS step_kcs")
    return actions.selectExpr(
        *_AS_LOGGED.split(),
        *("seconds", "step_seconds", "element", "action_number", "step_number", "step_kcs"),
    )


def step_rows(actions: DataFrame) -> DataFrame:
    """Each step's first action, once per KC, with `correct`."""
    first = actions.where("action_number = step_number")
    return first.selectExpr("*", "int(outcome = 'correct') AS correct", "explode(step_kcs) AS kc")


def _graded(transactions: DataFrame) -> DataFrame:
    """Hashes what is only ever compared, since these rows are sorted several times."""
    durations = (
        f"if({name} BETWEEN 0 AND {LONGEST_SECONDS}, {name}, null) AS {name}"
        for name in ("seconds", "step_seconds")
    )
    return transactions.where("outcome IS NOT NULL").selectExpr(
        *_AS_LOGGED.split(),
        *durations,
        *("sequence", "file_number", "position", "problem_view", "attempt", "kcs"),
        "if(element IS NULL, null, xxhash64(element)) AS element",
        "if(action_id IS NULL, xxhash64(file_number, position), xxhash64(action_id)) AS identity",
        "xxhash64(hierarchy, 0, problem) AS problem_key",
        "xxhash64(hierarchy, 0, problem, 0, step) AS step_key",
    )


def _merge_rows_of_one_action(actions: DataFrame) -> DataFrame:
    """Some logs repeat an action's row for each of its KCs."""
    same = f"PARTITION BY student_id, identity ORDER BY {_LOG_ORDER}"
    whole = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
    numbered = actions.selectExpr(
        "* EXCEPT (kcs)",
        f"row_number() OVER ({same}) AS copy",
        f"{_union(f'collect_list(kcs) OVER ({same} {whole})')} AS kcs",
    )
    return numbered.where("copy = 1").drop("copy", "identity")


def _number_views(actions: DataFrame, grain: str) -> DataFrame:
    """Adds `view`, which tells a student's separate goes at one problem step apart."""
    if grain == "view":
        return actions.selectExpr("*", "problem_view AS view")
    if grain == "attempt":
        same_step = "PARTITION BY student_id, step_key"
        return actions.selectExpr(
            "*", f"count_if(attempt = 1) OVER ({same_step} {_SO_FAR}) AS view"
        )
    previous = f"lag(problem_key) OVER (PARTITION BY student_id {_IN_ORDER})"
    moves = actions.selectExpr("*", f"problem_key != {previous} AS moved")
    return moves.selectExpr(
        "*", f"count_if(moved) OVER (PARTITION BY student_id {_SO_FAR}) AS view"
    )


def _group_into_steps(actions: DataFrame) -> DataFrame:
    step = "OVER (PARTITION BY student_id, step_key, view)"
    tagged = actions.selectExpr(
        "*",
        f"min(action_number) {step} AS step_number",
        f"collect_list(if(outcome = 'correct' AND size(kcs) > 0, kcs, null)) {step} AS on_correct",
        f"collect_set(kcs) {step} AS on_any",
    )
    kcs = _union("if(size(on_correct) > 0, on_correct, on_any)")
    return tagged.selectExpr("* EXCEPT (on_correct, on_any)", f"{kcs} AS step_kcs")


def _union(lists: str) -> str:
    return f"sort_array(array_distinct(flatten({lists})))"
