"""Takes erased students' rows out of a batch as it is read, so that they reach no storage."""

import re
from collections.abc import Container

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from justlearned.logs.columns import encoded
from justlearned.logs.files.text import SEPARATORS
from justlearned.logs.reasons import UNSURE_OF_STUDENT
from justlearned.logs.values.names import tidy

_PLACE = ("source", "file_number", "position")
_cells = re.compile(f'[^{SEPARATORS}"]+').findall


def without_erased(rows: pa.RecordBatch, erased: Container[str]) -> pa.RecordBatch:
    """Such a row keeps only its place, and gets the status `erased`."""
    codes, students = encoded(rows["student_id"])
    goes = np.array([bool(it) and tidy(it) in erased for it in students.to_pylist()])[codes]
    for row in np.flatnonzero(pc.is_in(rows["reason"], pa.array(UNSURE_OF_STUDENT))):
        goes[row] |= any(tidy(cell) in erased for cell in _cells(rows["text"][row].as_py()))
    blanked = rows.take(pa.array(np.arange(len(rows)), mask=goes))
    columns = {name: (rows if name in _PLACE else blanked)[name] for name in rows.schema.names}
    return pa.record_batch(columns | {"status": blanked["status"].fill_null("erased")})
