"""Makes DataFrames that match a table's declaration."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.tables.declaration import Field, Table, arrow_type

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
    listed = list(rows)
    nothing = spark.range(0).selectExpr(*(f"CAST(null AS {f.type}) {f.name}" for f in table.fields))
    if not listed:
        return nothing
    arrow_types = pa.schema((field.name, arrow_type(field.type)) for field in table.fields)
    return spark.createDataFrame(pa.Table.from_pylist(listed, arrow_types), nothing.schema)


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


def with_nulls(frame: DataFrame, fields: Iterable[Field]) -> DataFrame:
    """Adds the columns that the frame lacks, as nulls."""
    present = set(frame.columns)
    absent = (field for field in fields if field.name not in present)
    return frame.selectExpr("*", *(f"CAST(null AS {f.type}) AS {f.name}" for f in absent))


def blanked(
    frame: DataFrame, types: Sequence[tuple[str, str]], empty: Collection[str]
) -> DataFrame:
    """The columns of `types`, with constant nulls for the `empty` ones.

    Spark then drops those from every shuffle and sort, where a null costs nearly what a value does.
    """
    return frame.selectExpr(
        *(
            f"CAST(null AS {kind}) AS {quoted(name)}" if name in empty else quoted(name)
            for name, kind in types
        )
    )


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
