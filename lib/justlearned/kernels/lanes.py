"""A numba type for eight doubles side by side, so that one pass follows eight sets of parameters.

Compiled code writes plain arithmetic, and gets SIMD instructions on any processor. A number beside
lanes is repeated in each. A comparison gives 1 or 0 per lane, and `if` asks whether any is not 0.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from justlearned.kernels.arrays import Floats

WIDTH = 8

type Lanes = Any
"""Lanes, or in most functions just as well one float."""

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_ZEROS = ir.Constant(_VECTOR, [0.0] * WIDTH)
_ONES = ir.Constant(_VECTOR, [1.0] * WIDTH)


def lane_rows(*shape: int) -> Floats:
    """Zeroed rows of lanes, each within one cache line."""
    room = np.zeros((math.prod(shape) + 1) * WIDTH)
    first = -room.ctypes.data // room.itemsize % WIDTH
    return room[first : first - WIDTH].reshape(*shape, WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType()


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    def repeated(number: Any) -> Any:
        first = builder.insert_element(_ZEROS, number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return [
        value if kind == _LANES else repeated(context.cast(builder, value, kind, types.float64))
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _define(function: Any, arity: int, emit: Callable[..., Any], result: Any = _LANES) -> None:
    """Teach numba `function` on lanes. `emit` takes LLVM's builder and the operands."""

    def typed(first: Any, second: Any = None) -> Any:
        return result if _LANES in (first, second) else None

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_vectors(context, builder, signature, values))

    type_callable(function)(lambda _: typed)
    mixed = [(_LANES, types.Number), (types.Number, _LANES)] if arity == 2 else []
    for operands in [(_LANES,) * arity, *mixed]:
        lower_builtin(function, *operands)(lowered)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), _ONES, _ZEROS)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def _any_lane(builder: Any, value: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("!=", value, _ZEROS), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _logarithm(builder: Any, value: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.log.v{WIDTH}f64")
    return builder.call(function, [value])


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), 2, _arithmetic(_instruction))
    _define(getattr(operator, f"i{_name}"), 2, _arithmetic(_instruction))
_define(operator.lt, 2, _comparison("<"))
_define(operator.gt, 2, _comparison(">"))
_define(min, 2, _extreme("<"))
_define(max, 2, _extreme(">"))
_define(math.log, 1, _logarithm)
_define(bool, 1, _any_lane, types.boolean)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    first = builder.gep(data, [builder.mul(values[1], values[1].type(WIDTH))])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _holds_lanes(array: Any) -> bool:
    return bool(array.layout == "C" and array.dtype == types.float64)


def _load(_: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8, typ=_VECTOR)

    return (_LANES(array, types.intp), emit) if _holds_lanes(array) else None


def _store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.void(array, types.intp, _LANES), emit) if _holds_lanes(array) else None


def _spread(_: Any, number: Any) -> Any:
    return _LANES(types.float64), lambda *call: _vectors(*call)[0]


def _where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask, *choices = _vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("!=", mask, _ZEROS), *choices)

    return _LANES(condition, chosen, otherwise), emit


def _total(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Halves are added in a fixed order, so every processor rounds alike.
        sums, half = values[0], WIDTH // 2
        while half:
            swapped = ir.VectorType(ir.IntType(32), WIDTH)([lane ^ half for lane in range(WIDTH)])
            sums, half = builder.fadd(sums, builder.shuffle_vector(sums, sums, swapped)), half // 2
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(_LANES), emit


load = intrinsic(_load)
"""load(array, row): a row of an array that is WIDTH wide."""
store = intrinsic(_store)
"""store(array, row, lanes): the reverse."""
spread = intrinsic(_spread)
"""spread(number): the number in every lane."""
where = intrinsic(_where)
"""where(condition, chosen, otherwise): a choice per lane."""
total = intrinsic(_total)
"""total(lanes): their sum."""
