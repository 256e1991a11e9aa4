"""Boxes as MOTChallenge rows. A box's id is known only at the end, so boxes wait on disk until then."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self

import msgpack

from passerby.messages import Event, Sightings
from passerby_workers.adapters.video import VideoInfo
from passerby_workers.events import utc_text
from passerby_workers.store import Reader, Visit


class Numbering:
    """The id of each box: its identity, or a number above every identity for a track that has none."""

    def __init__(self, store: Reader, start_utc_s: float) -> None:
        self._store, self._start_utc_s = store, start_utc_s
        self._announced: dict[str, int] = {}
        self._parts: dict[str, list[Visit]] = {}
        self._spare: dict[str, int] = {}
        self._highest = 0
        self.people: set[int] = set()

    @property
    def tracks(self) -> int:
        return len(self._parts)

    def note(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.identity is not None:
                self._highest = max(self._highest, event.identity)
                if event.type in ("identity.new", "identity.moved", "identity.split"):
                    self._announced.setdefault(event.data["track"], event.identity)

    def _corrected(self, track: str, time: float) -> int | None:
        if (parts := self._parts.get(track)) is None:
            parts = self._parts[track] = self._store.parts(track)
            self.people.update(part.identity for part in parts if part.identity)
        if len(parts) > 1:
            seen = utc_text(time + self._start_utc_s)
            return next((part for part in reversed(parts) if part.start <= seen), parts[0]).identity
        return parts[0].identity if parts else None

    def _distinct(self, tracks: list[str], identities: Iterable[int | None]) -> list[int]:
        """Scorers refuse a frame with one id on two boxes, which uncorrected announcements can give."""
        ids: list[int] = []
        for track, identity in zip(tracks, identities, strict=True):
            if identity is None or identity in ids:
                identity = self._spare.setdefault(track, self._highest + len(self._spare) + 1)
            ids.append(identity)
        return ids

    def ids(self, tracks: list[str], time: float) -> Iterator[tuple[int, int]]:
        """For one frame's tracks: the id with all corrections applied, and the id as first announced."""
        corrected = self._distinct(tracks, (self._corrected(track, time) for track in tracks))
        return zip(corrected, self._distinct(tracks, map(self._announced.get, tracks)), strict=True)


class BoxSpool:
    """One camera's boxes."""

    def __init__(self, folder: Path) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._pack = msgpack.Packer(default=float).pack

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, seen: Sightings) -> None:
        if seen.targets:
            tracks, boxes = [each.track for each in seen.targets], [(*each.box, each.score) for each in seen.targets]
            self._file.write(self._pack((seen.number, seen.time, tracks, boxes)))

    def write_rows(self, numbering: Numbering, video: VideoInfo, corrected: Path, announced: Path) -> None:
        self._file.seek(0)
        across, down = video.width, video.height
        with announced.open("w") as first_ids, corrected.open("w") as final_ids:
            for number, time, tracks, boxes in msgpack.Unpacker(self._file):
                for (final, first), (x0, y0, x1, y1, score) in zip(numbering.ids(tracks, time), boxes, strict=True):
                    place = f"{x0 * across:.2f},{y0 * down:.2f},{(x1 - x0) * across:.2f},{(y1 - y0) * down:.2f}"
                    rest = f"{place},{score:.3f},-1,-1,-1\n"
                    final_ids.write(f"{number},{final},{rest}")
                    first_ids.write(f"{number},{first},{rest}")
