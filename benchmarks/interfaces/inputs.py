"""What the interfaces are timed on. Each input is made when it is first wanted, and grows in step with `scale`."""

import json
import time
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks import traffic
from benchmarks.rig import Site
from benchmarks.web import SETTINGS, fill
from passerby.messages import Message, Signature, TrackEnded, TrackStarted
from passerby.pictures import Pixels
from passerby.settings.identity import FeatureSettings
from passerby_workers.config.load import load_config
from passerby_workers.stages.features import features_stage
from passerby_workers.stages.match import Matching
from support.footage import ffmpeg

THUMBNAIL_BYTES = 3000


@dataclass
class Inputs:
    data: Path
    folder: Path
    scale: int

    def __post_init__(self) -> None:
        self.folder.mkdir()
        self.events = 50_000 * self.scale

    @cached_property
    def site(self) -> Site:
        """Stopped, with a month's log, and a gallery with thumbnails of those who came in the last hour."""
        cameras = {f"camera-{number}": {"url": f"demo://hall?seed={number}"} for number in range(self.scale)}
        site = Site(self.folder / "site", SETTINGS | {"cameras": cameras, "detector": {"model": "motion"}})
        fill(site.data_dir, self.events)
        features, people = features_stage(FeatureSettings()), 200 * self.scale
        random = np.random.default_rng(0)
        looks = random.standard_normal((people, len(features.describe(self.picture))), np.float32)

        def look(visit: traffic.Visit, at: float, quality: float) -> Message:
            vector = looks[visit.person] + 0.4 * random.standard_normal(looks.shape[1], np.float32)
            described = features.recipe, False, vector / np.linalg.norm(vector), random.bytes(THUMBNAIL_BYTES)
            return Signature(visit.camera, at, visit.track, visit.box(at), quality, *described)

        start, messages = time.time() - 3600, traffic.messages(traffic.walks(0, people, 4 * self.scale, 1.0), look)
        with Matching(load_config(site.path)) as matching:
            while batch := [replace(each, time=start + each.time) for each in islice(messages, 2000)]:
                matching.handle(batch, {}, 0)
            for number in range(10):
                seen = "camera-0", time.time() - 60, f"undecided-{number}", (0.1, 0.1, 0.2, 0.5)
                matching.handle([TrackStarted(*seen), TrackEnded(*seen, "lost")], {}, 0)
        return site

    @cached_property
    def config(self) -> Path:
        """Many cameras, each with a zone and a line. It is never run."""
        places = {"zones": {"queue": [[0, 0], [1, 0], [1, 1]]}, "lines": {"door": [[0, 0.5], [1, 0.5]]}}
        lines = (
            f"  camera-{number}: {json.dumps({'url': 'demo://hall'} | places)}\n" for number in range(20 * self.scale)
        )
        (path := self.folder / "many.yaml").write_text("cameras:\n" + "".join(lines))
        return path

    @cached_property
    def picture(self) -> Pixels:
        """One person, in 50,000 pixels at scale 1."""
        crop = cv2.imread(str(min((self.data / "people/ward").iterdir())))
        return np.asarray(cv2.resize(crop, [round(side * self.scale**0.5) for side in (144, 348)]))

    @cached_property
    def photo(self) -> Path:
        cv2.imwrite(str(path := self.folder / "person.jpg"), self.picture)
        return path

    @cached_property
    def video(self) -> Path:
        """The first 75 frames of a street at scale 1, with everyone's true rows beside it."""
        scene, frames = self.data / "scenes/pets09-s2l1", 75 * self.scale
        video = ffmpeg("-i", scene / "cam.mp4", "-frames:v", frames, "-c", "copy", self.folder / "street.mp4")
        rows = [row for row in (scene / "cam.txt").read_text().splitlines() if int(row.split(",")[0]) <= frames]
        video.with_suffix(".txt").write_text("\n".join(rows))
        return video

    @cached_property
    def target(self) -> Path:
        """The first 60 frames of one car at scale 1, with its true rows beside it."""
        source, frames = self.data / "single/car4.mp4", 60 * self.scale
        video = ffmpeg("-i", source, "-frames:v", frames, "-c", "copy", self.folder / "car.mp4")
        video.with_suffix(".txt").write_text("\n".join(source.with_suffix(".txt").read_text().splitlines()[:frames]))
        return video

    @cached_property
    def people(self) -> Path:
        """Seven people at scale 1, with four crops from each of three cameras."""
        (folder := self.folder / "people").mkdir()
        for number, crop in enumerate(sorted((self.data / "people/ward").iterdir())[: 210 * self.scale]):
            if number % 10 < 4:
                (folder / crop.name).symlink_to(crop)
        return folder
