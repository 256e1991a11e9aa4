"""A detection network from a file, behind the tracker's `Detector` protocol."""

from collections.abc import Iterable
from pathlib import Path

from passerby.errors import InputError
from passerby.pictures import Pixels
from passerby.settings.tracking import DetectorSettings, Device
from passerby.tracking.layouts import PERSON_PX, Rows, class_numbers, layout_of, read_output
from passerby_workers.adapters import yolox
from passerby_workers.adapters.models import MODELS, model_path
from passerby_workers.adapters.networks import Graph, Network, OnnxNetwork, Size, output_shape, own_size, read_graph

UNSTATED_SIZE = (640, 640)
"""For a file that leaves its input size open."""
TRIAL_SIZE = (96, 64)


class NetworkDetector:
    """Each input size in `sizes` gets a compiled copy of its own, which is quicker and takes 16 MB."""

    def __init__(
        self,
        path: Path,
        settings: DetectorSettings,
        device: Device = "cpu",
        sizes: Iterable[Size] = (),
        provider: str = "CUDAExecutionProvider",
    ) -> None:
        graph = read_graph(path)
        size = own_size(graph) or UNSTATED_SIZE
        shape = output_shape(graph, size) or ()
        if (layout := layout_of(shape, size)) is None:
            raise InputError(f"{path}: an output shaped {list(shape)} is not in the YOLOX, YOLOv8 or SSD layout")
        self._layout, self._classes = layout, class_numbers(settings.classes, layout, shape, _first_label(graph))
        scale = 255 if layout == "yolov8" else 1
        if layout == "yolox" and device != "cuda" and (light := yolox.lighten(graph, self._classes)):
            graph, self._classes = light, list(range(len(self._classes)))
        # Most SSDs are trained for one size. On an accelerator, a small input costs as much as a large one.
        may_resize = (layout != "ssd" or path.stem in MODELS) and device == "cpu"
        trial = output_shape(graph, TRIAL_SIZE) if may_resize else None
        elastic = trial is not None and layout_of(trial, TRIAL_SIZE) == layout
        self.fixed_size, self.person_px = None if elastic else size, PERSON_PX[layout]
        self._general = (
            OnnxNetwork(path, provider, size, scale)
            if device == "cuda"
            else Network(graph, device, TRIAL_SIZE if elastic else size, scale, elastic)
        )
        self._sizes = {size: Network(graph, device, size, scale) for size in sizes if elastic}

    def __call__(self, bgr: Pixels) -> Rows:
        size = bgr.shape[1], bgr.shape[0]
        network = self._sizes.get(size, self._general)
        output = network(bgr[..., ::-1] if self._layout == "yolov8" else bgr)
        return read_output(output, self._layout, size, self._classes)


def load_detector(settings: DetectorSettings, device: Device, sizes: Iterable[Size] = ()) -> NetworkDetector:
    return NetworkDetector(model_path(settings.model_on(device)), settings, device, sizes)


def _first_label(graph: Graph) -> int:
    """An SSD's lowest label that is not the background's, which most keep 0 for."""
    last_steps = (node for node in graph.get_ops() if node.get_type_name() == "DetectionOutput")
    return 0 if any(step.get_attributes()["background_label_id"] != 0 for step in last_steps) else 1
