"""Uplink: on an edge, it stands where the matcher would, and commits to the spool."""

import logging
import shutil
import sqlite3
import time

from passerby_workers.cluster.protocol import OUT_OF_REACH_S, stream_age_s
from passerby_workers.cluster.spool import CHUNK, Spool
from passerby_workers.cluster.uplink import Uplink
from passerby_workers.process.worker import Worker
from passerby_workers.transport.ends import Delivery, Receiver

log = logging.getLogger(__name__)

MAINTAIN_S = 5
HAND_OVER_S = 4


class Spooling:
    def __init__(self, worker: Worker) -> None:
        cluster = worker.config.cluster
        assert cluster
        self._worker, self._limit_bytes = worker, int(cluster.spool_size)
        self._spool = Spool(worker.config.data_dir, self._limit_bytes)
        self._uplink = Uplink(worker, cluster, self._spool)
        Receiver(worker, self._spool.cursors, self._commit)
        self.maintain()
        worker.thread(self._uplink.run)

    def maintain(self) -> None:
        now, kept, expired = self._worker.clock.now(), self._worker.config.retention, 0
        sent_by = now + stream_age_s(kept)
        try:
            expired = self._spool.expire(sent_by - kept.signatures, sent_by - kept.events)
            self._spool.wipe()
        except sqlite3.OperationalError as error:
            log.error("cannot write to the spool", extra={"error": str(error)})
        self._worker.meters.count("spool_dropped", "expired", expired)
        self._worker.later(0.05 if expired >= CHUNK else MAINTAIN_S, self.maintain)

    def report(self) -> None:
        meters, uplink, backlog = self._worker.meters, self._uplink, self._spool.backlog()
        in_reach = time.monotonic() - uplink.hub_heard < OUT_OF_REACH_S
        meters.set("broker_up", int(not uplink.brokers.trouble))
        meters.set("hub_up", int(in_reach))
        meters.set("spool_messages", backlog.messages)
        meters.set("spool_bytes", backlog.size_bytes)
        meters.set("spool_limit_bytes", self._limit_bytes)
        meters.set("spool_dropped", self._spool.signatures_refused, "full")
        meters.set("disk_free_bytes", shutil.disk_usage(self._worker.config.data_dir).free)
        summary = [f"Hub: {'in reach' if in_reach else 'out of reach'}; {backlog.messages} messages in the spool."]
        if uplink.offset.seconds is not None:
            meters.set("clock_offset_seconds", uplink.offset.seconds)
            meters.set("clock_error_seconds", uplink.offset.error_s)
        if uplink.brokers.trouble:
            summary.append(f"Broker: {uplink.brokers.trouble}")
        self._worker.details = {"in_reach": in_reach, "waiting": backlog.messages, "summary": summary}

    def finish(self) -> None:
        """What is left would wait for the next start, and an edge that is being retired has none."""

        def settled() -> bool:
            backlog = self._spool.backlog()
            return bool(self._uplink.brokers.trouble) or self._uplink.next >= backlog.oldest + backlog.messages

        self._worker.linger(settled, HAND_OVER_S)

    def _commit(self, deliveries: list[Delivery]) -> bool:
        try:
            problem = None if self._spool.add(deliveries) else "the spool is at cluster.spool_size"
        except sqlite3.OperationalError as error:
            problem = f"cannot write to the spool: {error}"
        if problem:
            log.error("the trackers have to wait", extra={"cause": problem})
        self._worker.problem = problem
        return problem is None


def start(worker: Worker) -> None:
    spooling = Spooling(worker)
    worker.on_beat(spooling.report)
    worker.on_stop(spooling.finish)
