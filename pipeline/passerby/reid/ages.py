"""Which parts hold the oldest signatures. Folds, cuts and late data keep that from being the order of arrival."""

import heapq
from collections.abc import Iterable, Iterator, Mapping

from passerby.reid.parts import Part


class SignatureAges:
    """A heap with an entry for each change to a part. Stale entries are passed over, and now and then cleared out."""

    def __init__(self, parts: Mapping[str, Part]) -> None:
        self._parts = parts
        self._heap: list[tuple[float, str]] = []

    def note(self, changed: Iterable[Part]) -> None:
        if len(self._heap) > 4 * len(self._parts):
            self._heap, changed = [], self._parts.values()
        for part in changed:
            if part.looks:
                heapq.heappush(self._heap, (part.looks_from, part.key))

    def take_until(self, time: float) -> Iterator[Part]:
        while self._heap and self._heap[0][0] <= time:
            part = self._parts.get(heapq.heappop(self._heap)[1])
            if part and part.looks_from <= time:
                yield part
