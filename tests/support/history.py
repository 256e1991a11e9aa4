"""A site whose every clock is in the test's hands, run as the supervisor and the match process run it."""

import shutil
import time
from dataclasses import replace

from passerby.messages import Tick
from passerby_workers.config.model import Config
from passerby_workers.stages.match import Matching
from passerby_workers.supervisor.custody import Custody
from support.matching import film

HOUR, DAY, YEAR = 3600, 86_400, 365 * 86_400
EPOCH = 1_800_000_000.0


class ClockedSite:
    """`elapsed` is real time, and `error` is how far the host's clock is ahead of it."""

    def __init__(self, folder, monkeypatch, cameras=("door", "hall", "yard"), **settings):
        self.folder, self.elapsed, self.error = folder, 0.0, 0.0
        cameras = {name: {"url": "demo://hall"} for name in cameras}
        self.config = Config.model_validate({"cameras": cameras, "data_dir": folder / "data"} | settings)
        monkeypatch.setattr(time, "time", lambda: EPOCH + self.elapsed + self.error)
        monkeypatch.setattr(time, "monotonic", lambda: self.elapsed)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.matching.close()

    @property
    def store(self):
        return self.matching.store

    @property
    def now(self):
        return self._clock.now()

    def start(self):
        with Custody(self.config) as custody:
            self._clock = custody.clock
        self.matching = Matching(self.config)
        self.send()

    def stop(self):
        self.store.note_clock(self.now, self._clock.utc_offset_s())
        self.matching.close()

    def restart(self, after=0, error=None):
        self.stop()
        self.elapsed += after
        self.error = self.error if error is None else error
        self.start()

    def send(self, *messages):
        return self.matching.handle([*messages, Tick(self.now)], {}, self._clock.utc_offset_s())

    def wait(self, seconds):
        """Returns the last round of retention."""
        self.elapsed += seconds
        self.send()
        self.step_s = self.store.note_clock(self.now, self._clock.utc_offset_s())
        while (pruned := self.matching.maintain(self.now)).more:
            pass
        return pruned

    def filmed(self, *stays):
        """Their times count from now."""
        return [replace(message, time=self.now + message.time) for message in film(*stays)]

    def play(self, *stays):
        messages = self.filmed(*stays)
        self.elapsed += max(stay.end for stay in stays)
        return self.send(*messages)

    def ask(self, do, **arguments):
        return self.matching.ask({"do": do, **arguments})

    def events(self, kind=None):
        return [each for each in self.store.events(limit=10**6) if kind in (None, each["type"][len("passerby.") :])]

    def put_back_by_hand(self, copy, lose_folder=False):
        for path in self.config.data_dir.glob("*" if lose_folder else "passerby.db*"):
            path.unlink()
        shutil.copy(copy, self.store.path)
