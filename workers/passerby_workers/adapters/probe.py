"""A short look at a camera: what it really sends, and what an installer should change."""

import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Event, Lock
from typing import TYPE_CHECKING

from passerby.pictures import Pixels, size_of
from passerby.settings.tracking import DetectorSettings, Device
from passerby_workers.adapters.conversion import to_jpeg
from passerby_workers.adapters.models import missing_files
from passerby_workers.adapters.sources import Loss, Picture, Source
from passerby_workers.config.cameras import Camera
from passerby_workers.config.model import Config

if TYPE_CHECKING:
    from passerby.tracking.detection import Detector

SMALL_PERSON_PX = 64
AMPLE_PERSON_PX = 100
SUB_STREAM_HEIGHT = 360
_SAMPLES = 6
_OPENING_BURST_S = 0.4
_detector_in_use = Lock()


@dataclass
class Report:
    """`rate` is counted and `claimed_rate` is the camera's word. Heights are in the pixels of `width` by `height`."""

    codec: str
    width: int
    height: int
    rate: float
    claimed_rate: float | None
    bit_rate: float
    first_picture_s: float
    damaged: int
    jpeg: bytes = field(repr=False)
    person_heights: list[int] | None = None
    """None when nobody looked."""
    advice: list[str] = field(default_factory=list)


def probe(camera: Camera, config: Config | None = None, seconds: float = 3.0, people: bool = True) -> Report:
    """Raises SourceError. `people` runs the detector, if it is already here: a probe downloads nothing."""
    config = config or Config(cameras={})
    source, began = Source(camera, config.decoding, time.monotonic, Event()), time.monotonic()
    times: list[float] = []
    samples: list[Pixels] = []
    damaged = 0
    with closing(source.pictures()) as pictures:
        for picture in _for(seconds, pictures):
            times.append(picture.time)
            damaged += picture.damaged
            if picture.time - times[0] >= len(samples) * seconds / _SAMPLES:
                samples.append(picture.pixels())
    steady = [each for each in times if each >= times[0] + _OPENING_BURST_S]
    steady = steady if len(steady) > 2 else times
    rate = (len(steady) - 1) / (steady[-1] - steady[0]) if len(steady) > 1 else 0.0
    stream = source.received
    width, height = stream.size or size_of(samples[-1])
    if (stream.turn + camera.rotate) % 180:
        width, height = height, width
    bit_rate = 8 * stream.bytes / max(stream.packets, 1) * rate
    first_s, jpeg = max(times[0] - began, 0), to_jpeg(samples[-1])
    report = Report(stream.codec, width, height, rate, stream.claimed_rate, bit_rate, first_s, damaged, jpeg)
    if people and (heights := _person_heights(samples, config)) is not None:
        report.person_heights = sorted(round(share * height) for share in heights)
    report.advice = advise(report, camera)
    return report


def advise(report: Report, camera: Camera) -> list[str]:
    advice = []
    person = statistics.median(report.person_heights) if report.person_heights else None
    lines = min(report.width, report.height)
    if person is not None and person < SMALL_PERSON_PX:
        advice.append(
            f"People are about {person:.0f} pixels tall, too small to tell apart. "
            f"Use a larger stream or zoom in, until they are {AMPLE_PERSON_PX}."
        )
    elif person is not None:
        enough = next((n for n in (360, 480, 720, 1080) if person * n / lines >= AMPLE_PERSON_PX), lines)
        if lines >= 1.4 * enough:
            saving = (lines / enough) ** 2
            advice.append(
                f"A sub-stream of {enough} lines would do, and has {saving:.0f} times fewer pixels to decode."
            )
    elif lines > 720:
        advice.append(
            f"A sub-stream of {SUB_STREAM_HEIGHT} to 720 lines costs far less to decode. "
            f"It will do if people are {AMPLE_PERSON_PX} pixels tall in it."
        )
    if report.rate > 17:
        advice.append("10 to 15 frames a second are enough, and cost less to decode.")
    elif report.rate < 4.5:
        advice.append("Under 5 frames a second, people who cross are more often confused.")
    if report.first_picture_s > 5:
        advice.append("The first picture was slow to come. Set the keyframe interval to 2 s or less.")
    if report.damaged:
        remedy = "Use transport: tcp." if camera.transport == "udp" else "Check the network and the camera's bit rate."
        advice.append(f"{report.damaged} pictures were damaged. {remedy}")
    return advice


def _for(seconds: float, pictures: Iterator[Picture | Loss]) -> Iterator[Picture]:
    first = None
    for picture in pictures:
        if not isinstance(picture, Picture):
            continue
        first = first or picture
        yield picture
        if picture.time - first.time >= seconds:
            return


@lru_cache(maxsize=1)
def _detector(settings: DetectorSettings, device: Device) -> "Detector":
    from passerby_workers.adapters.detectors import load_detector

    return load_detector(settings, device)


def _person_heights(samples: list[Pixels], config: Config) -> list[float] | None:
    """As shares of the picture. A whole round of the sweep finds small people too."""
    model = config.detector.model_on(config.device)
    if model == "motion" or (isinstance(model, str) and missing_files(model)):
        return None
    # Slow to import, and not needed by a camera that fails.
    from passerby.tracking import sweep, windows
    from passerby.tracking.association import START
    from passerby.tracking.detection import detect

    heights: list[float] = []
    with _detector_in_use:
        detector = _detector(config.detector, config.device)
        for yuv in samples:
            size = size_of(yuv)
            shown = [windows.whole(size, detector.fixed_size)] if detector.fixed_size else sweep.round_of(size)
            found = [one.box for one in detect(detector, yuv, shown) if one.score > START and not one.cut]
            heights += [(bottom - top) / size[1] for _, top, _, bottom in found]
    return heights
