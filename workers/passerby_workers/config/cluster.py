"""A site of many hosts: its brokers, and which edge reads which camera."""

import hashlib
import math
import re
from collections.abc import Collection
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, SecretStr, model_validator

from passerby_workers.config.certificates import Certificates
from passerby_workers.config.listen import is_loopback

MOST_EDGES = 1_000


def _check_word(name: str) -> str:
    """Names become parts of NATS subjects."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}", name):
        raise ValueError("a name is up to 63 ASCII letters, digits, dashes and underscores")
    return name


def _check_server(url: str) -> str:
    try:
        parts = urlsplit(url)
        port = parts.port or 4222
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("nats", "tls") or not parts.hostname or parts.path.strip("/") or parts.query:
        raise ValueError("expected an address such as tls://host:4222")
    if "@" in parts.netloc:
        raise ValueError("the login belongs in username and password, not in the address")
    if parts.scheme == "nats" and not is_loopback(parts.hostname):
        raise ValueError("beyond loopback, a broker needs TLS: start its address with tls://")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}:{port}"


def _listed(given: Any) -> Any:
    return re.findall(r"[^,\s]+", given) if isinstance(given, str) else given


def _by_name(given: Any) -> Any:
    if type(given) is int or (isinstance(given, str) and given.strip().isdecimal()):
        if not 0 < int(given) <= MOST_EDGES:
            raise ValueError(f"a site has 1 to {MOST_EDGES} edges")
        given = [f"edge-{ordinal}" for ordinal in range(int(given))]
    if isinstance(names := _listed(given), list | tuple):
        return {str(name): () for name in names}
    if isinstance(given, dict):
        return {name: [cameras] if isinstance(cameras, str) else cameras or () for name, cameras in given.items()}
    return given


Word = Annotated[str, AfterValidator(_check_word)]
Servers = Annotated[tuple[Annotated[str, AfterValidator(_check_server)], ...], Field(min_length=1)]
Edges = Annotated[dict[Word, tuple[str, ...]], Field(min_length=1, max_length=MOST_EDGES)]


class Cluster(Certificates):
    servers: Annotated[Servers, BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
    """The NATS brokers, as `tls://host:4222`. `nats://` is for loopback only."""
    edges: Annotated[Edges, BeforeValidator(_by_name, json_schema_input_type=int | str | list[str] | Edges)]
    """A count (`edge-0`, `edge-1`...), a list of names, or each name with its cameras. Edges without share the rest."""
    name: Word = "passerby"
    """Names the stream and starts every subject. Sites that share brokers each need their own."""
    username: str | None = None
    password: SecretStr | None = None
    replicas: int | None = Field(None, ge=1, le=5)
    """Copies of the stream. By default three if there are that many servers, and otherwise one."""
    stream_size: ByteSize = Field(ByteSize(1_000_000_000), ge=1_000_000)
    """The most that each broker holds for the hub."""
    spool_size: ByteSize = Field(ByteSize(2_000_000_000), ge=1_000_000)
    """The most that an edge holds on disk until the hub has committed it."""

    @model_validator(mode="after")
    def _is_protected(self) -> Self:
        addresses = [urlsplit(server) for server in self.servers]
        if (self.username is None) != (not self.password):
            raise ValueError("username and password go together")
        if (self.ca_file or self.certificate) and any(address.scheme == "nats" for address in addresses):
            raise ValueError("certificates are given, but a server is not encrypted: start it with tls://")
        if not (self.password or self.certificate) and not all(is_loopback(each.hostname or "") for each in addresses):
            raise ValueError("beyond loopback, a broker needs credentials: username and password, or a certificate")
        return self

    def share_out(self, cameras: Collection[str]) -> dict[str, str]:
        """Each camera's edge. Every host works it out alike, from the config alone."""
        owners: dict[str, str] = {}
        for edge, pinned in self.edges.items():
            for camera in pinned:
                if camera not in cameras:
                    raise ValueError(f"cluster.edges gives {edge} the camera {camera!r}, which is not under cameras")
                if owners.setdefault(camera, edge) != edge:
                    raise ValueError(f"cluster.edges gives the camera {camera!r} to both {owners[camera]} and {edge}")
        rest = [camera for camera in cameras if camera not in owners]
        takers = [edge for edge, pinned in self.edges.items() if not pinned]
        if rest and not takers:
            raise ValueError(f"cluster.edges gives the camera {rest[0]!r} to no edge")
        return owners | _spread(rest, takers)


def _spread(cameras: list[str], edges: list[str]) -> dict[str, str]:
    """Rendezvous hashing with a cap: no edge gets more than its share, and a change moves few cameras."""
    owners: dict[str, str] = {}
    room = {edge: math.ceil(len(cameras) / len(edges)) for edge in edges}
    draws = [
        (hashlib.sha256(f"{edge}/{camera}".encode()).digest(), camera, edge) for camera in cameras for edge in edges
    ]
    for _, camera, edge in sorted(draws):
        if camera not in owners and room[edge]:
            owners[camera], room[edge] = edge, room[edge] - 1
    return owners
