"""One measure's contrasts as rows."""

import numpy as np
import pandas as pd

from justlearned.kernels.arrays import Floats, Indices

FEWEST_STUDENTS = 10
"""For a level to be compared."""
TITLES = {
    "learn_rate": ("Chance of learning at a step", 3),
    "practice": ("Steps a curve", 2),
    "moments_of_learning": ("Moments of learning a curve", 3),
    "percent_mastered": ("Percent of curves mastered", 1),
    "practice_to_mastery": ("Steps to mastery, if reached", 2),
    "percent_correct": ("Percent correct", 1),
}
"""Each measure in words, with the decimals to show."""
MEASURED = (
    "level int, measure string, difference double, low double, high double, p_value double, "
    "value double, reference_value double, n_students bigint, n_reference bigint"
)


def count_students(student: Indices, level: Indices, n_levels: int) -> Indices:
    return np.bincount(np.unique(student * n_levels + level) % n_levels, minlength=n_levels)


def fewer_students(n_students: Indices) -> Floats:
    """The smaller of each level and the reference sets the degrees of freedom."""
    return np.asarray(np.minimum(n_students, n_students[0]), np.float64)


def contrast_rows(
    measure: str, values: Floats, test: tuple[Floats, Floats, Floats], n_students: Indices
) -> pd.DataFrame:
    """`MEASURED`, for each level that, like the reference, has enough students."""
    columns = {
        "level": np.arange(len(values)),
        "measure": measure,
        "difference": values - values[0],
        **dict(zip(("low", "high", "p_value"), test, strict=True)),
        "value": values,
        "reference_value": values[0],
        "n_students": n_students,
        "n_reference": n_students[0],
    }
    return pd.DataFrame(columns)[fewer_students(n_students) >= FEWEST_STUDENTS].iloc[1:]
