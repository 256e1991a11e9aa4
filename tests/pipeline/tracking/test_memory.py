import numpy as np

from passerby.pictures import from_bgr
from passerby.tracking.detection import Detection
from passerby.tracking.memory import Memory, glance_at, unlikeness
from support.targets import texture

ANN, BOB = ((40, 40, 200), (90, 40, 30)), ((30, 90, 30), (190, 190, 190))
WHOLE = (100, 40, 160, 200)


def glances(clothes, *boxes, seed=0, score=0.9):
    """The first box holds someone in this top and these trousers."""
    picture = texture(seed, 320, 240) // 8 + 100
    left, top, right, bottom = boxes[0]
    for colour, rows in zip(clothes, np.array_split(np.arange(top, bottom), 2), strict=True):
        picture[rows, left:right] = picture[rows, left:right] - 100 + np.uint8(colour)
    return glance_at(from_bgr(picture), [Detection(box, score) for box in boxes])


def test_a_memory_still_knows_its_person_after_two_glances_at_someone_else():
    memory = Memory()
    for seed, clothes in enumerate([ANN] * 8 + [BOB] * 2):
        memory.learn(glances(clothes, WHOLE, seed=seed)[0], visible=1)
    [[ann, bob]] = unlikeness([memory], [glances(clothes, WHOLE, seed=99)[0] for clothes in (ANN, BOB)])
    assert ann < 0 < bob


def test_small_and_overlapped_crops_count_for_less_and_weak_ones_not_at_all():
    assert glances(ANN, WHOLE)[0].clarity == 1
    for boxes in ([(100, 40, 120, 100)], [WHOLE, (120, 40, 180, 200)]):
        assert 0 < glances(ANN, *boxes)[0].clarity < 0.9
    assert glances(ANN, WHOLE, score=0.2) == {}
