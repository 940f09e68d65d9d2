"""Finds the Spark session to use, or starts a quiet local one."""

import atexit
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from pyspark.sql import SparkSession

from justlearned.engines.failures import WINUTILS
from justlearned.errors import JustLearnedError
from justlearned.settings.spark import SparkSettings

_ANYWHERE = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    # Parquet gives up on a dictionary at this size. Building 1 MB of them for columns of
    # probabilities took a tenth of a run.
    "spark.hadoop.parquet.dictionary.page.size": "32768",
    "spark.sql.icu.caseMappings.enabled": "false",  # takes over a second to load
    "spark.sql.constraintPropagation.enabled": "false",  # slow on wide rows, and finds no filter
    "spark.sql.codegen.cache.maxEntries": "1000",  # a run generates several hundred classes
    "spark.sql.parquet.columnarReaderBatchSize": "1024",  # a wide batch then fits the CPU's cache
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.requireAllClusterKeysForCoPartition": "false",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.databricks.delta.snapshotPartitions": "1",
    # After a kill, the last complete run is read by its versions, however long ago that was.
    "spark.databricks.delta.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration": "false",
}

# Delta's jar asks for these, but Spark already has them; resolving them slows every start.
_IN_SPARK = (
    "com.fasterxml.jackson.core:*",
    "com.fasterxml.jackson.datatype:*",
    "com.google.code.findbugs:*",
    "org.apache.hadoop:*",
    "org.apache.logging.log4j:*",
    "org.apache.parquet:*",
    "org.roaringbitmap:*",
    "org.slf4j:*",
)

_JVM_OPTIONS = (
    "-XX:+UseParallelGC",
    "-XX:InitialRAMPercentage=10",  # each growth of the heap costs a full collection
    "-XX:MetaspaceSize=512m",  # or loading Spark's classes sets off full collections
    "-XX:ReservedCodeCacheSize=512m",
    "-Darrow.enable_unsafe_memory_access=true",  # or Arrow checks the bounds of every value
    # Left alone, the optimising compiler spends a core on Spark's planner. These thresholds
    # keep it for the code that runs once a row.
    "-XX:Tier4InvocationThreshold=200000",
    "-XX:Tier4MinInvocationThreshold=30000",
    "-XX:Tier4CompileThreshold=600000",
    "-XX:Tier4BackEdgeThreshold=600000",
)
_JVM_OPTIONS_ON_LINUX = (
    "-XX:+UseTransparentHugePages",
    "-Djdk.lang.Process.launchMechanism=VFORK",  # Hadoop starts a chmod for each file it writes
)

ON_ONE_MACHINE = "spark.justlearned.onOneMachine"
"""A setting that marks a local session that we started, and may therefore change."""

_JAVA = "Java 17 or 21 (or 25, from Spark 4.2)"
_OTHER_JAVA = f"for Spark: install {_JAVA}, and set JAVA_HOME to it."
_START_FAILURES = {
    "UnsupportedClassVersionError": f"This Java is too old {_OTHER_JAVA}",
    r"getSubject|jdk.internal.ref.Cleaner": f"This Java is too new {_OTHER_JAVA}",
    "unresolved dependency|download failed": (
        "Delta's jars could not be fetched from Maven Central. Connect once, or "
        "list local copies in the setting spark.jars (see docs/clusters.md)."
    ),
    "winutils|HADOOP_HOME": WINUTILS,
}


def spark_session(settings: SparkSettings | None = None, catalog: bool = False) -> SparkSession:
    """The notebook's, job's or Connect server's session if there is one, or else a local one.

    With `catalog`, a new session gets a catalog that outlives it, which Spark's default does not.
    """
    if active := SparkSession.getActiveSession():
        return active
    if "DATABRICKS_RUNTIME_VERSION" in os.environ or "SPARK_REMOTE" in os.environ:
        return SparkSession.builder.getOrCreate()
    wanted = _ANYWHERE | ({"spark.sql.catalogImplementation": "hive"} if catalog else {})
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started the JVM
        return _start_submitted(wanted)
    return _start_local(wanted, settings or SparkSettings())


def _start_submitted(wanted: dict[str, str]) -> SparkSession:
    """Fills in only what neither the command line nor the cluster's defaults have set."""
    from pyspark import SparkConf, SparkContext

    SparkContext._ensure_initialized()  # until then, SparkConf cannot see spark-submit's values
    given = SparkConf()
    if given.get("spark.master", "local").startswith("local"):
        wanted = wanted | _on_one_machine(os.cpu_count() or 1)
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    unset = {key: value for key, value in wanted.items() if not given.contains(key)}
    spark = SparkSession.builder.config(map=dict(unset)).getOrCreate()
    if not given.contains("spark.log.level"):
        spark.sparkContext.setLogLevel("ERROR")
    return spark


def _start_local(wanted: dict[str, str], settings: SparkSettings) -> SparkSession:
    _require_java()
    os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)  # a parent process may have set it
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    builder = _with_delta_jars(
        SparkSession.builder.config(map=dict(wanted | _local(settings))), settings
    )
    with tempfile.TemporaryFile() as noise:
        try:
            with _children_write_to(noise):
                spark = builder.getOrCreate()
        except Exception as error:
            noise.seek(0)
            output = noise.read().decode(errors="replace")
            raise JustLearnedError(why_not_started(f"{error}\n{output}")) from None
    spark.sparkContext.setLogLevel("OFF")
    return spark


def _local(settings: SparkSettings) -> dict[str, str]:
    options = _JVM_OPTIONS + (_JVM_OPTIONS_ON_LINUX if sys.platform == "linux" else ())
    jvm = {
        "spark.master": f"local[{settings.n_cores}]",
        "spark.app.name": "justlearned",
        "spark.driver.memory": f"{settings.memory_mb}m",
        "spark.driver.extraJavaOptions": " ".join(options),
        "spark.ui.enabled": "false",
    }
    return _on_one_machine(settings.n_cores) | jvm


def _on_one_machine(cores: int) -> dict[str, str]:
    return (_private_sockets() if sys.platform == "linux" else {}) | {
        ON_ONE_MACHINE: "true",
        "spark.sql.shuffle.partitions": str(2 * cores),
        "spark.sql.codegen.hugeMethodLimit": "8000",  # the JVM compiles no larger method
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": str(cores),
    }


def _private_sockets() -> dict[str, str]:
    """Over TCP, the JVM and a Python worker can wait on each other for ever once both send a lot.

    Unix sockets take no password, so their folder is the user's alone. Its path must be short.
    Spark 4.0 ignores these settings.
    """
    folder = tempfile.mkdtemp(prefix="justlearned-", dir="/tmp")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return {
        "spark.python.unix.domain.socket.enabled": "true",
        "spark.python.unix.domain.socket.dir": folder,
    }


def _with_delta_jars(
    builder: SparkSession.Builder, settings: SparkSettings
) -> SparkSession.Builder:
    if settings.jars:
        return builder.config("spark.jars", ",".join(settings.jars))
    from delta import configure_spark_with_delta_pip  # clusters lack this package

    configure_spark_with_delta_pip(builder)
    return builder.config("spark.jars.excludes", ",".join(_IN_SPARK))


def _require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not find_spec("py4j"):
        raise JustLearnedError(
            f"This install has no Spark. In a fresh environment, with {_JAVA}, "
            'pip install ".[spark]".'
        )
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        raise JustLearnedError(
            f"Spark needs {_JAVA}: install one, and put it on PATH or set JAVA_HOME."
        )


def why_not_started(output: str) -> str:
    for signs, reason in _START_FAILURES.items():
        if re.search(signs, output):
            return reason
    lines = [line for line in output.splitlines() if line.strip() and not line[0].isspace()]
    return f"Spark did not start; check Java and spark.memory. It said: {' '.join(lines[-2:])}"


@contextmanager
def _children_write_to(file: IO[bytes]) -> Iterator[None]:
    """The JVM keeps the streams that it starts with, so its chatter stays off the terminal."""
    sys.stdout.flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        for stream in saved:
            os.dup2(file.fileno(), stream)
        yield
    finally:
        for stream, original in saved.items():
            os.dup2(original, stream)
            os.close(original)
