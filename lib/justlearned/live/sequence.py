"""Places each arriving row among a student's actions and steps, as the batch roll-up does."""

import marshal
from typing import Any

from justlearned.errors import JustLearnedError

Data = dict[str, Any]


def admit(student: Data, action: Data) -> bool:
    """False for a row that adds nothing. Raises, changing nothing, for one out of order."""
    place = [each for each in (action["time"], action["sequence"]) if each is not None]
    last = student["last"]
    if last and place and place < last["place"]:
        raise JustLearnedError(
            f"This action of student {action['student_id']} is out of order: it comes before "
            "one already seen. Restore an earlier state and replay, or leave it to `update`."
        )
    if last and last["id"] is not None and last["id"] == action["action_id"]:
        if "undo" not in last or set(action["kcs"]) <= set(last["kcs"]):
            return False
        _take_back(student, action)
    student["last"] = {"place": place, "id": action["action_id"], "kcs": action["kcs"]}
    student["n_actions"] += 1
    return True


def place_in_step(student: Data, action: Data, multi_kc: str) -> tuple[int, list[str]]:
    """The number and the KCs of the action's step."""
    own = ["~~".join(action["kcs"])] if multi_kc == "combine" and action["kcs"] else action["kcs"]
    started = (student["n_actions"], own)
    if action["grain"] != "step":
        name = _step_name(action)
        if action["attempt"] != 1 and name in student["steps"]:
            number, kcs = student["steps"][name]
            return number, kcs
        student["steps"][name] = started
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
