"""Our own model of a target that is followed alone: signed terms, slid by the pipeline tracker's search kernel.

The model that slides is the target's mean cells, pushed away from its surroundings by a correlation filter. A finer,
slower copy of the cells sets the size. A match that stands out far less than usual is an occlusion: nothing is learned
from it, and the search then roams further and further until the target is found.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from scipy.fft import next_fast_len

from passerby.descriptor.updates import running_mean
from passerby.following.cells import Light, cells_of, light_in
from passerby.following.contrast import Contrast
from passerby.following.matches import SMALLEST_SIDE, Candidates, Match, box_around, centre_of, lattice
from passerby.following.outline import misfit
from passerby.messages import Box
from passerby.pictures import Pixels, size_of
from passerby.tracking import search
from passerby.tracking.search import Floats

CELLS, FINE_CELLS = 14, 20
"""Along the side of a square target. Other shapes get about as many in all."""
SURROUND, REACH = 10, 11
"""Cells to each side that the filter learns from, and that are searched."""
CONTEXT = 1.2
"""The fine cells cover this many times the box, so that they hold its outline."""
PUSH, PULL = 1000.0, 0.3
"""The filter's weight against the mean cells, and how much dearer a match is at the edge of the search."""
ANCHOR = 0.3
"""The share of the model that stays as it was on the first frame, against drift."""
LEARN_EVERY = 3
RATE, FINE_RATE, USUAL_RATE = 0.05, 0.04, 0.03
HIDDEN_BELOW, FOUND_ABOVE = 0.4, 0.55
"""How far a match stands out, as a share of what is usual."""
FREEZE_ABOVE = 1.5
"""Cells that differ from the mean by this many times what is usual are taken to be covered."""
SHIFT_GAIN, GROWTH_GAIN, STRETCH_GAIN, SHAPE_MEMORY = 0.5, 0.2, 0.05, 0.005
"""The share of each fitted change that is taken, and of the way back to the first shape, per frame."""

Point = tuple[float, float]


class _Peak(NamedTuple):
    strength: float
    centre: Point
    cells_away: float
    candidates: Callable[[], Candidates]


def _grid(width: float, height: float, cells: int) -> tuple[int, int]:
    """Even numbers of rows and columns, of nearly square cells."""
    stretch = min(max(math.sqrt(height / width), 1 / 3), 3)
    return 2 * round(cells * stretch / 2), 2 * round(cells / stretch / 2)


class SignedModel:
    def __init__(self, yuv: Pixels, box: Box, occlusion: bool) -> None:
        self._occlusion, self._size = occlusion, (box[2] - box[0], box[3] - box[1])
        self._rows, self._columns = _grid(*self._size, CELLS)
        self._surround = [next_fast_len(side // 2 + SURROUND, True) - side // 2 for side in (self._columns, self._rows)]
        self._even = np.ones((self._rows, self._columns), np.float32)
        self._last_seen = centre_of(box)
        self._light = self._light_at(yuv, self._last_seen)
        window, self._mean = self._with_surroundings(yuv, box)
        self._contrast = Contrast(window, self._rows, self._columns)
        self._model = self._mean + np.float32(PUSH) * self._contrast.filter
        self._fine_grid = _grid(*self._size, FINE_CELLS)
        self._fine = self._fine_cells(yuv, self._last_seen)
        self._first_shape = self._size[0] / self._size[1]
        self._first_model = self._model
        tapers = [np.hanning(side + 4)[2:-2].astype(np.float32) for side in self._fine_grid]
        self._fine_weights = np.sqrt(np.outer(*tapers))
        self._usual = 0.0
        self._usual_costs: Floats | None = None
        self._frames_seen = self._frames_hidden = 0

    def search(self, yuv: Pixels, expected: Box) -> Match:
        peak = self._probe(yuv, centre_of(expected))
        if self._frames_hidden:
            others = [self._probe(yuv, place) for place in self._roam(yuv, expected)]
            peak = max(peak, *others, key=lambda each: each.strength)
        if self._frames_hidden or peak.cells_away > REACH - 1:
            peak = self._probe(yuv, peak.centre)
        self._usual = self._usual or peak.strength + 1e-6
        share = peak.strength / self._usual
        seen = not self._occlusion or share > (FOUND_ABOVE if self._frames_hidden else HIDDEN_BELOW)
        if seen:
            self._usual += USUAL_RATE * (peak.strength - self._usual)
            self._last_seen, self._frames_hidden = peak.centre, 0
            peak = peak._replace(centre=self._fit(yuv, peak.centre))
        else:
            # A target may change while it is hidden, but the bar must never sink to where the scenery passes it.
            self._usual *= 0.997 if self._frames_hidden < 150 else 1
            self._frames_hidden += 1
        return Match(box_around(*peak.centre, *self._size), min(max(share, 0), 1), seen, peak.candidates)

    def learn(self, yuv: Pixels, box: Box) -> None:
        self._frames_seen += 1
        if self._frames_seen % LEARN_EVERY:
            return
        rate = max(RATE, 0.5 / (self._frames_seen // LEARN_EVERY + 1))
        window, cells = self._with_surroundings(yuv, box)
        if self._occlusion:
            self._uncover(cells)
        self._contrast.learn(window, rate)
        self._mean = running_mean(self._mean, cells, rate).astype(np.float32)
        self._model = self._mean + np.float32(PUSH) * self._contrast.filter
        self._model += np.float32(ANCHOR) * (self._first_model - self._model)
        self._fine = running_mean(self._fine, self._fine_seen, FINE_RATE).astype(np.float32)

    def _uncover(self, cells: Floats) -> None:
        """Put the model's own cells where something stands in front, so that those blocks learn nothing new."""
        costs = np.asarray(cv2.blur(search.cell_costs(cells, self._mean), (5, 5)), np.float32)
        usual = costs + 0.05 if self._usual_costs is None else self._usual_costs
        np.copyto(cells, self._mean, where=(costs > FREEZE_ABOVE * (usual + usual.mean()) / 2)[..., None])
        self._usual_costs = running_mean(usual, costs, 0.1).astype(np.float32)

    def _light_at(self, yuv: Pixels, centre: Point) -> Light:
        return light_in(yuv, box_around(*centre, 1.6 * self._size[0], 1.6 * self._size[1]))

    def _window(self, yuv: Pixels, box: Box, across: int, down: int) -> Floats:
        window = search.window_around(box, self._rows, self._columns, across, down)
        return cells_of(yuv, window, self._rows + 2 * down, self._columns + 2 * across, self._light)

    def _with_surroundings(self, yuv: Pixels, box: Box) -> tuple[Floats, Floats]:
        across, down = self._surround
        window = self._window(yuv, box, across, down)
        return window, window[down:-down, across:-across]

    def _probe(self, yuv: Pixels, centre: Point) -> _Peak:
        self._light = self._light_at(yuv, centre)
        window = self._window(yuv, box_around(*centre, *self._size), REACH, REACH)
        costs = search.cost_map(window, self._model, self._even)
        mean, least = float(costs.mean()), float(costs.min())
        # The push adds a large constant to every cost, and the pull is a factor.
        across, down, cost, _ = search.lowest(costs + np.float32(mean - 2 * least), PULL)
        step, (width, height) = (self._size[0] / self._columns, self._size[1] / self._rows), size_of(yuv)
        found = min(max(centre[0] + across * step[0], 0), width), min(max(centre[1] + down * step[1], 0), height)
        below_mean = 2 * (mean - least) - cost
        return _Peak(below_mean, found, max(abs(across), abs(down)), partial(lattice, centre, step, costs))

    def _roam(self, yuv: Pixels, expected: Box) -> list[Point]:
        """One place around where the target should be and one around where it was, spread evenly over the frames."""
        radius = min(0.75 + 0.06 * self._frames_hidden, 4.5) * math.sqrt(self._size[0] * self._size[1])
        places = []
        for turn, (x, y) in enumerate((self._last_seen, centre_of(expected)), 2 * self._frames_hidden):
            # Steps of an irrational share of the area, at the golden angle, never repeat and leave no gap.
            away = radius * math.sqrt(turn * 0.7549 % 1)
            places.append((x + away * math.cos(2.4 * turn), y + away * math.sin(2.4 * turn)))
        return places

    def _fit(self, yuv: Pixels, centre: Point) -> Point:
        """Move the size part of the way to the target's, and give a finer centre."""
        width, height = self._size
        self._fine_seen = self._fine_cells(yuv, centre)
        costs = search.cell_costs(self._fine_seen, self._fine)
        across, down, wider, taller = misfit(self._fine_seen, self._fine, costs, self._fine_weights)
        growth = GROWTH_GAIN * (wider * self._columns + taller * self._rows) / (self._columns + self._rows)
        stretch = STRETCH_GAIN * (wider - taller) / 2 - SHAPE_MEMORY * math.log(width / height / self._first_shape) / 2
        sides = width * math.exp(growth + stretch), height * math.exp(growth - stretch)
        if all(SMALLEST_SIDE <= side <= 2 * most for side, most in zip(sides, size_of(yuv), strict=True)):
            self._size = sides
        return centre[0] + SHIFT_GAIN * across * width, centre[1] + SHIFT_GAIN * down * height

    def _fine_cells(self, yuv: Pixels, centre: Point) -> Floats:
        box = box_around(*centre, CONTEXT * self._size[0], CONTEXT * self._size[1])
        return cells_of(yuv, box, *self._fine_grid, self._light)
