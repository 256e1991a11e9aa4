"""A CameraReader driven as ingest drives it, keeping everything that it gives."""

import threading
import time
from contextlib import contextmanager

from passerby_workers.adapters.camera import CameraReader
from passerby_workers.config.cameras import Camera, Decoding


class Watch:
    def __init__(self, settings):
        self.changes, self.frames, self.ages = [], [], []
        self.woken = threading.Event()
        self.reader = CameraReader("door", Camera(**settings), Decoding(), time.monotonic, self.woken.set)

    def until(self, condition, timeout_s=60):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, f"gave up at {self.reader.state}, {self.reader.counts}"
            self.woken.wait(0.05)
            self.woken.clear()
            self.changes += self.reader.changes()
            while frame := self.reader.take():
                self.frames.append(frame)
                self.ages.append(time.monotonic() - frame.time)

    def next_change(self):
        seen = len(self.changes)
        self.until(lambda: len(self.changes) > seen)
        return self.changes[seen]

    def more_frames(self, count):
        seen = len(self.frames)
        self.until(lambda: len(self.frames) >= seen + count)
        return self.frames[seen:]


@contextmanager
def watching(**settings):
    watch = Watch(settings)
    watch.reader.start()
    try:
        yield watch
    finally:
        watch.reader.stop()
        watch.reader.join()
