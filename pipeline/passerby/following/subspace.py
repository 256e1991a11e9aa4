"""The incremental visual tracker of Ross, Lim, Lin and Yang: particles scored against a subspace of grey patches."""

import math

import cv2
import numpy as np

from passerby.descriptor.checks import Floats
from passerby.following.matches import Match, box_around, centre_of
from passerby.messages import Box
from passerby.pictures import Pixels, planes_of, size_of

SIDE, PARTICLES = 32, 600
EIGENVECTORS, BATCH, FORGETTING = 16, 5, 0.95
TEMPERATURE = 0.25
# Each particle's step per frame: across and down in box sizes, then the logarithms of scale and of aspect.
STRIDE, GROWTH, STRETCH = 0.08, 0.01, 0.003

_GRID = ((np.arange(SIDE) + 0.5) / SIDE - 0.5).astype(np.float32)


class Subspace:
    """The mean and leading eigenvectors of all patches so far, with older ones counting for less."""

    def __init__(self, first: Floats) -> None:
        self.mean, self._count = first, 1.0
        self.basis, self._strengths = np.empty((0, len(first)), np.float32), np.empty(0, np.float32)

    def add(self, patches: Floats) -> None:
        old, new, mean = FORGETTING * self._count, len(patches), patches.mean(axis=0)
        # One more row accounts for the scatter between the old mean and the new.
        shift = math.sqrt(old * new / (old + new)) * (mean - self.mean)
        rows = np.vstack([FORGETTING * self._strengths[:, None] * self.basis, patches - mean, shift])
        _, strengths, basis = np.linalg.svd(rows, full_matrices=False)
        kept = min(EIGENVECTORS, int((strengths > 1e-3).sum()))
        self.basis, self._strengths = basis[:kept], strengths[:kept]
        self.mean, self._count = (old * self.mean + new * mean) / (old + new), old + new

    def residuals(self, patches: Floats) -> Floats:
        """Each patch's squared distance from the subspace."""
        centred = patches - self.mean
        return np.einsum("ij,ij->i", centred, centred) - np.square(centred @ self.basis.T).sum(axis=1)


class SubspaceModel:
    """Particles are rows of centre, width and height. They are seeded, so two runs agree."""

    def __init__(self, yuv: Pixels, box: Box) -> None:
        self._random = np.random.default_rng(0)
        self._best = np.array([*centre_of(box), box[2] - box[0], box[3] - box[1]])
        self._particles = np.tile(self._best, (PARTICLES, 1))
        self._patch = _patches(yuv, self._particles[:1])[0]
        self._subspace = Subspace(self._patch)
        self._waiting: list[Floats] = []

    def search(self, yuv: Pixels, expected: Box) -> Match:
        steps, particles = self._random.standard_normal((4, PARTICLES)), self._particles.copy()
        particles[:, :2] += np.subtract(centre_of(expected), self._best[:2])
        particles[:, :2] += STRIDE * math.sqrt(self._best[2] * self._best[3]) * steps[:2].T
        particles[:, 2:] *= np.exp(GROWTH * steps[2, :, None] + STRETCH * steps[3, :, None] * (1, -1))
        particles = particles.clip((0, 0, 2, 2), size_of(yuv) * 2)
        patches = _patches(yuv, particles)
        costs = self._subspace.residuals(patches).astype(np.float64)
        best, likelihoods = costs.argmin(), np.exp((costs.min() - costs) / TEMPERATURE)
        self._best, self._patch = particles[best], patches[best]
        self._particles = self._random.choice(particles, PARTICLES, p=likelihoods / likelihoods.sum())
        score = 1 / (1 + max(float(costs[best]), 0) / SIDE)
        return Match(box_around(*self._best), score, True, lambda: (particles[:, :2], costs))

    def learn(self, yuv: Pixels, box: Box) -> None:
        self._waiting.append(self._patch)
        if len(self._waiting) == BATCH:
            self._subspace.add(np.stack(self._waiting))
            self._waiting.clear()


def _patches(yuv: Pixels, particles: Floats) -> Floats:
    """Each particle's box as SIDE squared grey values from 0 to 1."""
    places = particles.astype(np.float32)
    xs, ys = (places[:, axis, None] - 0.5 + places[:, 2 + axis, None] * _GRID for axis in (0, 1))
    maps = np.tile(xs, SIDE), ys.repeat(SIDE, axis=1)
    return cv2.remap(planes_of(yuv)[0], *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) / np.float32(255)
