"""The log formats, in the order in which a header is tried against them."""

from justlearned.logs.formats.assistments_actions import ASSISTMENTS_2017
from justlearned.logs.formats.assistments_problems import (
    ASSISTMENTS_2009,
    ASSISTMENTS_2012,
    ASSISTMENTS_2015,
)
from justlearned.logs.formats.datashop_steps import DATASHOP_STEPS, KDD_CUP
from justlearned.logs.formats.datashop_transactions import DATASHOP_TRANSACTIONS
from justlearned.logs.formats.plain import PLAIN

FORMATS = (
    PLAIN,
    KDD_CUP,
    DATASHOP_STEPS,
    DATASHOP_TRANSACTIONS,
    ASSISTMENTS_2012,
    ASSISTMENTS_2009,
    ASSISTMENTS_2015,
    ASSISTMENTS_2017,
)
