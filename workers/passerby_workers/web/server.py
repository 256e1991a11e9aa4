"""The HTTP server."""

import errno
import logging
import socket

import uvicorn

from passerby.errors import InputError
from passerby_workers.config.listen import host_and_port
from passerby_workers.web.app import create_app
from passerby_workers.web.login import EVERY_INTERFACE, address_file
from passerby_workers.web.site import Site

log = logging.getLogger(__name__)

BACKLOG = 256


def _listen(host: str, port: int, may_move: bool) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if not (may_move and error.errno == errno.EADDRINUSE):
            raise InputError(f"web.listen: cannot listen on {host}:{port}: {error.strerror}") from None
    log.warning("the usual web port is taken, so another is used", extra={"taken": f"{host}:{port}"})
    return _listen(host, 0, may_move=False)


class Server:
    """Listens from the moment it is made, so that a taken port or a bad certificate is refused there."""

    def __init__(self, site: Site) -> None:
        self._site = site
        web = site.config.web
        settings = uvicorn.Config(
            create_app(site),
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            backlog=BACKLOG,
            timeout_graceful_shutdown=1,
            ssl_certfile=web.tls.certificate if web.tls else None,
            ssl_keyfile=web.tls.key if web.tls else None,
            ssl_keyfile_password="-",  # or OpenSSL would wait at a prompt for an encrypted key's
        )
        try:
            settings.load()
        except OSError as error:
            raise InputError(f"web.tls needs a PEM certificate and its unencrypted key ({error})") from None
        self._server = uvicorn.Server(settings)
        host, port = host_and_port(web.listen)
        self._socket = _listen(host, port, may_move="listen" not in web.model_fields_set)
        # Connections inherit both. Without this one, a body waits 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The kernel would otherwise queue megabytes for a slow reader: wasted work, and a live view that lags.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 131_072)
        name = socket.gethostname() if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        self.address = f"{'https' if web.tls else 'http'}://{name}:{self._socket.getsockname()[1]}"
        address_file(site.config.data_dir).write_text(self.address)

    def run(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        address_file(self._site.config.data_dir).unlink(missing_ok=True)
        self._site.closing.set()
        self._server.should_exit = True
