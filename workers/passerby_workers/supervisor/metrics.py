"""The site's one /metrics, and its health checks. Every answer goes through the supervisor's loop, and so proves it."""

import errno
import logging
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from itertools import accumulate
from socketserver import ThreadingTCPServer
from typing import Any, Self, TypeVar

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from passerby.errors import InputError
from passerby_workers.config.listen import host_and_port
from passerby_workers.config.sockets import Metrics
from passerby_workers.process.loop import Loop
from passerby_workers.process.meters import SERIES, Readings
from passerby_workers.supervisor.status import Watch

log = logging.getLogger(__name__)

Result = TypeVar("Result")

PATIENCE_S = 5
FAMILIES = {"counter": CounterMetricFamily, "gauge": GaugeMetricFamily, "histogram": HistogramMetricFamily}


class Snapshot(Collector):
    def __init__(self, stages: dict[str, Readings]) -> None:
        self._stages = stages

    def collect(self) -> Iterator[Metric]:
        for name, series in SERIES.items():
            names = ["stage", *filter(None, [series.label])]
            family: Any = FAMILIES[series.kind](f"passerby_{name}", series.meaning, labels=names)
            for stage, readings in self._stages.items():
                for label, value in readings.get(name, {}).items():
                    labels = [stage, label][: len(names)]
                    if series.kind == "histogram":
                        bounds = [*map(floatToGoString, series.buckets), "+Inf"]
                        family.add_metric(labels, list(zip(bounds, accumulate(value[:-1]), strict=True)), value[-1])
                    else:
                        family.add_metric(labels, value)
            if family.samples:
                yield family


class MetricsServer:
    def __init__(self, settings: Metrics, loop: Loop, watch: Watch) -> None:
        self._loop, self._watch = loop, watch
        host, port = host_and_port(settings.listen)
        try:
            try:
                self._server = self._listen(host, port)
            except OSError as error:
                if "listen" in settings.model_fields_set or error.errno != errno.EADDRINUSE:
                    raise
                self._server = self._listen(host, 0)
                log.warning("the usual metrics port is taken, so another is used", extra={"taken": settings.listen})
        except OSError as error:
            raise InputError(f"metrics.listen: cannot listen on {settings.listen}: {error.strerror}") from None
        self.url = f"http://{settings.listen.rpartition(':')[0]}:{self._server.server_address[1]}/metrics"
        self._server.socket.setblocking(False)
        loop.watch_file(self._server.fileno(), self._server.handle_request)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.server_close()

    def respond(self, path: str) -> tuple[HTTPStatus, str, bytes]:
        text = "text/plain; charset=utf-8"
        if path == "/metrics":
            return HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest(Snapshot(self._on_loop(self._watch.readings)))
        if path not in ("/livez", "/readyz", "/healthz"):
            return HTTPStatus.NOT_FOUND, text, b"This serves /metrics, /livez and /readyz.\n"
        problems = self._on_loop(list if path == "/livez" else self._watch.problems)
        status = HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK
        return status, text, "".join(f"{line}\n" for line in problems or ["ok"]).encode()

    def _on_loop(self, question: Callable[[], Result]) -> Result:
        answer: Future[Result] = Future()
        self._loop.soon(lambda: answer.set_result(question()))
        return answer.result(PATIENCE_S)

    def _listen(self, host: str, port: int) -> ThreadingTCPServer:
        respond = self.respond

        class Handler(BaseHTTPRequestHandler):
            timeout = PATIENCE_S

            def do_GET(self) -> None:
                status, content_type, body = respond(self.path.partition("?")[0])
                self.send_response(status)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: Any) -> None:
                pass

        # Not HTTPServer, which asks DNS for its own name.
        class Server(ThreadingTCPServer):
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
            allow_reuse_address = daemon_threads = True

            def handle_error(self, *_: Any) -> None:
                log.warning("a request for metrics failed", exc_info=True)

        return Server((host, port), Handler)
