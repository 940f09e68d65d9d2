"""Reads a pandas frame as a log, in this process."""

import logging
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from justlearned.errors import JustLearnedError
from justlearned.logs import accounting, cells
from justlearned.logs.actions import Steps, find_steps
from justlearned.logs.columns import from_pandas
from justlearned.logs.files.head import SAMPLE_ROWS, table_head
from justlearned.logs.files.sources import Source
from justlearned.logs.log import Log, open_log
from justlearned.logs.reader import Rows
from justlearned.logs.reasons import DATE_ORDERS, Reason
from justlearned.settings.input import InputSettings

logger = logging.getLogger("justlearned")


def frame_steps(frame: pd.DataFrame, settings: InputSettings) -> tuple[Rows, Steps]:
    log, rows = _read(frame, settings)
    log.check_kcs(kc for kcs in rows["kcs"].values.to_pylist() for kc in kcs)
    log, actions = log.in_memory(rows, rows.are("used"))
    if n_duplicates := len(actions.duplicates):
        logger.warning("Rows left out as duplicates: %s.", f"{n_duplicates:,}")
    return rows, find_steps(rows, actions, log.grain, settings.multi_kc)


def _read(frame: pd.DataFrame, settings: InputSettings) -> tuple[Log, Rows]:
    """With nowhere to store a rejected row, this refuses the frame for one."""
    if settings.where:
        raise JustLearnedError("input.where is SQL and needs Spark. Filter the frame instead.")
    names, between = list(map(str, frame.columns)), settings.between_kcs
    start = [from_pandas(frame.iloc[:SAMPLE_ROWS, at], between) for at in range(len(names))]
    head = table_head(pa.table(start, names), settings)
    log = open_log({Source("the frame", "frame"): head}, settings)
    reader = log.reader(log.samples[0])
    column = cache(lambda at: from_pandas(frame.iloc[:, at], between))
    whole = cells.of_table(len(frame), column, reader.positions)
    rows = Rows(reader, whole)
    if log.has_open_dates:
        shown = (order for why, order in DATE_ORDERS.items() if rows.reasons().equals(why).any())
        log = log.pinning(date_order=next(shown, None))
        rows = Rows(log.reader(log.samples[0]), whole)
    for reason in Reason if rows.are("rejected").any() else ():
        if len(bad := np.flatnonzero(rows.reasons().equals(reason.text))):
            first = f"row {frame.index[bad[0]]}: {whole.line(bad[0])[:300]}"
            raise JustLearnedError(accounting.about(reason, len(bad), first))
    return log, rows
