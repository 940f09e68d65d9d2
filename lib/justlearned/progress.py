"""Shows the stages as they run: one line each on a terminal, timestamped lines in a job's log."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _OnTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        end = "" if getattr(record, "unfinished", False) else "\n"
        print(f"\r\x1b[K{record.getMessage()}", end=end, file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator[None]:
    handler: logging.Handler = _OnTerminal()
    if not sys.stderr.isatty():
        handler = logging.StreamHandler(sys.stderr)
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger = logging.getLogger("justlearned")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
