"""What the heartbeats and the kernel say about a site: its status, its problems, and its metrics' values."""

import math
import os
import time
from collections import deque
from contextlib import suppress
from itertools import accumulate
from statistics import fmean
from typing import Any

import psutil

from passerby.messages import FILE_ENDED
from passerby_workers.process.meters import AGES, Meters, Readings
from passerby_workers.supervisor.child import RECENT_BEATS, Child
from passerby_workers.supervisor.crew import Crew
from passerby_workers.supervisor.load import Effort, load


class Watch:
    """Rates are over the last ten seconds."""

    def __init__(self, crew: Crew, meters: Meters, cores: int) -> None:
        self._crew, self._meters, self._cores = crew, meters, cores
        self._started = time.monotonic()
        self._cpu: dict[int, deque[tuple[float, float]]] = {}

    def sample(self) -> None:
        """Call this once a second."""
        pids = [os.getpid(), *(child.pid for child in self._children() if child.pid and child.recent)]
        self._cpu = {pid: self._cpu.get(pid) or deque(maxlen=RECENT_BEATS) for pid in pids}
        for pid, samples in self._cpu.items():
            with suppress(psutil.Error):
                samples.append((time.monotonic(), sum(psutil.Process(pid).cpu_times()[:2])))
        self._crew.host_busy = sum(self._cores_used(pid, since=-2) for pid in pids) / self._cores

    def cameras(self) -> dict[str, Child]:
        """Each camera's tracker."""
        return {camera: child for child in self._children("track") for camera in child.job.cameras}

    def problems(self) -> list[str]:
        children = self._children()
        return [f"{child.name}: {child.problem}" for child in children if child.problem] if children else ["stopped"]

    def every_file_ended(self) -> bool:
        known = self._ingested()
        return bool(known) and all(known.get(camera, {}).get("finished") for camera in self.cameras())

    def unreadable_file(self) -> str | None:
        for camera, known in self._ingested().items():
            if known["finished"] and known["reason"] != FILE_ENDED:
                return f"camera {camera}: {known['reason']}"
        return None

    def readings(self) -> dict[str, Readings]:
        """By stage. What a worker said before it froze or died is left out, as it may no longer be true."""
        stages = {"supervisor": self._meters.readings() | _usage(os.getpid()) | {"load_ratio": {"": self._load()}}}
        for child in self._children():
            own = {"stage_up": {"": int(not child.problem)}, "stage_restarts": {"": child.restarts}}
            stages[child.name] = (child.beat.readings if child.beat else {}) | _usage(child.pid) | own
        for ingest in self._children("ingest"):
            stages[ingest.name]["camera_up"] = {camera: int(self._reason(camera) is None) for camera in self.cameras()}
        return stages

    def status(self) -> dict[str, Any]:
        cameras = {camera: self._camera(camera, tracker) for camera, tracker in self.cameras().items()}
        full, online = self._load(), sum(camera["online"] for camera in cameras.values())
        problems = self.problems()
        if (downlink := self._crew.children.get("downlink")) and downlink.beat:
            cameras = downlink.beat.details.get("cameras", {})
        return {
            "ready": not problems,
            "problems": problems,
            "uptime_s": time.monotonic() - self._started,
            "pid": os.getpid(),
            "cores": self._cores,
            "load": full,
            "spare_cameras": math.floor(online / full - online) if online and full > 0 else None,
            "cameras": cameras,
            "stages": {child.name: self._stage(child) for child in self._children()},
        }

    def _children(self, role: str | None = None) -> list[Child]:
        return [child for child in self._crew.children.values() if role in (None, child.job.role)]

    def _ingested(self) -> dict[str, dict[str, Any]]:
        ingest = self._crew.children.get("ingest")
        return ingest.beat.details.get("cameras", {}) if ingest and ingest.beat and not ingest.problem else {}

    def _reason(self, camera: str) -> str | None:
        """Why a camera is offline."""
        reason: str | None = self._ingested().get(camera, {"reason": "not connected yet"})["reason"]
        return reason

    def _camera(self, camera: str, tracker: Child) -> dict[str, Any]:
        ingest, reason = self._crew.children.get("ingest"), self._reason(camera)
        decoded = _rate(ingest, "frames_decoded", camera)
        return {
            "online": reason is None,
            "reason": reason,
            "size": self._ingested().get(camera, {}).get("size"),
            "fps": decoded,
            "tracked_fps": _rate(tracker, "frames_tracked", camera),
            "frame_age_s": _usual_age(tracker, camera),
            "dropped_ratio": min(_rate(ingest, "frames_dropped", camera) / decoded, 1) if decoded else 0.0,
            "tracks": _value(tracker.recent[-1][1], "tracks", camera) if tracker.recent else 0,
            "tracker": tracker.name,
        }

    def _stage(self, child: Child) -> dict[str, Any]:
        details = child.beat.details if child.beat else {}
        return {
            "pid": child.pid,
            "up": not child.problem,
            "problem": child.problem,
            "restarts": child.restarts,
            "cpu": self._cores_used(child.pid),
            "memory_bytes": _value(_usage(child.pid), "stage_memory_bytes"),
            "details": {key: value for key, value in details.items() if key != "cameras"},
        }

    def _cores_used(self, pid: int | None, since: int = 0) -> float:
        if len(samples := self._cpu.get(pid or 0, deque())) < 2:
            return 0.0
        (then, before), (now, after) = samples[since], samples[-1]
        return (after - before) / (now - then)

    def _load(self) -> float:
        trackers = [self._effort(child) for child in self._children("track") if child.recent]
        ingest = sum(self._cores_used(child.pid) for child in self._children("ingest"))
        return load(trackers, ingest, sum(map(self._cores_used, self._cpu)), self._cores)

    def _effort(self, tracker: Child) -> Effort:
        ingest = self._crew.children.get("ingest")
        tracked = sum(_rate(tracker, "frames_tracked", camera) for camera in tracker.job.cameras)
        dropped = sum(_rate(ingest, "frames_dropped", camera) for camera in tracker.job.cameras)
        served = _value(tracker.recent[-1][1], "tracker_served_ratio") or 1
        busy = fmean(_value(readings, "tracker_busy_ratio") for _, readings in tracker.recent)
        return Effort(self._cores_used(tracker.pid), busy, min(served, tracked / (tracked + dropped) if tracked else 1))


def _value(readings: Readings, name: str, label: str = "") -> Any:
    return readings.get(name, {}).get(label, 0)


def _rate(child: Child | None, name: str, label: str) -> float:
    if child is None or len(child.recent) < 2:
        return 0.0
    (then, before), (now, after) = child.recent[0], child.recent[-1]
    return float(max(_value(after, name, label) - _value(before, name, label), 0) / max(now - then, 1))


def _usual_age(tracker: Child, camera: str) -> float | None:
    """The 95th percentile, interpolated within its bucket."""
    if not tracker.recent or not (after := _value(tracker.recent[-1][1], "frame_age_seconds", camera)):
        return None
    before = _value(tracker.recent[0][1], "frame_age_seconds", camera) or [0] * len(after)
    counts = [max(new - old, 0) for new, old in zip(after[:-1], before, strict=False)]
    wanted = 0.95 * sum(counts)
    for low, high, count, so_far in zip((0, *AGES), (*AGES, AGES[-1]), counts, accumulate(counts), strict=True):
        if count and so_far >= wanted:
            return float(high - (high - low) * (so_far - wanted) / count)
    return None


def _usage(pid: int | None) -> Readings:
    with suppress(psutil.Error):
        if pid is not None:
            process = psutil.Process(pid)
            return {
                "stage_memory_bytes": {"": process.memory_info().rss},
                "stage_cpu_seconds": {"": sum(process.cpu_times()[:2])},
                "stage_open_files": {"": process.num_fds()},
            }
    return {}
