"""Chooses the engine for a command, and finds the engine behind a session."""

import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from justlearned.engines.embedded import session as embedded
from justlearned.engines.embedded.engine import EmbeddedEngine
from justlearned.engines.engine import Engine, NeedsSparkError
from justlearned.engines.failures import POOL_IS_FULL
from justlearned.engines.spark.engine import SparkEngine
from justlearned.engines.spark.session import spark_session
from justlearned.errors import JustLearnedError
from justlearned.settings.spark import SparkSettings

logger = logging.getLogger("justlearned")
_SIGNS_OF_A_CLUSTER = ("DATABRICKS_RUNTIME_VERSION", "SPARK_REMOTE", "PYSPARK_GATEWAY_PORT")


def engine_of(spark: SparkSession) -> Engine:
    running = embedded.running()
    return EmbeddedEngine(spark) if running and running.spark is spark else SparkEngine(spark)


def current(spark: SparkSession) -> SparkSession:
    """The same session, or Spark's if this is the embedded one and has since given way to it."""
    is_embedded = isinstance(engine_of(spark), EmbeddedEngine)
    return (_active() or spark) if is_embedded else spark


def _active() -> SparkSession | None:
    """This thread's session, or else the process's."""
    with suppress(PySparkException):
        return SparkSession.active()
    return None


@dataclass(frozen=True)
class EngineChoice:
    settings: SparkSettings
    session: SparkSession | None = None
    """The caller's own, which settles the choice."""
    uses_catalog: bool = False

    def run[T](self, work: Callable[[SparkSession], T]) -> T:
        """`work` may be started twice. That is as safe as running it again after a kill."""
        if self.session:
            return work(self.session)
        if not self._starts_embedded():
            return work(self._spark())
        try:
            return work(embedded.embedded_session(self.settings))
        except NeedsSparkError as need:
            if self.settings.engine == "embedded":
                raise
            reason = need.what
        except PySparkException as error:
            if self.settings.engine == "embedded" or not re.search(POOL_IS_FULL, str(error)):
                raise
            reason = embedded.TOO_LARGE
        logger.info("%s needs Spark, so this starts again there", reason)
        try:
            spark = self._spark()
        except JustLearnedError as error:
            raise JustLearnedError(f"{reason} needs Spark. {error}") from None
        return work(spark)

    def _starts_embedded(self) -> bool:
        active = _active()
        has_spark = active is not None and isinstance(engine_of(active), SparkEngine)
        is_installed = all(map(find_spec, ("pysail", "grpc")))
        if self.settings.engine != "embedded":
            on_cluster = any(name in os.environ for name in _SIGNS_OF_A_CLUSTER)
            may_embed = is_installed and not (has_spark or on_cluster or self.uses_catalog)
            return self.settings.engine == "auto" and may_embed
        if not is_installed:
            raise JustLearnedError('The embedded engine is missing: pip install ".[embedded]".')
        if has_spark:
            raise JustLearnedError(
                "This Python already has a Spark session, and pyspark cannot run the embedded "
                "engine beside it. Leave spark.engine at auto, or use another process."
            )
        return True

    def _spark(self) -> SparkSession:
        with embedded.giving_way():
            return spark_session(self.settings, self.uses_catalog)
