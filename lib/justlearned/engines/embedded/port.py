"""Closes a server's port. Sail has no authentication, so whoever connects can run code as us."""

import os
import socket
from collections.abc import Iterator
from contextlib import suppress

import psutil

from justlearned.errors import JustLearnedError

Address = tuple[str, int]
NOT_PRIVATE = (
    "The embedded engine could not be closed to other programs on this machine, so it was not "
    "used. Try again, or use --engine spark."
)


def close_port(address: Address) -> None:
    """Connections that this process has made stay open. Raises if any other was made, or can be."""
    for listener in _listeners_at(address):
        if os.name == "nt":  # a Windows socket is no file descriptor, and cannot be replaced
            socket.close(listener)
        else:  # the server will close this number some day, so nothing else may get it
            with socket.socket() as unbound:
                os.dup2(unbound.fileno(), listener, inheritable=False)
    ends = [(it.laddr.port, it.raddr.port) for it in psutil.Process().net_connections() if it.raddr]
    clients = {far for near, far in ends if near == address[1]}
    our_clients = {near for near, far in ends if far == address[1]}
    if clients - our_clients or _accepts(address):
        raise JustLearnedError(NOT_PRIVATE)


def _listeners_at(address: Address) -> Iterator[int]:
    """Tries each number that a socket could have, as psutil does not give them on Windows."""
    numbers = range(4, 1 << 18, 4) if os.name == "nt" else map(int, os.listdir("/dev/fd"))  # noqa: PTH208
    for number in numbers:
        with suppress(OSError):
            borrowed = socket.socket(fileno=number)
            try:
                is_listener = borrowed.getsockname() == address and not _has_peer(borrowed)
            finally:
                borrowed.detach()
            if is_listener:
                yield number


def _has_peer(end: socket.socket) -> bool:
    with suppress(OSError):
        return bool(end.getpeername())
    return False


def _accepts(address: Address) -> bool:
    with suppress(OSError), socket.create_connection(address, timeout=0.25):
        return True
    return False
