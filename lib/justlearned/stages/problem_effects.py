"""What other students' answers say about each problem step, with folds left out.

A student's own fold is always left out, so no score rests on that student's later answers.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.detector.designs import PROBLEM_EFFECTS

FEWEST_STEPS = 10
"""Rarer problem steps get no effects, which keeps the table much smaller than the log."""
_PRIOR_STEPS = {"problem_difficulty": 5, "problem_sequel": 10}
_ITEM = ("kc", "problem", "step")
_KEY = "xxhash64(kc, 0, problem, 0, step, int(correct))"


def fit_problem_effects(steps: DataFrame, n_folds: int) -> DataFrame:
    """The rows of `problem_effects`, and for training `<effect>_pairs`.

    Entry `j * n_folds + k` of those leaves out both folds j and k.
    """
    folds = range(n_folds)
    pairs = [(j, k) for j in folds for k in folds]
    singles = [*((k, k) for k in folds), (n_folds, n_folds)]
    effects = [
        f"{_leaving_out(effect, left_out)} AS {effect}{suffix}"
        for effect in PROBLEM_EFFECTS
        for suffix, left_out in (("", singles), ("_pairs", pairs))
    ]
    return _cells(steps).selectExpr(*_ITEM, "outcome AS correct", *effects)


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


def _cells(steps: DataFrame) -> DataFrame:
    """Each problem step, once per outcome, with its sums by fold and outcome in `cells`."""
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
        *_ITEM,
        "named_struct('fold', fold, 'correct', correct, 'nd', nd, 'ns', ns, "
        f"'d', d - nd * sum(d) {on_kc} / sum(nd) {on_kc}, "
        f"'s', coalesce(s - ns * try_divide(sum(s) {on_outcome}, sum(ns) {on_outcome}), 0)"
        ") AS cell",
    )
    items = centred.groupBy(*_ITEM).agg(
        F.collect_list("cell").alias("cells"), F.sum("cell.nd").alias("n")
    )
    named = items.where(f"n >= {FEWEST_STEPS} AND (problem IS NOT NULL OR step IS NOT NULL)")
    return named.selectExpr(*_ITEM, "cells", "explode(array(0, 1)) AS outcome")


def _leaving_out(effect: str, left_out: list[tuple[int, int]]) -> str:
    """SQL for an array: the effect's shrunken mean without each pair of folds."""
    total, count, scope = (
        ("d", "nd", "true")
        if effect == "problem_difficulty"
        else ("s", "ns", "c.correct = outcome")
    )
    used = f"{scope} AND c.fold != out[0] AND c.fold != out[1]"

    def summed(part: str, start: float) -> str:
        return f"aggregate(cells, {start}D, (so_far, c) -> so_far + if({used}, c.{part}, 0))"

    listed = ", ".join(f"array({j}, {k})" for j, k in left_out)
    mean = f"{summed(total, 0)} / {summed(count, _PRIOR_STEPS[effect])}"
    return f"transform(array({listed}), out -> {mean})"
