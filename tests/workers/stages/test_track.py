from itertools import islice

import numpy as np
import pytest

from passerby.evaluation.site import Site
from passerby.evaluation.tracks import score_tracks
from passerby.messages import Sightings
from passerby_workers.adapters.datasets import read_rows
from passerby_workers.adapters.video import describe_video, read_video
from passerby_workers.config.model import Config
from passerby_workers.stages.track import TrackStages
from support.walkers import only, play


def as_rows(boxes, size):
    """From frame, id and corners as fractions."""
    rows = np.array([(number, person, *box) for number, person, box in boxes]) * (1, 1, *size, *size)
    rows[:, 4:] -= rows[:, 2:4]
    return rows


def tracked(stages, frames, size):
    seen = only(Sightings, play(stages.stage("hall", "run"), frames))
    return as_rows(((each.number, int(one.track[4:]), one.box) for each in seen for one in each.targets), size)


@pytest.mark.parametrize(("scene", "frames", "floor"), [("pets09-s2l1", 200, 50), ("tud-campus", 71, 50)])
def test_real_footage_is_tracked_well_and_alike_twice(shared, models, scene, frames, floor):
    video, stages = shared / "data/scenes" / scene / "cam.mp4", TrackStages(Config(cameras={}))
    info, truth = describe_video(video), read_rows(video.with_suffix(".txt"))
    pictures = list(islice(read_video(video, "hall"), frames))
    first, second = (tracked(stages, pictures, (info.width, info.height)) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert score_tracks({"hall": truth[truth[:, 0] <= frames]}, {"hall": first})["hota"] > floor


def test_the_motion_detector_keeps_figures_apart_past_a_pillar_and_each_other():
    site, stages = Site(5), TrackStages(Config(cameras={}, detector={"model": "motion"}))
    frames = [site.frame("hall", number) for number in range(1, 451)]
    truth = as_rows(((f.number, one.person, one.box) for f in frames for one in site.truth("hall", f.time)), (1, 1))
    score = score_tracks({"hall": truth}, {"hall": tracked(stages, frames, (1, 1))})
    assert score["idf1"] > 75 and score["ids"] <= score["people"]
