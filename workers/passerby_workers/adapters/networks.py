"""Running a network on one thread, under OpenVINO or ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
import openvino
from numpy.typing import NDArray
from openvino.preprocess import PrePostProcessor

from passerby.errors import InputError
from passerby.pictures import Pixels
from passerby.settings.tracking import Device

Graph: TypeAlias = openvino.Model
Node: TypeAlias = openvino.Node
operations = openvino.opset13
Size = tuple[int, int]
"""Width and height."""

_ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}


@cache
def _core() -> openvino.Core:
    return openvino.Core()


def read_graph(path: Path) -> Graph:
    """Read an ONNX or IR file whose one input is a batch of pictures with three channels first."""
    if not path.is_file():
        raise InputError(f"{path}: no such network file")
    if path.suffix.lower() == ".xml" and not path.with_suffix(".bin").is_file():
        raise InputError(f"{path}: its weights, {path.with_suffix('.bin').name}, must lie beside it")
    try:
        graph = _core().read_model(path)
    except RuntimeError as error:
        raise InputError(f"{path}: not a network that OpenVINO can read ({_last_line(error)})") from None
    shapes = [port.partial_shape for port in graph.inputs]
    if len(shapes) != 1 or not shapes[0].compatible(openvino.PartialShape([1, 3, -1, -1])):
        raise InputError(f"{path}: expected one input shaped [1,3,height,width], found {', '.join(map(str, shapes))}")
    graph.friendly_name = str(path)
    return graph


def own_size(graph: Graph) -> Size | None:
    """The input size that the file states, if it states one."""
    _, _, height, width = graph.input().partial_shape
    return (width.get_length(), height.get_length()) if width.is_static and height.is_static else None


def output_shape(graph: Graph, size: Size) -> tuple[int, ...] | None:
    """The first output's shape for an input of this size, with -1 where it varies. None if that size does not fit."""
    graph = graph.clone()
    try:
        graph.reshape([1, 3, size[1], size[0]])
    except RuntimeError:
        return None
    return tuple(side.get_length() if side.is_static else -1 for side in graph.output(0).partial_shape)


class Network:
    """A compiled network that takes one picture, shaped (height, width, 3), and returns its first output.

    The output is a view that the next call overwrites. Levels are divided by `scale` on the way in. An `elastic`
    network takes other sizes too, at a cost of about a millisecond for each change. OpenVINO chooses bfloat16 by
    itself on processors that have it. `cuda` means the CPU here, as only `OnnxNetwork` runs on CUDA.
    """

    def __init__(
        self, graph: Graph, device: Device = "cpu", size: Size | None = None, scale: float = 1, elastic: bool = False
    ) -> None:
        name, target = graph.friendly_name, "CPU" if device == "cuda" else device.upper()
        if target != "CPU" and not any(found.startswith(target) for found in _core().available_devices):
            raise InputError(f"device {device}: OpenVINO finds only {', '.join(_core().available_devices)} here")
        if (size := size or own_size(graph)) is None:
            raise InputError(f"{name}: the network does not state its input size")
        self.size = size
        try:
            graph = graph.clone()
            graph.reshape([1, 3, -1, -1] if elastic else [1, 3, size[1], size[0]])
            steps = PrePostProcessor(graph)
            steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
            steps.input().model().set_layout(openvino.Layout("NCHW"))
            if scale != 1:
                steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(float(scale))
            steps.output(0).tensor().set_element_type(openvino.Type.f32)
            compiled = _core().compile_model(steps.build(), target, _ONE_THREAD if target == "CPU" else {})
            self._request = compiled.create_infer_request()
            self._input = self._request.get_input_tensor()
            self.output_shape = _trial_run(self, name)
        except RuntimeError as error:
            raise InputError(f"{name}: cannot run at {size[0]}x{size[1]} on {target} ({_last_line(error)})") from None

    def __call__(self, picture: Pixels) -> NDArray[np.float32]:
        self._input.shape = (1, *picture.shape)
        self._input.data[0] = picture
        return self._request.infer(share_outputs=True)[0]


class OnnxNetwork:
    """The same as `Network`, under one of ONNX Runtime's providers."""

    def __init__(self, path: Path, provider: str, size: Size, scale: float = 1) -> None:
        if path.suffix.lower() != ".onnx":
            raise InputError(f"{path}: device cuda runs only ONNX files")
        try:
            import onnxruntime
        except ImportError:
            raise InputError("device cuda needs ONNX Runtime: pip install '.[cuda]' in a checkout") from None
        absent = InputError(f"device cuda: ONNX Runtime cannot use {provider} here; check the GPU, CUDA and cuDNN")
        if provider not in onnxruntime.get_available_providers():
            raise absent
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, providers=[provider])
        # A provider that fails to load is replaced by the CPU with no more than a warning.
        if provider not in self._session.get_providers():
            raise absent
        self._session.disable_fallback()
        port = self._session.get_inputs()[0]
        self._name, self._type = port.name, np.float16 if port.type == "tensor(float16)" else np.float32
        self._scale, self.size = scale, size
        self.output_shape = _trial_run(self, str(path))

    def __call__(self, picture: Pixels) -> NDArray[np.float32]:
        batch = np.divide(picture.transpose(2, 0, 1)[None], self._scale, dtype=self._type, order="C")
        return np.asarray(self._session.run(None, {self._name: batch})[0], np.float32)


def _trial_run(network: Network | OnnxNetwork, name: str) -> tuple[int, ...]:
    width, height = network.size
    output = network(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))
    if not np.isfinite(output).all():
        raise InputError(f"{name}: the network's output is not finite on this device")
    return output.shape


def _last_line(error: Exception) -> str:
    return str(error).strip().splitlines()[-1]
