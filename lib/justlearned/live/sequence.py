"""Places each arriving row among a student's actions and steps, as the batch roll-up does."""

import marshal
from typing import Any

from justlearned.errors import JustLearnedError
from justlearned.logs.actions import ORDER, starts_a_step
from justlearned.logs.choices.duplicates import CLOCK_SLACK, refuse_shared_ids, refuse_tied_orders

Data = dict[str, Any]


def admit(student: Data, action: Data, duplicates: str | None) -> bool:
    """False for a row that adds nothing. Raises, changing nothing, for one out of order."""
    place = [action[name] for name in ORDER if action[name] is not None]
    now = {"place": place, "id": action["action_id"], "kcs": action["kcs"]}
    now["answer"], last = [action["outcome"], action["problem"]], student["last"]
    earlier = student.get("ids", {}).get(now["id"])
    if last and place and place < last["place"] and not earlier:
        raise _out_of_order(action)
    if last and last["id"] is not None and last["id"] == now["id"]:
        is_repeat = "undo" not in last or set(action["kcs"]) <= set(last["kcs"])
        if not duplicates:
            _refuse_doubtful_copy(last, now, CLOCK_SLACK if action["time"] else 0, is_repeat)
        if is_repeat:
            return False
        _take_back(student, action)
        now["kcs"] = action["kcs"]
    elif earlier:
        if not duplicates:
            _refuse_doubtful_copy(earlier, now, CLOCK_SLACK if action["time"] else 0, True)
        if not set(action["kcs"]) <= set(earlier["kcs"]):
            raise _out_of_order(action)
        return False
    elif last and action["is_id_made"] and (place, now["kcs"]) == (last["place"], last["kcs"]):
        now["is_tied"] = True
    if now["id"] is not None and not action["is_id_made"]:  # a made id recurs only in order
        student.setdefault("ids", {})[now["id"]] = dict(now)
    student["last"] = now
    student["n_actions"] += 1
    return True


def _out_of_order(action: Data) -> JustLearnedError:
    return JustLearnedError(
        f"This action of student {action['student_id']} is out of order: it comes before "
        "one already seen. Restore an earlier state and replay, or leave it to `update`."
    )


def _refuse_doubtful_copy(last: Data, now: Data, slack: float, is_repeat: bool) -> None:
    is_later = any(b - a > slack for a, b in zip(last["place"][:1], now["place"], strict=False))
    refuse_shared_ids(is_later or last.get("answer", now["answer"]) != now["answer"])
    refuse_tied_orders(last.get("is_tied", 0), is_repeat)


def note_study(student: Data, action: Data, multi_kc: str) -> None:
    """Each of the trial's KCs counts it, until the student's next step on that KC."""
    place, last = [action[name] for name in ORDER if action[name] is not None], student["last"]
    seen = student.setdefault("trial_ids", {})
    kcs = [kc for kc in own_kcs(action, multi_kc) if kc not in seen.get(action["action_id"], ())]
    if not kcs or (last and last["place"] and not place):
        return
    if last and place < last["place"]:
        raise _out_of_order(action)
    if action["action_id"] is not None:
        seen.setdefault(action["action_id"], []).extend(kcs)
    for kc in kcs:
        state = student["kcs"].setdefault(kc, {"totals": {}})
        state["studies"] = state.get("studies", 0) + 1


def own_kcs(action: Data, multi_kc: str) -> list[str]:
    kcs: list[str] = action["kcs"]
    return ["~~".join(kcs)] if multi_kc == "combine" and kcs else kcs


def place_in_step(student: Data, action: Data, multi_kc: str) -> tuple[int, list[str]]:
    """The number and the KCs of the action's step."""
    own = own_kcs(action, multi_kc)
    started = (student["n_actions"], own)
    if action["grain"] != "step":
        name, seen = _step_name(action), [action["attempt"], action["outcome"]]
        problem = [action["hierarchy"], action["problem"]]
        if action["grain"] == "visit" and student.get("problem") != problem:
            student["problem"], student["steps"] = problem, {}
        if name in student["steps"]:
            number, kcs, *before = student["steps"][name]
            if action["grain"] == "visit" or not starts_a_step(*seen, *before):
                student["steps"][name] = [number, kcs, *seen]
                return number, kcs
        student["steps"][name] = [*started, *seen]
    if action["action_id"] is not None:
        touched = {kc: student["kcs"].get(kc, {"totals": {}}) for kc in own}
        # Ten times as quick as `deepcopy`, for plain data.
        student["last"]["undo"] = marshal.loads(marshal.dumps([student["totals"], touched]))
    return started


def _take_back(student: Data, action: Data) -> None:
    """A step's first action has come again with another KC, so it is redone with them all."""
    student["totals"], touched = student["last"]["undo"]
    student["kcs"] |= touched
    student["n_actions"] -= 1
    student["steps"].pop(_step_name(action), None)
    action["kcs"] = sorted({*action["kcs"], *student["last"]["kcs"]})


def _step_name(action: Data) -> str:
    return "\x1f".join([action["hierarchy"] or "", action["problem"] or "", action["step"] or ""])
