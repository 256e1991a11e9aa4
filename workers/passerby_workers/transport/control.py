"""Questions to the processes of a running site. A request is a map whose `do` names what is wanted."""

import time
from pathlib import Path
from typing import Any

import zmq

from passerby.errors import InputError
from passerby_workers.transport.addresses import Addresses
from passerby_workers.transport.sockets import MAX_MESSAGE_BYTES, open_socket, pack, unpack_map


class NotRunning(InputError):
    """No site is running on this data folder, and the request was not sent."""


class NoAnswer(InputError):
    """The site is running but did not answer in time. The request may still be carried out."""


def ask(data_dir: Path, role: str, request: dict[str, Any], timeout_s: float = 30) -> dict[str, Any]:
    """Safe from any thread. Waits for a role that is restarting, and raises its refusal as an InputError."""
    addresses, name = Addresses(data_dir), f"control-{role}"
    deadline = time.monotonic() + timeout_s
    silence = NoAnswer(f"the site's {role} process did not answer within {timeout_s:g} s")
    if len(packed := pack(request)) > MAX_MESSAGE_BYTES:
        raise InputError(f"a request holds at most {MAX_MESSAGE_BYTES // 2**20} MB")
    while not addresses.listening(name):
        if not addresses.listening("control-supervisor"):
            raise NotRunning(f"no site is running on {data_dir}")
        if time.monotonic() > deadline:
            raise silence
        time.sleep(0.05)
    with open_socket(zmq.DEALER) as socket:
        socket.connect(addresses[name])
        socket.send(packed)
        if not socket.poll(round(1000 * max(deadline - time.monotonic(), 0))):
            raise silence
        reply = unpack_map(socket.recv())
    if "refused" in reply:
        raise InputError(reply["refused"])
    answer: dict[str, Any] = reply["answer"]
    return answer
