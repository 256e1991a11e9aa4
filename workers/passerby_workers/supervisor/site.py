"""A site from launch to exit: its lock, its signals and its voice."""

import logging
import os
import resource
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from passerby.errors import InputError
from passerby_workers.adapters.models import model_path
from passerby_workers.config.model import Config
from passerby_workers.process import logs
from passerby_workers.process.clock import SiteClock
from passerby_workers.process.loop import Loop
from passerby_workers.process.meters import Meters
from passerby_workers.process.plan import Host, Job, check_host, models_needed
from passerby_workers.supervisor.child import Child
from passerby_workers.supervisor.crew import Crew
from passerby_workers.supervisor.custody import Custody
from passerby_workers.supervisor.load import usable_cores
from passerby_workers.supervisor.lock import site_lock
from passerby_workers.supervisor.metrics import MetricsServer
from passerby_workers.supervisor.reloading import Reloader
from passerby_workers.supervisor.status import Watch
from passerby_workers.transport.addresses import Addresses, event_addresses

log = logging.getLogger(__name__)

CHECK_S = 0.25


class Supervisor:
    """`load` reads the config afresh, from `path` or from wherever else it came."""

    def __init__(self, path: Path, load: Callable[[], Config], host: Host, show: Callable[[logs.Entry], None]) -> None:
        self.path, self._read, self._host = path.absolute(), load, host
        self._meters = Meters()
        self._reloader = Reloader(self.path, self._load, self._apply, self._meters)
        self._journal = logs.Journal(show)
        self._launched = self._stopping = False
        self._fatal: str | None = None
        self.lost_messages = 0
        """Track data that could not be stored before the site stopped."""
        self._checked = time.monotonic()

    @property
    def config(self) -> Config:
        return self._reloader.config

    def __enter__(self) -> Self:
        """Takes the data folder and the ports. The store is then of the present format."""
        for name in models_needed(self.config, self._host):
            model_path(name)
        os.umask(0o077)
        # A core dump of any of the site's processes would hold pictures and passwords.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        logs.capture(self._journal.write)
        self._journal.hide(self.config.secrets())
        with ExitStack() as cleanup:
            self._open(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def run(self, on_ready: Callable[[], object], seconds: float) -> None:
        """Until a signal, the end of every file, or `seconds` after it became ready."""
        try:
            self._crew.apply(self.config)
            self._loop.run_until(lambda: self._stopping or self._crew.refusal or self._crew.settled)
            if refusal := self._crew.refusal:
                raise InputError(refusal)
            if not self._stopping:
                self._launched = True
                self._announce()
                on_ready()
                self._loop.run_until(lambda: self._stopping, seconds)
                if self._watch.every_file_ended() and (cause := self._watch.unreadable_file()):
                    raise InputError(cause)
            if self._fatal:
                raise InputError(self._fatal)
        finally:
            self._shut_down()

    def stop(self) -> None:
        """From any thread."""
        self._stopping = True

    def runs(self, worker: str) -> bool:
        return worker in self._crew.children

    def _load(self) -> Config:
        config = self._read()
        check_host(config, self._host)
        return config

    def _open(self, cleanup: ExitStack) -> None:
        data_dir = self.config.data_dir
        lock = cleanup.enter_context(site_lock(data_dir))
        self._custody = None if self._host.part == "edge" else cleanup.enter_context(Custody(self.config))
        clock = self._custody.clock if self._custody else SiteClock(time.time() - time.monotonic())
        addresses = Addresses(data_dir)
        addresses.prepare()
        cleanup.callback(addresses.remove)
        self._loop = loop = cleanup.enter_context(Loop("supervisor", addresses, self._meters))

        def hire(name: str, job: Job) -> Child:
            return Child(name, job, loop, data_dir, lock, self._hear)

        cores = usable_cores()
        self._crew = Crew(loop, self._host, cores, clock, self.path, hire)
        self._watch = Watch(self._crew, loop.meters, cores)
        self._metrics = cleanup.enter_context(MetricsServer(self.config.metrics, loop, self._watch))
        loop.meters.count("malformed_messages", by=0)
        loop.answer(self._answer)
        loop.on_signal(signal.SIGINT, self._on_interrupt)
        loop.on_signal(signal.SIGTERM, self.stop)
        loop.on_signal(signal.SIGHUP, self._reload_quietly)
        loop.every(CHECK_S, self._check)
        loop.every(1.0, self._look_around)

    def _hear(self, entry: logs.Entry) -> None:
        self.lost_messages += entry.get("lost_messages", 0) * self._stopping
        self._journal.write(entry)

    def _on_interrupt(self) -> None:
        if self._stopping:
            for child in self._crew.children.values():
                child.kill()
        self._stopping = True

    def _shut_down(self) -> None:
        self._stopping = True
        self._crew.dismiss()

        def all_gone() -> bool:
            self._crew.reconcile()
            return not self._crew.children

        self._loop.run_until(all_gone)
        self._journal.summarise(everything=True)
        if self._launched:
            log.info("stopped")

    def _announce(self) -> None:
        if self._host.part != "edge":
            kept = self.config.retention
            retention = {
                "events": _duration(kept.events),
                "signatures_and_thumbnails": _duration(kept.signatures),
                "size": kept.size.human_readable(decimal=True),
            }
            log.info("retention", extra=retention)
        log.info("ready", extra={"cameras": len(self._watch.cameras()), **self._addresses()})

    def _addresses(self) -> dict[str, str]:
        events = {} if self._host.part == "edge" else event_addresses(self.config)
        return {**events, "metrics": self._metrics.url}

    def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if request.get("do") == "status":
            return self._watch.status() | {"refused_config": self._reloader.refusal, "addresses": self._addresses()}
        if request.get("do") == "reload":
            return {"changed": self._reload()}
        if request.get("do") == "give up":
            self._fatal, self._stopping = str(request["cause"]), True
            return {}
        raise InputError("the supervisor only answers status, reload and give up")

    def _check(self) -> None:
        held_up = time.monotonic() - self._checked > 4 * CHECK_S
        self._checked = time.monotonic()
        for child in self._crew.children.values():
            if held_up:
                child.excuse_silence()
            child.check_health()
        if not self._stopping and self._custody and (loss := self._custody.loss()):
            self._fatal, self._stopping = loss, True
            self._crew.dismiss()
        if self._launched and not self._stopping:
            if refusal := self._crew.refusal:
                self._reloader.roll_back(refusal)
            elif self._crew.settled:
                self._reloader.confirm()
        self._crew.reconcile()

    def _look_around(self) -> None:
        self._journal.summarise()
        self._watch.sample()
        if not self._stopping and self._watch.every_file_ended():
            log.info("every file has ended")
            self._stopping = True
        if self._launched and not self._stopping:
            self._reloader.reload_if_saved()

    def _reload_quietly(self) -> None:
        with suppress(InputError):
            self._reload()

    def _reload(self) -> bool:
        if self._stopping:
            raise InputError("the site is stopping")
        return self._reloader.reload()

    def _apply(self, config: Config) -> None:
        self._journal.hide(config.secrets())
        self._crew.apply(config)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.4g} {unit}"
    return f"{seconds:g} s"
