"""The table of metrics, and the numbers that one process keeps for them. They travel in its heartbeats."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Series:
    """Every series is labelled with its `stage`, and with at most one more `label`. Never with an identity."""

    kind: Literal["counter", "gauge", "histogram"]
    meaning: str
    label: str | None = None
    buckets: tuple[float, ...] = ()


AGES = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5)
DURATIONS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)
DISTANCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.5)

SERIES = {
    "camera_up": Series("gauge", "1 while the camera delivers pictures.", "camera"),
    "camera_reconnects": Series("counter", "Attempts to open the camera again.", "camera"),
    "frames_decoded": Series("counter", "Frames decoded.", "camera"),
    "frames_dropped": Series("counter", "Frames replaced by a newer one because the tracker was busy.", "camera"),
    "frames_skipped": Series("counter", "Frames that the tracker had no need of.", "camera"),
    "frames_damaged": Series("counter", "Damaged frames. They never reach the gallery.", "camera"),
    "frames_tracked": Series("counter", "Frames that the tracker handled.", "camera"),
    "frame_age_seconds": Series("histogram", "From a frame's decoding to the end of its tracking.", "camera", AGES),
    "detector_looks": Series("counter", "Runs of the detector.", "camera"),
    "detections": Series("counter", "Boxes that the detector found.", "camera"),
    "searches": Series("counter", "Searches for a target between detections.", "camera"),
    "occlusions": Series("counter", "Times that a target became hidden.", "camera"),
    "tracks_started": Series("counter", "Tracks started.", "camera"),
    "tracks_refused": Series("counter", "Tracks not started because the camera was at its limit.", "camera"),
    "tracks": Series("gauge", "Open tracks.", "camera"),
    "shots_dropped": Series("counter", "Crops given up because the stages after the tracker were behind.", "camera"),
    "signatures": Series("counter", "Signatures made."),
    "identities": Series("gauge", "Identities in the gallery."),
    "match_distance": Series("histogram", "Distance of each accepted link between tracks.", None, DISTANCES),
    "events": Series("counter", "Events committed to the log.", "type"),
    "last_sequence": Series("gauge", "Sequence number of the newest event."),
    "events_lost": Series("counter", "Events removed early for lack of room, or before an output had them."),
    "store_bytes": Series("gauge", "Size of the store."),
    "store_limit_bytes": Series("gauge", "The store's size cap, or less if its volume is short of room."),
    "disk_free_bytes": Series("gauge", "Free space on the data folder's disk."),
    "stage_seconds": Series("histogram", "Time to handle one frame, shot or commit.", None, DURATIONS),
    "stage_up": Series("gauge", "1 while the process is ready, sends heartbeats and reports no problem."),
    "stage_restarts": Series("counter", "Times that the process died or froze and was started again."),
    "stage_memory_bytes": Series("gauge", "Resident memory, with shared pages counted in each process."),
    "stage_cpu_seconds": Series("counter", "Processor time used."),
    "stage_open_files": Series("gauge", "Open file descriptors."),
    "tracker_busy_ratio": Series("gauge", "Share of wall time that the tracker works."),
    "tracker_served_ratio": Series("gauge", "Detector work granted over detector work wanted."),
    "load_ratio": Series("gauge", "Work wanted over what this host can do. Above 1 is overload."),
    "link_backlog": Series("gauge", "Messages sent on the reliable link and not yet committed."),
    "link_resends": Series("counter", "Times that the reliable link went back over a loss."),
    "output_up": Series("gauge", "0 from an output's failure until its receiver takes or refuses an event.", "output"),
    "output_backlog": Series("gauge", "Events in the log that an output has not delivered yet.", "output"),
    "output_failures": Series("counter", "Attempts at delivery that failed.", "output"),
    "output_set_aside": Series("counter", "Events that a webhook refused, and that were set aside.", "output"),
    "broker_up": Series("gauge", "1 while an edge or hub is connected to a broker, and the stream works."),
    "hub_up": Series("gauge", "1 while the hub answers this edge."),
    "bridge_bytes": Series("counter", "Bytes that an edge sent, or that the hub took from the stream.", "kind"),
    "spool_messages": Series("gauge", "Messages on an edge's disk that the hub has not committed."),
    "spool_bytes": Series("gauge", "Size of the spool."),
    "spool_limit_bytes": Series("gauge", "The spool's size cap."),
    "spool_dropped": Series("counter", "Messages given up: expired, or signatures for a nearly full spool.", "cause"),
    "clock_offset_seconds": Series("gauge", "What this edge adds to its times to get the hub's."),
    "clock_error_seconds": Series("gauge", "The most that the clock offset can be wrong by."),
    "stream_parcels": Series("gauge", "Parcels in the stream that the hub has yet to read."),
    "edge_up": Series("gauge", "1 while the hub hears the edge.", "edge"),
    "edge_same_config": Series("gauge", "0 while the edge's cameras, masks or features differ from the hub's.", "edge"),
    "edge_delay_seconds": Series("gauge", "Age of the edge's newest committed message.", "edge"),
    "edge_clock_offset_seconds": Series("gauge", "What the edge adds to its times to get the hub's.", "edge"),
    "malformed_messages": Series("counter", "Messages dropped as malformed."),
    "reloads": Series("counter", "Changes of config, by result.", "result"),
}

Readings = dict[str, dict[str, Any]]
"""By series, then by label. A histogram is its count per bucket, the count beyond the last, and its sum."""


class Meters:
    """Each value must be written by one thread only."""

    def __init__(self) -> None:
        self._readings: Readings = {name: {} for name in SERIES}

    def count(self, name: str, label: str = "", by: float = 1) -> None:
        values = self._readings[name]
        values[label] = values.get(label, 0) + by

    def set(self, name: str, value: float, label: str = "") -> None:
        """For gauges, and for counters that are kept elsewhere."""
        self._readings[name][label] = value

    def observe(self, name: str, value: float, label: str = "") -> None:
        buckets, values = SERIES[name].buckets, self._readings[name]
        counts = values.get(label) or values.setdefault(label, [0] * (len(buckets) + 2))
        counts[bisect_left(buckets, value)] += 1
        counts[-1] += value

    def keep_only(self, label: str, wanted: Collection[str]) -> None:
        """Drop the series of cameras, or of whatever else `label` names, that are gone."""
        for name, values in self._readings.items():
            if SERIES[name].label == label:
                for gone in values.keys() - wanted:
                    del values[gone]

    def readings(self) -> Readings:
        return {name: values.copy() for name, values in self._readings.items() if values}
