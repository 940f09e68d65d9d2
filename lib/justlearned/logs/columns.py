"""A column held as its distinct values, so that each is worked on once."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from justlearned.kernels.arrays import Indices

Mask = NDArray[np.bool_]


class Column(NamedTuple):
    codes: Indices
    """Each row's place in `values`."""
    values: pa.Array

    def array(self) -> pa.Array:
        return self.values.take(self.codes)

    def numbers(self) -> NDArray[np.float64]:
        """With NaN for null."""
        return np.array(self.values.to_numpy(zero_copy_only=False), float)[self.codes]

    def objects(self) -> NDArray[np.object_]:
        return np.array(self.values.to_pylist(), object)[self.codes]

    def equals(self, value: object) -> Mask:
        same = self.values.is_null() if value is None else pc.equal(self.values, value)
        return np.asarray(same.fill_null(False))[self.codes]

    def distinct(self) -> "Column":
        """With one code for each value. Parsing can leave two, as when 1 and 1.0 are read."""
        places, values = encoded(self.values)
        return self if len(values) == len(self.values) else Column(places[self.codes], values)


Fields = Mapping[str, Column]
"""Columns of `transactions`, by name."""


def encoded(array: pa.Array) -> Column:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    found = pc.dictionary_encode(array, null_encoding="encode")
    return Column(found.indices.to_numpy().astype(np.int64), found.dictionary)


def joint_codes(first: Indices, *others: Indices) -> Indices:
    """A number for each combination of some codes."""
    for other in others:
        first = encoded(pa.array(first * (other.max(initial=0) + 1) + other)).codes
    return first


def codes_of(fields: Fields, rows: Indices, *names: str) -> Indices:
    """Equal where `rows` agree in those of these fields that the log has."""
    return joint_codes(*(fields[name].distinct().codes[rows] for name in names if name in fields))


def sorted_by(*keys: Indices) -> Indices:
    """A stable order. NumPy sorts keys of up to 16 bits by radix, several times faster."""
    return np.lexsort(
        [key.astype(np.min_scalar_type(key.max(initial=0))) for key in reversed(keys)]
    )


def combine(function: Callable[..., Any], inputs: Fields, kind: pa.DataType) -> Column:
    """Calls `function`, by keyword, once for each combination of values that the inputs hold."""
    columns = [column.distinct() for column in inputs.values()]
    codes = joint_codes(*(column.codes for column in columns))
    a_row_of = np.zeros(codes.max(initial=-1) + 1, np.int64)
    a_row_of[codes] = np.arange(len(codes))
    values = zip(*(it.values.take(it.codes[a_row_of]).to_pylist() for it in columns), strict=True)
    return Column(
        codes, pa.array([function(**dict(zip(inputs, it, strict=True))) for it in values], kind)
    )


def spelt(value: object, between: str = "~~") -> str:
    """A value as a file would spell it. A list's items have `between` between them."""
    if isinstance(value, float | Decimal) and abs(float(value)) < 2**53 and value % 1 == 0:
        return str(int(value))  # data frames make floats of whole numbers that have gaps
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return between.join(map(spelt, value))
    text = "" if value is None else str(value)
    return "" if text in ("<NA>", "NaT") else text


def from_pandas(column: Iterable[object], between: str = "~~") -> pa.Array:
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        array = pa.array(column, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    # It holds values of several types, or of one that Arrow cannot spell.
    return pa.array(
        [spelt(value, between).encode(errors="replace") for value in column], pa.string()
    )


def as_text(array: pa.Array, between: str = "~~") -> Column:
    """Any column as a file would spell it, with no spaces around a cell, and no nulls."""
    is_odd = isinstance(array.type, pa.BaseExtensionType) or pa.types.is_null(array.type)
    if is_odd or pa.types.is_nested(array.type):
        array = pa.array([spelt(value, between) for value in array.to_pylist()], pa.string())
    codes, values = encoded(array)
    if pa.types.is_duration(values.type):
        values = pc.divide(values, pa.scalar(1, pa.duration("s")))
    if values.type == pa.float32():  # widened directly, 0.7 becomes 0.699999988
        values = values.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
        values = pa.array(list(map(spelt, values.to_pylist())), pa.string())
    if pa.types.is_timestamp(values.type) and values.type.tz:
        in_utc = values.cast(pa.timestamp(values.type.unit)).cast(pa.string())
        values = pc.binary_join_element_wise(in_utc, "Z", "")
    return Column(codes, pc.ascii_trim(valid_text(values), " ").fill_null(""))


def valid_text(array: pa.Array) -> pa.Array:
    """As text, with U+FFFD in place of bytes that are not UTF-8."""
    try:
        return array.cast(pa.string())
    except pa.ArrowInvalid:
        cells = array.to_pylist()
        return pa.array([cell and cell.decode(errors="replace") for cell in cells], pa.string())
