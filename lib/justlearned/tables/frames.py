"""Makes DataFrames that match a table's declaration."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from justlearned.tables.declaration import Table

Keep = Callable[[str, DataFrame], DataFrame]
"""Computes a frame once, under a name, and returns it for further reading."""

MARK = "justlearned"
"""A key in each column's metadata, by which our tables are told from anyone else's."""


def recompute(_name: str, frame: DataFrame) -> DataFrame:
    """The `Keep` that stores nothing: each reader computes the frame again."""
    return frame


def frame_of(
    spark: SparkSession, table: Table, rows: Iterable[Mapping[str, Any]] = ()
) -> DataFrame:
    """A few rows from the driver. Through Arrow, which starts no Python worker."""
    schema = StructType.fromDDL(table.ddl)
    assert isinstance(schema, StructType)
    arrow = pa.Table.from_pylist(list(rows), schema=to_arrow_schema(schema))
    return spark.createDataFrame(arrow, schema)


def conform(frame: DataFrame, table: Table, extra: Sequence[str] = ()) -> DataFrame:
    """The declared columns, in order, typed and commented, then any extra ones."""
    if missing := sorted(set(table.names) - set(frame.columns)):
        raise ValueError(f"The rows for {table.name} lack these columns: {', '.join(missing)}")
    declared = (
        F.col(field.name)
        .cast(field.type)
        .alias(field.name, metadata={"comment": field.meaning, MARK: True})
        for field in table.fields
    )
    carried = (
        F.col(quoted(name)).alias(name, metadata={"comment": "Carried through from the log."})
        for name in extra
    )
    return frame.select(*declared, *carried)


def with_nulls(frame: DataFrame, table: Table) -> DataFrame:
    """Adds the declared columns that the frame lacks, as nulls."""
    present = set(frame.columns)
    absent = (field for field in table.fields if field.name not in present)
    return frame.selectExpr("*", *(f"CAST(null AS {f.type}) AS {f.name}" for f in absent))


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
