"""An output's place in the event log, and its patience with a receiver that is down."""

import logging
import random
import time
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

from passerby.errors import InputError
from passerby_workers.events import Body
from passerby_workers.store import Reader
from passerby_workers.transport import control

log = logging.getLogger(__name__)

IDLE_S = 0.05
SAVE_EVERY_S = 1.0
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 10.0


class Cursor:
    """Events are read again for each attempt and never queued, so one that was erased meanwhile goes out redacted."""

    def __init__(self, data_dir: Path, name: str, stopping: Event) -> None:
        self.name, self.stopping = name, stopping
        self.reader = Reader(data_dir)
        self.error: str | None = None
        self.failures = self.refusals = 0
        self.set_aside = 0
        """How many of the refused events are waiting to be sent again."""
        self.resending = Event()
        """Set from any thread when someone has asked for that."""
        self._data_dir = data_dir
        self._head = self.reader.head
        self._saved = self.reader.cursors("output").get(name)
        self.position = self._head if self._saved is None else self._saved
        self._next_save = 0.0
        self._retry_s = FIRST_RETRY_S

    def pending(self, limit: int) -> list[Body]:
        if time.monotonic() >= self._next_save:
            self.save()
        self._head = self.reader.head
        return self.reader.events(self.position, limit) if self.position < self._head else []

    def advance(self, delivered: Body) -> None:
        self.position = int(delivered["sequence"])

    def save(self) -> None:
        """While the matcher restarts this fails, and the worst that follows is an event sent twice."""
        if self._saved != (position := self.position):
            with suppress(InputError):
                request = {"do": "delivered", "output": self.name, "sequence": position}
                control.ask(self._data_dir, "match", request, timeout_s=2)
                self._saved = position
        self._next_save = time.monotonic() + SAVE_EVERY_S

    def close(self) -> None:
        self.save()
        self.reader.close()

    def succeeded(self) -> None:
        if self.error:
            log.info("an output is delivering again", extra={"output": self.name})
        self.error, self._retry_s = None, FIRST_RETRY_S

    def failed(self, cause: str, wait_s: float = 0.0) -> None:
        """Returns when it is time to try again: after `wait_s` at least, unless someone asks for a resend."""
        if cause != self.error:
            log.warning("an output cannot deliver", extra={"output": self.name, "error": cause})
        self.error = cause
        self.failures += 1
        deadline = time.monotonic() + max(wait_s, self._retry_s * random.uniform(0.7, 1))
        self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)
        while (left_s := deadline - time.monotonic()) > 0 and not (self.stopping.is_set() or self.resending.is_set()):
            self.save()
            self._head = self.reader.head
            self.stopping.wait(min(left_s, SAVE_EVERY_S))

    def state(self) -> dict[str, Any]:
        return {"delivered": self.position, "backlog": max(self._head - self.position, 0), "error": self.error}
