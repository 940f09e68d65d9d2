"""The area under the ROC curve, from counts of right and wrong answers by rising prediction."""

import numpy as np

from justlearned.kernels.arrays import Floats
from justlearned.kernels.clusters import t_test


def auc(n_right: Floats, n_wrong: Floats) -> Floats:
    """Along the last axis. Ties count as half. NaN if all the answers are alike."""
    beaten = np.cumsum(n_wrong, axis=-1) - n_wrong / 2
    n_pairs = n_right.sum(axis=-1) * n_wrong.sum(axis=-1)
    return np.asarray((n_right * beaten).sum(axis=-1) / np.where(n_pairs > 0, n_pairs, np.nan))


def auc_margin(n_right: Floats, n_wrong: Floats) -> float:
    """Half the width of its 95% interval, by a jackknife. There is a row a cluster of students."""
    without = auc(n_right.sum(axis=0) - n_right, n_wrong.sum(axis=0) - n_wrong)
    n_clusters = len(without)
    variance = np.square(without - without.mean()).sum() * (1 - 1 / n_clusters) ** 2
    return float(t_test(np.zeros(()), variance, np.array(n_clusters))[1])
