"""Finds a log's steps once, and gives each its KCs under every KC model."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from justlearned.logs.actions import find_actions, find_steps
from justlearned.logs.columns import encoded
from justlearned.logs.reader import fields_of

TAGGED = "model int, student bigint, step_number bigint, kc bigint, correct int"
UNTAGGED = 0
"""The `kc` of a step that only other models tag. The rest are hashes."""


def tag_steps(rows: pa.Table, keys: list[str], grain: str, multi_kc: str) -> pa.Table:
    """From some whole students' graded rows."""
    rows = rows.take(np.lexsort([rows[name].to_numpy() for name in ("position", "file_number")]))
    fields, kept = fields_of(rows.select(keys)), rows["kept"].combine_chunks()
    actions = find_actions(fields, np.ones(len(rows), bool))
    by_model = {}
    for model in kept[0].values.field(0).to_pylist():
        kcs = encoded(pc.map_lookup(kept, pa.scalar(model), "first"))
        by_model[int(model)] = find_steps({**fields, "kc": kcs}, actions, grain, multi_kc)

    tagged_by_any = np.unique(np.concatenate([steps.rows for steps in by_model.values()]))
    place = np.zeros(len(rows), np.int64)
    place[actions.rows] = np.arange(len(actions.rows))
    student, correct = _hashes(fields["student_id"].objects()), fields["outcome"].equals("correct")
    parts = []
    for model, steps in by_model.items():
        untagged = np.setdiff1d(tagged_by_any, steps.rows)
        at = np.append(steps.rows, untagged)
        columns = {
            "model": np.full(len(at), model, np.int32),
            "student": student[at],
            "step_number": place[at],
            "kc": np.append(_hashes(steps.kcs)[steps.kc], np.full(len(untagged), UNTAGGED)),
            "correct": correct[at].astype(np.int32),
        }
        parts.append(pa.table(columns))
    return pa.concat_tables(parts)


def _hashes(names: "np.ndarray | list[str]") -> np.ndarray:
    return hash_array(np.array(names, object)).view(np.int64)
