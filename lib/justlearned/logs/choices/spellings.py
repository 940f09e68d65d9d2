"""How the sampled rows write their dates, decimals and lists of KCs."""

import re
from collections import Counter
from collections.abc import Sequence

from justlearned.logs.choices.sample import Sample, texts
from justlearned.logs.reasons import DATE_ORDERS
from justlearned.logs.values import numbers
from justlearned.logs.values.names import kcs_in, list_separator
from justlearned.logs.values.times import doubt_about_date
from justlearned.settings.input import InputSettings


def date_doubts(samples: Sequence[Sample]) -> Counter[str]:
    """What the dates say of the order of day and month, by reason."""
    doubts = (doubt_about_date(text, None) for text in texts(samples, "time"))
    return Counter(doubt.text for doubt in doubts if doubt and doubt.stops)


def date_order(samples: Sequence[Sample]) -> str | None:
    commonest = (why for why, _ in date_doubts(samples).most_common() if why in DATE_ORDERS)
    return DATE_ORDERS.get(next(commonest, ""))


def decimal_comma(samples: Sequence[Sample]) -> bool | None:
    """Only commas settle it. A log of 1.5 and 2.25 says nothing of a later log's 1,234."""
    cells = {text for name in ("seconds", "step_seconds", "order") for text in texts(samples, name)}
    points = [text for text in cells if "." in text and re.match(numbers.DECIMAL_POINT, text)]
    if any("," in text and re.match(numbers.DECIMAL_COMMA, text) for text in cells):
        return None if points else True
    return False if any("," in text for text in points) else None


def kc_separator(samples: Sequence[Sample], settings: InputSettings) -> str | None:
    cells = set(texts(samples, "kc"))
    if samples[0].layout.format.datashop or any("~~" in cell for cell in cells):
        return None
    sign = list_separator({kc for cell in cells for kc in kcs_in(cell, settings, None)})
    return sign.separator if sign and sign.is_sure else None
