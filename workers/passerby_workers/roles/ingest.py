"""Ingest: a thread per camera, and each one's newest frame for the tracker that asks."""

import logging
from functools import partial
from typing import Any

from passerby.errors import InputError
from passerby.messages import CameraOffline, CameraOnline, Frame
from passerby_workers.adapters.camera import CameraReader
from passerby_workers.adapters.decoding import hardware_decoder
from passerby_workers.process.worker import Worker
from passerby_workers.transport.latest import Ask, serve_frames

log = logging.getLogger(__name__)

WAIT_FOR_TRACKERS_S = 3
COUNTERS = {
    "frames": "frames_decoded",
    "dropped": "frames_dropped",
    "skipped": "frames_skipped",
    "damaged": "frames_damaged",
    "reconnects": "camera_reconnects",
}


class Ingest:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._readers: dict[str, CameraReader] = {}
        self._outages: dict[str, str] = {}
        self._reading = False
        self._dispatcher = serve_frames(worker, self._take, self._on_ask)

    def reconcile(self) -> None:
        config, cameras = self._worker.config, self._worker.cameras
        self._dispatcher.keep_only(cameras)
        for name, reader in list(self._readers.items()):
            if name not in cameras or not reader.update(config.cameras[name]):
                self._readers.pop(name).stop()
                self._outages.pop(name, None)
                self._dispatcher.tell(name, [CameraOffline(name, self._worker.clock.now(), "its source was changed")])
        for name in cameras if self._reading else ():
            if name not in self._readers:
                wake = partial(self._worker.soon, partial(self._on_news, name))
                reader = CameraReader(name, config.cameras[name], config.decoding, self._worker.clock.now, wake)
                self._readers[name] = reader
                reader.start()

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["do"] != "snapshot":
            raise InputError("ingest only answers snapshot")
        reader = self._readers.get(request["camera"])
        if not (snapshot := reader and reader.snapshot(request.get("width"))):
            raise InputError(f"there is no picture from {request['camera']}")
        return dict(zip(("jpeg", "time"), snapshot, strict=True))

    def report(self) -> None:
        meters, cameras = self._worker.meters, {}
        for name, reader in self._readers.items():
            state = reader.state
            meters.set("camera_up", int(isinstance(state, CameraOnline)), name)
            for count, series in COUNTERS.items():
                meters.set(series, reader.counts[count], name)
            if state is not None:
                reason = state.reason if isinstance(state, CameraOffline) else None
                cameras[name] = {"reason": reason, "size": reader.size, "finished": reader.finished}
                # The cause can change during an outage, as from a refused connection to a wrong password.
                if reason and reason != self._outages.get(name, reason):
                    self._log_outage(name, reason)
        self._worker.details = {"cameras": cameras}

    def _log_outage(self, camera: str, reason: str) -> None:
        self._outages[camera] = reason
        log.warning("camera offline", extra={"camera": camera, "reason": reason})

    def _begin(self) -> None:
        """Files play from the moment they are opened, so none is opened before the trackers can watch."""
        self._reading = True
        self.reconcile()

    def _on_ask(self, ask: Ask, route: bytes) -> None:
        if ask.camera not in self._worker.cameras:
            return
        if not self._reading and not self._dispatcher.trackers:
            self._worker.later(WAIT_FOR_TRACKERS_S, self._begin)
        self._dispatcher.assign(ask.camera, route)
        if not self._reading and len(self._dispatcher.trackers) == len(self._worker.cameras):
            self._begin()
        reader = self._readers.get(ask.camera)
        if reader and (state := reader.state) and state.time != ask.state and not self._pass_on_changes(reader):
            self._dispatcher.tell(ask.camera, [state])
        self._dispatcher.ask(ask)

    def _on_news(self, camera: str) -> None:
        if reader := self._readers.get(camera):
            self._pass_on_changes(reader)
            self._dispatcher.wake(camera)

    def _take(self, camera: str, not_before: float) -> Frame | None:
        return reader.take(not_before) if (reader := self._readers.get(camera)) else None

    def _pass_on_changes(self, reader: CameraReader) -> bool:
        changes = reader.changes()
        self._dispatcher.tell(reader.name, changes)
        for change in changes:
            if isinstance(change, CameraOnline):
                self._outages.pop(reader.name, None)
                log.info("camera online", extra={"camera": reader.name})
            else:
                self._log_outage(reader.name, change.reason)
        return bool(changes)


def start(worker: Worker) -> None:
    hardware_decoder(worker.config.decoding.device)
    ingest = Ingest(worker)
    worker.answer(ingest.answer)
    worker.on_change(ingest.reconcile)
    worker.on_beat(ingest.report)
