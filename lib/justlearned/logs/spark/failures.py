"""Turns the errors that an engine raises while it reads into messages."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import unquote

from justlearned.engines.failures import is_engine_error
from justlearned.errors import JustLearnedError
from justlearned.logs.files.sources import Source, unreadable

_OURS = re.compile(r"JustLearnedError: (.+)")
_FAILED_FILE = re.compile(r"(?:while reading file|footer for file:?) (\S+?)\.?\s")
_CAUSE = re.compile(r"^(?:Caused by)?: [\w.$]+(?:Exception|Error): (.+)", re.MULTILINE)
_BAD_VALUE = re.compile(
    r"\[(?:CAST_INVALID_INPUT|DIVIDE_BY_ZERO|CANNOT_PARSE\w+)\] (.+?)\. "
    r"|(Cannot cast .+|[Dd]ivide by zero)"
)
_NO_ACCESS = re.compile(
    r"No FileSystem for scheme \S+|Class \S+FileSystem not found|AccessDenied.*|Permission denied"
    r"|\[(?:PATH_NOT_FOUND|CANNOT_MERGE_SCHEMAS|UNABLE_TO_INFER_SCHEMA|PARQUET_TYPE_\w+)\] [^\n]+"
    r"|The length of \S+ is \d+, which exceeds the max length allowed: \d+"
)


@contextmanager
def reading(sources: Sequence[Source]) -> Iterator[None]:
    """Put this around whatever makes the engine read `sources`. Other errors pass through."""
    try:
        yield
    except Exception as error:
        if is_engine_error(error) and (message := _explain(str(error), sources)):
            raise message from None
        raise


def _explain(trace: str, sources: Sequence[Source]) -> JustLearnedError | None:
    if ours := _OURS.search(trace):
        return JustLearnedError(ours[1])
    if file := _FAILED_FILE.search(trace):
        causes = _CAUSE.findall(trace)
        cause = causes[-1] if causes else "it is cut short, damaged or gone"
        return unreadable(re.sub("^file:/+", "/", unquote(file[1])), cause[:200])
    if value := _BAD_VALUE.search(trace):
        return JustLearnedError(
            f"A value in the log could not be worked out: {value[1] or value[2]}. If input.where "
            "converts a column, use try_cast there."
        )
    if access := _NO_ACCESS.search(trace):
        names = sources[0].name + (" and the other logs" if len(sources) > 1 else "")
        return JustLearnedError(
            f"Spark cannot read {names}: {access[0][:200]}. Check the path, and that this "
            "Spark has the connector and the rights for it."
        )
    return None
