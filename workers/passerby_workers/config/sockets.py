"""Where a site can be reached: its event sockets and its metrics."""

import os
from typing import Annotated, Self

from pydantic import AfterValidator, SecretStr, model_validator

from passerby.settings.base import Section
from passerby_workers.config.listen import Listen, host_and_port, is_loopback

Z85 = frozenset("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#")
LONGEST_SOCKET_PATH = 103


def check_endpoint(address: str) -> str:
    scheme, _, rest = address.partition("://")
    if scheme == "ipc" and rest.startswith("/"):
        if len(os.fsencode(rest)) > LONGEST_SOCKET_PATH:
            raise ValueError(f"a socket's path holds at most {LONGEST_SOCKET_PATH} bytes")
    elif scheme != "tcp" or not rest.rpartition(":")[2].isdigit() or host_and_port(rest)[1] == 0:
        raise ValueError('expected "tcp://127.0.0.1:5580" or "ipc:///an/absolute/path"')
    return address


def check_key(key: str) -> str:
    if len(key) != 40 or not Z85.issuperset(key):
        raise ValueError("a CURVE key is the 40 characters of Z85 that zmq.curve_keypair() gives")
    return key


def _check_secret_key(key: SecretStr) -> SecretStr:
    check_key(key.get_secret_value())
    return key


def is_exposed(address: str | None) -> bool:
    return address is not None and address.startswith("tcp://") and not is_loopback(host_and_port(address[6:])[0])


Endpoint = Annotated[str, AfterValidator(check_endpoint)]


class Events(Section):
    publish: Endpoint | None = None
    """The ZeroMQ PUB socket. By default it is in the data folder, private to the user."""
    replay: Endpoint | None = None
    """The socket that serves the log by sequence."""
    secret_key: Annotated[SecretStr, AfterValidator(_check_secret_key)] | None = None
    """The site's CURVE secret key. It protects whichever of the two sockets use TCP."""
    allowed_keys: tuple[Annotated[str, AfterValidator(check_key)], ...] = ()
    """The CURVE public keys of subscribers."""

    @model_validator(mode="after")
    def _protected(self) -> Self:
        if self.publish is not None and self.publish == self.replay:
            raise ValueError("publish and replay need different addresses")
        if (self.secret_key is None) != (not self.allowed_keys):
            raise ValueError("CURVE needs both secret_key and allowed_keys")
        if self.secret_key is None and (is_exposed(self.publish) or is_exposed(self.replay)):
            raise ValueError("beyond loopback, events need CURVE: set secret_key and allowed_keys")
        return self


class Metrics(Section):
    listen: Listen = "127.0.0.1:9480"
    """Serves /metrics and the health checks. Port 0 takes any free port."""
