"""When and where the detector looks: at tracks in doubt, at leads, and slowly at everything."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from passerby.messages import Box
from passerby.pictures import Pixels, Size
from passerby.tracking import windows
from passerby.tracking.background import Background
from passerby.tracking.budget import Allowance
from passerby.tracking.detection import FAINT, Detection, Detector, detect
from passerby.tracking.heights import Heights
from passerby.tracking.leads import Leads
from passerby.tracking.presets import Preset
from passerby.tracking.sweep import Sweep
from passerby.tracking.track import Track
from passerby.tracking.windows import Wanted, Window

MARGIN = 0.15
"""Around a person in a window, in heights."""
REACH, MOST_REACH = 1.5, 0.5
"""A track's window is wider by this many standard deviations of its place, up to this many heights."""
CLOSER = 1.6
"""A track that is hard to detect is shown this much larger."""
LEGIBLE = 0.85
"""Someone who was shown at less than this share of the usual height has not been missed."""


class Look(NamedTuple):
    """`sought` are the tracks that should have been found."""

    found: list[Detection]
    sought: list[Track]


class Schedule(Protocol):
    def look(self, yuv: Pixels, time: float, tracks: Sequence[Track]) -> Look | None:
        """None means that it did not look, which is not a miss."""


class NetworkSchedule:
    def __init__(
        self, detector: Detector, preset: Preset, allowance: Allowance, background: Background, heights: Heights
    ) -> None:
        self._detector, self._allowance, self._background = detector, allowance, background
        self._person_px = preset.zoom * detector.person_px
        self._leads, self._sweep = Leads(background, heights), Sweep(background.size, preset.sweep_s)

    def look(self, yuv: Pixels, time: float, tracks: Sequence[Track]) -> Look | None:
        size, fixed = self._background.size, self._detector.fixed_size
        # New light may show someone who makes no motion.
        if self._background.relit_at == time:
            self._sweep.restart()
        leads, tiles = self._leads.find(time), self._sweep.due(time)
        needs = [(track.doubt, self._wanted_for(track, time)) for track in tracks if track.doubt >= 1]
        # Leads go amid the tracks, so that overload starves neither.
        middling = sum(doubt for doubt, _ in needs) / max(len(needs), 1)
        needs += [(middling, self._wanted(lead.room, lead.height)) for lead in leads]
        if not (needs or tiles) or not self._allowance.grants(time):
            return None
        if fixed:
            shown = swept = self._allowance.afford([windows.whole(size, fixed)], overdraw=True)
        else:
            wanted = (each for _, each in sorted(needs, key=lambda need: -need[0]))
            shown = self._allowance.afford(windows.cover(wanted, size), overdraw=True)
            # A tile is large, and a debt for one would leave the camera blind to those who move.
            shown += (swept := self._allowance.afford(tiles, overdraw=False))
        if tiles:
            self._sweep.advance(time, len(swept))
        if not shown:
            return None
        found = detect(self._detector, yuv, shown)
        self._leads.hints = [one for one in found if one.score > FAINT]
        for lead, scale in zip(leads, _scales(shown, [lead.box for lead in leads], size), strict=True):
            if scale:
                lead.pauses.start(time, lead.box)
        least = 0 if fixed else LEGIBLE * self._person_px
        scales = _scales(shown, [track.box for track in tracks], size)
        sought = [track for track, scale in zip(tracks, scales, strict=True) if scale * track.motion.size > least]
        return Look([one for one in found if not one.cut], sought)

    def _wanted(self, box: Box, height: float, reach: float = 0, closer: float = 1) -> Wanted:
        dx, dy = (MARGIN + reach) * height, (MARGIN + reach / 3) * height
        region = box[0] - dx, box[1] - dy, box[2] + dx, box[3] + dy
        return Wanted(region, closer * self._person_px / height, (box[0] + box[2]) / 2)

    def _wanted_for(self, track: Track, time: float) -> Wanted:
        reach = min(REACH * track.motion.spread_at(time)[0], MOST_REACH)
        return self._wanted(track.box, track.motion.size, reach, CLOSER if track.is_hard else 1)


def _scales(shown: list[Window], boxes: list[Box], size: Size) -> list[float]:
    """The largest scale at which a window shows the whole of each box, or 0."""
    if not boxes:
        return []
    inside = np.array(boxes)[:, None].clip(0, size * 2) - [window.region for window in shown]
    holds = (inside * (1, 1, -1, -1) >= 0).all(axis=2)
    return list((holds * [window.scale for window in shown]).max(axis=1).tolist())
