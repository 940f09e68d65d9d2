"""What students do on each step: errors, hints, and how long it all takes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from justlearned.simulation.practice import Records

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

WRONG, RIGHT, HINT = range(3)
HINTS_ON_OFFER = 3
SESSION_STEPS = 25
FIRST_DAY = np.datetime64("2024-09-02")


@dataclass(frozen=True)
class Actions:
    """Arrays with one entry for each action, in each student's order."""

    step: Ints
    """The action's place in the array of steps."""
    attempt: Ints
    last: Flags
    outcome: Ints
    help_level: Ints
    seconds: Ints
    session: Ints
    time: NDArray[np.datetime64]


def act(steps: Records, informative: bool, rng: np.random.Generator) -> Actions:
    """A missed step is a run of errors and a chain of hints, in either order, then the answer."""
    n_steps = len(steps)
    lost = ~steps["able"] if informative else rng.random(n_steps) < 0.5
    missed = ~steps["correct"]
    asks_first = missed & (rng.random(n_steps) < np.where(lost, 0.3, 0.05))
    hints = missed * rng.binomial(HINTS_ON_OFFER, np.where(lost, 0.4, 0.08)).clip(asks_first)
    errors = missed * (~asks_first + rng.binomial(3, np.where(lost, 0.25, 0.05)))
    # The scaffolds take over straight after the miss that brought them on.
    scaffolded = np.append(steps["scaffold"][1:] == 1, False)
    n_actions = np.where(scaffolded, 1, hints + errors + 1)

    step = np.repeat(np.arange(n_steps), n_actions)
    place = places_in_runs(step)
    hint_number = place + 1 - np.where(asks_first, 0, errors)[step]
    is_hint = (hint_number >= 1) & (hint_number <= hints[step])
    outcome = np.select([is_hint, place == (hints + errors)[step]], [HINT, RIGHT], WRONG)
    typical = np.where(place == 0, np.where(lost, 16, 10)[step], 6)
    seconds = np.ceil(typical * rng.lognormal(0, 0.7, len(step))).clip(1, 300).astype(np.int64)
    session = (places_in_runs(steps["student"]) // SESSION_STEPS)[step]
    time = _clock(steps["student"][step], session, seconds, rng)
    last = place + 1 == n_actions[step]
    return Actions(step, place + 1, last, outcome, hint_number * is_hint, seconds, session, time)


def places_in_runs(keys: Ints) -> Ints:
    """Each entry's place, from 0, in its run of equal keys."""
    index = np.arange(len(keys))
    return index - np.maximum.accumulate(index * (np.diff(keys, prepend=keys[0]) != 0))


def _clock(
    student: Ints, session: Ints, seconds: Ints, rng: np.random.Generator
) -> NDArray[np.datetime64]:
    """A session every other weekday: most in school hours, the rest as homework."""
    opens = (np.diff(student, prepend=-1) != 0) | (np.diff(session, prepend=-1) != 0)
    sitting = np.cumsum(opens) - 1
    day = np.busday_offset(FIRST_DAY, 2 * session[opens] + student[opens] % 2)
    hour = np.where(rng.random(len(day)) < 0.8, 8, 15) + 5 * rng.random(len(day))
    start = day + (3600 * hour).astype("timedelta64[s]")
    elapsed = np.cumsum(seconds)
    elapsed -= (elapsed - seconds)[opens][sitting]
    return np.asarray(start[sitting] + elapsed.astype("timedelta64[s]"))
