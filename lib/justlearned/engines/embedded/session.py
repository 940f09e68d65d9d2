"""Starts Sail in this process, once, and connects to it."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import PYFUNCTYPE, c_int, c_void_p, pythonapi
from dataclasses import dataclass
from typing import Any, cast
from unittest import mock

from pyspark.sql import SparkSession

from justlearned.engines.embedded.port import NOT_PRIVATE, close_port
from justlearned.errors import JustLearnedError
from justlearned.settings.spark import SparkSettings

_CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"
"""While this is set, pyspark's functions build Spark Connect plans, as Sail needs."""
TOO_LARGE = "A log of this size, unless you raise spark.memory,"
_FOREVER = 2**31 - 1
# Unlike those of the `signal` module, these work on any thread.
_get_handler = PYFUNCTYPE(c_void_p, c_int)(("PyOS_getsig", pythonapi))
_set_handler = PYFUNCTYPE(c_void_p, c_int, c_void_p)(("PyOS_setsig", pythonapi))


@dataclass
class Embedded:
    server: Any
    spark: SparkSession
    settings: SparkSettings
    """Cores and memory are those of the first command. The engine is that of the latest."""


_started: list[Embedded] = []


def running() -> Embedded | None:
    return _started[0] if _started else None


def embedded_session(settings: SparkSettings) -> SparkSession:
    if not _started:
        _started.append(_start(settings))
    os.environ[_CONNECT_MODE] = "1"
    embedded = _started[0]
    embedded.settings = embedded.settings.model_copy(update={"engine": settings.engine})
    return embedded.spark


@contextmanager
def giving_way() -> Iterator[None]:
    """Lets a local Spark start within this. Frames from the embedded engine can still be read."""
    is_in_the_way = bool(_started and os.environ.pop(_CONNECT_MODE, ""))
    try:
        yield
    except JustLearnedError:
        if is_in_the_way:
            os.environ[_CONNECT_MODE] = "1"
        raise


def _start(settings: SparkSettings) -> Embedded:
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # or starting Spark later can fail
    # These are slow to import, and the port should be open no longer than it must.
    from pysail.spark import SparkConnectServer
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    on_ctrl_c = _get_handler(signal.SIGINT)
    with mock.patch.dict(os.environ, _configuration(settings)):
        server = SparkConnectServer("127.0.0.1")
        server.start()
    address = cast(tuple[str, int], server.listening_address)
    channel = DefaultChannelBuilder(f"sc://{address[0]}:{address[1]}")
    channel.setChannelOption("grpc.client_idle_timeout_ms", _FOREVER)  # it could not reconnect
    channel.setChannelOption("grpc.enable_http_proxy", 0)
    try:
        spark = ConnectSession.builder.channelBuilder(channel).create()
        spark.client.set_retry_policies([])  # an engine in this process does not come back
        spark.conf.set("spark.sql.session.timeZone", "UTC")
        close_port(address)
        if len(spark.sql("SELECT session_id FROM system.session.sessions").toArrow()) != 1:
            raise JustLearnedError(NOT_PRIVATE)  # someone came and went before it closed
    except BaseException:
        server.stop()
        raise
    finally:  # Sail has put in a handler of its own, which would stop it for good
        _set_handler(signal.SIGINT, on_ctrl_c)
    return Embedded(server, cast(SparkSession, spark), settings)


def _configuration(settings: SparkSettings) -> dict[str, str]:
    """Sail takes its settings from the environment."""
    chosen = {
        "runtime.memory_pool.type": "greedy",
        "runtime.memory_pool.greedy.max_size": settings.memory_mb << 20,
        "execution.default_parallelism": settings.n_cores,
        "optimizer.expand_views_at_output": "false",  # that step can undo an ORDER BY
        "spark.session_timeout_secs": _FOREVER,
        "parquet.compression": "snappy",
        "parquet.dictionary_page_size_limit": 32_768,  # probabilities gain nothing from a larger
        "parquet.statistics_enabled": "chunk",
        "parquet.max_row_group_size": 131_072,  # a row group is read by one core
        "parquet.skip_arrow_metadata": "true",
    }
    names = (f"SAIL_{key.replace('.', '__').upper()}" for key in chosen)
    return dict(zip(names, map(str, chosen.values()), strict=True)) | {"RUST_LOG": "off"}
