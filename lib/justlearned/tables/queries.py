"""Read-only SQL over a run's tables, by their names."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from justlearned.engines.choice import engine_of
from justlearned.engines.engine import NeedsSparkError
from justlearned.errors import JustLearnedError
from justlearned.tables.catalog import TABLES
from justlearned.tables.frames import EXTRA_MEANING
from justlearned.tables.results import Results
from justlearned.tables.runs import RUNS

_LIST = re.compile(r"SHOW\s+TABLES", re.IGNORECASE)
_DESCRIBE = re.compile(r"DESC(?:RIBE)?\s+(?:TABLE\s+)?(\w+)", re.IGNORECASE)
_WRITES = re.compile(
    r"\b(INSERT|UPDATE|DELETE|MERGE|CREATE|DROP|ALTER|TRUNCATE|VACUUM|OPTIMIZE)\b", re.I
)
_READ_ONLY = "Give one query in Spark SQL, such as a SELECT: the tables are read-only."


def create_views(results: Results, names: Iterable[str] | None = None) -> None:
    """Make the tables, or those named, temporary views of the session, as `%sql` cells need."""
    for name in results.names if names is None else names:
        results.table(name.lower()).createOrReplaceTempView(name)


def query(results: Results, text: str) -> DataFrame:
    """Run a query, `SHOW TABLES` or `DESCRIBE name`. Anything that could write is refused."""
    spark, text = results.spark, text.strip().rstrip(";").strip()
    if _LIST.fullmatch(text):
        return spark.sql(f"SELECT explode(array{tuple(results.names)}) AS name")
    if described := _DESCRIBE.fullmatch(text):
        name = described[1].lower()
        types, declared = results.table(name).dtypes, TABLES.get(name, RUNS).fields
        meanings = {field.name: field.meaning for field in declared}
        rows = [(column, kind, meanings.get(column, EXTRA_MEANING)) for column, kind in types]
        return spark.createDataFrame(rows, "col_name string, data_type string, comment string")
    if re.fullmatch(r"[\w.`]*", text):
        raise JustLearnedError(_READ_ONLY)
    # Opening a Delta table takes Spark a second, so open only those that the query may mean.
    create_views(results, {it for it in re.findall(r"\w+", text) if it.lower() in results.names})
    with explaining(results, text):
        sql = engine_of(spark).in_dialect(text)
        # Only a query can stand inside brackets, so this refuses every other statement.
        spark.sql(f"SELECT 1 FROM (\n{sql}\n) AS query").columns  # noqa: B018
        return spark.sql(sql)


@contextmanager
def explaining(results: Results, text: str) -> Iterator[None]:
    """Turns the query's errors into messages. Some come only when its rows are fetched."""
    try:
        yield
    except (PySparkException, NeedsSparkError) as error:
        if _WRITES.search(text):
            raise JustLearnedError(_READ_ONLY) from None
        if isinstance(error, NeedsSparkError):
            raise
        raise JustLearnedError(_explained(str(error), text, results)) from None


def _explained(error: str, text: str, results: Results) -> str:
    cause = re.split(r"\s*(?:SQLSTATE|\n| expected )", error.strip())[0]
    cause = re.sub(r"^.*?\[[A-Z_.]+\] ", "", cause)[:300].rstrip(".;")
    if "TABLE_OR_VIEW_NOT_FOUND" in error:
        return f"{cause.partition('. ')[0]}. The tables are: {', '.join(results.names)}."
    if re.search("(divide|division) by zero", error, re.IGNORECASE):
        return "The query divides by zero. Write a / nullif(b, 0) to get null there."
    names = re.findall(r'Identifier\("(.*?)"\)', cause)
    if names:
        columns = {name for table in TABLES.values() for name in table.names}
        near = "".join(f", but there is {it}" for it in get_close_matches(names[-1], columns, 1))
        cause = f"There is no column {'.'.join(names)}{near}"
    elif re.search('No field named .*"#|AggregateFunction', cause):
        cause = "It can order by an aggregate only under a name from the SELECT"
    # Only Spark knows GROUP BY ALL, and lets a SELECT read its own aliases, which occur twice.
    if not names or names[-1].lower() == "all" or text.count(names[-1]) > 1:
        doubt = f"The embedded engine cannot run this query. {cause}. As it stands, the query"
        engine_of(results.spark).require_spark(doubt)
    remedy = _READ_ONLY if "PARSE_" in error else "`DESCRIBE name` lists a table's columns."
    return f"{cause}. {remedy}"
