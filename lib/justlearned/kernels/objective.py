"""A KC's loss, with its gradient and curvature, for eight sets of parameters in one pass."""

import math
from typing import NamedTuple

from justlearned.kernels.arrays import (
    FORGET,
    GUESS,
    LEARN,
    N_PARAMETERS,
    PRIOR,
    SLIP,
    Floats,
    SmallIndices,
)
from justlearned.kernels.belief import advance, chances, observe, predict, rescale
from justlearned.kernels.compiled import compiled
from justlearned.kernels.lanes import Lanes, load, spread, store
from justlearned.kernels.prefix_tree import ANSWER, N_RIGHT, N_WRONG, SOURCE, TARGET

Five = tuple[Lanes, Lanes, Lanes, Lanes, Lanes]
"""One value for each parameter."""

STATE_ROWS = 3 + N_PARAMETERS
"""A slot holds a belief, and the slope of its log odds in each parameter."""
GRADIENT = N_PARAMETERS * N_PARAMETERS
"""`derivatives` holds the curvature matrix, and from this row on the gradient."""
DERIVATIVE_ROWS = GRADIENT + N_PARAMETERS


class Objective(NamedTuple):
    squared: bool
    """Squared error, or else negative log-likelihood."""
    shrinkage: float
    """Each parameter is also scored as a prediction of this many imagined observations..."""
    pooled: Floats
    """...of which this share were successes."""
    limits_errors: bool = False
    """Whether the optimiser keeps to `ERROR_LIMIT`, where it fits the learn rate."""


@compiled
def add_loss(
    loss: Lanes, product: Lanes, p: Lanes, q: Lanes, right: float, wrong: float, squared: bool
) -> tuple[Lanes, Lanes]:
    """Score answers that had probability p of being right and q of being wrong.

    The running total is `loss - log(product)`, which spares most answers a logarithm.
    """
    if squared:
        return loss + right * q * q + wrong * p * p, product
    if right + wrong == 1:
        product *= right * p + wrong * q
    elif right + wrong >= 16:
        loss -= right * math.log(p) + wrong * math.log(q)
    else:
        product *= _power(p, int(right)) * _power(q, int(wrong))
    if product < 1e-180:
        return loss - math.log(product), spread(1.0)
    return loss, product


@compiled
def _power(base: Lanes, exponent: int) -> Lanes:
    """For an exponent under 16, with no branch to mispredict."""
    result = spread(1.0)
    for bit in range(4):
        used = float(exponent >> bit & 1)
        result *= used * base + (1.0 - used)
        base *= base
    return result


@compiled
def penalty(value: Lanes, pooled: float, shrinkage: float, squared: bool) -> Lanes:
    """The loss on one parameter's imagined observations, less a constant."""
    if shrinkage == 0 or pooled == 0:  # a forget rate that is not in the model
        return spread(0.0)
    if squared:
        return shrinkage * (value - pooled) * (value - pooled)
    value = max(value, 1e-300)  # a supplied forget rate may be 0
    return -shrinkage * (pooled * math.log(value) + (1.0 - pooled) * math.log(1.0 - value))


@compiled
def evaluate(
    nodes: SmallIndices, points: Floats, objective: Objective, states: Floats, derivatives: Floats
) -> Lanes:
    """The loss at each column of `points`. The curvature is Fisher's (or Gauss and Newton's)."""
    prior, learn, forget = load(points, PRIOR), load(points, LEARN), load(points, FORGET)
    guess, slip = load(points, GUESS), load(points, SLIP)
    zero, forgets = spread(0.0), forget > 0.0
    # The slopes of a wrong answer's evidence, and what a right answer adds to them.
    by_guess, right_by_guess = 1.0 / (1.0 - guess), -1.0 / (guess * (1.0 - guess))
    by_slip, right_by_slip = 1.0 / slip, -1.0 / (slip * (1.0 - slip))
    known, unknown, depth = prior, 1.0 - prior, zero
    slopes = (1.0 / (known * unknown), zero, zero, zero, zero)
    loss, product = zero, spread(1.0)
    gradient = row0 = row1 = row2 = row3 = row4 = (zero, zero, zero, zero, zero)

    for node in range(len(nodes)):
        if node > 0:
            at, answer = nodes[node, SOURCE] * STATE_ROWS, int(nodes[node, ANSWER])
            if_known, if_not = chances(answer, guess, slip)
            knew, knew_not = observe(load(states, at), load(states, at + 1), if_known, if_not)
            known, unknown = advance(knew, knew_not, learn, forget)
            to_log_odds = 1.0 / (known * unknown)
            carried = (1.0 - learn - forget) * knew * knew_not * to_log_odds
            slopes = (
                carried * load(states, at + 3),
                carried * load(states, at + 4) + knew_not * to_log_odds,
                carried * (load(states, at + 5) + by_guess + answer * right_by_guess),
                carried * (load(states, at + 6) + by_slip + answer * right_by_slip),
                carried * load(states, at + 7) - forgets * knew * to_log_odds,
            )
            unknown, depth = rescale(unknown, load(states, at + 2))
        at = nodes[node, TARGET] * STATE_ROWS
        for offset, value in enumerate((known, unknown, depth, *slopes)):
            store(states, at + offset, value)

        right, wrong = float(nodes[node, N_RIGHT]), float(nodes[node, N_WRONG])
        p, q = predict(known, unknown, guess, slip)
        loss, product = add_loss(loss, product, p, q, right, wrong, objective.squared)
        direct = (zero, zero, unknown, zero - known, zero)
        dp = _plus(direct, (1.0 - slip - guess) * known * unknown, slopes)
        weight = spread(2.0) if objective.squared else 1.0 / (p * q)
        gradient = _plus(gradient, weight * (wrong * p - right * q), dp)
        weight *= right + wrong
        row0, row1 = _plus(row0, weight * dp[0], dp), _plus(row1, weight * dp[1], dp)
        row2, row3 = _plus(row2, weight * dp[2], dp), _plus(row3, weight * dp[3], dp)
        row4 = _plus(row4, weight * dp[4], dp)

    # Reading only the upper triangle lets the compiler drop the sums below it.
    upper = row0 + row1[1:] + row2[2:] + row3[3:] + row4[4:]
    entry = 0
    for i in range(N_PARAMETERS):
        store(derivatives, GRADIENT + i, gradient[i])
        for j in range(i, N_PARAMETERS):
            store(derivatives, i * N_PARAMETERS + j, upper[entry])
            store(derivatives, j * N_PARAMETERS + i, upper[entry])
            entry += 1
    return loss - math.log(product) + _shrink(points, objective, derivatives)


@compiled
def _plus(sums: Five, scale: Lanes, terms: Five) -> Five:
    a, b, c, d, e = sums
    return (
        a + scale * terms[0],
        b + scale * terms[1],
        c + scale * terms[2],
        d + scale * terms[3],
        e + scale * terms[4],
    )


@compiled
def _shrink(points: Floats, objective: Objective, derivatives: Floats) -> Lanes:
    """The whole penalty, whose derivatives are added to the rest."""
    squared, shrinkage, pooled, _ = objective
    total = spread(0.0)
    for i in range(N_PARAMETERS):
        value, diagonal = load(points, i), i * N_PARAMETERS + i
        total += penalty(value, pooled[i], shrinkage, squared)
        weight = shrinkage * (spread(2.0) if squared else 1.0 / max(value * (1.0 - value), 1e-9))
        store(
            derivatives,
            GRADIENT + i,
            load(derivatives, GRADIENT + i) + weight * (value - pooled[i]),
        )
        store(derivatives, diagonal, load(derivatives, diagonal) + weight)
    return total
