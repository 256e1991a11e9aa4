"""What a live stream's own timestamps are good for, given that they drift, jump, wrap and sometimes lie."""

_LONGEST_STEP_S = 2.0
_MOST_SMOOTHING_S = 0.3
_MOST_BACKLOG_S = 0.75


def _step(earlier: float | None, later: float | None) -> float | None:
    if earlier is None or later is None or not 0 < later - earlier <= _LONGEST_STEP_S:
        return None
    return later - earlier


class ArrivalTimes:
    """Times on the host's clock, spaced as the camera spaced them.

    Arrival alone is jittery, which a motion model reads as speed. So a frame's time is predicted from the step between
    timestamps, at the pace that they have really kept, and drawn gently towards its arrival.
    """

    def __init__(self) -> None:
        self._stamp: float | None = None
        self._time = self._arrival = float("-inf")
        self._host_s = self._camera_s = 1.0

    def time_of(self, stamp: float | None, arrival: float) -> float:
        """Always later than the last, and at most a moment before `arrival`."""
        time, step_s = arrival, _step(self._stamp, stamp)
        if step_s is not None and arrival - self._arrival <= _LONGEST_STEP_S:
            self._host_s = 0.98 * self._host_s + arrival - self._arrival
            self._camera_s = 0.98 * self._camera_s + step_s
            predicted = self._time + step_s * self._host_s / self._camera_s
            time = min(arrival, max(0.9 * predicted + 0.1 * arrival, arrival - _MOST_SMOOTHING_S))
        self._stamp, self._arrival, self._time = stamp, arrival, max(time, self._time + 1e-5)
        return self._time


class Backlog:
    """Decides which packets to skip when decoding is slower than the camera.

    Unread video waits in the network's buffers, where it grows old unseen. Its length is the time spent on packets less
    the time that they cover, a sum that a camera's wrong clock hardly disturbs. Decoding resumes at a keyframe.
    """

    def __init__(self, rate: float) -> None:
        self._usual_step_s = 1 / rate
        self._stamp: float | None = None
        self._behind_s = 0.0
        self._skipping = False

    def spent(self, seconds: float) -> None:
        # One long pause is soon caught up with, whereas skipping blinds the camera until its next keyframe.
        self._behind_s += min(seconds, self._usual_step_s + _MOST_BACKLOG_S / 4)

    def admits(self, stamp: float | None, keyframe: bool) -> bool:
        self._behind_s = max(0.0, self._behind_s - (_step(self._stamp, stamp) or self._usual_step_s))
        self._stamp = stamp
        if keyframe:
            self._skipping = self._behind_s > 2 * _MOST_BACKLOG_S
        elif self._behind_s > _MOST_BACKLOG_S:
            self._skipping = True
        return not self._skipping
