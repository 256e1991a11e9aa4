"""One child of the supervisor. A role's `start(worker)` loads what it needs, registers its callbacks and returns."""

import ctypes
import errno
import faulthandler
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, cast

import zmq

from passerby.errors import InputError
from passerby_workers.config.model import Config
from passerby_workers.process import logs
from passerby_workers.process.clock import SiteClock
from passerby_workers.process.heartbeat import PERIOD_S, REFUSED, Heartbeat, Orders
from passerby_workers.process.loop import Action, Loop
from passerby_workers.process.memory import settle_memory
from passerby_workers.process.plan import Host, HostPart
from passerby_workers.transport.addresses import Addresses
from passerby_workers.transport.sockets import Part, offer, open_socket, unpack_fields

log = logging.getLogger(__name__)

HAND_OVER_S = 8
PR_SET_PDEATHSIG = 1


class Worker(Loop):
    """Heartbeats come from the loop, so no callback may block for more than a few seconds."""

    config: Config
    config_path: Path
    cameras: tuple[str, ...]
    host: Host
    clock: SiteClock

    def __init__(self, name: str, addresses: Addresses) -> None:
        super().__init__(name, addresses)
        self.problem: str | None = None
        """While set, the site is not ready, and says this."""
        self.details: dict[str, Any] = {}
        """Plain values for `status`."""
        self.host_busy = 0.0
        self.stopping = threading.Event()
        self._revision, self._role, self._ready = 0, "", False
        self._on_change: list[Action] = []
        self._on_stop: list[Action] = []
        self._on_beat: list[Action] = []
        self._supervisor = open_socket(zmq.DEALER, queue=10)
        self._supervisor.connect(addresses["heartbeats"])
        self.watch(self._supervisor, self._obey)

    def on_change(self, action: Action) -> None:
        """Called after a reload, when `config` and `cameras` are new."""
        self._on_change.append(action)

    def on_stop(self, action: Action) -> None:
        """Called before a clean exit. It may `linger`."""
        self._on_stop.append(action)

    def linger(self, handed_over: Callable[[], object], most_s: float = HAND_OVER_S) -> None:
        """Keep the loop turning on the way out, until the work is handed over by it or by another thread."""
        self.every(0.05, lambda: None)
        self.run_until(handed_over, most_s)

    def on_beat(self, action: Action) -> None:
        """Called before each heartbeat, to bring `meters`, `details` and `problem` up to date."""
        self._on_beat.append(action)

    def thread(self, target: Action) -> threading.Thread:
        """Run blocking work beside the loop. If it raises, the process ends and is restarted."""
        thread = threading.Thread(target=target, daemon=True)
        thread.start()
        return thread

    def beat(self) -> None:
        for action in self._on_beat:
            action()
        state = self._revision, self._ready, self.problem, self.meters.readings(), self.details
        offer(self._supervisor, [Heartbeat(self.name, os.getpid(), *state).packed()])

    def run(self) -> None:
        self.every(PERIOD_S, self.beat)
        self.beat()
        self.run_until(lambda: self._revision)
        self.meters.count("malformed_messages", by=0)
        import_module(f"passerby_workers.roles.{self._role}").start(self)
        settle_memory()
        self.on_signal(signal.SIGTERM, self.stopping.set)
        self.on_signal(signal.SIGINT, self.stopping.set)
        self._ready = True
        self.beat()
        self.run_until(self.stopping.is_set)
        for action in self._on_stop:
            action()

    def _obey(self, parts: Sequence[Part]) -> None:
        (self.host_busy,) = unpack_fields(parts[0], float)
        if len(parts) == 1 or (orders := Orders.read(parts[1])).revision <= self._revision:
            return
        self.config, self.config_path = Config.from_revealed(orders.config), Path(orders.config_path)
        self.cameras, self.host = tuple(orders.cameras), Host(cast(HostPart, orders.part), orders.host)
        self.clock, self._role, self._revision = SiteClock(orders.anchor), orders.role, orders.revision
        for action in self._on_change:
            action()
        self.meters.keep_only("camera", self.cameras)
        self.beat()


def _follow_parent() -> None:
    """The supervisor holds the other end of stdin, and the kernel closes that however it dies."""
    os.read(0, 1)
    os._exit(1)


def _fail(error: BaseException | None) -> NoReturn:
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        error = InputError("the data folder's disk is full")
    if isinstance(error, InputError):
        log.error("cannot run", extra={"refusal": str(error)})
        os._exit(REFUSED)
    log.error("crashed", exc_info=error)
    os._exit(1)


def main(name: str, data_dir: str) -> NoReturn:
    logs.capture(logs.to_supervisor)
    faulthandler.enable()
    if sys.platform == "linux":
        # This also ends a worker that is frozen, or stuck in a library, and so cannot notice for itself.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.excepthook = lambda failure: _fail(failure.exc_value)
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        Worker(name, Addresses(Path(data_dir))).run()
    except BaseException as error:
        _fail(error)
    sys.stderr.flush()
    # Camera threads may be inside FFmpeg, which does not survive the interpreter's teardown.
    os._exit(0)
