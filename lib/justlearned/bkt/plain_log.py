"""The sequences of answers in a pandas log."""

import numpy as np
import pandas as pd

from justlearned.bkt.practice import Practice, run_starts
from justlearned.errors import JustLearnedError
from justlearned.kernels.prefix_tree import Sequences
from justlearned.logs.columns import as_text, codes_of, from_pandas, sorted_by
from justlearned.logs.frames import frame_steps
from justlearned.settings import Settings


def from_plain_log(frame: pd.DataFrame, settings: Settings) -> Practice:
    fields, (rows, kc, kcs, _) = frame_steps(frame, settings.input)
    if not len(rows):
        raise JustLearnedError("The frame has no graded step with a KC: there is nothing to fit.")
    student = codes_of(fields, rows, "student_id")
    order = sorted_by(kc, student)
    rows, kc = rows[order], kc[order]
    starts = run_starts(kc, student[order])
    kc_starts = run_starts(kc[starts[:-1]])
    correct = fields["outcome"].equals("correct")[rows].astype(np.int8)
    classes = {}
    for name in settings.bkt.class_columns:
        if name not in fields and name not in frame:
            raise JustLearnedError(f"The frame has no column {name!r}, which a setting names.")
        codes, values = fields[name] if name in fields else as_text(from_pandas(frame[name]))
        classes[name] = pd.Categorical([str(it or "") for it in values.to_pylist()])[codes[rows]]
    return Practice(
        [kcs[code] for code in kc[starts[kc_starts[:-1]]]],
        Sequences(correct, starts, np.ones(len(starts) - 1, np.int64), kc_starts),
        classes,
    )
