"""ZeroMQ sockets with our limits, and the msgpack that every link speaks."""

from collections.abc import Sequence
from typing import Any

import msgpack
import zmq

# An 8K frame is 50 MB. ZeroMQ drops the connection of a peer that announces more, before reading it.
MAX_MESSAGE_BYTES = 64 * 2**20

Part = bytes | memoryview


class Malformed(ValueError):
    """A message that breaks its link's protocol. The loop counts it and carries on."""


def open_socket(kind: int, queue: int = 1000, max_bytes: int = MAX_MESSAGE_BYTES) -> zmq.Socket[bytes]:
    """`queue` is the most messages held for one peer, each way."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    socket.linger = 0
    socket.hwm = queue
    socket.maxmsgsize = max_bytes
    socket.reconnect_ivl = 50
    socket.reconnect_ivl_max = 500
    return socket


def offer(socket: zmq.Socket[bytes], parts: Sequence[Part]) -> bool:
    """Send without ever waiting. Each link has its own way to recover what a full queue refuses."""
    try:
        for part in parts[:-1]:
            socket.send(part, _SEND_MORE)
        socket.send(parts[-1], _NO_WAIT)
    except zmq.Again:
        return False
    return True


def receive(socket: zmq.Socket[bytes]) -> list[memoryview] | None:
    """The parts of the next message, uncopied, or None when nothing is waiting."""
    if not socket.get(_EVENTS) & _READABLE:  # type: ignore[operator]
        return None
    frames = [socket.recv(copy=False)]
    while frames[-1].more:
        frames.append(socket.recv(copy=False))
    return [frame.buffer for frame in frames]


def pack(value: Any) -> bytes:
    packed: bytes = msgpack.packb(value)
    return packed


def unpack(part: Part) -> Any:
    try:
        return msgpack.unpackb(part)
    except (ValueError, TypeError) as error:
        raise Malformed(f"not msgpack ({type(error).__name__})") from None


def unpack_map(part: Part) -> dict[str, Any]:
    if not isinstance(value := unpack(part), dict):
        raise Malformed("not a map")
    return value


def unpack_fields(part: Part, *kinds: type | tuple[type, ...]) -> list[Any]:
    """A list with exactly one value of each kind."""
    values = unpack(part)
    if not isinstance(values, list) or len(values) != len(kinds) or not all(map(isinstance, values, kinds)):
        raise Malformed("unexpected fields")
    return values


def split_request(parts: Sequence[Part]) -> tuple[Sequence[Part], dict[str, Any]]:
    """The return path and the body of what a ROUTER received from a DEALER, or a REQ that may correlate."""
    if len(parts) > 4 or (len(parts) > 2 and len(parts[-2])):
        raise Malformed("too many parts")
    return parts[:-1], unpack_map(parts[-1])


# Arithmetic on pyzmq's flag enums costs more than sending a small message.
_NO_WAIT, _SEND_MORE = int(zmq.NOBLOCK), int(zmq.NOBLOCK | zmq.SNDMORE)
_EVENTS, _READABLE = int(zmq.EVENTS), int(zmq.POLLIN)
