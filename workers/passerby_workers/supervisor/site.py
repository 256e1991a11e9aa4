"""A site from launch to exit: its lock, its config, its signals and its voice."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, SecretStr

from passerby.errors import InputError
from passerby_workers import logs
from passerby_workers.adapters.models import model_path
from passerby_workers.clock import SiteClock
from passerby_workers.config.cameras import Camera
from passerby_workers.config.model import Config
from passerby_workers.loop import Loop
from passerby_workers.metrics import MetricsServer
from passerby_workers.plan import Host, Job, check_host, models_needed
from passerby_workers.store import Reader, Store
from passerby_workers.supervisor.child import Child
from passerby_workers.supervisor.crew import Crew
from passerby_workers.supervisor.load import usable_cores
from passerby_workers.supervisor.lock import site_lock
from passerby_workers.supervisor.status import Watch
from passerby_workers.transport.addresses import Addresses, event_addresses

log = logging.getLogger(__name__)

CHECK_S = 0.25


class Supervisor:
    """`load` reads the config afresh, from `path` or from wherever else it came."""

    def __init__(self, path: Path, load: Callable[[], Config], host: Host, show: Callable[[logs.Entry], None]) -> None:
        self.path, self._read, self._host = path.absolute(), load, host
        self._seen = self._settling = self._file_state()
        self.config = self._load()
        self._last_good: Config | None = None
        self._journal = logs.Journal(show)
        self._stopping = False
        self._checked = time.monotonic()

    def __enter__(self) -> Self:
        """Takes the data folder and the ports. The store is then of the present format, if there is one."""
        for name in models_needed(self.config, self._host):
            model_path(name)
        os.umask(0o077)
        logs.capture(self._journal.write)
        self._journal.hide(_secrets(self.config))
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
            self._loop.run_until(lambda: self._stopping or self._refusal() or self._crew.settled)
            if refusal := self._refusal():
                raise InputError(refusal)
            if not self._stopping:
                self._last_good = self.config
                self._announce()
                on_ready()
                self._loop.run_until(lambda: self._stopping, seconds)
                if self._watch.every_file_ended() and (cause := self._watch.unreadable_file()):
                    raise InputError(cause)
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
        clock = SiteClock.starting_at_least(_last_time(data_dir))
        addresses = Addresses(data_dir)
        addresses.prepare()
        cleanup.callback(addresses.remove)
        self._loop = loop = cleanup.enter_context(Loop("supervisor", addresses))

        def hire(name: str, job: Job) -> Child:
            return Child(name, job, loop, data_dir, lock, self._journal.write)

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
        if self._last_good:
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
            return self._watch.status() | {"addresses": self._addresses()}
        if request.get("do") == "reload":
            return {"changed": self._reload()}
        raise InputError("the supervisor only answers status and reload")

    def _check(self) -> None:
        held_up = time.monotonic() - self._checked > 4 * CHECK_S
        self._checked = time.monotonic()
        for child in self._crew.children.values():
            if held_up:
                child.excuse_silence()
            child.check_health()
        if self._last_good and self._last_good is not self.config and not self._stopping:
            if refusal := self._refusal():
                self._refuse(refusal)
                self._apply(self._last_good)
            elif self._crew.settled:
                self._last_good = self.config
        self._crew.reconcile()

    def _refusal(self) -> str | None:
        """Why a worker cannot start with this config. One that has worked before is only tried again."""
        children = self._crew.children.values()
        return next((child.refusal for child in children if child.refusal and not child.has_been_ready), None)

    def _look_around(self) -> None:
        self._journal.summarise()
        self._watch.sample()
        if not self._stopping and self._watch.every_file_ended():
            log.info("every file has ended")
            self._stopping = True
        # An editor may be half-way through saving, so a change has to stand for one more look.
        state, previous = self._file_state(), self._settling
        self._settling = state
        if state == previous != self._seen and self._last_good:
            self._reload_quietly()

    def _file_state(self) -> tuple[int, ...]:
        try:
            found = self.path.stat()
        except OSError:
            return ()
        return found.st_ino, found.st_mtime_ns, found.st_size

    def _reload_quietly(self) -> None:
        try:
            self._reload()
        except InputError:
            return

    def _reload(self) -> bool:
        if self._stopping:
            raise InputError("the site is stopping")
        self._seen = self._file_state()
        try:
            config = self._load()
            for key in ("data_dir", "metrics"):
                if getattr(config, key) != getattr(self.config, key):
                    raise InputError(f"{self.path}: a change of {key} needs a restart")
        except InputError as error:
            self._refuse(str(error))
            raise
        self._watch.refused_config = None
        if config == self.config:
            return False
        # No stage refuses a change of cameras alone, so a rollback need not undo one that had no time to settle.
        if self._last_good and self._last_good.model_copy(update={"cameras": self.config.cameras}) == self.config:
            self._last_good = self.config
        self._apply(config)
        self._loop.meters.count("reloads", "applied")
        log.info("config reloaded", extra={"cameras": len(config.cameras)})
        return True

    def _apply(self, config: Config) -> None:
        self.config = config
        self._journal.hide(_secrets(config))
        self._crew.apply(config)

    def _refuse(self, cause: str) -> None:
        self._watch.refused_config = cause
        self._loop.meters.count("reloads", "refused")
        log.error("the changed config was refused, and the running one stays", extra={"cause": cause})


def _last_time(data_dir: Path) -> float:
    # A reader refuses an older format. The writer migrates that, and refuses in its turn what cannot be used at all.
    with suppress(InputError), Reader(data_dir) as reader:
        return reader.last_time
    with Store(data_dir) as store:
        return store.last_time


def _secrets(value: Any) -> Iterator[str]:
    if isinstance(value, Camera):
        address = value.address
        if address.scheme:
            yield from (address.password or "", address.login.partition(":")[2])
            yield address.location if str(address).endswith("...") else ""
    elif isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict):
        for item in dict(value).values():
            yield from _secrets(item)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.4g} {unit}"
    return f"{seconds:g} s"
