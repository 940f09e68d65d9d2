"""What other students' answers say about each problem step, with folds left out.

A student's own fold is always left out, so no score rests on that student's later answers.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.detector.designs import PROBLEM_EFFECTS

FEWEST_STEPS = 10
"""Rarer problem steps get no effects, which keeps the table much smaller than the log."""
_PRIOR_STEPS = {"problem_difficulty": 5, "problem_sequel": 10}
_PARTS = {
    "problem_difficulty": ("d", "nd", "true"),
    "problem_sequel": ("s", "ns", "correct = outcome"),
}
"""Each effect's total and count, and the steps that they are over."""
_ITEM = ("kc", "problem", "step")
_KEY = "xxhash64(kc, 0, problem, 0, step, int(correct))"


def fit_problem_effects(steps: DataFrame, n_folds: int) -> DataFrame:
    """The rows of `problem_effects`, and for training `<effect>_pairs`.

    Entry `j * n_folds + k` of those leaves out both folds j and k.
    """
    folds = range(n_folds)
    pairs = [{j, k} for j in folds for k in folds]
    singles = [*({k} for k in folds), set()]
    effects = [
        f"{_leaving_out(effect, left_out, n_folds)} AS {effect}{suffix}"
        for effect in PROBLEM_EFFECTS
        for suffix, left_out in (("", singles), ("_pairs", pairs))
    ]
    return _sums_by_fold(steps, n_folds).selectExpr(*_ITEM, "outcome AS correct", *effects)


def add_problem_effects(steps: DataFrame, effects: DataFrame) -> DataFrame:
    """Adds each effect, estimated without the step's `fold` if it has one."""
    picks = [f"element_at({e}, coalesce(fold + 1, -1)) AS {e}" for e in PROBLEM_EFFECTS]
    return _joined(steps, effects, list(PROBLEM_EFFECTS)).selectExpr(*steps.columns, *picks)


def add_training_effects(steps: DataFrame, effects: DataFrame, n_folds: int) -> DataFrame:
    """Adds each effect once for each fold k, estimated without k and the step's own fold."""
    picks = [
        f"get({effect}_pairs, fold * {n_folds} + {k}) AS {without_fold(effect, k)}"
        for effect in PROBLEM_EFFECTS
        for k in range(n_folds)
    ]
    joined = _joined(steps, effects, [f"{effect}_pairs" for effect in PROBLEM_EFFECTS])
    return joined.selectExpr(*steps.columns, *picks)


def without_fold(name: str, fold: int) -> str:
    """The name of a column or term in the training of the model that leaves out this fold."""
    return f"{name}_without_{fold}" if name.endswith(PROBLEM_EFFECTS) else name


def _joined(steps: DataFrame, effects: DataFrame, columns: list[str]) -> DataFrame:
    keyed = effects.selectExpr(f"{_KEY} AS item", *columns)
    return steps.selectExpr("*", f"{_KEY} AS item").join(keyed, "item", "left")


def _sums_by_fold(steps: DataFrame, n_folds: int) -> DataFrame:
    """Each problem step, once per outcome. Each of `_PARTS` holds a sum per fold, then of all."""
    surprise = "(correct - p_correct)"
    sequence = "OVER (PARTITION BY student_id, kc ORDER BY opportunity)"
    sequel = f"lead({surprise}, 1) {sequence} + lead({surprise}, 2) {sequence}"
    rows = steps.selectExpr(*_ITEM, "fold", "correct", f"-{surprise} AS d", f"{sequel} AS s")
    sums = rows.groupBy(*_ITEM, "fold", "correct").agg(
        *map(F.expr, ("count(d) AS nd", "sum(d) AS d", "count(s) AS ns", "sum(s) AS s"))
    )
    # BKT was fitted to all folds, so one fold's errors on a KC mirror the others'. Measuring
    # from each fold's own mean on the KC keeps that from leaking into the held-out scores.
    on_kc, on_outcome = "OVER (PARTITION BY kc, fold)", "OVER (PARTITION BY kc, fold, correct)"
    centred = sums.repartition("kc").selectExpr(
        *(*_ITEM, "fold", "correct", "nd", "ns"),
        f"d - nd * sum(d) {on_kc} / sum(nd) {on_kc} AS d",
        f"coalesce(s - ns * sum(s) {on_outcome} / nullif(sum(ns) {on_outcome}, 0), 0) AS s",
    )
    named = centred.where("problem IS NOT NULL OR step IS NOT NULL")
    both = named.selectExpr("*", "explode(array(0, 1)) AS outcome")
    by_fold = (
        F.array(
            *(F.expr(f"sum(if(fold = {k} AND {scope}, {part}, 0))") for k in range(n_folds)),
            F.expr(f"sum(if({scope}, {part}, 0))"),
        ).alias(part)
        for total, count, scope in _PARTS.values()
        for part in (total, count)
    )
    items = both.groupBy(*_ITEM, "outcome").agg(*by_fold)
    return items.where(f"nd[{n_folds}] >= {FEWEST_STEPS}")


def _leaving_out(effect: str, left_out: list[set[int]], n_folds: int) -> str:
    """SQL for an array: the effect's shrunken mean without each set of up to two folds."""

    def without(part: str, folds: set[int]) -> str:
        return " - ".join(f"{part}[{fold}]" for fold in (n_folds, *sorted(folds)))

    total, count, _ = _PARTS[effect]
    prior = _PRIOR_STEPS[effect]
    means = (f"({without(total, it)}) / ({without(count, it)} + {prior})" for it in left_out)
    return f"array({', '.join(means)})"
