"""Evaluates the declared features with window functions."""

from collections.abc import Callable, Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.features import windows
from justlearned.features.catalog import Feature
from justlearned.stages.workspace import Workspace

KEY = ["student_id", "kc", "step_number"]
_STEP = ["student_id", "step_number"]
_OF_AN_ACTION = ("action_number = step_number AS is_first", "unix_micros(time) / 1e6D AS epoch")
_STUDENT = "PARTITION BY student_id ORDER BY action_number"
_KC = "PARTITION BY student_id, kc ORDER BY action_number"
_BEFORE = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
_CARRIED = ("problem", "step", "time", "is_choice", "kept")

Translation = Callable[[windows.Window], str | None]


def compute_features(
    actions: DataFrame,
    timed: DataFrame,
    traced: DataFrame,
    features: Sequence[Feature],
    workspace: Workspace,
) -> DataFrame:
    """The traced steps with their features. `timed` are the actions with `seconds_z`.

    A window copies every column of every row, so each kind of window gets only the columns that it
    reads, and the results are joined. All are partitioned by student, so the joins move nothing.
    """

    def by_student(columns: list[str]) -> DataFrame:
        rows = timed if any("seconds_z" in column for column in columns) else actions
        return workspace.by_student(rows.selectExpr("*", *_OF_AN_ACTION))

    own = [*_CARRIED, *_columns(features, _first_action), *_columns(features, _over_student)]
    on_step, on_kc = _columns(features, _over_step), _columns(features, _over_kc)
    on_kcs = by_student(on_kc).selectExpr("*", "explode(step_kcs) AS kc")
    parts = (
        _at_first_actions(by_student(own), *_STEP, *own),
        by_student(on_step).where("is_current").groupBy(*_STEP).agg(*map(F.expr, on_step)),
        _at_first_actions(on_kcs, *KEY, *on_kc),
    )
    steps = _with_traced_features(workspace.by_student(traced), features)
    for part, key in zip(parts, (_STEP, _STEP, KEY), strict=True):
        steps = steps.join(part.hint("shuffle_hash"), key, "inner")
    for column in _columns(features, _derived):  # each may read those before it
        steps = steps.selectExpr("*", column)
    return steps.drop(*(feature.name for feature in features if not feature.stored))


def _at_first_actions(actions: DataFrame, *columns: str) -> DataFrame:
    return actions.selectExpr("is_first", *columns).where("is_first").drop("is_first")


def _with_traced_features(traced: DataFrame, features: Sequence[Feature]) -> DataFrame:
    peers = "PARTITION BY student_id ORDER BY step_number RANGE CURRENT ROW"
    voting = traced.selectExpr("*", f"1 / count(*) OVER ({peers}) AS vote")
    over_student = voting.selectExpr("*", *_columns(features, _traced_student)).drop("vote")
    return over_student.selectExpr("*", *_columns(features, _traced_kc))


def _columns(features: Sequence[Feature], translate: Translation) -> list[str]:
    translated = ((feature.name, translate(feature.window)) for feature in features)
    return [f"{sql} AS {name}" for name, sql in translated if sql]


def _over_student(window: windows.Window) -> str | None:
    value = window.value.sql
    match window:
        case windows.Last(n=n):
            return f"sum({value}) OVER ({_STUDENT} ROWS {n - 1} PRECEDING)"
        case windows.LastOnElement(n=n):
            earlier = (
                f"if(lag(element, {back}) OVER ({_STUDENT}) = element, "
                f"lag({value}, {back}) OVER ({_STUDENT}), 0)"
                for back in range(1, n)
            )
            return f"if(element IS NULL, null, {' + '.join([value, *earlier])})"
        case windows.Earlier(scope="student"):
            return f"coalesce(sum({value}) OVER ({_STUDENT} {_BEFORE}), 0)"
        case windows.NextStep():
            ahead = f"lead(if(is_first, coalesce({value}, 0), null)) IGNORE NULLS"
            return f"coalesce({ahead} OVER ({_STUDENT}), 0)"
    return None


def _over_step(window: windows.Window) -> str | None:
    return f"sum({window.value.sql})" if isinstance(window, windows.OnStep) else None


def _over_kc(window: windows.Window) -> str | None:
    value = window.value.sql
    match window:
        case windows.Earlier(scope="kc"):
            return f"coalesce(sum({value}) OVER ({_KC} {_BEFORE}), 0)"
        case windows.SinceKc():
            return f"{value} - lag({value}) OVER ({_KC})"
    return None


def _first_action(window: windows.Window) -> str | None:
    return window.value.sql if isinstance(window, windows.FirstAction) else None


def _traced_student(window: windows.Window) -> str | None:
    if isinstance(window, windows.Traced) and window.scope == "student":
        return f"sum({window.value.sql} * vote) OVER (PARTITION BY student_id {_span(window)})"
    return None


def _traced_kc(window: windows.Window) -> str | None:
    if isinstance(window, windows.Traced) and window.scope == "kc":
        return f"sum({window.value.sql}) OVER (PARTITION BY student_id, kc {_span(window)})"
    return None


def _span(window: windows.Traced) -> str:
    return f"ORDER BY step_number RANGE {window.n - 1 if window.n else 'UNBOUNDED'} PRECEDING"


def _derived(window: windows.Window) -> str | None:
    return window.value.sql if isinstance(window, windows.Derived) else None
