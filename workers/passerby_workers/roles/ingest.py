"""Ingest: a thread per camera, and each one's newest frame for the tracker that asks."""

import logging
from functools import partial
from typing import Any

from passerby.errors import InputError
from passerby.messages import CameraOffline, CameraOnline, Message
from passerby_workers.adapters.camera import CameraReader
from passerby_workers.adapters.decoding import hardware_decoder
from passerby_workers.transport.latest import Ask, Reply, serve_frames
from passerby_workers.worker import Worker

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
        self._replies: dict[str, Reply] = {}
        self._standing: dict[str, Ask] = {}
        self._outages: dict[str, str] = {}
        self._reading = False

    def on_ask(self, ask: Ask, reply: Reply) -> None:
        if ask.camera not in self._worker.cameras:
            return
        if not self._reading and not self._replies:
            self._worker.later(WAIT_FOR_TRACKERS_S, self._begin)
        self._replies[ask.camera], self._standing[ask.camera] = reply, ask
        if reader := self._readers.get(ask.camera):
            self._serve(reader, ask.known)
        elif len(self._replies) == len(self._worker.cameras):
            self._begin()

    def reconcile(self) -> None:
        config, cameras = self._worker.config, self._worker.cameras
        for name, reader in list(self._readers.items()):
            if name not in cameras or not reader.update(config.cameras[name]):
                self._readers.pop(name).stop()
                self._outages.pop(name, None)
                if name in cameras and name in self._replies:
                    self._replies[name]([CameraOffline(name, self._worker.clock.now(), "its source was changed")])
        for name in self._replies.keys() - cameras:
            del self._replies[name]
            self._standing.pop(name, None)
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

    def _on_news(self, camera: str) -> None:
        if reader := self._readers.get(camera):
            self._serve(reader)

    def _serve(self, reader: CameraReader, known: float | None = None) -> None:
        messages: list[Message] = []
        for change in reader.changes():
            messages.append(change)
            if isinstance(change, CameraOnline):
                self._outages.pop(reader.name, None)
                log.info("camera online", extra={"camera": reader.name})
            else:
                self._log_outage(reader.name, change.reason)
        if not messages and known is not None and (state := reader.state) and state.time != known:
            messages.append(state)
        if (ask := self._standing.get(reader.name)) and (frame := reader.take(ask.not_before)):
            del self._standing[reader.name]
            messages.append(frame)
        if messages and (reply := self._replies.get(reader.name)):
            reply(messages)


def start(worker: Worker) -> None:
    hardware_decoder(worker.config.decoding.device)
    ingest = Ingest(worker)
    serve_frames(worker, ingest.on_ask)
    worker.answer(ingest.answer)
    worker.on_change(ingest.reconcile)
    worker.on_beat(ingest.report)
