"""Reading the outputs of YOLOX, YOLOv8-style and SSD networks as scored boxes on the network's input."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from passerby.errors import InputError
from passerby.settings.tracking import Layout

Rows = NDArray[np.float32]
"""Left, top, right, bottom and score."""

LEAST_SCORE = 0.1
YOLOX_POWER = 0.7
"""YOLOX's scores are a product of two, and so run lower than an SSD's. This power puts them on one scale."""
PERSON_PX: dict[Layout, int] = {"ssd": 60, "yolox": 80, "yolov8": 80}
STRIDES = (8, 16, 32)
COCO = (  # noqa: SIM905
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,stop sign,parking meter,"
    "bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,backpack,umbrella,handbag,tie,suitcase,frisbee,"
    "skis,snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,wine glass,"
    "cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,"
    "potted plant,bed,dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,microwave,oven,toaster,sink,"
    "refrigerator,book,clock,vase,scissors,teddy bear,hair drier,toothbrush"
).split(",")


@cache
def _cells(width: int, height: int) -> NDArray[np.float32]:
    """Column, row and stride of each of YOLOX's outputs."""
    return np.array([(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)], np.float32)


def layout_of(shape: tuple[int, ...], size: tuple[int, int]) -> Layout | None:
    """The layout that an output of this shape, for an input of this width and height, must have."""
    if len(shape) == 4 and shape[3] == 7:
        return "ssd"
    if len(shape) == 3 and shape[1] == len(_cells(*size)) and shape[2] > 5:
        return "yolox"
    if len(shape) == 3 and 4 < shape[1] < shape[2] and shape[2] == len(_cells(*size)):
        return "yolov8"
    return None


def class_numbers(
    classes: Sequence[int | str], layout: Layout, shape: tuple[int, ...], ssd_first: int = 1
) -> list[int]:
    """Names are COCO's. In a network with other classes, `person` is the first, and the rest go by number."""
    count = None if layout == "ssd" else shape[2] - 5 if layout == "yolox" else shape[1] - 4
    names = COCO if count == len(COCO) else [""] * ssd_first + ["person"] if layout == "ssd" else ["person"]
    numbers = set()
    for wanted in classes:
        name = str(wanted).strip().lower().replace("_", " ")
        if name.isdecimal():
            if count is not None and int(name) >= count:
                raise InputError(f"detector.classes: {wanted} is past this network's last class, {count - 1}")
            numbers.add(int(name))
        elif name and name in names:
            numbers.add(names.index(name))
        else:
            hint = (
                "is not a COCO class" if names is COCO else "needs a number, as this network's classes are not COCO's"
            )
            raise InputError(f"detector.classes: {wanted!r} {hint}")
    return sorted(numbers)


def read_output(output: NDArray[np.float32], layout: Layout, size: tuple[int, int], classes: list[int]) -> Rows:
    if layout == "ssd":
        rows = output.reshape(-1, 7)
        # A row whose picture is -1 ends the list, and what follows it is stale.
        rows = rows[(np.cumsum(rows[:, 0] < 0) == 0) & (rows[:, 2] > LEAST_SCORE)]
        rows = rows[(rows[:, 1:2] == classes).any(axis=1)]
        return np.column_stack([rows[:, 3:] * np.array(size * 2, np.float32), rows[:, 2]])
    if layout == "yolox":
        rows = output[0]
        kept = np.flatnonzero(rows[:, 4] > LEAST_SCORE)
        rows, cells = rows[kept], _cells(*size)[kept]
        scores = (rows[:, 4] * rows[:, 5:][:, classes].max(axis=1)) ** YOLOX_POWER
        centres, halves = (rows[:, :2] + cells[:, :2]) * cells[:, 2:], np.exp(rows[:, 2:4]) * cells[:, 2:] / 2
    else:
        scores = output[0, 4:][classes].max(axis=0)
        centres, halves = output[0, :2].T, output[0, 2:4].T / 2
    return np.concatenate([centres - halves, centres + halves, scores[:, None]], axis=1)[scores > LEAST_SCORE]
