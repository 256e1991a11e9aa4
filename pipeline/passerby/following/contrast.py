"""What tells a target from its surroundings, as a correlation filter that is no larger than the target.

The filter is the ridge regression from the cells around the target to a peak at its centre. It is solved in the
Fourier domain, and held to the target's box by one ADMM step per lesson, as in CSRT and BACF.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from passerby.descriptor.updates import running_mean
from passerby.tracking.search import Floats

Spectrum = NDArray[np.complex64]

PEAK_WIDTH = 1.0
STIFFNESS = 0.5
_FIRST_STEPS = 8


def _spectrum(cells: Floats, shape: tuple[int, int]) -> Spectrum:
    return np.asarray(fft.rfft2(cells, shape, axes=(0, 1)))


class Contrast:
    """`window` is cells with the target, `rows` by `columns` of them, in the middle."""

    def __init__(self, window: Floats, rows: int, columns: int) -> None:
        height, width = self._shape = window.shape[0], window.shape[1]
        self._target = np.s_[:rows, :columns]
        self._taper = np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1]).astype(np.float32)[..., None]
        # The filter lies in the corner, so the peak belongs where the target's own corner is.
        down, across = np.arange(height) - (height - rows) // 2, np.arange(width) - (width - columns) // 2
        peak = np.exp(-0.5 * (down[:, None, None] ** 2 + across[:, None] ** 2) / PEAK_WIDTH**2).astype(np.float32)
        self._wanted = _spectrum(peak, self._shape).conj()
        self._cross, self._energy = self._lesson(window)
        self._held, self._owed = np.zeros_like(self._cross), np.zeros_like(self._cross)
        for _ in range(_FIRST_STEPS):
            self._step()

    def learn(self, window: Floats, rate: float) -> None:
        cross, energy = self._lesson(window)
        self._cross += rate * (cross - self._cross)
        self._energy = running_mean(self._energy, energy, rate)
        self._step()

    def _lesson(self, window: Floats) -> tuple[Spectrum, NDArray[np.floating]]:
        flat = window.reshape(-1, window.shape[2])
        spectrum = _spectrum((window - np.full(len(flat), 1 / len(flat), np.float32) @ flat) * self._taper, self._shape)
        parts = spectrum.view(np.float32)
        return spectrum * self._wanted, np.einsum("ijk,ijk->ij", parts, parts)[..., None]

    def _step(self) -> None:
        stiffness = STIFFNESS * float(self._energy.mean()) + 1e-6
        free = (self._cross + stiffness * (self._held - self._owed)) * (1 / (self._energy + stiffness)) + self._owed
        self.filter: Floats = np.ascontiguousarray(fft.irfft2(free, self._shape, axes=(0, 1))[self._target])
        self._held = _spectrum(self.filter, self._shape)
        self._owed = 0.9 * (free - self._held)
