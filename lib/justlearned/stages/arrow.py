"""Between the Arrow tables of a grouped UDF and the flat arrays of a kernel."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from justlearned.kernels.arrays import Floats, Indices
from justlearned.tables.declaration import Table, arrow_type


def codes(rows: pa.Table, *names: str) -> Indices:
    """A number from 0 for each row, equal where the rows agree in these columns."""
    combined = np.zeros(len(rows), np.int64)
    for name in names:
        encoded = rows[name].combine_chunks().dictionary_encode()
        combined = combined * len(encoded.dictionary) + encoded.indices.to_numpy()
    if len(names) == 1:
        return combined
    return np.asarray(pa.array(combined).dictionary_encode().indices, np.int64)


def floats(rows: pa.Table, name: str) -> Floats:
    """With NaN for null."""
    return np.array(rows[name].to_numpy(), np.float64)


def rows_of(table: Table, columns: "Mapping[str, Any] | pd.DataFrame") -> pa.Table:
    """The declared columns in their declared types, with null for NaN."""
    return pa.table(
        {
            field.name: pa.array(columns[field.name], from_pandas=True).cast(arrow_type(field.type))
            for field in table.fields
        }
    )
