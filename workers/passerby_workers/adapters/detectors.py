"""A detection network from a file, behind the tracker's `Detector` protocol."""

from collections.abc import Iterable
from pathlib import Path

from passerby.errors import InputError
from passerby.pictures import Pixels
from passerby.settings.tracking import DetectorSettings, Device
from passerby.tracking.layouts import Rows, class_numbers, layout_of, read_output
from passerby_workers.adapters import yolox
from passerby_workers.adapters.networks import Network, OnnxNetwork, Size, output_shape, own_size, read_graph

UNSTATED_SIZE = (640, 640)
"""For a file that leaves its input size open."""
TRIAL_SIZE = (96, 64)


class NetworkDetector:
    """Each input size in `strips` gets a compiled copy of its own, which is quicker and takes 16 MB."""

    def __init__(
        self,
        path: Path,
        settings: DetectorSettings,
        device: Device = "cpu",
        strips: Iterable[Size] = (),
        provider: str = "CUDAExecutionProvider",
    ) -> None:
        graph = read_graph(path)
        size = own_size(graph) or UNSTATED_SIZE
        shape = output_shape(graph, size) or ()
        if (layout := layout_of(shape, size)) is None:
            raise InputError(f"{path}: an output shaped {list(shape)} is not in the YOLOX, YOLOv8 or SSD layout")
        self._layout, self._classes = layout, class_numbers(settings.classes, layout, shape)
        scale = 255 if layout == "yolov8" else 1
        for_strips = graph
        if layout == "yolox" and device != "cuda" and (light := yolox.lighten(graph, self._classes)):
            graph, for_strips, self._classes = light, yolox.without_coarsest(light), list(range(len(self._classes)))
        # An SSD is trained for one size. On an accelerator, a small input costs as much as a large one.
        trial = output_shape(graph, TRIAL_SIZE) if layout != "ssd" and device == "cpu" else None
        elastic = trial is not None and layout_of(trial, TRIAL_SIZE) == layout
        self.fixed_size = None if elastic else size
        self._general = (
            OnnxNetwork(path, provider, size, scale)
            if device == "cuda"
            else Network(graph, device, TRIAL_SIZE if elastic else size, scale, elastic)
        )
        self._strips = {size: Network(for_strips, device, size, scale) for size in strips if elastic}

    def __call__(self, bgr: Pixels) -> Rows:
        size = bgr.shape[1], bgr.shape[0]
        network = self._strips.get(size, self._general)
        output = network(bgr[..., ::-1] if self._layout == "yolov8" else bgr)
        return read_output(output, self._layout, size, self._classes)
