"""Gives a table that an earlier format stored the columns that it has today."""

from pyspark.sql import DataFrame

from justlearned.settings import Settings
from justlearned.tables.declaration import Table
from justlearned.tables.frames import quoted, with_nulls


def up_to_date(stored: DataFrame, table: Table, settings: Settings) -> DataFrame:
    """Stored values stay as they are. A new column is null, unless the old ones settle it.

    This goes by a table's columns, not by `format_version`: a command rewrites only the tables that
    it changes, so one destination can hold tables of two formats.
    """
    columns = stored.columns
    if set(table.names) <= set(columns):
        return stored
    if table.name == "curves" and "mastered" not in columns:
        at_end = f"n_correct > 0 AND final_knowledge >= {settings.curves.mastery!r}D"
        stored = stored.selectExpr("*", f"{at_end} AS mastered")
    carried = (quoted(name) for name in columns if name not in table.names)
    return with_nulls(stored, table.fields).select(*table.names, *carried)
