"""The process that serves the page and the HTTP API."""

import logging

from passerby_workers.config.listen import host_and_port, is_loopback
from passerby_workers.process.worker import Worker
from passerby_workers.web.server import Server
from passerby_workers.web.site import Site

log = logging.getLogger(__name__)


def start(worker: Worker) -> None:
    web = worker.config.web
    site = Site(worker.config, worker.config_path, is_hub=worker.host.part == "hub")
    server = Server(site)
    if not (web.tls or is_loopback(host_and_port(web.listen)[0])):
        log.warning("the web page is served to the network unencrypted: set web.tls, or put a TLS proxy in front")
    worker.details["address"] = server.address
    thread = worker.thread(server.run)
    worker.on_change(lambda: setattr(site, "config", worker.config))
    worker.on_stop(server.stop)
    worker.on_stop(lambda: thread.join(2))
