"""The one way in which a function becomes machine code."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first call, and keep the code on disk where that is possible.

    Division by zero gives inf or NaN, as in NumPy, which lets loops use SIMD. Call the result from
    a function of an importable module: Spark then sends it by name, and a worker compiles it once.
    """
    dispatcher = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True)
    # Numba's cache never hits for a module in a zip, and fails the call if its folder is unusable.
    if Path(function.__code__.co_filename).is_file():
        with suppress(RuntimeError):  # raised where no cache folder can be written
            dispatcher.enable_caching()
    return cast(Function, dispatcher)
