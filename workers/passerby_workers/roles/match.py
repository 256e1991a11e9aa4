"""Match: the only writer of the store, and the one who announces what it holds."""

import logging
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from passerby.errors import InputError
from passerby.messages import Message, Tick
from passerby_workers.events import PREFIX, Body
from passerby_workers.process.worker import Worker
from passerby_workers.stages.match import Matching
from passerby_workers.store import folder
from passerby_workers.store.file import cannot_write
from passerby_workers.store.pruning import Pruned
from passerby_workers.transport.announce import Announcer
from passerby_workers.transport.ends import Delivery, Receiver

log = logging.getLogger(__name__)

MAINTAIN_S = 10
# The matcher's clock follows the trackers' messages, so that a delay never passes for an absence, until they stop.
QUIET_S = 60
# One message from the far future would expire the whole gallery, and set site time for good.
FURTHEST_AHEAD_S = 3600


class CannotWrite(InputError):
    pass


class Match:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._matching: Matching | None = None
        self._committed = worker.clock.now()
        self._held_back = False
        with self._opened() as matching:
            self._announcer = Announcer(worker, worker.config, self._count)
            self._cursors = matching.cursors
        worker.meters.count("events_lost", by=0)
        Receiver(worker, self._cursors, self._commit)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        with self._opened() as matching:
            answer = matching.ask(request)
        self._announcer.announce()
        return answer

    def reconfigure(self) -> None:
        with suppress(CannotWrite), self._opened() as matching:
            matching.configure(self._worker.config, self._worker.clock.now())
        self._announcer.announce()

    def maintain(self) -> None:
        now, more = self._worker.clock.now(), False
        with suppress(CannotWrite):
            with self._opened() as matching:
                pruned = matching.maintain(now)
                step_s = matching.store.note_clock(now, matching.utc_offset_s)
                folder.keep_ballast(self._worker.config.data_dir)
            more = pruned.more
            self._tell(pruned)
            if step_s:
                log.warning("the host's clock stepped: new times follow it", extra={"seconds": round(step_s)})
            if now - self._committed > QUIET_S:
                self._store([Tick(now)], {})
                self._worker.problem = None
        self._worker.later(0.05 if more else MAINTAIN_S, self.maintain)

    def _tell(self, pruned: Pruned) -> None:
        meters = self._worker.meters
        meters.set("store_bytes", pruned.size_bytes)
        meters.set("store_limit_bytes", pruned.limit_bytes)
        meters.count("events_lost", by=pruned.events_lost + pruned.undelivered)
        if pruned.events_lost or pruned.thumbnails_lost:
            lost = {"events": pruned.events_lost, "thumbnails": pruned.thumbnails_lost}
            if pruned.limit_bytes < self._worker.config.retention.size:
                log.error("the store's volume is nearly full: its oldest data was removed early", extra=lost)
            else:
                log.error("the store is at retention.size: its oldest data was removed early", extra=lost)
        if pruned.undelivered:
            log.error("events expired before an output had taken them", extra={"events": pruned.undelivered})
        if pruned.held_back and not self._held_back:
            log.warning("the site seems to have been off for long: check the clock, or old events go in a day")
        self._held_back |= pruned.held_back

    def report(self) -> None:
        meters, config = self._worker.meters, self._worker.config
        meters.set("last_sequence", self._announcer.head)
        with suppress(FileNotFoundError):  # the supervisor says so, and stops the site
            meters.set("disk_free_bytes", shutil.disk_usage(config.data_dir).free)

    def stop(self) -> None:
        with suppress(CannotWrite), self._opened() as matching:
            matching.store.note_clock(self._worker.clock.now(), matching.utc_offset_s)
        self.close()

    def close(self) -> None:
        matching, self._matching = self._matching, None
        if matching:
            matching.close()

    @contextmanager
    def _opened(self) -> Iterator[Matching]:
        """After a failure the matcher may be ahead of the store, so the next use builds it again."""
        try:
            self._matching = self._matching or Matching(self._worker.config, on_unusable=self._drop)
            self._matching.utc_offset_s = self._worker.clock.utc_offset_s()
            yield self._matching
            self._worker.meters.set("identities", self._matching.stage.size)
        except InputError:
            raise
        except (sqlite3.OperationalError, OSError) as error:
            self.close()
            self._worker.problem = cannot_write(self._worker.config.data_dir, error)
            log.error("cannot write to the store", extra={"cause": str(error)})
            raise CannotWrite(self._worker.problem) from None
        except Exception:
            self.close()
            raise

    def _commit(self, deliveries: list[Delivery]) -> bool:
        try:
            if self._worker.problem:
                # A commit that reported a failure may have reached the disk all the same.
                with self._opened() as matching:
                    self._cursors = matching.cursors
            self._deliver([each for each in deliveries if each[1] > self._cursors.get(each[0], 0)])
        except CannotWrite:
            return False
        self._committed = self._worker.clock.now()
        if self._worker.problem:
            self._worker.problem = None
            log.info("the store can be written again")
        return True

    def _deliver(self, deliveries: Sequence[Delivery]) -> None:
        horizon = self._worker.clock.now() + FURTHEST_AHEAD_S
        messages = [message for *_, message in deliveries if 0 < getattr(message, "time", 0) < horizon]
        self._store(messages, {source: number for source, number, _ in deliveries})
        self._worker.meters.count("malformed_messages", by=len(deliveries) - len(messages))

    def _drop(self, error: Exception) -> None:
        """A message that breaks the matcher would do so again on every resend."""
        log.error("dropped a message that the matcher cannot handle", exc_info=error)
        self._worker.meters.count("malformed_messages")
        # Building the gallery again takes seconds, and a batch may hold several such messages.
        self._worker.beat()

    def _store(self, messages: Sequence[Message], cursors: dict[str, int]) -> None:
        began = time.monotonic()
        with self._opened() as matching:
            events = matching.handle(messages, cursors, matching.utc_offset_s)
        self._cursors |= cursors
        self._worker.meters.observe("stage_seconds", time.monotonic() - began)
        if events:
            self._worker.later(0, self._announcer.announce)

    def _count(self, event: Body) -> None:
        kind = event["type"].removeprefix(PREFIX)
        self._worker.meters.count("events", kind)
        if kind == "identity.moved" and (distance := event["data"].get("distance")) is not None:
            self._worker.meters.observe("match_distance", distance)


def start(worker: Worker) -> None:
    match = Match(worker)
    match.maintain()
    worker.answer(match.answer)
    worker.on_change(match.reconfigure)
    worker.on_beat(match.report)
    worker.on_stop(match.stop)
