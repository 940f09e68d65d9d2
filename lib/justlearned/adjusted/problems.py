"""The rows of `problem_summary`: sums over sets of students, then tests over all the problems."""

import numpy as np
import pandas as pd
from scipy import special

from justlearned.adjusted.practice import FEWEST_STUDENTS, Practice, practice_by
from justlearned.adjusted.teaching import Evidence, count_students, weigh_problems
from justlearned.kernels.arrays import Floats, Indices
from justlearned.kernels.clusters import USUAL_Z, benjamini_hochberg
from justlearned.logs.columns import joint_codes

FALSE_DISCOVERY_RATE = 0.05
WIDEST_ERROR = 0.5
"""With a larger standard error, an effect's interval would hold every value that it can have."""

_SLOPE_SUMS = ("spread", "covariance", "noise")
SUMS = ("n_students", "n_steps", "n_correct", "shortfall", *_SLOPE_SUMS, *Evidence._fields)
TESTABLE = (
    f"n_compared >= {FEWEST_STUDENTS} and information > 0 "
    f"and variance <= information * information * {WIDEST_ERROR**2}"
)
"""A condition on the sums, which both Spark and pandas can read."""


def sum_problems(steps: pd.DataFrame) -> pd.DataFrame:
    """`SUMS` for each problem in each `stratum` of a KC. Unnamed problems count as one."""
    part = joint_codes(pd.factorize(steps["kc"])[0], steps["stratum"].to_numpy())
    problems, _ = pd.factorize(steps["problem"], use_na_sentinel=False)
    shortfalls = (steps["p_correct"] - steps["correct"]).to_numpy()
    predicted = steps["p_correct_adjusted"].to_numpy(np.float64)
    examples, sums = [], []
    for practice in practice_by(steps, part):
        problem, distinct = pd.factorize(problems[practice.row])
        shortfall, example = shortfalls[practice.row], np.empty(len(distinct), np.int64)
        example[problem] = practice.row
        counts = (
            count_students(practice.curve, problem, len(distinct)),
            np.bincount(problem),
            np.bincount(problem, practice.correct),
            np.bincount(problem, shortfall - shortfall.mean()),
            *_slope_sums(practice, problem, predicted[practice.row]),
        )
        examples.append(example)
        sums.append(np.column_stack([*counts, *weigh_problems(practice, problem)]))
    names = steps[["kc", "problem"]].take(np.concatenate(examples))
    return names.assign(**dict(zip(SUMS, np.concatenate(sums).T, strict=True)))


def _slope_sums(practice: Practice, problem: Indices, predicted: Floats) -> list[Floats]:
    """For the slope of answers on predictions. Within each item, those differ only by student."""
    item = practice.item
    lead = predicted - (np.bincount(item, predicted) / np.bincount(item))[item]
    terms = (lead**2, lead * practice.correct, lead**2 * predicted * (1 - predicted))
    return [np.bincount(problem, np.nan_to_num(term)) for term in terms]


def _discrimination(sums: pd.DataFrame) -> dict[str, "pd.Series[float]"]:
    """A student's repeats of a problem are given no more weight than one answer."""
    spread = sums["spread"].where((sums["n_students"] >= FEWEST_STUDENTS) & (sums["spread"] > 1e-9))
    slope = sums["covariance"] / spread
    margin = USUAL_Z * np.sqrt(sums["noise"] * sums["n_steps"] / sums["n_students"]) / spread
    return {
        "discrimination": slope,
        "discrimination_low": slope - margin,
        "discrimination_high": slope + margin,
    }


def judge_problems(sums: pd.DataFrame) -> pd.DataFrame:
    """Finished rows. Every testable problem must be here, or none."""
    tested = sums.query(TESTABLE)
    effect = tested["score"] / tested["information"]
    error = np.sqrt(tested["variance"]) / tested["information"]
    margin = special.stdtrit(tested["n_compared"] - 1, 0.975) * error
    p_value = 2 * special.stdtr(tested["n_compared"] - 1, -np.abs(effect) / error)
    rows = sums.assign(
        percent_correct=100 * sums["n_correct"] / sums["n_steps"],
        difficulty=sums["shortfall"] / sums["n_steps"],
        **_discrimination(sums),
        effect=effect.clip(-1, 1),
        effect_low=(effect - margin).clip(-1, 1),
        effect_high=(effect + margin).clip(-1, 1),
        standard_error=error,
        p_value=p_value,
        q_value=pd.Series(benjamini_hochberg(p_value.to_numpy()), tested.index),
    )
    return rows.assign(stands_out=rows["q_value"] <= FALSE_DISCOVERY_RATE)
