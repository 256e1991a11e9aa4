"""When each part that is in doubt is next looked at."""

import heapq
import math

from passerby.reid.parts import Part

WINDOW_S = 130.0
"""For how long after its end a part is looked at again."""
AT_ONCE = 50


class Reviews:
    def __init__(self) -> None:
        self._queue: list[tuple[float, float, str]] = []
        self._due: dict[str, float] = {}

    def __contains__(self, part: Part) -> bool:
        return part.key in self._due

    def ask(self, part: Part, time: float, window_s: float = WINDOW_S) -> None:
        """Of those due together the latest goes first, so that an identity stays with its first visit."""
        if time < min(part.end + window_s, self._due.get(part.key, math.inf)):
            self._due[part.key] = time
            heapq.heappush(self._queue, (time, -part.start, part.key))

    def cancel(self, part: Part) -> None:
        self._due.pop(part.key, None)

    def take(self, now: float) -> list[str]:
        """The keys of some that are due. Those that they ask for wait for the next call, which bounds the work."""
        keys: list[str] = []
        while self._queue and self._queue[0][0] <= now and len(keys) < AT_ONCE:
            time, _, key = heapq.heappop(self._queue)
            if self._due.get(key) == time:
                del self._due[key]
                keys.append(key)
        return keys
