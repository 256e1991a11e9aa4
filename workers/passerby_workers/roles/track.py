"""Track: a tracker for each of this process's cameras, and one detector between them."""

import logging
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from passerby.messages import CameraOffline, CameraOnline, Frame, Message, Shot, Sightings, Tick
from passerby.stages.track import TrackStage
from passerby_workers.process.plan import features_for
from passerby_workers.process.worker import Worker
from passerby_workers.stages.track import TrackStages
from passerby_workers.transport.ends import Sender
from passerby_workers.transport.latest import Ask, connect_to_frames
from passerby_workers.transport.sightings import SightingsPublisher

log = logging.getLogger(__name__)

# The outbox is bounded without breaking a track: first crops are given up, and then no more frames are asked for.
BACKLOG_WITHOUT_SHOTS = 2_000
BACKLOG_WITHOUT_FRAMES = 50_000
ASK_AGAIN_S = 0.9
# Past the camera's own time-out. Ingest reports a silent camera, so this covers only a silent ingest.
INGEST_SILENCE_S = 4.0
COUNTERS = {
    "looks": "detector_looks",
    "detections": "detections",
    "searches": "searches",
    "occlusions": "occlusions",
    "tracks_started": "tracks_started",
    "tracks_refused": "tracks_refused",
}


@dataclass
class View:
    """One camera. `state` and `frame` are as in `Ask`, and `time` is the latest that its stage was given."""

    stage: TrackStage
    time: float
    heard: float
    state: float = 0.0
    frame: float = 0.0
    online: bool | None = None
    """None until ingest has said."""


class Tracking:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._stages = TrackStages(worker.config)
        self._views: dict[str, View] = {}
        self._viewers = SightingsPublisher(worker)
        self._sender = Sender(worker, features_for(worker.name), f"{worker.host.name}/{worker.name}")
        self._ask = connect_to_frames(worker, self._on_messages)
        self._busy_s, self._busy_since = 0.0, time.monotonic()

    def reconcile(self) -> None:
        for camera in self._views.keys() - self._worker.cameras:
            self._pass_on(self._views.pop(camera).stage.close())
        for camera in self._worker.cameras:
            if view := self._views.get(camera):
                view.stage.set_places(self._worker.config.cameras[camera])
            else:
                stage = self._stages.stage(camera, secrets.token_hex(6), self._worker.config.cameras[camera])
                self._views[camera] = View(stage, time=0.0, heard=self._worker.clock.now())
                self._request(camera)

    def tick(self) -> None:
        now = self._worker.clock.now()
        for camera, view in self._views.items():
            silent_s = now - view.heard
            if view.online and silent_s > self._worker.config.cameras[camera].timeout + INGEST_SILENCE_S:
                self._change_state(CameraOffline(camera, now, "no frames are reaching the tracker"), view)
                view.state = 0.0
            if silent_s > ASK_AGAIN_S:
                self._request(camera)
        if len(self._sender) < BACKLOG_WITHOUT_SHOTS and not self._worker.stopping.is_set():
            self._sender.send([Tick(now)])
        elapsed_s, self._busy_since = time.monotonic() - self._busy_since, time.monotonic()
        busy, self._busy_s = min(self._busy_s / elapsed_s, 1.0), 0.0
        self._stages.budget.report(max(busy, self._worker.host_busy))
        self._worker.meters.set("tracker_busy_ratio", busy)

    def report(self) -> None:
        meters = self._worker.meters
        meters.set("tracker_served_ratio", float(self._stages.budget.served))
        for camera, view in self._views.items():
            meters.set("tracks", view.stage.tracks, camera)
            for count, series in COUNTERS.items():
                meters.set(series, int(view.stage.counts[count]), camera)

    def finish(self) -> None:
        for camera, view in self._views.items():
            self._pass_on(view.stage.close())
            if view.online is not False:
                self._pass_on([CameraOffline(camera, self._worker.clock.now(), "stopped")])
        self._views.clear()
        self._worker.linger(lambda: not self._sender)
        if self._sender:
            log.error("stopped with track data that could not be stored", extra={"lost_messages": len(self._sender)})

    def _request(self, camera: str) -> None:
        if len(self._sender) < BACKLOG_WITHOUT_FRAMES:
            view = self._views[camera]
            self._ask(Ask(camera, float(view.stage.next_time), view.state, view.frame))

    def _on_messages(self, messages: list[Message]) -> None:
        for message in messages:
            if isinstance(message, Frame | CameraOnline | CameraOffline) and (view := self._views.get(message.camera)):
                if isinstance(message, Frame):
                    view.frame = message.time
                    self._track(message, view)
                    self._request(message.camera)
                elif message.time != view.state:
                    view.state = message.time
                    self._change_state(message, view)

    def _track(self, frame: Frame, view: View) -> None:
        if not view.online or frame.time <= view.time:
            return
        began, meters = time.monotonic(), self._worker.meters
        self._pass_on(view.stage.handle(frame))
        spent_s = time.monotonic() - began
        view.time, view.heard = frame.time, self._worker.clock.now()
        self._busy_s += spent_s
        meters.count("frames_tracked", frame.camera)
        meters.observe("stage_seconds", spent_s)
        meters.observe("frame_age_seconds", view.heard - frame.time, frame.camera)

    def _change_state(self, state: CameraOnline | CameraOffline, view: View) -> None:
        view.online, view.heard = isinstance(state, CameraOnline), self._worker.clock.now()
        if state.time < view.time:
            state = replace(state, time=view.heard)
        elif not view.online:
            view.time = state.time
        self._pass_on(view.stage.handle(state))

    def _pass_on(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if isinstance(message, Sightings):
                self._viewers.publish(message)
            elif isinstance(message, Shot) and len(self._sender) >= BACKLOG_WITHOUT_SHOTS:
                self._worker.meters.count("shots_dropped", message.camera)
            else:
                self._sender.send([message])


def start(worker: Worker) -> None:
    tracking = Tracking(worker)
    tracking.reconcile()
    worker.every(1.0, tracking.tick)
    worker.on_change(tracking.reconcile)
    worker.on_beat(tracking.report)
    worker.on_stop(tracking.finish)
