"""The running workers, brought into line with the plan."""

from collections.abc import Callable, Sequence
from pathlib import Path

import zmq

from passerby_workers.config.model import Config
from passerby_workers.process.clock import SiteClock
from passerby_workers.process.heartbeat import Heartbeat, Orders
from passerby_workers.process.loop import Loop
from passerby_workers.process.plan import ROLES, Host, Job, plan
from passerby_workers.supervisor.child import Child
from passerby_workers.transport.sockets import Part, offer, open_socket, pack


class Crew:
    def __init__(
        self, loop: Loop, host: Host, cores: int, clock: SiteClock, path: Path, hire: Callable[[str, Job], Child]
    ) -> None:
        self.children: dict[str, Child] = {}
        self.revision = 0
        self.host_busy = 0.0
        """The share of this host's cores that the site uses. Trackers are told, so that they save work together."""
        self._host, self._cores, self._clock, self._path, self._hire = host, cores, clock, path, hire
        self._jobs: dict[str, Job] = {}
        self._revealed = ""
        self._routes: dict[str, bytes] = {}
        self._socket = open_socket(zmq.ROUTER, queue=100)
        self._socket.bind(loop.addresses["heartbeats"])
        loop.watch(self._socket, self._hear)

    @property
    def settled(self) -> bool:
        """Whether every planned job runs, is ready, and has the present config."""
        return self.children.keys() == self._jobs.keys() and all(
            child.beat and child.beat.ready and child.beat.revision == self.revision for child in self.children.values()
        )

    @property
    def refusal(self) -> str | None:
        """Why a worker cannot start with the present config. One that has worked before is only tried again."""
        untried = (child for child in self.children.values() if self._is_wanted(child) and not child.has_been_ready)
        return next((child.refusal for child in untried if child.refusal), None)

    def apply(self, config: Config) -> None:
        self._jobs = plan(config, self._host, self._cores, self._jobs)
        self._revealed = config.reveal()
        self.revision += 1
        self.reconcile()
        for child in self.children.values():
            self._give_orders(child)

    def dismiss(self) -> None:
        self._jobs = {}

    def reconcile(self) -> None:
        leaving = [child for child in self.children.values() if not self._is_wanted(child)]
        for child in leaving:
            if child.pid is None:
                self._routes.pop(child.name, None)
                if child.name in self._jobs:
                    self.children[child.name] = self._hire(child.name, self._jobs[child.name])
                    self.children[child.name].restarts = child.restarts
                else:
                    del self.children[child.name]
        # Upstream first, so that what a stage says last still finds someone to commit it.
        running = [child for child in leaving if child.pid is not None]
        first = min((child.job.role for child in running), key=list(ROLES).index, default=None)
        for child in running:
            if child.job.role == first:
                child.stop()
        for name, job in self._jobs.items():
            child = self.children.get(name) or self.children.setdefault(name, self._hire(name, job))
            if self._is_wanted(child):
                child.job = job
                child.start_if_due()

    def _is_wanted(self, child: Child) -> bool:
        return child.name in self._jobs and self._jobs[child.name].built_from == child.job.built_from

    def _hear(self, parts: Sequence[Part]) -> None:
        beat = Heartbeat.read(parts[1])
        if (child := self.children.get(beat.name)) and child.pid == beat.pid:
            child.hear(beat)
            self._routes[child.name] = bytes(parts[0])
            self._give_orders(child)
            if child.job.role == "track":
                offer(self._socket, [parts[0], pack([self.host_busy])])

    def _give_orders(self, child: Child) -> None:
        if child.beat and child.beat.revision < self.revision and self._is_wanted(child):
            orders = Orders(
                self.revision,
                self._revealed,
                str(self._path),
                child.job.role,
                list(child.job.cameras),
                self._host.part,
                self._host.name,
                self._clock.anchor,
            )
            offer(self._socket, [self._routes[child.name], pack([self.host_busy]), orders.packed()])
