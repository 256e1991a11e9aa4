import numpy as np

from passerby.evaluation.site import CAMERAS, SIZE, Site
from passerby.pictures import size_of


def test_frames_depend_on_the_seed_and_the_time_alone():
    frame = Site(3).frame("hall", 150)
    assert size_of(frame.yuv) == SIZE
    assert np.array_equal(frame.yuv, Site(3).frame("hall", 150).yuv)
    assert not np.array_equal(frame.yuv, Site(4).frame("hall", 150).yuv)


def test_everyone_crosses_every_view_and_is_never_in_two():
    site, seen = Site(), {}
    for time in np.arange(0, 90, 0.25):
        present = [(true.person, camera) for camera in CAMERAS for true in site.truth(camera, time)]
        assert len({person for person, _ in present}) == len(present)
        for person, camera in present:
            seen.setdefault(person, set()).add(camera)
    assert all(seen[person] == set(CAMERAS) for person in range(1, 12))


def test_the_pillar_hides_people():
    site = Site()
    shares = [
        true.visible for time in np.arange(0, 40, 0.1) for true in site.truth("hall", time) if 0.3 < true.box[0] < 0.6
    ]
    assert min(shares) < 0.05


def test_the_truth_covers_the_drawn_figures():
    site = Site()
    for time in (3.0, 17.5, 86_400.0):
        changed = np.abs(site.picture("entrance", time).astype(int) - site.picture("entrance", 0)).max(axis=2) > 25
        total = changed.sum()
        for true in site.truth("entrance", time):
            left, top, right, bottom = np.multiply(true.box, SIZE * 2).round().astype(int).clip(0)
            changed[top:bottom, left:right] = False
        assert changed.sum() < 0.03 * total
