"""Downlink: on a hub, it stands for the edges' ingest and trackers."""

import logging
import time
from typing import Any

from passerby.errors import InputError
from passerby.messages import CameraReach
from passerby_workers.cluster.downlink import Downlink
from passerby_workers.cluster.protocol import HUB, OUT_OF_REACH_S, CameraStatus, Hello, PictureRequest, digest
from passerby_workers.process.worker import Worker
from passerby_workers.transport.ends import Sender
from passerby_workers.transport.sightings import SightingsPublisher

log = logging.getLogger(__name__)

REMIND_S = 30


class Edges:
    def __init__(self, worker: Worker) -> None:
        assert worker.config.cluster
        self._worker, self._started = worker, time.monotonic()
        self._downlink = Downlink(worker, worker.config.cluster, SightingsPublisher(worker).publish)
        self._sender = Sender(worker, "match", HUB)
        self._in_reach: dict[str, bool] = {}
        self.reconfigure()
        worker.thread(self._downlink.run)

    def reconfigure(self) -> None:
        config = self._worker.config
        assert config.cluster
        self._owners = config.cluster.share_out(config.cameras)
        self._cameras: dict[str, list[str]] = {edge: [] for edge in config.cluster.edges}
        for camera, edge in self._owners.items():
            self._cameras[edge].append(camera)
        self._digests = {edge: digest(config, cameras) for edge, cameras in self._cameras.items()}

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["do"] != "snapshot":
            raise InputError("a hub's edges only answer snapshot")
        edge = self._owners.get(camera := request["camera"])
        if edge is None or (hello := self._hello(edge)) is None:
            raise InputError(f"there is no picture from {camera}" + (f": {edge} is out of reach" if edge else ""))
        if hello.digest != self._digests[edge] and self._worker.config.cameras[camera].masks:
            raise InputError(f"there is no picture from {camera}: {edge} has another config, and may lack its masks")
        return self._downlink.picture(edge, PictureRequest(camera=camera, width=request.get("width")))

    def watch(self, remind: bool = False) -> None:
        """The log must say so when cameras cannot be heard, or a dead edge would look like empty rooms."""
        now = self._worker.clock.now()
        for edge, cameras in self._cameras.items():
            in_reach = self._hello(edge) is not None
            if not in_reach and time.monotonic() - self._started < OUT_OF_REACH_S:
                continue
            if changed := self._in_reach.get(edge) != in_reach:
                say, news = (log.info, "an edge is in reach") if in_reach else (log.warning, "an edge is out of reach")
                say(news, extra={"worker": edge})
            # An edge's late messages may have said that a camera is online since.
            if changed or (remind and not in_reach and not self._sender):
                self._sender.send([CameraReach(camera, now, in_reach) for camera in cameras])
            self._in_reach[edge] = in_reach

    def report(self) -> None:
        meters, trouble = self._worker.meters, self._downlink.brokers.trouble
        meters.set("broker_up", int(not trouble))
        edges = {edge: self._describe(edge) for edge in self._cameras}
        summary = [_sentence(edge, state) for edge, state in edges.items()]
        summary += [f"{edge}: not in this config" for edge in self._downlink.hellos.keys() - edges if self._hello(edge)]
        summary += [f"Broker: {trouble}"] if trouble else []
        cameras = {camera: self._camera(camera, self._owners[camera]) for camera in self._worker.config.cameras}
        self._worker.details = {"edges": edges, "cameras": cameras, "summary": summary}

    def _hello(self, edge: str) -> Hello | None:
        """None while the edge is out of reach."""
        heard, hello = self._downlink.hellos.get(edge, (0.0, None))
        return hello if time.monotonic() - heard < OUT_OF_REACH_S else None

    def _describe(self, edge: str) -> dict[str, Any]:
        meters, hello = self._worker.meters, self._hello(edge)
        until = self._downlink.handover.delivered_until.get(edge)
        state: dict[str, Any] = {
            "in_reach": hello is not None,
            "same_config": hello is None or hello.digest == self._digests[edge],
            "clock_offset_s": hello and hello.offset_s,
            "delay_s": 0.0 if hello and not hello.waiting else until and max(self._worker.clock.now() - until, 0),
            "waiting": hello and hello.waiting,
        }
        meters.set("edge_up", int(state["in_reach"]), edge)
        meters.set("edge_same_config", int(state["same_config"]), edge)
        for series, key in (("edge_clock_offset_seconds", "clock_offset_s"), ("edge_delay_seconds", "delay_s")):
            if state[key] is not None:
                meters.set(series, state[key], edge)
        return state

    def _camera(self, camera: str, edge: str) -> dict[str, Any]:
        hello = self._hello(edge)
        status = hello.cameras.get(camera) if hello else None
        reason = f"{edge} is not reading it" if hello else f"{edge} is out of reach"
        return vars(status or CameraStatus(reason=reason)) | {"edge": edge}


def _sentence(edge: str, state: dict[str, Any]) -> str:
    if not state["in_reach"]:
        return f"{edge}: out of reach"
    facts = ["in reach"]
    if state["delay_s"] is not None:
        facts.append(f"{state['delay_s']:.1f} s behind")
    if state["clock_offset_s"] is not None:
        facts.append(f"clock corrected by {state['clock_offset_s']:+.3f} s")
    if not state["same_config"]:
        facts.append("its cameras, zones, masks or features differ from this config")
    return f"{edge}: {', '.join(facts)}"


def start(worker: Worker) -> None:
    edges = Edges(worker)
    worker.answer(edges.answer, "ingest")
    worker.every(1.0, edges.watch)
    worker.every(REMIND_S, lambda: edges.watch(remind=True))
    worker.on_change(edges.reconfigure)
    worker.on_beat(edges.report)
