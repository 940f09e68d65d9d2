"""Evaluates the declared features with Spark's window functions."""

from collections.abc import Callable, Sequence

from pyspark.sql import DataFrame

from justlearned.features import windows
from justlearned.features.catalog import Feature
from justlearned.stages.partitioning import by_student

KEY = ["student_id", "kc", "step_number"]
_STUDENT = "PARTITION BY student_id ORDER BY action_number"
_KC = "PARTITION BY student_id, kc ORDER BY action_number"
_BEFORE = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
_CARRIED = ("problem", "step", "time", "is_choice", "kept")

Translation = Callable[[windows.Window], str | None]


def compute_features(
    actions: DataFrame, traced: DataFrame, features: Sequence[Feature], n_rows: int
) -> DataFrame:
    """The traced steps with their features. `actions` are rolled up and have `seconds_z`."""
    behaviour = _behaviour(by_student(actions, n_rows), features)
    knowledge = _knowledge(by_student(traced, n_rows), features)
    steps = behaviour.join(knowledge.hint("merge"), KEY, "inner")
    # One projection, in which each derived feature can name those before it.
    steps = _add(steps, features, _derived)
    return steps.drop(*(feature.name for feature in features if not feature.stored))


def _behaviour(actions: DataFrame, features: Sequence[Feature]) -> DataFrame:
    actions = actions.selectExpr(
        "*", "action_number = step_number AS is_first", "unix_micros(time) / 1e6 AS epoch"
    )
    latest = f"max(step_number) OVER ({_STUDENT} ROWS UNBOUNDED PRECEDING) AS latest_step"
    actions = _add(_add(actions, features, _over_student, latest), features, _over_step)
    on_kcs = _add(actions.selectExpr("*", "explode(step_kcs) AS kc"), features, _over_kc)
    first = _add(on_kcs.where("is_first"), features, _first_action)
    computed = [feature.name for feature in features if feature.name in first.columns]
    # Naming it after the column that the rows are sorted by spares the join a sort.
    return first.selectExpr(
        "student_id", "kc", "action_number AS step_number", *_CARRIED, *computed
    )


def _knowledge(traced: DataFrame, features: Sequence[Feature]) -> DataFrame:
    peers = "PARTITION BY student_id ORDER BY step_number RANGE CURRENT ROW"
    voting = traced.selectExpr("*", f"1 / count(*) OVER ({peers}) AS vote")
    return _add(_add(voting, features, _traced_student), features, _traced_kc).drop("vote")


def _add(
    frame: DataFrame, features: Sequence[Feature], translate: Translation, *more: str
) -> DataFrame:
    translated = ((feature.name, translate(feature.window)) for feature in features)
    return frame.selectExpr("*", *(f"{sql} AS {name}" for name, sql in translated if sql), *more)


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
