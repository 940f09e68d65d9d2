"""Makes DataFrames that match a table's declaration."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.tables.declaration import Field, Rows, Table, arrow_type

EXTRA_MEANING = "Carried through from the log."
MARK = "justlearned"
"""A key in each column's metadata, by which our tables are told from anyone else's."""


def frame_of(
    spark: SparkSession, table: Table, rows: Iterable[Mapping[str, Any]] = ()
) -> DataFrame:
    """A few rows from the driver. Through Arrow, which starts no Python worker."""
    listed = list(rows)
    nothing = spark.range(0).select(*map(_null, table.fields))
    if not listed:
        return nothing
    arrow_types = pa.schema((field.name, arrow_type(field.type)) for field in table.fields)
    return spark.createDataFrame(pa.Table.from_pylist(listed, arrow_types), nothing.schema)


def rows_in(frame: DataFrame) -> Rows:
    return list(frame.toArrow().to_pylist())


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
        F.col(quoted(name)).alias(name, metadata={"comment": EXTRA_MEANING}) for name in extra
    )
    return frame.select(*declared, *carried)


def with_nulls(frame: DataFrame, fields: Iterable[Field]) -> DataFrame:
    """Adds the columns that the frame lacks, as nulls.

    Engines leave such constants out of shuffles and sorts, where a stored null costs nearly as much
    as a value.
    """
    present = set(frame.columns)
    absent = (field for field in fields if field.name not in present)
    return frame.select("*", *map(_null, absent))


def _null(field: Field) -> Column:
    """Not as SQL, since Sail never frees the 18 kB that it takes to parse an expression."""
    return F.lit(None).cast(field.type).alias(field.name)


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
