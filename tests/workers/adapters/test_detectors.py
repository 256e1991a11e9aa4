import numpy as np
import pytest

from passerby.boxes import overlaps
from passerby.errors import InputError
from passerby.pictures import size_of
from passerby.settings.tracking import DetectorSettings
from passerby.tracking import windows
from passerby.tracking.detection import boxes_of, detect
from passerby.tracking.layouts import YOLOX_POWER
from passerby_workers.adapters import yolox
from passerby_workers.adapters.detectors import NetworkDetector
from passerby_workers.adapters.networks import Network, read_graph
from passerby_workers.adapters.video import read_video
from support.networks import write_network


@pytest.fixture
def yolov8(tmp_path):
    answer = np.zeros((1, 84, 189))
    answer[0, [0, 1, 2, 3, 4], 5] = 20, 30, 10, 40, 0.875
    answer[0, [0, 1, 2, 3, 6], 9] = 40, 40, 30, 16, 0.75
    return write_network(tmp_path / "v8.onnx", answer)


@pytest.fixture(scope="module")
def street(shared):
    scene = shared / "data/scenes/pets09-s2l1"
    truth = np.loadtxt(scene / "cam.txt", delimiter=",")
    boxes = truth[truth[:, 0] == 1, 2:6]
    return next(read_video(scene / "cam.mp4", "street")).yuv, np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


@pytest.mark.parametrize("runtime", [{}, {"device": "cuda", "provider": "CPUExecutionProvider"}], ids=["ov", "ort"])
@pytest.mark.parametrize(
    ("classes", "expected"), [(["person"], [15, 10, 25, 50, 0.875]), (["Car", 7], [25, 32, 55, 48, 0.75])]
)
def test_a_yolov8_network_gets_rgb_from_0_to_1_and_gives_the_chosen_classes(yolov8, classes, expected, runtime):
    detector = NetworkDetector(yolov8, DetectorSettings(classes=classes), **runtime)
    red = np.full((96, 96, 3), (0, 0, 255), np.uint8)
    assert detector.fixed_size == (96, 96)
    np.testing.assert_allclose(detector(red), [expected], rtol=0.02)


@pytest.mark.parametrize(
    ("file", "runtime", "fixed"),
    [
        ("yolox_nano.onnx", {}, None),
        ("yolox_nano.onnx", {"device": "cuda", "provider": "CPUExecutionProvider"}, (416, 416)),
        ("person-detection-0200.xml", {}, None),
        ("person-detection-retail-0013.xml", {}, (544, 320)),
    ],
)
def test_real_networks_find_the_people_in_a_street(models, street, file, runtime, fixed):
    (yuv, truth), detector = street, NetworkDetector(models / file, DetectorSettings(), **runtime)
    found = detect(detector, yuv, [windows.whole(size_of(yuv), fixed or (512, 384))])
    assert detector.fixed_size == fixed
    assert (overlaps(truth, boxes_of([one for one in found if one.score > 0.4])).max(axis=1) > 0.5).all()
    assert sum(one.score > 0.5 for one in found) <= len(truth) + 1


def test_lightening_yolox_keeps_its_answers(models, street):
    graph = read_graph(models / "yolox_nano.onnx")
    picture = windows.paint(street[0], windows.whole(size_of(street[0]), (416, 320)))
    full = Network(graph, size=(416, 320))(picture)[0][:, [0, 1, 2, 3, 4, 5, 7]]
    light = Network(yolox.lighten(graph, [0, 2]), size=(416, 320))(picture)[0]
    confident = full[:, 4] > 0.5
    assert confident.sum() > 10
    assert np.abs(light - full)[confident].mean() < 0.02


def test_a_yolox_of_another_build_runs_as_it_is(tmp_path):
    answer = np.zeros((1, 189, 6))
    answer[0, 13] = 0.5, 0.5, 0, np.log(2), 1, 0.5
    detector = NetworkDetector(write_network(tmp_path / "own.onnx", answer), DetectorSettings())
    np.testing.assert_allclose(detector(np.ones((96, 96, 3), np.uint8)), [[8, 4, 16, 20, 0.5**YOLOX_POWER]], atol=0.05)


@pytest.mark.parametrize(
    ("answer", "channels", "cause"),
    [
        (np.full((1, 84, 189), np.nan), 3, "not finite"),
        (np.zeros((1, 256)), 3, r"\[1, 256\] is not in the YOLOX, YOLOv8 or SSD layout"),
        (np.zeros((1, 84, 189)), 1, "expected one input shaped"),
    ],
)
def test_a_network_that_cannot_serve_is_refused(tmp_path, answer, channels, cause):
    with pytest.raises(InputError, match=cause):
        NetworkDetector(write_network(tmp_path / "odd.onnx", answer, channels), DetectorSettings())


@pytest.mark.parametrize(
    ("name", "cause"), [("absent.onnx", "no such"), ("text.onnx", "not a network"), ("lone.xml", "lone.bin")]
)
def test_a_file_that_is_no_network_is_named_in_one_line(tmp_path, name, cause):
    for written in ("text.onnx", "lone.xml"):
        (tmp_path / written).write_text("hello")
    with pytest.raises(InputError, match=cause) as error:
        read_graph(tmp_path / name)
    assert name in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize(("classes", "cause"), [(["persn"], "not a COCO class"), ([80], "last class, 79")])
def test_a_class_that_the_network_lacks_is_refused(yolov8, classes, cause):
    with pytest.raises(InputError, match=cause):
        NetworkDetector(yolov8, DetectorSettings(classes=classes))


def test_an_absent_device_is_an_error_and_never_a_fall_back(yolov8, monkeypatch):
    monkeypatch.setattr("openvino.Core.available_devices", ["CPU"])
    for device in ("gpu", "npu", "cuda"):
        with pytest.raises(InputError, match=f"device {device}"):
            NetworkDetector(yolov8, DetectorSettings(), device, provider="AbsentExecutionProvider")


@pytest.mark.parametrize(
    ("settings", "device", "model"),
    [
        ({}, "cpu", "person-detection-0200"),
        ({"classes": ["Person"]}, "cpu", "person-detection-0200"),
        ({"classes": ["person", "car"]}, "cpu", "yolox-nano"),
        ({}, "cuda", "yolox-nano"),
        ({"model": "yolox-nano"}, "cpu", "yolox-nano"),
    ],
)
def test_the_default_detector_is_one_that_can_do_what_is_asked(settings, device, model):
    assert DetectorSettings(**settings).model_on(device) == model
