"""The measures that are plain means over steps or curves."""

import numpy as np
import pandas as pd

from justlearned.contrasts.rows import contrast_rows, count_students, fewer_students
from justlearned.kernels.clusters import means_by_level, t_test, variances_from_first


def contrast_means(sums: pd.DataFrame, measures: list[str], n_levels: int) -> pd.DataFrame:
    """From a row a `student` and `level`, with each measure's total and `n_` its count."""
    student, level = pd.factorize(sums["student"])[0], sums["level"].to_numpy(np.int64)
    parts = []
    for measure in measures:
        totals, counts = (sums[name].to_numpy(np.float64) for name in (measure, f"n_{measure}"))
        means, influences = means_by_level(student, level, totals, counts, n_levels)
        n_students = count_students(student[counts > 0], level[counts > 0], n_levels)
        test = t_test(
            means - means[0], variances_from_first(influences), fewer_students(n_students)
        )
        parts.append(contrast_rows(measure, means, test, n_students))
    return pd.concat(parts)
