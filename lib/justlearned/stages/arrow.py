"""Between the Arrow tables of a grouped UDF and the flat arrays of a kernel."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from justlearned.kernels.arrays import Floats
from justlearned.tables.declaration import Table, arrow_type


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
