"""One camera, read for ever by a thread of its own."""

import logging
import random
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from passerby.errors import InputError
from passerby.messages import FILE_ENDED, CameraOffline, CameraOnline, Frame
from passerby.pictures import Pixels, size_of
from passerby.settings.places import Places
from passerby.zones import Mask
from passerby_workers.adapters.conversion import to_jpeg
from passerby_workers.adapters.faults import SourceError
from passerby_workers.adapters.sources import Picture, Source
from passerby_workers.config.cameras import Camera, Decoding

RETRY_S = (0.5, 1.0, 2.0, 3.0)
# Cameras lock an account after about five refusals in half an hour.
RETRY_PASSWORD_S = (30.0, 300.0, 900.0, 1800.0)
_STEADY_S = 10.0

log = logging.getLogger(__name__)


class CameraReader:
    """Drains the stream and keeps only its newest picture. One other thread takes from it.

    `wake` is called from the reader's thread after a change of state, and after a picture that follows an empty `take`.
    """

    def __init__(
        self, name: str, camera: Camera, decoding: Decoding, clock: Callable[[], float], wake: Callable[[], None]
    ) -> None:
        self.name = name
        self.counts = Counter(frames=0, dropped=0, skipped=0, damaged=0, reconnects=0)
        self.state: CameraOnline | CameraOffline | None = None
        self.size: tuple[int, int] | None = None
        self.finished = False
        self._camera = camera
        self._clock = clock
        self._wake = wake
        self._stopped = threading.Event()
        self._source = Source(camera, decoding, clock, self._stopped)
        self._lock = threading.Lock()
        self._changes: list[CameraOnline | CameraOffline] = []
        self._newest: Picture | None = None
        self._fresh = False
        self._awaited = True
        self._not_before = 0.0
        self._thread = threading.Thread(target=self._run, name=f"camera {name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Returns at once, and `wake` is not called again. The thread ends when its read does."""
        with self._lock:
            self._stopped.set()

    def join(self, timeout_s: float | None = None) -> None:
        self._thread.join(timeout_s)

    def update(self, camera: Camera) -> bool:
        """Take new places without reconnecting. False when more has changed, which needs a new reader."""
        if (
            camera.model_copy(update={name: getattr(self._camera, name) for name in Places.model_fields})
            != self._camera
        ):
            return False
        self._camera, self._source.mask = camera, Mask(camera.masks)
        return True

    def changes(self) -> list[CameraOnline | CameraOffline]:
        """Since the last call. Each outage is reported once; `state` keeps its latest reason."""
        with self._lock:
            changes, self._changes = self._changes, []
        return changes

    def take(self, not_before: float = 0.0) -> Frame | None:
        """The newest frame, once. It is held back while `changes` has news, so it never overtakes CameraOnline.

        Pictures from before `not_before` are not wanted: they wake nobody, and count as skipped rather than dropped.
        """
        with self._lock:
            picture, number = self._newest, self.counts["frames"]
            self._not_before = not_before
            if picture is None or not self._fresh or self._changes or picture.time < not_before:
                self._awaited = True
                return None
            self._fresh = False
        return Frame(self.name, picture.time, number, self._pixels(picture), picture.damaged)

    def snapshot(self, width: int | None = None) -> tuple[bytes, float] | None:
        """The newest masked picture as a JPEG at most `width` wide, and its time."""
        picture = self._newest
        return None if picture is None else (to_jpeg(self._pixels(picture), width), picture.time)

    def _pixels(self, picture: Picture) -> Pixels:
        yuv = picture.pixels()
        self.size = size_of(yuv)
        return yuv

    def _run(self) -> None:
        failures = refusals = 0
        while not self._stopped.is_set():
            began, frames = time.monotonic(), self.counts["frames"]
            error = self._connect_once()
            self._go_offline(error)
            if self.finished or error is None:
                return
            spent_s = time.monotonic() - began
            if self.counts["frames"] > frames:
                failures, refusals = (0 if spent_s > _STEADY_S else failures), 0
            if error.fault == "password":
                pause_s, refusals = RETRY_PASSWORD_S[min(refusals, len(RETRY_PASSWORD_S) - 1)], refusals + 1
            else:  # Time spent waiting for an answer counts towards the pause.
                pause_s, failures = max(0.2, RETRY_S[min(failures, len(RETRY_S) - 1)] - spent_s), failures + 1
            self._stopped.wait(pause_s * random.uniform(0.8, 1.2))
            self.counts["reconnects"] += 1

    def _connect_once(self) -> SourceError | None:
        """Why it ended, or None at the end of a file."""
        try:
            with closing(self._source.pictures()) as pictures:
                for picture in pictures:
                    if isinstance(picture, SourceError):
                        self._go_offline(picture)
                    else:
                        self._offer(picture)
        except SourceError as error:
            return error
        except InputError as error:
            return SourceError("codec", str(error))
        except Exception as error:  # A dead thread would look like an empty room. The error's text may hold a password.
            where = "".join(traceback.format_tb(error.__traceback__))
            log.error("reading a camera failed", extra={"camera": self.name, "traceback": where})
            return SourceError("ours", f"reading it raised {type(error).__name__}")
        return None

    def _offer(self, picture: Picture | str) -> None:
        with self._lock:
            self.counts["frames"] += 1
            if not isinstance(picture, Picture):
                self.counts[picture] += 1
                return
            if self._fresh and self._newest:
                self.counts["skipped" if self._newest.time < self._not_before else "dropped"] += 1
            self.counts["damaged"] += picture.damaged
            self._newest, self._fresh = picture, True
            if not isinstance(self.state, CameraOnline):
                self._announce(CameraOnline(self.name, picture.time))
            elif self._awaited and picture.time >= self._not_before and not self._stopped.is_set():
                self._awaited = False
                self._wake()

    def _go_offline(self, error: SourceError | None) -> None:
        reason = FILE_ENDED if error is None else str(error)
        with self._lock:
            self._newest, self._fresh = None, False
            # A file that never gave a picture will not get better.
            empty_file = self._camera.address.kind == "file" and not self.counts["frames"]
            self.finished = error is None or (empty_file and error.fault != "ours")
            if isinstance(self.state, CameraOffline):
                self.state = replace(self.state, reason=reason)
            else:
                self._announce(CameraOffline(self.name, self._clock(), reason))

    def _announce(self, state: CameraOnline | CameraOffline) -> None:
        if not self._stopped.is_set():
            self.state = state
            self._changes.append(state)
            self._wake()
