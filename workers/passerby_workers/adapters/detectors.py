"""A detection network from a file, behind the tracker's `Detector` protocol."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from passerby.errors import InputError
from passerby.pictures import Pixels
from passerby.settings.tracking import DetectorSettings, Device
from passerby.tracking.layouts import Rows, class_numbers, layout_of, read_output
from passerby_workers.adapters import yolox
from passerby_workers.adapters.networks import Network, OnnxNetwork, Size, own_size, read_graph

UNSTATED_SIZE = (640, 640)
"""For a file that leaves its input size open."""
TRIAL_SIZE = (96, 64)


class NetworkDetector:
    def __init__(
        self, path: Path, settings: DetectorSettings, device: Device = "cpu", provider: str = "CUDAExecutionProvider"
    ) -> None:
        graph = read_graph(path)
        size = own_size(graph) or UNSTATED_SIZE
        build: Callable[..., Network | OnnxNetwork]
        build = partial(OnnxNetwork, path, provider) if device == "cuda" else partial(Network, graph, device)
        first = build(size)
        shape = first.output_shape
        if (layout := layout_of(shape, size)) is None:
            raise InputError(f"{path}: an output shaped {list(shape)} is not in the YOLOX, YOLOv8 or SSD layout")
        self._layout = layout
        self._classes = class_numbers(settings.classes, layout, shape)
        if layout == "yolov8":
            build = partial(build, scale=255)
            first = build(size)
        elif layout == "yolox" and device != "cuda" and (light := yolox.lighten(graph, self._classes)):
            if _agree(first, Network(light, device, size), self._classes):
                build, self._classes = partial(Network, light, device), list(range(len(self._classes)))
                first = build(size)
        # An SSD is trained for one size. On an accelerator, a small input costs as much as a large one.
        resizes = layout != "ssd" and device == "cpu" and _resizes(build, layout)
        self.fixed_size = None if resizes else size
        self._network = cache(build if resizes else lambda _: first)

    def warm(self, sizes: list[Size]) -> None:
        for size in sizes:
            self._network(size)

    def __call__(self, bgr: Pixels) -> Rows:
        size = bgr.shape[1], bgr.shape[0]
        output = self._network(size)(bgr[..., ::-1] if self._layout == "yolov8" else bgr)
        return read_output(output, self._layout, size, self._classes)


def _agree(full: Network | OnnxNetwork, light: Network, classes: list[int]) -> bool:
    picture = np.random.default_rng(0).integers(0, 256, (full.size[1], full.size[0], 3), np.uint8)
    expected = full(picture)[..., [*range(5), *(5 + number for number in classes)]]
    return bool(np.abs(expected - light(picture)).mean() < 0.03)


def _resizes(build: Callable[[Size], Network | OnnxNetwork], layout: str) -> bool:
    try:
        return layout_of(build(TRIAL_SIZE).output_shape, TRIAL_SIZE) == layout
    except InputError:
        return False
