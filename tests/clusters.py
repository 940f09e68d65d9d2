"""Real Spark servers on the loopback address, started from the pyspark package."""

import os
import socket
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pyspark

ROOT = Path(__file__).parents[1]
DIST = ROOT / "dist"
BIN = Path(pyspark.__file__).parent / "bin"
LOOPBACK = "127.0.0.1"
# The interpreter behind the virtual environment. It has none of our packages.
BARE_PYTHON = str(Path(sys.executable).resolve())


class Cluster(NamedTuple):
    url: str
    workers: list[psutil.Popen]


def environment(**more):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYSPARK", "PYTHON"))}
    return inherited | {"SPARK_HOME": str(BIN.parent), "SPARK_LOCAL_IP": LOOPBACK} | more


def jars():
    return ",".join(map(str, sorted(DIST.glob("jars/*.jar"))))


def submit_command(master, job, *options):
    """The command of docs/clusters.md, and its environment."""
    line = [
        *(BIN / "spark-submit", "--master", master, "--jars", jars()),
        *("--archives", f"{DIST}/environment.tar.gz#environment"),
        *("--conf", "spark.executorEnv.PYTHONPATH=environment"),
        *("--conf", "spark.ui.enabled=false", "--executor-memory", "2g", "--driver-memory", "2g"),
        *options,
        ROOT / f"jobs/{job}.py",
    ]
    env = environment(PYSPARK_PYTHON=BARE_PYTHON, PYTHONPATH=str(DIST / "environment"))
    return [str(part) for part in line], env


@contextmanager
def standalone_cluster(folder):
    """A master and two workers of one core each."""
    port, deploy = free_port(), "org.apache.spark.deploy"
    url, local = f"spark://{LOOPBACK}:{port}", ("--host", LOOPBACK, "--webui-port", 0)
    env = environment(SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false")
    with ExitStack() as stack:
        master = (BIN / "spark-class", f"{deploy}.master.Master", *local, "--port", port)
        stack.enter_context(server(master, folder, env, port))
        worker = (BIN / "spark-class", f"{deploy}.worker.Worker", *local, "-c", 1, "-m", "3g")
        lines = [(*worker, "--work-dir", folder / f"worker{n}", url) for n in range(2)]
        yield Cluster(url, [stack.enter_context(server(line, folder, env)) for line in lines])


@contextmanager
def connect_server(folder):
    """Its settings are not the ones that we choose for a session of our own."""
    port = free_port()
    settings = {
        "spark.connect.grpc.binding.address": LOOPBACK,
        "spark.connect.grpc.binding.port": port,
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.session.timeZone": "Asia/Kolkata",
        "spark.sql.shuffle.partitions": 3,
        "spark.databricks.delta.snapshotPartitions": 2,
        "spark.ui.enabled": "false",
    }
    line = [
        *(BIN / "spark-submit", "--jars", jars(), "--driver-memory", "3g"),
        *(part for key, value in settings.items() for part in ("--conf", f"{key}={value}")),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"),
    ]
    with server(line, folder, environment(PYSPARK_PYTHON=sys.executable), port):
        yield f"sc://{LOOPBACK}:{port}"


@contextmanager
def server(line, folder, env, port=None):
    with (folder / "servers.log").open("a") as log:
        process = psutil.Popen(list(map(str, line)), cwd=folder, env=env, stdout=log, stderr=log)
    try:
        if port:
            _await(port)
        yield process
    finally:
        kill_tree(process)


def kill_tree(process):
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def _await(port):
    for _ in range(240):
        with suppress(OSError), socket.create_connection((LOOPBACK, port)):
            return
        time.sleep(0.5)
    raise TimeoutError(f"Nothing listens on port {port}.")
