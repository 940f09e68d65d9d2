"""Nobody but us can reach the embedded engine."""

import socket
import subprocess
import sys

import psutil
import pytest

from justlearned.engines.embedded.port import close_port
from justlearned.engines.embedded.session import running
from justlearned.errors import JustLearnedError

pytestmark = pytest.mark.needs_embedded


def test_a_second_client_is_refused_and_ours_goes_on(spark):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(running().server.listening_address)
    assert not [it for it in psutil.Process().net_connections() if it.status == psutil.CONN_LISTEN]
    assert spark.range(3).count() == 3


def test_a_client_that_came_first_is_noticed():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        program = f"import socket; end = socket.create_connection({address}); input()"
        with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as other:
            with server.accept()[0], pytest.raises(JustLearnedError, match="other programs"):
                close_port(address)
            other.communicate(b"\n")


def test_the_connection_is_quiet_and_ignores_a_proxy(tmp_path):
    program = (
        "from justlearned.engines.embedded.session import *\n"
        "print(embedded_session(SparkSettings()).range(2).count())"
    )
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        env = {"http_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}", "PATH": ""}
        line = [sys.executable, "-c", program]
        ended = subprocess.run(line, env=env, capture_output=True, text=True, timeout=60)
    assert (ended.stdout, ended.stderr) == ("2\n", "")
