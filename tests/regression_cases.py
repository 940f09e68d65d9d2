"""Seeded regression problems that give M5' something to decide."""

import numpy as np


def regression_case(seed):
    """Columns of mixed scale, some idle and two nearly equal. The target is last."""
    random = np.random.RandomState(seed)  # its stream never changes between NumPy versions
    n, width = random.randint(40, 400), random.randint(6, 13)
    x = random.normal(size=(n, width)) + 0.5 * random.normal(size=(n, 1))
    x[:, 1] = x[:, 0] + 0.08 * random.normal(size=n)
    weights = random.normal(size=width) * (random.uniform(size=width) < 0.6) * 0.4
    y = x @ weights + (seed % 2) * 9 * (x[:, 1] - x[:, 0]) + random.normal(size=n)
    scales = 10.0 ** random.randint(-1, 3, size=width)
    return np.column_stack([(x + 3) * scales, y])
