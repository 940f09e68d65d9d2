"""From a world to a log file, a bounded batch of students at a time."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from justlearned.errors import JustLearnedError
from justlearned.settings.world import World
from justlearned.simulation.behaviour import act
from justlearned.simulation.curriculum import Curriculum, draw_curriculum, kc_names
from justlearned.simulation.exports import LAYOUTS, Batch, true_states
from justlearned.simulation.files import delimited_file
from justlearned.simulation.practice import (
    STEP,
    STUDENT,
    TINY_KC_PROBLEMS,
    Records,
    Rules,
    practise,
)

BATCH_STEPS = 100_000


@dataclass(frozen=True)
class SimulatedLog:
    path: Path
    format: str
    n_rows: int
    n_steps: int
    kc_params: pd.DataFrame
    """The true `kc prior learn guess slip`, for an average student on an average problem."""


def simulate(
    path: str | Path,
    students: int,
    format: str | None = None,
    seed: int = 0,
    truth: str | Path | None = None,
    replace: bool = False,
    **world: Any,
) -> SimulatedLog:
    """Write a simulated log, and each true state of knowledge to `truth` if it is given.

    `format` is datashop, assistments, plain or answers. By default a `.csv` file is plain and any
    other is datashop. The other keywords are the fields of `World`. One seed gives the same
    students and answers in every format.
    """
    path = Path(path)
    format = format or ("plain" if ".csv" in path.suffixes else "datashop")
    outputs = [path, Path(truth)] if truth else [path]
    _check(outputs, students, format, seed, replace)
    chosen = World.of(world)
    curriculum = draw_curriculum(chosen, np.random.default_rng([seed, 0]))
    numeric_ids = format == "assistments"
    n_rows = n_steps = 0
    with ExitStack() as stack:
        delimiter = "\t" if format == "datashop" else _delimiter(path)
        write = stack.enter_context(delimited_file(path, delimiter))
        truths = [stack.enter_context(delimited_file(p, _delimiter(p))) for p in outputs[1:]]
        for batch in _batches(students, chosen, curriculum, numeric_ids, seed):
            n_rows += write(LAYOUTS[format](batch))
            n_steps += len(batch.steps)
            for write_truth in truths:
                write_truth(true_states(batch, with_chances=chosen.course))
    return SimulatedLog(path, format, n_rows, n_steps, _true_parameters(curriculum, numeric_ids))


def _check(outputs: list[Path], students: int, format: str, seed: int, replace: bool) -> None:
    if format not in LAYOUTS:
        raise JustLearnedError(f"There is no format {format!r}. Choose from: {', '.join(LAYOUTS)}.")
    if students < 1 or seed < 0:
        raise JustLearnedError("Ask for at least one student, and a seed of 0 or more.")
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise JustLearnedError("The log and the truth need two different files.")
    for path in outputs:
        if path.exists() and not replace:
            raise JustLearnedError(f"{path} exists. Choose another name, or add --replace.")


def _delimiter(path: Path) -> str:
    return "\t" if ".tsv" in path.suffixes else ","


def _batches(
    n_students: int, world: World, curriculum: Curriculum, numeric_ids: bool, seed: int
) -> Iterator[Batch]:
    # Ids have a stream of their own, so that the format changes no answer, and so that a second
    # log of new students repeats neither the first one's answers nor its ids.
    rng, id_rng = np.random.default_rng([seed, 1, world.first_student]).spawn(2)
    rules = Rules.of(world)
    names = pa.array(kc_names(len(curriculum.prior)))
    steps_each = _usual_steps(world) + TINY_KC_PROBLEMS * world.tiny_kcs // n_students
    batch_size = max(1, BATCH_STEPS // steps_each)
    steps_before = actions_before = 0
    for start in range(0, n_students, batch_size):
        places = np.arange(start, min(start + batch_size, n_students) + 1)
        students = _draw_students(places[:-1], n_students, world, rng)
        tiny_kcs = world.kcs + places * world.tiny_kcs // n_students
        steps = np.zeros(students["n_steps"].sum() + TINY_KC_PROBLEMS * np.ptp(tiny_kcs), STEP)
        n_steps = practise(students, tiny_kcs, curriculum, rules, steps, int(rng.integers(2**32)))
        steps = steps[:n_steps]
        actions = act(steps, not world.exact_bkt, rng)
        multi_kc = world.multi_kc_share > 0
        yield Batch(
            steps,
            actions,
            names,
            multi_kc,
            world.has_experiment,
            numeric_ids,
            steps_before,
            actions_before,
            id_rng,
        )
        steps_before += len(steps)
        actions_before += len(actions.step)


def _usual_steps(world: World) -> int:
    return world.kcs * world.problems_per_kc if world.course else world.steps_per_student


def _draw_students(places: Any, n_students: int, world: World, rng: np.random.Generator) -> Records:
    students = np.zeros(len(places), STUDENT)
    students["number"] = places + world.first_student
    students["ability"] = world.ability_sd * rng.standard_normal(len(places))
    n_steps = np.rint(world.steps_per_student * rng.uniform(0.5, 1.5, len(places))).clip(1)
    if world.course:
        n_steps[:] = _usual_steps(world)
    if world.longest_student:
        n_steps[places == 0] = world.longest_student
    if world.longest_sequence:
        students["one_kc"] = places == n_students - 1
        n_steps[students["one_kc"]] = world.longest_sequence
    students["n_steps"] = n_steps
    return students


def _true_parameters(curriculum: Curriculum, numeric_ids: bool) -> pd.DataFrame:
    n_kcs = len(curriculum.prior)
    names = [str(kc + 1) for kc in range(n_kcs)] if numeric_ids else kc_names(n_kcs)
    values = {name: getattr(curriculum, name) for name in ("prior", "learn", "guess", "slip")}
    return pd.DataFrame({"kc": names, **values})
