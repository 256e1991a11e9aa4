"""Match: the only writer of the store, and the one who announces what it holds."""

import logging
import shutil
import sqlite3
import time
from collections.abc import Sequence
from typing import Any

from passerby.errors import InputError
from passerby.messages import Message, Tick
from passerby_workers.events import PREFIX, Body
from passerby_workers.matching import Matching
from passerby_workers.transport.announce import Announcer
from passerby_workers.transport.ends import Delivery, Receiver
from passerby_workers.worker import Worker

log = logging.getLogger(__name__)

MAINTAIN_S = 10
WAIT_FOR_SOURCE_S = 60


class Watermark:
    """The time up to which every source's messages have arrived, so that a delay never passes for an absence."""

    def __init__(self, now: float) -> None:
        self._started = now
        self._heard: dict[str, tuple[float, float]] = {}

    def hear(self, source: str, up_to: float, now: float) -> None:
        self._heard[source] = min(up_to, now), now

    def at(self, now: float) -> float | None:
        self._heard = {source: times for source, times in self._heard.items() if now - times[1] < WAIT_FOR_SOURCE_S}
        if self._heard:
            return min(up_to for up_to, _ in self._heard.values())
        return now if now - self._started >= WAIT_FOR_SOURCE_S else None


class Match:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._matching = Matching(worker.config)
        self._announcer = Announcer(worker, worker.config, self._count)
        self._watermark = Watermark(worker.clock.now())
        self._ticked = 0.0
        worker.meters.count("events_lost", by=0)
        Receiver(worker, self._matching.cursors, self._commit)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        self._matching.utc_offset_s = self._worker.clock.utc_offset_s()
        try:
            return self._matching.ask(request)
        except sqlite3.OperationalError as error:
            raise InputError(f"cannot write to the store: {error}") from None
        finally:
            self._announcer.announce()

    def reconfigure(self) -> None:
        self._matching.config = self._worker.config

    def tick(self) -> None:
        up_to = self._watermark.at(self._worker.clock.now())
        if up_to is not None and up_to > self._ticked and not self._worker.problem:
            self._ticked = up_to
            self._store([Tick(up_to)], {})

    def maintain(self) -> None:
        try:
            pruned = self._matching.maintain(time.time())
        except sqlite3.OperationalError as error:
            self._cannot_write(error)
            self._worker.later(MAINTAIN_S, self.maintain)
            return
        self._worker.later(0.05 if pruned.more else MAINTAIN_S, self.maintain)
        self._worker.meters.set("store_bytes", pruned.size_bytes)
        if pruned.events_lost or pruned.thumbnails_lost:
            self._worker.meters.count("events_lost", by=pruned.events_lost)
            lost = {"events": pruned.events_lost, "thumbnails": pruned.thumbnails_lost}
            log.error("the store is at retention.size: its oldest data was removed early", extra=lost)

    def report(self) -> None:
        meters, config = self._worker.meters, self._worker.config
        meters.set("identities", self._matching.stage.size)
        meters.set("last_sequence", self._announcer.head)
        meters.set("store_limit_bytes", int(config.retention.size))
        meters.set("disk_free_bytes", shutil.disk_usage(config.data_dir).free)

    def close(self) -> None:
        self._matching.close()

    def _commit(self, deliveries: list[Delivery]) -> bool:
        try:
            if not self._deliver(deliveries):
                return False
        except InputError:
            raise
        except Exception:
            # Sent again, the same message would stop the matcher for ever. Find it, and go on without it.
            stored = self._matching.cursors
            return all(self._deliver_or_drop(each) for each in deliveries if each[1] > stored.get(each[0], 0))
        return True

    def _deliver_or_drop(self, delivery: Delivery) -> bool:
        source, number, message = delivery
        try:
            return self._deliver([delivery])
        except Exception:
            self._worker.meters.count("malformed_messages")
            log.exception("dropped a message that the matcher cannot handle", extra={"kind": type(message).__name__})
            return self._store([], {source: number})

    def _deliver(self, deliveries: Sequence[Delivery]) -> bool:
        if self._worker.problem:
            # Part of a refused commit may have been stored one message at a time.
            stored = self._matching.cursors
            deliveries = [each for each in deliveries if each[1] > stored.get(each[0], 0)]
        messages = [message for _, _, message in deliveries if not isinstance(message, Tick)]
        if not self._store(messages, {source: number for source, number, _ in deliveries}):
            return False
        for source, _, message in deliveries:
            if isinstance(message, Tick):
                self._watermark.hear(source, message.time, self._worker.clock.now())
        return True

    def _store(self, messages: Sequence[Message], cursors: dict[str, int]) -> bool:
        began = time.monotonic()
        try:
            events = self._matching.handle(messages, cursors, self._worker.clock.utc_offset_s())
        except sqlite3.OperationalError as error:
            self._cannot_write(error)
            return False
        if self._worker.problem and cursors:
            self._worker.problem = None
            log.info("the store can be written again")
        if messages:
            self._worker.meters.observe("stage_seconds", time.monotonic() - began)
        if events:
            self._announcer.announce()
        return True

    def _cannot_write(self, error: sqlite3.OperationalError) -> None:
        self._worker.problem = f"cannot write to the store: {error}"
        log.error("cannot write to the store", extra={"error": str(error)})

    def _count(self, event: Body) -> None:
        kind = event["type"].removeprefix(PREFIX)
        self._worker.meters.count("events", kind)
        if kind == "identity.moved" and (distance := event["data"].get("distance")) is not None:
            self._worker.meters.observe("match_distance", distance)


def start(worker: Worker) -> None:
    match = Match(worker)
    match.maintain()
    worker.answer(match.answer)
    worker.every(1.0, match.tick)
    worker.on_change(match.reconfigure)
    worker.on_beat(match.report)
    worker.on_stop(match.close)
