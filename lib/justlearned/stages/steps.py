"""Rolls graded actions up into steps."""

from pyspark.sql import DataFrame

from justlearned.features.timing import LONGEST_SECONDS
from justlearned.stages.partitioning import by_student
from justlearned.stages.survey import Survey, survey_log

_LOG_ORDER = "time, sequence, sequence_rest, file_number, position"
_IN_ORDER = "ORDER BY action_number"
_SO_FAR = f"{_IN_ORDER} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
_AS_LOGGED = (
    "hierarchy problem step school_clock is_help is_choice is_number bottom_out near_bottom_out "
    "is_scaffold asked_scaffold step_errors step_hints kept"
)
_UNREAD = {name: name for name in _AS_LOGGED.split()} | {
    "element": "if(element IS NULL, null, xxhash64(element))",  # it is only ever compared
    **{
        name: f"if({name} BETWEEN 0 AND {LONGEST_SECONDS}, {name}, null)"
        for name in ("seconds", "step_seconds")
    },
}
"""What the roll-up hands on without reading it."""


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
    filled = [name for name in _UNREAD if name not in survey.empty]
    actions = by_student(_graded(transactions, filled), survey.n_actions)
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
    unread = transactions.selectExpr(*(f"{sql} AS {name}" for name, sql in _UNREAD.items()))
    nulls = (f"CAST(null AS {kind}) AS {n}" for n, kind in unread.dtypes if n not in filled)
    own = ("student_id", "action_number", "step_number", "step_kcs")
    return actions.selectExpr(*own, "unread.*", *nulls)


def step_rows(actions: DataFrame) -> DataFrame:
    """Each step's first action, once per KC, with `correct`."""
    first = actions.where("action_number = step_number")
    return first.selectExpr("*", "int(outcome = 'correct') AS correct", "explode(step_kcs) AS kc")


def _graded(transactions: DataFrame, filled: list[str]) -> DataFrame:
    """Each sort and window copies every column, so keys are hashed and the unread go as one."""
    unread = ", ".join(["time", "outcome", *(f"{_UNREAD[name]} AS {name}" for name in filled)])
    return transactions.where("outcome IS NOT NULL").selectExpr(
        *("student_id", *_LOG_ORDER.split(", "), "attempt", "kcs"),
        f"struct({unread}) AS unread",
        "outcome = 'correct' AS is_correct",
        "problem_view",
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
        attempt = f"lag(attempt, 1, 1) OVER ({same_step} {_IN_ORDER})"
        outcome = f"lag(unread.outcome, 1, '') OVER ({same_step} {_IN_ORDER})"
        # As `logs.actions.starts_a_step` has it.
        from_zero = f"{outcome} = 'correct' OR 'hint' NOT IN ({outcome}, unread.outcome)"
        starts = f"IF(attempt = 0, {from_zero}, attempt = 1 AND NOT {attempt} <=> 0) AS starts"
        return actions.selectExpr("*", starts).selectExpr(
            "*", f"count_if(starts) OVER ({same_step} {_SO_FAR}) AS view"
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
        f"collect_list(if(is_correct AND size(kcs) > 0, kcs, null)) {step} AS on_correct",
        f"collect_set(kcs) {step} AS on_any",
    )
    differing = _union("if(size(on_correct) > 0, on_correct, on_any)")
    kcs = f"if(size(on_any) = 1, on_any[0], {differing})"
    return tagged.selectExpr("* EXCEPT (on_correct, on_any)", f"{kcs} AS step_kcs")


def _union(lists: str) -> str:
    return f"sort_array(array_distinct(flatten({lists})))"
