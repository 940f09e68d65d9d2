"""Students working through the curriculum: which steps they take, and what they learn."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from justlearned.kernels.compiled import compiled
from justlearned.simulation.curriculum import NO_KC, Curriculum

INTERLEAVED_KCS = 3
MASTERY_STREAK = 5
LONGEST_ASSIGNMENT = 30
SCAFFOLD_STEPS = 2
TINY_KC_PROBLEMS = 3

STEP = np.dtype(
    [
        ("student", "i8"),
        ("problem", "i8"),  # within the step's first KC
        ("view", "i8"),
        ("scaffold", "i8"),  # 0 for the main step, then 1, 2
        ("correct", "?"),
        ("able", "?"),  # knew every KC of the step
        *((name, "i8", (2,)) for name in ("kc", "opportunity")),
        *((name, "i1", (2,)) for name in ("known", "learned")),
    ]
)
PROGRESS = np.dtype(
    [("student", "i8"), ("strength", "f8"), ("done", "i8"), ("streak", "i8"), ("limit", "i8")]
)
STUDENT = np.dtype([("number", "i8"), ("ability", "f8"), ("n_steps", "i8"), ("one_kc", "?")])
Records = NDArray[np.void]


class Rules(NamedTuple):
    """The parts of a `World` that the compiled loop needs."""

    mastery_stopping: bool
    gradual: bool
    forget: float
    effective_problem: float
    largest_kc_share: float


@compiled
def practise(
    students: Records,
    tiny_kcs: NDArray[np.int64],
    curriculum: Curriculum,
    rules: Rules,
    steps: Records,
    seed: int,
) -> None:
    """Fill `steps` in order.

    Student i also does the tiny KCs from `tiny_kcs[i]` up to `tiny_kcs[i + 1]`.
    """
    np.random.seed(seed)
    progress = np.zeros(len(curriculum.prior), PROGRESS)
    for kc in range(len(progress)):
        progress[kc]["student"] = -1
    views = np.zeros(curriculum.difficulty.shape, np.int64)
    at = 0
    for index in range(len(students)):
        student = students[index]
        tiny = np.repeat(np.arange(tiny_kcs[index], tiny_kcs[index + 1]), TINY_KC_PROBLEMS)
        assigned = np.full(INTERLEAVED_KCS, NO_KC)
        start, end = at, at + len(tiny) + student["n_steps"]
        while at < end:
            if at - start < len(tiny):
                kc = tiny[at - start]
            elif student["one_kc"] or np.random.random() < rules.largest_kc_share:
                kc = 0
            else:
                kc = _next_kc(student, assigned, progress, views, curriculum, rules)
            room = steps[at : at + 1] if at - start < len(tiny) else steps[at:end]
            at += _do_problem(student, kc, room, progress, views, curriculum, rules)


@compiled
def _next_kc(
    student: Any, assigned: Any, progress: Any, views: Any, curriculum: Curriculum, rules: Rules
) -> int:
    """One of the KCs in progress. A finished one gives way to a new KC, or else to a review."""
    slot = np.random.randint(INTERLEAVED_KCS)
    kc: int = assigned[slot]
    if kc != NO_KC:
        mastered = rules.mastery_stopping and progress[kc]["streak"] >= MASTERY_STREAK
        if not mastered and progress[kc]["done"] < progress[kc]["limit"]:
            return kc
    for _ in range(20):
        kc = int(np.searchsorted(curriculum.popularity, np.random.random()))
        if progress[kc]["student"] != student["number"]:
            break
    _meet(student, kc, progress, views, curriculum, rules)
    length = LONGEST_ASSIGNMENT if rules.mastery_stopping else np.random.randint(6, 21)
    progress[kc]["limit"] = progress[kc]["done"] + length
    progress[kc]["streak"] = 0
    assigned[slot] = kc
    return kc


@compiled
def _meet(
    student: Any, kc: int, progress: Any, views: Any, curriculum: Curriculum, rules: Rules
) -> None:
    """Draw the student's first state on a KC, unless they have met it before."""
    state = progress[kc]
    if state["student"] == student["number"]:
        return
    prior = _shifted(curriculum.prior[kc], student["ability"])
    draw = np.random.random()
    state["strength"] = min(1.0, 2 * prior * draw) if rules.gradual else 1.0 * (draw < prior)
    state["student"] = student["number"]
    state["done"] = state["streak"] = state["limit"] = 0
    for problem in range(views.shape[1]):
        views[kc, problem] = 0


@compiled
def _do_problem(
    student: Any,
    kc: int,
    room: Any,
    progress: Any,
    views: Any,
    curriculum: Curriculum,
    rules: Rules,
) -> int:
    """Write one problem's steps at the start of `room`, and return how many there are."""
    _meet(student, kc, progress, views, curriculum, rules)
    problem = _least_seen(views[kc])
    views[kc, problem] += 1
    second = NO_KC if student["one_kc"] else curriculum.second_kc[kc, problem]
    if second != NO_KC:
        _meet(student, second, progress, views, curriculum, rules)
    n_steps: int = min(len(room), 1 + SCAFFOLD_STEPS * curriculum.scaffolded[kc, problem])
    for scaffold in range(n_steps):
        step = room[scaffold]
        step["student"], step["scaffold"] = student["number"], scaffold
        step["problem"], step["view"] = problem, views[kc, problem]
        step["kc"][0], step["kc"][1] = kc, second
        _answer(student, step, progress, curriculum)
        for slot in range(1 + (second != NO_KC)):
            _learn(student, step, slot, progress, curriculum, rules)
        if scaffold == 0 and step["correct"]:
            return 1
    return n_steps


@compiled
def _answer(student: Any, step: Any, progress: Any, curriculum: Curriculum) -> None:
    kc, second = step["kc"][0], step["kc"][1]
    strength = progress[kc]["strength"]
    if second != NO_KC:
        strength = min(strength, progress[second]["strength"])
    chance = strength * (1 - curriculum.slip[kc]) + (1 - strength) * curriculum.guess[kc]
    edge = student["ability"] / 2 - curriculum.difficulty[kc, step["problem"]]
    step["correct"] = np.random.random() < _shifted(chance, edge)
    step["able"] = strength >= 0.5


@compiled
def _learn(
    student: Any, step: Any, slot: int, progress: Any, curriculum: Curriculum, rules: Rules
) -> None:
    kc = step["kc"][slot]
    state = progress[kc]
    rate = _shifted(curriculum.learn[kc], student["ability"] / 2)
    if kc == 0 and slot == 0 and step["problem"] == 0:
        rate = min(1.0, rate + rules.effective_problem)
    known = state["strength"] >= 0.5
    if known and np.random.random() < rules.forget:
        state["strength"] = 0.0
    elif rules.gradual:
        state["strength"] += (1 - state["strength"]) * rate
    elif np.random.random() < rate:
        state["strength"] = 1.0
    state["done"] += 1
    state["streak"] = state["streak"] + 1 if step["correct"] else 0
    step["opportunity"][slot] = state["done"]
    step["known"][slot] = known
    step["learned"][slot] = not known and state["strength"] >= 0.5


@compiled
def _least_seen(views: NDArray[np.int64]) -> int:
    """A random one of the problems that were shown least."""
    fewest = views.min()
    while True:
        problem = np.random.randint(len(views))
        if views[problem] == fewest:
            return problem


@compiled
def _shifted(chance: float, log_odds: float) -> float:
    odds = chance / (1 - chance) * np.exp(log_odds)
    return float(odds / (1 + odds))
