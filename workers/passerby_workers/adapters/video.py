"""Video files, as fast as they decode, in their own time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from passerby.errors import InputError
from passerby.messages import Frame
from passerby_workers.adapters.conversion import Converter, clockwise_turn
from passerby_workers.adapters.decoding import Decoded, Decoder
from passerby_workers.adapters.faults import SourceError
from passerby_workers.config.address import Address, may_hold_login
from passerby_workers.config.cameras import Decoding

_DEFAULTS = Decoding()


@dataclass(frozen=True, slots=True)
class VideoInfo:
    """The size is in the source's own pixels, turned upright. Frames may differ in size, but boxes are fractions."""

    width: int
    height: int
    rate: float
    frames: int | None
    duration_s: float | None
    codec: str


def describe_video(path: Path | str, rotate: int = 0) -> VideoInfo:
    """`frames` is the file's claim, or an estimate, and None where it gives no length."""
    with _opened(path) as decoder:
        frame = next(timed_pictures(decoder))[1].frame
        sideways = clockwise_turn(frame, rotate) in (90, 270)
        width, height = (frame.height, frame.width) if sideways else (frame.width, frame.height)
        duration_s = decoder.container.duration / 1e6 if decoder.container.duration else None
        frames = decoder.stream.frames or (round(duration_s * decoder.rate) if duration_s else None)
        if decoder.is_bare:  # FFmpeg guesses these lengths from a bit rate that is seldom true.
            frames = _count_packets(path)
            duration_s = frames / decoder.rate
        return VideoInfo(width, height, decoder.rate, frames, duration_s, decoder.stream.codec_context.name)


def _count_packets(path: Path | str) -> int:
    with _opened(path) as decoder:
        return sum(1 for packet in decoder.demux() if packet.size)


def read_video(path: Path | str, camera: str, decoding: Decoding = _DEFAULTS, rotate: int = 0) -> Iterator[Frame]:
    """Every frame, with a time that starts at 0 and always rises."""
    converter = Converter(decoding.max_side, rotate)
    with _opened(path, decoding) as decoder:
        for number, (time, picture) in enumerate(timed_pictures(decoder), 1):
            yuv = converter.convert(picture.frame, picture.pixel_aspect)
            yield Frame(camera, time, number, yuv, picture.damaged)


def timed_pictures(decoder: Decoder) -> Iterator[tuple[float, Decoded]]:
    """A file's pictures and times. Where a timestamp is missing or runs backwards, the claimed rate stands in."""
    step_s, offset_s = 1 / decoder.rate, 0.0
    last: float | None = None
    for packet in decoder.demux():
        for picture in decoder.decode(packet):
            stamp = picture.frame.time
            if last is not None and stamp is not None and stamp + offset_s > last + 1e-6:
                last = stamp + offset_s
            else:
                last = 0.0 if last is None else last + step_s
                offset_s = offset_s if stamp is None else last - stamp
            yield last, picture
    if last is None:
        raise SourceError("unreadable", "it holds no picture that can be decoded")


@contextmanager
def _opened(path: Path | str, decoding: Decoding = _DEFAULTS) -> Iterator[Decoder]:
    if may_hold_login(str(path)) and not Path(path).exists():
        raise InputError("this takes a video file, and was given a camera's address; `passerby run` takes those")
    try:
        with Decoder(Address("file", str(path)), decoding.device) as decoder:
            yield decoder
    except SourceError as error:
        raise InputError(f"{path}: {error}") from None
