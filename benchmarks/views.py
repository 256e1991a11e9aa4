"""The nine views on which one camera's tracking is judged."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passerby.evaluation.tracks import MATCHING_OVERLAP, Rows, score_tracks
from passerby_workers.adapters.datasets import read_rows

VIDEOS = {
    "pets09": "pets09-s2l1/cam.mp4",
    "mot16-09": "mot16-09/cam.mp4",
    "tud-campus": "tud-campus/cam.mp4",
    "caviar": "caviar-corridor/cam.mpg",
    "mot20-01": "mot20-01/cam.mp4",
    "door": "wisenet-5/c1.mp4",
    "far": "wisenet-7/c2.mp4",
    "bike": "wisenet-8/c2.mp4",
    "office": "wisenet-8/c5.mp4",
}


class View(NamedTuple):
    """`overlap` is what counts as a match, which is less where the true boxes are loose."""

    name: str
    video: Path
    overlap: float

    @property
    def truth(self) -> Rows:
        return read_rows(self.video.with_suffix(".txt"))

    def score(self, rows: Rows, truth: Rows | None = None) -> np.ndarray:
        """IDF1 and HOTA."""
        figures = score_tracks({"": self.truth if truth is None else truth}, {"": rows}, self.overlap)
        return np.array([figures["idf1"], figures["hota"]])


def view(data: Path, name: str) -> View:
    video = data / "scenes" / VIDEOS[name]
    facts = json.loads(path.read_text()) if (path := video.with_name("scene.json")).exists() else {}
    return View(name, video, facts.get("overlap", MATCHING_OVERLAP))
