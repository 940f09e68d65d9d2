"""Prints the table of docs/contrasts.md: how often a contrast's interval excludes zero.

    .venv/bin/python tests/benchmarks/evidence_contrasts.py

The experiments are simulated, from seed 5000 on. SEED=n in the environment starts from another.
"""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd
from scipy.special import logit

sys.path.insert(0, str(Path(__file__).parents[1]))

from experiments import analysed, contrasts_of, excludes_zero, experiment

SEED = int(os.environ.get("SEED", 5000))
TRIALS = ((0, 200, 200), (0.8, 600, 30))
"""The effect, the students, and the number of experiments."""


def one_experiment(seed, students, **world):
    with tempfile.TemporaryDirectory() as folder:
        return contrasts_of(
            *analysed(experiment(Path(folder), students, seed, course=True, **world))
        )


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        for (effect, students, n), design, stops in product(
            TRIALS, ("between", "within"), (False, True)
        ):
            world = {"experiment": design, "mastery_stopping": stops, "treatment_effect": effect}
            SEED += n
            found = pd.concat(
                pool.map(partial(one_experiment, students=students, **world), range(SEED - n, SEED))
            )
            called, rates = excludes_zero(found).groupby("measure").mean(), found.loc["learn_rate"]
            size = (logit(rates["value"]) - logit(rates["reference_value"])).mean()
            print(world, called.round(3).to_dict(), f"mean estimate {size:.2f}", flush=True)
