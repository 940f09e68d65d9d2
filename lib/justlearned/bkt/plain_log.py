"""The steps of a pandas log: as sequences of answers to fit, or as a frame to trace."""

import numpy as np
import pandas as pd

from justlearned.bkt.practice import Practice, from_steps
from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Indices
from justlearned.logs.actions import Steps
from justlearned.logs.columns import Fields, as_text, codes_of, from_pandas
from justlearned.logs.frames import frame_steps
from justlearned.logs.studies import count_studies
from justlearned.settings import Settings


def from_plain_log(frame: pd.DataFrame, settings: Settings) -> Practice:
    fields, (rows, kc, kcs, _), studies = _read(frame, settings)
    correct = fields["outcome"].equals("correct")[rows].astype(np.int8)
    practice, order = from_steps(kcs, kc, codes_of(fields, rows, "student_id"), correct)
    classes = {it: _classes(frame, fields, it)[rows[order]] for it in settings.bkt.class_columns}
    if studies is not None and settings.bkt.counts_studies:
        practice = practice._replace(studies=studies[order])
    return practice._replace(classes=classes)


def plain_steps(frame: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """As `trace_steps` takes them. The index is the place in `frame` of each one's first action."""
    fields, (rows, kc, kcs, _), studies = _read(frame, settings)
    classes = (_classes(frame, fields, name)[rows] for name in settings.bkt.class_columns)
    columns = {
        "student_id": fields["student_id"].objects()[rows],
        "kc": np.array(kcs, object)[kc],
        "step_number": np.arange(len(rows)),
        "correct": fields["outcome"].equals("correct")[rows].astype(np.int8),
        **{f"class_{at}": values for at, values in enumerate(classes)},
    }
    return pd.DataFrame(columns if studies is None else columns | {"study_trials": studies}, rows)


def _read(frame: pd.DataFrame, settings: Settings) -> tuple[Fields, Steps, Indices | None]:
    fields, steps = frame_steps(frame, settings.input)
    if not len(steps.rows):
        raise JustLearnedError("The frame has no graded step with a KC: nothing to fit or trace.")
    is_all_graded = not fields["outcome"].values.null_count  # which is far quicker to see
    if (
        is_all_graded
        or not (is_study := fields["is_study"].equals(True) & fields.are("used")).any()
    ):
        return fields, steps, None
    return fields, steps, count_studies(fields, is_study, steps, settings.input.multi_kc)


def _classes(frame: pd.DataFrame, fields: Fields, name: str) -> pd.Categorical:
    if name not in fields and name not in frame:
        raise JustLearnedError(f"The frame has no column {name!r}, which a setting names.")
    codes, values = fields[name] if name in fields else as_text(from_pandas(frame[name]))
    return pd.Categorical([str(it or "") for it in values.to_pylist()])[codes]
