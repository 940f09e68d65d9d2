"""The simulated tutor's KCs and problems."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from justlearned.settings.world import World

NO_KC = -1
_SLOPES = {"easy_to_hard": 1, "hard_to_easy": -1}
TOPICS = (
    "Add fractions", "Multiply fractions", "Order decimals", "Percent of a number",
    "Equivalent ratios", "Negative numbers", "Order of operations", "Combine like terms",
    "One-step equations", "Two-step equations", "Plot a point", "Slope of a line",
    "Area of a triangle", "Area of a circle", "Perimeter", "Angle sums",
    "Pythagorean theorem", "Volume of a prism", "Mean", "Median",
    "Simple probability", "Prime factors", "Square roots", "Unit conversion",
)  # fmt: skip


class Curriculum(NamedTuple):
    """Arrays by KC, or by KC and problem. The tiny KCs come last."""

    prior: NDArray[np.float64]
    learn: NDArray[np.float64]
    guess: NDArray[np.float64]
    slip: NDArray[np.float64]
    popularity: NDArray[np.float64]
    """The cumulative chance of starting each KC that is not tiny."""
    difficulty: NDArray[np.float64]
    scaffolded: NDArray[np.bool_]
    second_kc: NDArray[np.int64]


def draw_curriculum(world: World, rng: np.random.Generator) -> Curriculum:
    n_kcs = world.kcs + world.tiny_kcs
    shape = (n_kcs, world.problems_per_kc)
    weights = np.cumsum(1 / np.arange(1, world.kcs + 1))
    curriculum = Curriculum(
        prior=rng.uniform(0.1, 0.5, n_kcs),
        learn=np.exp(rng.uniform(np.log(0.06), np.log(0.35), n_kcs)),
        guess=rng.uniform(0.08, 0.27, n_kcs),
        slip=rng.uniform(0.04, 0.14, n_kcs),
        popularity=weights / weights[-1],
        difficulty=world.difficulty_sd * rng.standard_normal(shape),
        scaffolded=rng.random(shape) < world.scaffold_share,
        second_kc=_second_kcs(world, shape, rng),
    )
    curriculum.difficulty[:] += _SLOPES.get(world.order, 0) * np.linspace(-1, 1, shape[1])
    if world.course:
        half_gap = rng.uniform(2, 3.2, n_kcs) / 2
        curriculum.guess[:] = curriculum.slip[:] = 1 / (1 + np.exp(half_gap))
        curriculum.learn[:] = rng.uniform(0.08, 0.3, n_kcs)
    if not world.learning:
        curriculum.learn[:] = 0
    return curriculum


def kc_names(n_kcs: int) -> list[str]:
    return [TOPICS[kc] if kc < len(TOPICS) else f"Skill {kc + 1}" for kc in range(n_kcs)]


def _second_kcs(
    world: World, shape: tuple[int, int], rng: np.random.Generator
) -> NDArray[np.int64]:
    own = np.arange(shape[0])[:, None]
    other = (own + rng.integers(1, max(world.kcs, 2), shape)) % world.kcs
    wanted = (rng.random(shape) < world.multi_kc_share) & (other != own) & (own < world.kcs)
    return np.where(wanted, other, NO_KC)
