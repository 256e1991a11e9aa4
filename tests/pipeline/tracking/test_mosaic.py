import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from passerby.pictures import from_bgr
from passerby.tracking import mosaic
from passerby.tracking.detection import detect
from support.walkers import Scene, ShadeDetector, Walker

SIZE = (640, 360)
regions = st.builds(
    lambda x, y, width, height: (x - width, y - height, x + width, y + height),
    st.floats(0, 640),
    st.floats(0, 360),
    st.floats(0.5, 700),
    st.floats(0.5, 400),
)


@given(st.lists(regions, max_size=20), st.lists(regions, max_size=5), st.sampled_from([96, 128]))
def test_strips_show_every_needed_region_in_tiles_that_fit(needed, welcome, height):
    strips = mosaic.strips(needed, welcome, SIZE, height)
    for strip in strips:
        assert (strip.width, strip.height) in mosaic.strip_sizes(height)
        edges = [edge for tile in strip.tiles for edge in (tile.left, tile.left + tile.width)]
        assert edges == sorted(edges) and edges[-1] <= strip.width
        assert mosaic.paint(np.zeros((540, 640), np.uint8), strip).shape == (height, strip.width, 3)
    shown = np.array([tile.region for strip in strips for tile in strip.tiles])
    for region in np.clip(needed, 0, SIZE * 2) if needed else ():
        assert ((region - shown) * (1, 1, -1, -1) > -1e-6).all(axis=1).any()


def test_the_whole_picture_is_cut_to_its_shape_unless_the_network_is_fixed():
    assert mosaic.whole((1920, 1080), (416, 416), cut=True)[:2] == (416, 256)
    assert mosaic.whole((1080, 1920), (416, 416), cut=True)[:2] == (256, 416)
    assert mosaic.whole((1920, 1080), (544, 320), cut=False)[:2] == (544, 320)


def test_near_and_far_people_come_back_once_each_where_they_stand():
    walkers = Walker([(0, 0.2)], 0, 0.9, 0.7), Walker([(0, 0.6)], 1, 0.3, 0.12)
    true = np.array([walker.box(0) for walker in walkers]) * (SIZE * 2)
    around = [tuple(box + (box[3] - box[1]) * np.array([-0.2, -0.1, 0.2, 0.1])) for box in true]
    canvases = [mosaic.whole(SIZE, (416, 416), cut=True), *mosaic.strips(around, [], SIZE, 96)]
    found = detect(ShadeDetector(), from_bgr(Scene(*walkers, size=SIZE).picture(0)), canvases)
    np.testing.assert_allclose(found.boxes[np.argsort(found.boxes[:, 0])], true, atol=4)


def test_a_person_cut_by_a_crop_is_not_reported():
    yuv = from_bgr(Scene(Walker([(0, 0.5)]), size=SIZE).picture(0))
    assert not len(detect(ShadeDetector(), yuv, mosaic.strips([(260, 100, 380, 250)], [], SIZE, 96)).boxes)
