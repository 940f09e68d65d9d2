"""Makes sure that Ctrl-C ends a command.

An interrupt that lands inside gRPC can leave its lock held, and tidying up would then wait for
ever. To stop without tidying up is as safe as any kill.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

MESSAGE = "\njustlearned: interrupted. The last complete run is unchanged."
SECONDS_TO_TIDY_UP = 20


@contextmanager
def ending_on_ctrl_c() -> Iterator[None]:
    is_ours_to_handle = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if is_ours_to_handle:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(MESSAGE) from None
    finally:
        if is_ours_to_handle:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(*_: object) -> None:
    deadline = threading.Timer(SECONDS_TO_TIDY_UP, _stop_at_once)
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def _stop_at_once() -> None:
    print(MESSAGE, file=sys.stderr, flush=True)
    os._exit(1)
