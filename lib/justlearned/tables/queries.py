"""Read-only SQL over a run's tables, by their names."""

import re
from collections.abc import Iterable

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame

from justlearned.errors import JustLearnedError
from justlearned.tables.results import Results

_LIST = re.compile(r"SHOW\s+TABLES", re.IGNORECASE)
_DESCRIBE = re.compile(r"DESC(?:RIBE)?\s+(?:TABLE\s+)?\w+", re.IGNORECASE)


def create_views(results: Results, names: Iterable[str] | None = None) -> None:
    """Make the tables, or those named, temporary views of the session, as `%sql` cells need."""
    for name in results.names if names is None else names:
        results.table(name).createOrReplaceTempView(name)


def query(results: Results, text: str) -> DataFrame:
    """Run a query, `SHOW TABLES` or `DESCRIBE name`. Anything that could write is refused."""
    spark, text = results.spark, text.strip().rstrip(";").strip()
    if _LIST.fullmatch(text):
        return spark.sql(f"SELECT explode(array{tuple(results.names)}) AS name")
    if re.fullmatch(r"[\w.`]*", text):  # Spark would take `DESCRIBE QUERY word` to mean a column
        raise JustLearnedError('Give one query, such as "SELECT * FROM kc_summary".')
    # Opening a Delta table takes about a second, so open only those that the query may mean.
    create_views(results, set(re.findall(r"\w+", text.lower())) & set(results.names))
    try:
        if not _DESCRIBE.fullmatch(text):
            spark.sql(f"DESCRIBE QUERY {text}").collect()  # Spark's grammar takes only a query here
        return spark.sql(text)
    except AnalysisException as error:
        raise JustLearnedError(_explained(error, results.names)) from None


def _explained(error: AnalysisException, names: list[str]) -> str:
    cause = re.split(r"\s*(?:SQLSTATE|\n)", str(error).strip())[0]
    cause = re.sub(r"^\[[\w.]+\] ", "", cause).rstrip(".;")
    if isinstance(error, ParseException):
        return f"{cause}. Give one query in Spark SQL, such as a SELECT: the tables are read-only."
    if error.getCondition() == "TABLE_OR_VIEW_NOT_FOUND":
        return f"{cause.partition('. ')[0]}. The tables are: {', '.join(names)}."
    return f"{cause}. `DESCRIBE name` lists a table's columns."
