"""Students working through the curriculum: which steps they take, and what they learn."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from justlearned.kernels.compiled import compiled
from justlearned.settings.world import World
from justlearned.simulation.curriculum import NO_KC, Curriculum

MASTERY_STREAK = 5
LONGEST_ASSIGNMENT = 30
SCAFFOLD_STEPS = 2
TINY_KC_PROBLEMS = 3
CHANCES = ("prior", "learn", "guess", "slip")
"""BKT's parameters for one student at one step."""

STEP = np.dtype(
    [
        ("student", "i8"),
        ("problem", "i8"),  # within the step's first KC
        ("view", "i8"),
        ("scaffold", "i8"),  # 0 for the main step, then 1, 2
        ("correct", "?"),
        ("treated", "?"),
        ("able", "?"),  # knew every KC of the step
        *((name, "i8", (2,)) for name in ("kc", "opportunity")),
        *((name, "i1", (2,)) for name in ("known", "learned")),
        *((name, "f4", (2,)) for name in CHANCES),
    ]
)
PROGRESS = np.dtype(
    [(name, "i8") for name in ("student", "done", "streak", "limit")]
    + [(name, "f8") for name in ("prior", "strength", "talent")]
)
STUDENT = np.dtype(
    [("number", "i8"), ("ability", "f8"), ("drift", "f8"), ("n_steps", "i8"), ("one_kc", "?")]
)
Records = NDArray[np.void]


class Rules(NamedTuple):
    """The parts of a `World` that the compiled loop needs."""

    course: bool
    out_of_turn: float
    interleaved: int
    talent_sd: float
    drift: float
    mastery_stopping: bool
    streaks: float
    gradual: bool
    forget: float
    effective_problem: float
    largest_kc_share: float
    has_experiment: bool
    is_within_students: bool
    treatment_effect: float

    @classmethod
    def of(cls, world: World) -> "Rules":
        rules = cls(*(getattr(world, name) for name in cls._fields))
        return rules._replace(out_of_turn=1.0) if world.order == "random" else rules


@compiled
def practise(
    students: Records,
    tiny_kcs: NDArray[np.int64],
    curriculum: Curriculum,
    rules: Rules,
    steps: Records,
    seed: int,
) -> int:
    """Fill `steps` in order, and return how many were needed.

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
        assigned = np.full(rules.interleaved, NO_KC)
        start, end = at, at + len(tiny) + student["n_steps"]
        while at < end:
            if at - start < len(tiny):
                kc = tiny[at - start]
            elif student["one_kc"] or np.random.random() < rules.largest_kc_share:
                kc = 0
            elif rules.course:
                kc = _next_in_course(student, assigned, progress, curriculum, rules)
                if kc == NO_KC:
                    break
            else:
                kc = _next_kc(student, assigned, progress, views, curriculum, rules)
            room = steps[at : at + 1] if at - start < len(tiny) else steps[at:end]
            at += _do_problem(student, kc, room, progress, views, curriculum, rules)
    return at


@compiled
def _next_in_course(
    student: Any, assigned: Any, progress: Any, curriculum: Curriculum, rules: Rules
) -> int:
    """One of the first few KCs that are not finished, or NO_KC at the end of the course."""
    n_open = 0
    for kc in range(len(curriculum.popularity)):
        state = progress[kc]
        mastered = rules.mastery_stopping and state["streak"] >= MASTERY_STREAK
        finished = mastered or state["done"] >= curriculum.difficulty.shape[1]
        if n_open < len(assigned) and not (state["student"] == student["number"] and finished):
            assigned[n_open] = kc
            n_open += 1
    return int(assigned[np.random.randint(n_open)]) if n_open else NO_KC


@compiled
def _next_kc(
    student: Any, assigned: Any, progress: Any, views: Any, curriculum: Curriculum, rules: Rules
) -> int:
    """One of the KCs in progress. A finished one gives way to a new KC, or else to a review."""
    slot = np.random.randint(len(assigned))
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
    state["prior"] = prior = _shifted(curriculum.prior[kc], student["ability"])
    draw, partly_known = np.random.random(), rules.gradual and not rules.course
    state["strength"] = min(1.0, 2 * prior * draw) if partly_known else 1.0 * (draw < prior)
    state["talent"] = _normal(rules.talent_sd)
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
    problem = _least_seen(views[kc], rules.out_of_turn)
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
        is_odd = (student["number"] + kc * rules.is_within_students) % 2 == 1
        step["treated"] = rules.has_experiment and is_odd
        _answer(student, step, progress, curriculum, rules)
        for slot in range(1 + (second != NO_KC)):
            _learn(student, step, slot, progress, curriculum, rules)
        if scaffold == 0 and step["correct"]:
            return 1
    return n_steps


@compiled
def _answer(student: Any, step: Any, progress: Any, curriculum: Curriculum, rules: Rules) -> None:
    kc, second = step["kc"][0], step["kc"][1]
    strength = progress[kc]["strength"]
    if second != NO_KC:
        strength = min(strength, progress[second]["strength"])
    student["drift"] += _normal(rules.drift)
    edge = (
        student["ability"] / (1 if rules.course else 2) + student["drift"] + progress[kc]["talent"]
    )
    edge -= curriculum.difficulty[kc, step["problem"]]
    guess, slip = curriculum.guess[kc], curriculum.slip[kc]
    if rules.course:  # part of the way up is measured in log odds
        chance = _shifted(guess, strength * np.log((1 - slip) / slip * (1 - guess) / guess))
    else:
        chance = strength * (1 - slip) + (1 - strength) * guess
    step["correct"] = np.random.random() < _shifted(chance, edge)
    step["guess"][:], step["slip"][:] = _shifted(guess, edge), _shifted(slip, -edge)
    step["able"] = strength >= 0.5


@compiled
def _learn(
    student: Any, step: Any, slot: int, progress: Any, curriculum: Curriculum, rules: Rules
) -> None:
    kc = step["kc"][slot]
    state = progress[kc]
    rate = _shifted(
        curriculum.learn[kc], student["ability"] / 2 + rules.treatment_effect * step["treated"]
    )
    if kc == 0 and slot == 0 and step["problem"] == 0:
        rate = min(1.0, rate + rules.effective_problem)
    known = state["strength"] >= 0.5
    if known and np.random.random() < rules.forget:
        state["strength"] = 0.0
    elif rules.streaks > 0 and np.random.random() < rules.streaks:
        state["strength"] = 1.0 * (np.random.random() < state["prior"])
    elif rules.gradual:
        state["strength"] += (1 - state["strength"]) * rate
    elif np.random.random() < rate:
        state["strength"] = 1.0
    state["done"] += 1
    state["streak"] = state["streak"] + 1 if step["correct"] else 0
    step["opportunity"][slot] = state["done"]
    step["known"][slot], step["prior"][slot], step["learn"][slot] = known, state["prior"], rate
    step["learned"][slot] = not known and state["strength"] >= 0.5


@compiled
def _least_seen(views: NDArray[np.int64], out_of_turn: float) -> int:
    """The first of the problems that were shown least, or out of turn a random one of them."""
    if out_of_turn < 1 and np.random.random() >= out_of_turn:
        return int(views.argmin())
    fewest = views.min()
    while True:
        problem = np.random.randint(len(views))
        if views[problem] == fewest:
            return problem


@compiled
def _normal(sd: float) -> float:
    """Draws nothing if the SD is 0, so that an unused option leaves a seed's log as it is."""
    return sd * np.random.standard_normal() if sd > 0 else 0.0


@compiled
def _shifted(chance: float, log_odds: float) -> float:
    odds = chance / (1 - chance) * np.exp(log_odds)
    return float(odds / (1 + odds))
