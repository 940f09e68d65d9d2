"""Starts Spark's Python workers before they are needed."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress

import pandas as pd
from pyspark.sql import SparkSession

from justlearned.bkt.local import fit_bkt

_MORE_THAN_CORES = 10_000


def start_workers(spark: SparkSession) -> None:
    """Loading Delta takes seconds on one core. Meanwhile the others can load our kernels."""

    def start() -> None:
        with suppress(Exception):  # the stage that needs the workers will say what is wrong
            spark.range(_MORE_THAN_CORES).mapInPandas(_load_kernels, "id bigint").collect()

    threading.Thread(target=start, daemon=True).start()


def _load_kernels(batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    fit_bkt(pd.DataFrame({"student_id": ["s"], "kc": ["k"], "correct": [1]}))
    return (batch.head(0) for batch in batches)
