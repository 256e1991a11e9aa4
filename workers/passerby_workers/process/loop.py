"""The one loop of every process: it waits on sockets and timers, and calls whoever asked."""

import heapq
import logging
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Self

import zmq

from passerby.errors import InputError
from passerby_workers.process.meters import Meters
from passerby_workers.transport.addresses import Addresses
from passerby_workers.transport.sockets import Malformed, Part, offer, open_socket, pack, receive, split_request

log = logging.getLogger(__name__)

Action = Callable[[], object]
Answerer = Callable[[dict[str, Any]], dict[str, Any]]

# One busy socket may keep the others, and the heartbeat, waiting this long and one more message.
TURN_S = 0.05
_READABLE = int(zmq.POLLIN)


class Loop:
    """Only `soon` may be called from another thread."""

    def __init__(self, name: str, addresses: Addresses, meters: Meters | None = None) -> None:
        self.name, self.addresses = name, addresses
        self.meters = meters or Meters()
        self._readers: dict[Any, Action] = {}
        self._polled: list[tuple[Any, int]] = []
        self._timers: list[tuple[float, int, Action]] = []
        self._order = count()
        self._handed_over: deque[Action] = deque()
        self._old_handlers: dict[int, Any] = {}
        self._woken, self._wake = os.pipe()
        os.set_blocking(self._wake, False)
        self.watch_file(self._woken, self._run_handed_over)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._readers:
            if isinstance(file, zmq.Socket):
                file.close()
        for number, handler in self._old_handlers.items():
            signal.set_wakeup_fd(-1)
            signal.signal(number, handler)
        os.close(self._woken)
        os.close(self._wake)

    def watch(self, socket: zmq.Socket[bytes], on_message: Callable[[Sequence[Part]], object]) -> None:
        """Call `on_message` with each message's parts. It raises Malformed to have one counted and dropped."""

        def drain() -> None:
            deadline = time.monotonic() + TURN_S
            while time.monotonic() < deadline and (parts := receive(socket)):
                try:
                    on_message(parts)
                except Malformed as error:
                    self.meters.count("malformed_messages")
                    log.warning("dropped a malformed message", extra={"cause": str(error)})

        self.watch_file(socket, drain)

    def watch_file(self, file: Any, on_readable: Action) -> None:
        self._readers[file] = on_readable
        self._polled = [(each, _READABLE) for each in self._readers]

    def forget(self, file: Any) -> None:
        del self._readers[file]
        self._polled = [(each, _READABLE) for each in self._readers]

    def later(self, seconds: float, action: Action) -> None:
        heapq.heappush(self._timers, (time.monotonic() + seconds, next(self._order), action))

    def every(self, seconds: float, action: Action) -> None:
        """Periods are counted on the host's clock, so that timers fall together and wake the process once."""

        def schedule() -> None:
            self.later(seconds - time.monotonic() % seconds, repeat)

        def repeat() -> None:
            action()
            schedule()

        schedule()

    def soon(self, action: Action) -> None:
        self._handed_over.append(action)
        with suppress(BlockingIOError):
            os.write(self._wake, b".")

    def on_signal(self, number: signal.Signals, action: Action) -> None:
        signal.set_wakeup_fd(self._wake, warn_on_full_buffer=False)
        self._old_handlers[number] = signal.signal(number, lambda *_: self.soon(action))

    def answer(self, answerer: Answerer, name: str | None = None) -> None:
        """Serve `control.ask`, as this process or as `name`. An InputError is raised again at the asker."""
        socket = open_socket(zmq.ROUTER)
        socket.bind(self.addresses[f"control-{name or self.name}"])

        def reply(parts: Sequence[Part]) -> None:
            route, request = split_request(parts)
            try:
                body = pack({"answer": answerer(request)})
            except InputError as error:
                body = pack({"refused": str(error)})
            except Exception as error:
                self.meters.count("malformed_messages")
                log.exception("could not answer a request")
                body = pack({"refused": f"{self.name} could not answer that request ({type(error).__name__})"})
            offer(socket, [*route, body])

        self.watch(socket, reply)

    def run_until(self, done: Callable[[], object], timeout_s: float = float("inf")) -> None:
        deadline = time.monotonic() + timeout_s
        while not done() and (now := time.monotonic()) < deadline:
            wake = min(deadline, self._timers[0][0] if self._timers else deadline, now + 60)
            for file, _ in zmq.zmq_poll(self._polled, int((wake - now) * 1000) + 1 if wake > now else 0):
                if reader := self._readers.get(file):
                    reader()
            now = time.monotonic()
            while self._timers and self._timers[0][0] <= now:
                heapq.heappop(self._timers)[2]()

    def _run_handed_over(self) -> None:
        os.read(self._woken, 4096)
        while self._handed_over:
            self._handed_over.popleft()()
