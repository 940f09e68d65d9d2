"""Evaluates the declared features with Spark's window functions."""

from collections.abc import Callable, Sequence

from pyspark.sql import DataFrame

from justlearned.features import windows
from justlearned.features.catalog import Feature
from justlearned.stages.workspace import Workspace

KEY = ["student_id", "kc", "step_number"]
_STUDENT = "PARTITION BY student_id ORDER BY action_number"
_KC = "PARTITION BY student_id, kc ORDER BY action_number"
_BEFORE = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
_CARRIED = ("problem", "step", "time", "is_choice", "kept")

Translation = Callable[[windows.Window], str | None]


def compute_features(
    actions: DataFrame, traced: DataFrame, features: Sequence[Feature], workspace: Workspace
) -> DataFrame:
    """The traced steps with their features. `actions` are rolled up and have `seconds_z`."""
    behaviour = _behaviour(actions, features, workspace)
    knowledge = _knowledge(traced, features, workspace)
    steps = behaviour.join(knowledge.hint("merge"), KEY, "inner")
    for column in _columns(features, _derived):  # each may read those before it
        steps = steps.selectExpr("*", column)
    return steps.drop(*(feature.name for feature in features if not feature.stored))


def _behaviour(actions: DataFrame, features: Sequence[Feature], workspace: Workspace) -> DataFrame:
    """Each sort and window copies every column, so what is finished travels as one struct."""
    actions = actions.selectExpr(
        "*", "action_number = step_number AS is_first", "unix_micros(time) / 1e6 AS epoch"
    )
    own = _on_first([*_CARRIED, *_columns(features, _first_action)], "own")
    actions = workspace.by_student(actions.selectExpr("*", own))
    latest = f"max(step_number) OVER ({_STUDENT} ROWS UNBOUNDED PRECEDING) AS latest_step"
    recent = _on_first(_columns(features, _over_student), "recent")
    actions = actions.selectExpr("*", recent, latest)
    actions = actions.selectExpr("*", _on_first(_columns(features, _over_step), "on_step"))
    on_kcs = actions.selectExpr("*", "explode(step_kcs) AS kc")
    first = on_kcs.selectExpr("*", _on_first(_columns(features, _over_kc), "on_kc"))
    # Naming it after the column that the rows are sorted by spares the join a sort.
    return first.where("is_first").selectExpr(
        *("student_id", "kc", "action_number AS step_number"),
        *("own.*", "recent.*", "on_step.*", "on_kc.*"),
    )


def _knowledge(traced: DataFrame, features: Sequence[Feature], workspace: Workspace) -> DataFrame:
    others = ", ".join(name for name in traced.columns if name not in KEY)
    packed = workspace.by_student(traced.selectExpr("*", f"struct({others}) AS traced"))
    peers = "PARTITION BY student_id ORDER BY step_number RANGE CURRENT ROW"
    voting = packed.selectExpr("*", f"1 / count(*) OVER ({peers}) AS vote")
    over_student = ", ".join(_columns(features, _traced_student))
    known = voting.selectExpr("*", f"struct({over_student}) AS over_student")
    return known.selectExpr(*KEY, "traced.*", "over_student.*", *_columns(features, _traced_kc))


def _columns(features: Sequence[Feature], translate: Translation) -> list[str]:
    translated = ((feature.name, translate(feature.window)) for feature in features)
    return [f"{sql} AS {name}" for name, sql in translated if sql]


def _on_first(columns: Sequence[str], name: str) -> str:
    return f"if(is_first, struct({', '.join(columns)}), null) AS {name}"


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
    if not isinstance(window, windows.OnStep):
        return None
    own = f"if(step_number = latest_step, {window.value.sql}, null)"
    return f"sum({own}) OVER (PARTITION BY student_id, latest_step)"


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
