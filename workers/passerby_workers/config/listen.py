"""Where a server listens, written `host:port`."""

from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator


def host_and_port(listen: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{listen}")
        if parts.hostname and parts.port is not None and parts.netloc == listen:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ValueError('expected host:port, such as "127.0.0.1:8480" or "[::1]:8480"')


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _checked(listen: str) -> str:
    host_and_port(listen)
    return listen


Listen = Annotated[str, AfterValidator(_checked)]
