"""The steps of a pandas log: as sequences of answers to fit, or as a frame to trace."""

import numpy as np
import pandas as pd

from justlearned.bkt.practice import Practice, run_starts
from justlearned.errors import JustLearnedError
from justlearned.kernels.prefix_tree import Sequences
from justlearned.logs.actions import Steps
from justlearned.logs.columns import Fields, as_text, codes_of, from_pandas, sorted_by
from justlearned.logs.frames import frame_steps
from justlearned.settings import Settings


def from_plain_log(frame: pd.DataFrame, settings: Settings) -> Practice:
    fields, (rows, kc, kcs, _) = _read(frame, settings)
    student = codes_of(fields, rows, "student_id")
    order = sorted_by(kc, student)
    rows, kc = rows[order], kc[order]
    starts = run_starts(kc, student[order])
    kc_starts = run_starts(kc[starts[:-1]])
    correct = fields["outcome"].equals("correct")[rows].astype(np.int8)
    return Practice(
        [kcs[code] for code in kc[starts[kc_starts[:-1]]]],
        Sequences(correct, starts, np.ones(len(starts) - 1, np.int64), kc_starts),
        {name: _classes(frame, fields, name)[rows] for name in settings.bkt.class_columns},
    )


def plain_steps(frame: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """As `trace_steps` takes them. The index is the place in `frame` of each one's first action."""
    fields, (rows, kc, kcs, _) = _read(frame, settings)
    classes = (_classes(frame, fields, name)[rows] for name in settings.bkt.class_columns)
    columns = {
        "student_id": fields["student_id"].objects()[rows],
        "kc": np.array(kcs, object)[kc],
        "step_number": np.arange(len(rows)),
        "correct": fields["outcome"].equals("correct")[rows].astype(np.int8),
        **{f"class_{at}": values for at, values in enumerate(classes)},
    }
    return pd.DataFrame(columns, rows)


def _read(frame: pd.DataFrame, settings: Settings) -> tuple[Fields, Steps]:
    fields, steps = frame_steps(frame, settings.input)
    if not len(steps.rows):
        raise JustLearnedError("The frame has no graded step with a KC: nothing to fit or trace.")
    return fields, steps


def _classes(frame: pd.DataFrame, fields: Fields, name: str) -> pd.Categorical:
    if name not in fields and name not in frame:
        raise JustLearnedError(f"The frame has no column {name!r}, which a setting names.")
    codes, values = fields[name] if name in fields else as_text(from_pandas(frame[name]))
    return pd.Categorical([str(it or "") for it in values.to_pylist()])[codes]
