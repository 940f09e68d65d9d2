"""The one way in which a function becomes machine code."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache

_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_KERNELS = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, and keep the code on disk where that is possible.

    Division by zero gives inf or NaN, as in NumPy. Call the result from a function of an
    importable module: Spark then sends that by name, and a worker compiles at most once.
    """
    dispatcher = numba.njit(function, error_model="numpy", nogil=True, no_cfunc_wrapper=True)
    if Path(function.__code__.co_filename).is_file():  # in a zip, numba's cache never hits
        with suppress(RuntimeError):  # raised where no cache folder can be written
            dispatcher._cache = _DiskCache(function)
    return cast(Function, dispatcher)


class _DiskCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache fails the call on a full disk, and goes on serving old code after a
    change to a function in another file."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), _KERNELS)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, code)
