"""Reads the columns of a pandas plain log by a file's rules, each distinct value once."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Floats, Indices
from justlearned.logs.layout import recognise
from justlearned.logs.names import tidy
from justlearned.logs.numbers import flag, sure_number
from justlearned.logs.times import clock_and_offset, date_order
from justlearned.settings.input import InputSettings


class Cells:
    """A frame's columns, by our names for them."""

    def __init__(self, frame: pd.DataFrame, settings: InputSettings) -> None:
        plain = settings.model_copy(update={"format": "plain"})
        self._positions = recognise("The frame", tuple(map(str, frame.columns)), plain).columns
        self._frame, self._settings = frame, settings

    def __len__(self) -> int:
        return len(self._frame)

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def column(self, name: str) -> "pd.Series[Any]":
        if name not in self:
            if name not in self._frame:
                raise JustLearnedError(f"The frame has no column {name!r}, which a setting names.")
            return self._frame[name]
        if len(self._positions[name]) > 1:
            raise JustLearnedError(f"The frame has several columns for {name}. Join them into one.")
        return self._frame.iloc[:, self._positions[name][0]]

    def coded(self, name: str) -> tuple[Indices, list[str | None]]:
        """A number a row, and the text of each number: None where there is no value."""
        try:
            codes, values = pd.factorize(self.column(name))
        except TypeError:
            raise JustLearnedError(
                f"The column for {name} must hold one value a row. Write several KCs as a~~b."
            ) from None
        texts = [*map(self._text, values.tolist()), None]  # the code of a missing value is -1
        numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        return np.array([numbers[text] for text in texts])[codes], list(numbers)

    def read(self, name: str, reader: Callable[[str], Any], expected: str) -> Floats:
        """Each row's value by `reader`, which gives None for bad text. NaN where there is none."""
        codes, texts = self.coded(name)
        values = [np.nan if text is None else reader(text) for text in texts]
        if None in values:
            self.refuse(name, codes == values.index(None), expected)
        return np.array(values, float)[codes]

    def numbers(self, name: str) -> Floats:
        if pd.api.types.is_numeric_dtype(self.column(name)):
            return self.column(name).to_numpy(float, na_value=np.nan)
        comma, expected = self._settings.decimal_comma, "a number (see input.decimal_comma)"
        return self.read(name, lambda text: sure_number(text, comma), expected)

    def flags(self, name: str) -> NDArray[np.bool_]:
        if name not in self:
            return np.zeros(len(self), bool)
        return np.asarray(self.read(name, flag, "yes or no") == 1)

    def times(self) -> Floats:
        """Numbers that rise with the time."""
        column = self.column("time")
        if pd.api.types.is_datetime64_any_dtype(column) or pd.api.types.is_timedelta64_dtype(
            column
        ):
            return np.asarray(column.rank(method="dense"), float)
        if pd.api.types.is_numeric_dtype(column):
            return self.numbers("time")
        shown = {date_order(text) for text in self.coded("time")[1] if text} - {None, "either"}
        order = self._settings.date_order or (shown.pop() if len(shown) == 1 else None)
        settings = self._settings.model_copy(update={"date_order": order})

        def instant(text: str) -> int | None:
            found = clock_and_offset(text, settings)
            return found and found[0] - (found[1] or 0) * 1_000_000

        return self.read(
            "time", instant, "a time (for dates like 01/02/2024, set input.date_order)"
        )

    def refuse(self, name: str, bad: NDArray[np.bool_], expected: str) -> NoReturn:
        first = int(np.argmax(bad))
        value = self.column(name).iloc[first : first + 1].tolist()[0]
        raise JustLearnedError(
            f"The column {self.column(name).name!r} must hold {expected}, but row "
            f"{self._frame.index[first]} has {value!r}. Mend or drop such rows ({bad.sum():,})."
        )

    def _text(self, value: object) -> str | None:
        """pandas makes floats of whole numbers that have gaps among them, but 7.0 is still 7."""
        text = tidy(str(int(value) if isinstance(value, float) and value.is_integer() else value))
        return None if not text or text in self._settings.missing else text
