"""TLS towards a camera. FFmpeg speaks plainly to a loopback port, and no byte goes on before the camera is verified.

FFmpeg's own check wants a valid certificate that names the host. A camera's is mostly self-signed, names another
address or none, and has often expired, so that only its fingerprint can vouch for it.
"""

import hashlib
import re
import selectors
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from threading import Thread
from urllib.parse import urlsplit

from passerby_workers.adapters.faults import SourceError, connection_fault
from passerby_workers.config.address import Address
from passerby_workers.config.cameras import Camera

PORTS = {"rtsps": 322, "https": 443}
# More than a TLS record, so that a read leaves nothing behind which the selector cannot see.
CHUNK_BYTES = 65_536
# FFmpeg would connect by itself to a host that an answer names, in a redirect or a playlist, unless it is the tunnel.
_WAY_ROUND = rb"""(?isx) (?: \A(?:HTTP|RTSP)/\S+\s+3\d\d .*? \nlocation:\s* | \n\#EXTM3U .*? (?:\n|URI=") )
                         (?:\w+:)?// (?!127\.0\.0\.1:%d[/\s])"""


class Tunnel:
    """`with` gives the address for FFmpeg. A SourceError in the block gives way to the tunnel's own cause."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        parts = urlsplit(f"//{camera.address.host}")
        self._peer = parts.hostname or "", parts.port or PORTS[camera.address.scheme]
        self._failure: SourceError | None = None
        try:
            self._context = _unchecked() if camera.fingerprint else ssl.create_default_context(cafile=camera.ca_file)
        except OSError:
            raise SourceError("certificate", "ca_file is not a readable PEM certificate") from None

    def __enter__(self) -> Address:
        self._listener = socket.create_server(("127.0.0.1", 0))
        Thread(target=self._accept, daemon=True).start()
        address, port = self._camera.address, self._listener.getsockname()[1]
        return replace(address, scheme=address.kind, host=f"127.0.0.1:{port}", tunnel_to=address.host)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        if isinstance(error, SourceError) and self._failure:
            raise self._failure from None

    def _accept(self) -> None:
        """Over HTTP, FFmpeg connects again to answer a demand for a login."""
        with suppress(OSError):
            while True:
                Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _carry(self, near: socket.socket) -> None:
        with near:
            try:
                far = self._verified()
            except SourceError as error:
                self._failure = error
            except (OSError, UnicodeError) as error:
                self._failure = connection_fault(error) or SourceError(
                    "unreadable", "it does not speak TLS on that port"
                )
            else:
                with far, suppress(OSError):
                    self._pump(near, far)

    def _pump(self, near: socket.socket, far: ssl.SSLSocket) -> None:
        """Until either side hangs up, or the start of an answer would lead FFmpeg away."""
        way_round, answer = re.compile(_WAY_ROUND % near.getsockname()[1]), b""
        for target, data in _traffic(near, far):
            if target is far:
                answer = b""
            elif len(answer) < CHUNK_BYTES and way_round.search(answer := answer + data):
                cause = "it redirects to another address, which is not verified: give that one as its url"
                self._failure = SourceError("certificate", cause)
                return
            target.sendall(data)

    def _verified(self) -> ssl.SSLSocket:
        try:
            link = self._connect(self._context)
        except ssl.SSLCertVerificationError as error:
            with self._connect(_unchecked()) as link:
                raise _untrusted(f"is not trusted ({error.verify_message.rstrip('.')})", link) from None
        if self._camera.fingerprint not in (None, _fingerprint(link)):
            with link:
                raise _untrusted("is not the one that `fingerprint` names", link)
        return link

    def _connect(self, context: ssl.SSLContext) -> ssl.SSLSocket:
        with socket.create_connection(self._peer, self._camera.timeout) as plain:
            return context.wrap_socket(plain, server_hostname=self._peer[0])


def _unchecked() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    # Python's own list lacks the RSA key exchange, and older cameras have no other.
    context.set_ciphers("HIGH:!aNULL")
    return context


def _fingerprint(link: ssl.SSLSocket) -> str:
    return hashlib.sha256(link.getpeercert(binary_form=True) or b"").hexdigest()


def _untrusted(why: str, link: ssl.SSLSocket) -> SourceError:
    remedy = f"if it is the camera's own, trust it with `fingerprint` or --fingerprint {_fingerprint(link)}"
    return SourceError("certificate", f"its certificate {why}, so nothing was sent to it; {remedy}")


def _traffic(near: socket.socket, far: ssl.SSLSocket) -> Iterator[tuple[socket.socket, bytes]]:
    """What each side sends, with the other side, until either hangs up."""
    # A readable TLS socket may hold part of a record, or one without data. Only short requests are written to it.
    far.setblocking(False)
    with selectors.DefaultSelector() as selector:
        for source, target in (near, far), (far, near):
            selector.register(source, selectors.EVENT_READ, (source, target))
        while True:
            for key, _ in selector.select():
                source, target = key.data
                with suppress(ssl.SSLWantReadError):
                    if not (data := source.recv(CHUNK_BYTES)):
                        return
                    yield target, data
