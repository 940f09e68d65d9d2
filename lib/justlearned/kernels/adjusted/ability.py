"""A student's ability, from how their answers on other KCs compare with everyone's.

It is a running estimate of a Rasch model's ability under a standard normal prior. Each answer adds
to two totals, `evidence` and `weight`, and the estimate is evidence / (1 + weight). The same totals
are kept by KC, so that a KC's own answers can be taken out: they would hide its learning.
"""

import numpy as np

from justlearned.kernels.adjusted.model import sigmoid
from justlearned.kernels.arrays import Answers, Floats, Indices
from justlearned.kernels.compiled import compiled


@compiled
def ability_from(evidence: float, weight: float) -> float:
    return evidence / (1.0 + weight)


@compiled
def contribution(evidence: float, weight: float, logit: float, correct: int) -> tuple[float, float]:
    """What an answer adds to the totals. `logit` is that of the share of students who get it."""
    so_far = ability_from(evidence, weight)
    p = sigmoid(logit + so_far)
    return p * (1.0 - p) * so_far + correct - p, p * (1.0 - p)


@compiled
def abilities(
    student_starts: Indices, step_starts: Indices, curve: Indices, logit: Floats, correct: Answers
) -> tuple[Floats, Floats]:
    """Each row's ability from the student's earlier steps, and from all their steps.

    Rows come by student and step, one for each of a step's KCs. A step counts once, at the mean of
    its rows' logits, and is left out of the ability for each of its KCs.
    """
    before, overall = np.empty(len(curve)), np.empty(len(curve))
    by_curve, step = np.zeros((len(curve), 2)), 0
    for student in range(len(student_starts) - 1):
        evidence = weight = 0.0
        while step_starts[step] < student_starts[student + 1]:
            first, end = step_starts[step], step_starts[step + 1]
            mean = 0.0
            for row in range(first, end):
                mean += logit[row] / (end - first)
            more_evidence, more_weight = contribution(evidence, weight, mean, int(correct[first]))
            for row in range(first, end):
                own = by_curve[curve[row]]
                before[row] = ability_from(evidence - own[0], weight - own[1])
                own[0] += more_evidence
                own[1] += more_weight
            evidence, weight, step = evidence + more_evidence, weight + more_weight, step + 1
        for row in range(student_starts[student], student_starts[student + 1]):
            own = by_curve[curve[row]]
            overall[row] = ability_from(evidence - own[0], weight - own[1])
    return before, overall
