"""Re-identification scores: CMC, the area under it, and mAP, over seeded splits into a gallery and probes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from passerby.errors import InputError

Indices = NDArray[np.intp]
Group = tuple[int, ...]
"""The crops, by index, whose mean is one signature."""


@dataclass(frozen=True, slots=True)
class Split:
    """The gallery has one group for each person. `answers` is each probe's place in it."""

    gallery: list[Group]
    probes: list[Group]
    answers: list[int]


@dataclass(frozen=True, slots=True)
class Ranking:
    """`cmc[k]` is the share of probes whose person is among the first k + 1. Figures are in per cent."""

    cmc: NDArray[np.float64]
    map: float
    probes: int

    @property
    def rank1(self) -> float:
        return float(self.cmc[0])

    @property
    def nauc(self) -> float:
        return float(self.cmc.mean())


def ranks(distances: NDArray[np.floating], answers: Indices) -> Indices:
    """Each probe's rank, from 1. Whatever is not strictly further than the right answer, NaN included, comes first."""
    right = distances[np.arange(len(distances)), answers]
    return np.asarray((~(distances > right[:, None])).sum(axis=1))


def draw_splits(people: Indices, cameras: Indices, shots: int = 1, count: int = 10, seed: int = 0) -> Iterator[Split]:
    """Every person goes in the gallery, with up to `shots` crops from one camera.

    Probes come from each other camera that saw them, in groups of `shots`, or as one smaller group where there are
    fewer. The gallery's camera takes turns from split to split. Where the whole set has one camera, a person's probes
    are their other crops, and at least one is kept back for that.
    """
    random, known = np.random.default_rng(seed), np.unique(cameras)
    order = np.argsort(people, kind="stable")
    by_person = np.split(order, np.flatnonzero(np.diff(people[order])) + 1)
    for turn in range(count):
        split = Split([], [], [])
        for own in by_person:
            crops = random.permutation(own)
            if len(known) == 1:
                taken = max(min(shots, len(crops) - 1), 1)
                enrolled, views = crops[:taken], [crops[taken:]]
            else:
                seen_by, wanted = np.unique(cameras[crops]), known[turn % len(known)]
                camera = wanted if wanted in seen_by else random.choice(seen_by)
                enrolled = crops[cameras[crops] == camera][:shots]
                views = [crops[cameras[crops] == other] for other in seen_by if other != camera]
            for view in filter(len, views):
                for start in range(0, max(len(view) - shots, 0) + 1, shots):
                    split.probes.append(tuple(sorted(view[start : start + shots].tolist())))
                    split.answers.append(len(split.gallery))
            split.gallery.append(tuple(sorted(enrolled.tolist())))
        if not split.probes:
            lack = "a second crop" if len(known) == 1 else "crops from two cameras"
            raise InputError(f"there is nothing to look for: nobody has {lack}")
        yield split


def rank_people(splits: Iterator[Split], compare: Callable[[Split], NDArray[np.floating]]) -> Ranking:
    """`compare` gives a split's distances, shaped (probes, gallery).

    A probe has one right answer, so its average precision is one over its rank.
    """
    curves, precisions, probes = [], [], 0
    for split in splits:
        found = ranks(compare(split), np.array(split.answers))
        curves.append(np.bincount(found - 1, minlength=len(split.gallery)).cumsum() / len(found))
        precisions.append((1 / found).mean())
        probes += len(found)
    return Ranking(100 * np.mean(curves, axis=0), 100 * float(np.mean(precisions)), probes)
