"""Why a source gives no video, in words that hold no address."""

import errno
import socket
from typing import Literal

from passerby.errors import InputError

Fault = Literal[
    "password",
    "certificate",
    "path",
    "refused",
    "timeout",
    "unreachable",
    "codec",
    "too_large",
    "ended",
    "unreadable",
    "ours",
]


class SourceError(InputError):
    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault


def connection_fault(error: Exception) -> SourceError | None:
    """For the system's errors, and PyAV's, which derive from them. FFmpeg gives EIO for a name that is not found."""
    if isinstance(error, TimeoutError):
        return SourceError("timeout", "timed out: the camera does not answer")
    if isinstance(error, ConnectionRefusedError):
        return SourceError("refused", "connection refused: check the port, and that the stream is switched on")
    if isinstance(error, ConnectionError | EOFError):
        return SourceError("ended", "the camera closed the connection")
    no_way = errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EIO
    if isinstance(error, socket.gaierror) or (isinstance(error, OSError) and error.errno in no_way):
        return SourceError("unreachable", "the host cannot be found or reached")
    return None
