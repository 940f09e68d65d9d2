"""Reads logs as a run does, for the tests of the readers."""

from justlearned.logs.accounting import check_rows, count_rows, mark_duplicates
from justlearned.logs.failures import reading
from justlearned.logs.reading import read_log
from justlearned.logs.sources import list_sources
from justlearned.settings.input import InputSettings


def open_log(spark, *logs, **settings):
    return read_log(spark, list_sources(spark, logs), InputSettings(**settings))


def rows_of(spark, *logs, **settings):
    """Every row in source order, with `time` in seconds since 1970."""
    rows = open_log(spark, *logs, **settings).rows
    found = rows.selectExpr("* EXCEPT (time)", "unix_micros(time) / 1e6D AS time").collect()
    return sorted((row.asDict() for row in found), key=lambda r: (r["file_number"], r["position"]))


def ingest(spark, *logs, **settings):
    """The used rows and the counts, once the checks have passed."""
    sources = list_sources(spark, logs)
    log = read_log(spark, sources, InputSettings(**settings))
    with reading(sources):
        staged = (mark_duplicates(log.rows) if log.has_identity else log.rows).localCheckpoint()
    counts = count_rows(staged)
    check_rows(counts, log.settings)
    return staged.where("status = 'used'"), counts


def column(rows, name):
    return [row[name] for row in rows]


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path
