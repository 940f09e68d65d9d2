"""What each exported column means."""

from collections.abc import Mapping

from pyspark.sql import DataFrame

from justlearned.tables.catalog import TABLES
from justlearned.tables.declaration import Field, Rows, Table
from justlearned.tables.frames import EXTRA_MEANING
from justlearned.tables.runs import RUNS

DECLARED = TABLES | {RUNS.name: RUNS}
CODEBOOK = Table(
    "codebook",
    "exported column",
    ("table", "column"),
    (
        Field("table", "string", "The table, which names its file or sheet."),
        Field("one_row_per", "string", "What a row of that table stands for."),
        Field("column", "string", "The column."),
        Field("type", "string", "Its SQL type. Outside Parquet, arrays and maps are JSON."),
        Field("meaning", "string", "What it holds."),
    ),
)


def codebook(tables: Mapping[str, DataFrame]) -> Rows:
    rows = []
    for name, frame in tables.items():
        declared = DECLARED[name]
        meanings = {field.name: field.meaning for field in declared.fields}
        for column, kind in frame.dtypes:
            cells = (name, declared.row, column, kind, meanings.get(column, EXTRA_MEANING))
            rows.append(dict(zip(CODEBOOK.names, cells, strict=True)))
    return rows
