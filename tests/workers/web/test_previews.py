import asyncio
import json
import queue
import threading
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from passerby.messages import Sighting, Sightings
from passerby_workers.web import previews
from support.cameras import wait_for


class Camera:
    """Stands for the tracker's feed and for ingest. Its pictures are `lead_s` ahead of its boxes."""

    def __init__(self):
        self.snapshots, self.lead_s = [], 0
        self._boxes, self._time = queue.Queue(), 0

    def show(self, time):
        """Returns once the preview thread has dealt with these boxes, and the viewers have heard."""
        self._time = time
        self._boxes.put([Sightings("door", time, 1, (Sighting("a", (time / 100, 0, 1, 1), 1, False),))])
        self._boxes.put([])
        wait_for(self._boxes.empty)
        return asyncio.sleep(0)

    def receive(self, timeout_s):
        try:
            return self._boxes.get(timeout=timeout_s)
        except queue.Empty:
            return []

    def ask(self, _data_dir, _role, request, timeout_s):
        self.snapshots.append(request["camera"])
        return {"jpeg": b"jpeg", "time": self._time + self.lead_s}


@pytest.fixture
def camera(monkeypatch):
    camera = Camera()
    monkeypatch.setattr(previews, "SightingsFeed", lambda _: nullcontext(camera))
    monkeypatch.setattr(previews, "control", SimpleNamespace(ask=camera.ask))
    for name in "MOST_PER_S", "MOST_PER_CAMERA_PER_S", "LONGEST_WAIT_FOR_BOXES_S":
        monkeypatch.setattr(previews, name, float("inf"))
    yield camera
    wait_for(lambda: "previews" not in {thread.name for thread in threading.enumerate()}, "the work to end")


def test_pictures_are_made_only_for_a_viewer_who_takes_them(tmp_path, camera):
    async def watch():
        source = previews.Previews(tmp_path)
        with source.watch(["hall"], 320):
            await camera.show(1)
            assert camera.snapshots == []
            with source.watch(["door"], 320) as stalled:
                for time in range(2, 9):
                    await camera.show(time)
                assert camera.snapshots == ["door"]
                with source.watch(["door"], 320) as prompt:
                    for time in range(9, 12):
                        await camera.show(time)
                        assert [json.loads(each)["time"] for each in await prompt.take(60)] == [time]
                assert len(await stalled.take(60)) == 1

    asyncio.run(watch())


def test_a_picture_that_is_ahead_of_the_tracker_waits_for_its_own_boxes(tmp_path, camera):
    async def watch():
        with previews.Previews(tmp_path).watch(["door"], 320) as viewer:
            camera.lead_s = 2
            for time in 1, 2, 3:
                await camera.show(time)
            return json.loads((await viewer.take(60))[0])

    preview = asyncio.run(watch())
    assert (preview["time"], preview["targets"][0]["box"][0]) == (3, 0.03)
