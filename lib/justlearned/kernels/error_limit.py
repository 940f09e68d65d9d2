"""Keeps a BKT fit from reaching mastery on errors alone.

Each error lowers knowledge, and the chance to learn that follows raises it again. Under unbroken
errors the two balance at learn (1 - guess) / (1 - guess - slip), or at 1 if that is more
(van de Sande, 2013).
"""

from justlearned.kernels.arrays import FORGET, GUESS, LEARN, N_PARAMETERS, SLIP, Floats
from justlearned.kernels.compiled import compiled
from justlearned.kernels.lanes import Lanes, load, spread, store
from justlearned.kernels.objective import GRADIENT

ERROR_LIMIT = 0.8
"""The most knowledge that errors may lead to, in a fit that is constrained."""


def most_learn(limit: float, guess: Lanes, slip: Lanes, forget: Lanes) -> Lanes:
    """The learn rate at which unbroken errors hold knowledge at `limit`."""
    return limit * (1.0 - slip / (1.0 - guess) * (1.0 - forget / (1.0 - limit)))


_most_learn = compiled(most_learn)


@compiled
def penalise_excess(points: Floats, stiffness: float, derivatives: Floats) -> Lanes:
    """A penalty on the square of any learn rate over the most. Its derivatives are added in."""
    guess, slip, forget = load(points, GUESS), load(points, SLIP), load(points, FORGET)
    excess = max(load(points, LEARN) - _most_learn(ERROR_LIMIT, guess, slip, forget), 0.0)
    by_slip = ERROR_LIMIT * (1.0 - forget / (1.0 - ERROR_LIMIT)) / (1.0 - guess)
    by_forget = -ERROR_LIMIT / (1.0 - ERROR_LIMIT) * slip / (1.0 - guess)
    slopes = (spread(0.0), spread(1.0), by_slip * slip / (1.0 - guess), by_slip, by_forget)
    for i in range(N_PARAMETERS):
        weight = stiffness * (excess > 0.0) * slopes[i]
        store(derivatives, GRADIENT + i, load(derivatives, GRADIENT + i) + weight * excess)
        for j in range(N_PARAMETERS):
            at = i * N_PARAMETERS + j
            store(derivatives, at, load(derivatives, at) + weight * slopes[j])
    return stiffness * excess * excess / 2.0
