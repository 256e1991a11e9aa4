"""Opening a source with PyAV and decoding it. PyAV's errors quote the address, so none of them leaves this file."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import av
from av.codec.hwaccel import HWAccel

from passerby.errors import InputError
from passerby_workers.adapters.conversion import clockwise_turn
from passerby_workers.adapters.faults import SourceError, connection_fault
from passerby_workers.config.address import Address

MOST_PIXELS = 8192 * 4352  # The largest picture that any level of H.264 or H.265 allows.
# PyAV 18, the last for Python 3.11, fails on a title that is not UTF-8 unless told otherwise. Later ones never do.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


@dataclass(frozen=True, slots=True)
class Decoded:
    """`damaged` holds from a decoding error until the next keyframe, since later pictures build on the broken one."""

    frame: av.VideoFrame
    pixel_aspect: float
    damaged: bool


@dataclass(slots=True)
class Received:
    """What has come so far. It outlives the connection. `size` is the source's own, before turning or scaling."""

    codec: str
    claimed_rate: float | None = None
    size: tuple[int, int] | None = None
    turn: int = 0
    packets: int = 0
    bytes: int = 0


def hardware_decoder(device: str) -> HWAccel | None:
    """None for `cpu`. A device that is absent is an InputError, never a quiet return to the processor."""
    kind, _, which = device.partition(":")
    if (kind := kind.lower()) == "cpu":
        return None
    h264 = av.Codec("h264")
    offered = {config.device_type.name for config in h264.hardware_configs or () if config.is_supported}
    if kind not in offered:
        choices = ", ".join(["cpu", *sorted(offered)])
        raise InputError(f"decoding.device: this build of PyAV cannot decode on {kind!r}; it has {choices}")
    try:
        decoder = HWAccel(kind, which or None, allow_software_fallback=False)
        decoder.create(h264)
    except (av.FFmpegError, ValueError):
        raise InputError(f"decoding.device: {device!r} is absent, or its driver is not installed") from None
    return decoder


class Decoder:
    """One connection to a camera, or one pass over a file. Raises SourceError."""

    def __init__(
        self, address: Address, device: str = "cpu", timeout_s: float | None = None, transport: str = "tcp"
    ) -> None:
        self._address = address
        self._timeout_s = None if address.kind == "file" else timeout_s
        self.broken = self._damaged = False
        hardware = hardware_decoder(device)
        began = time.monotonic()
        try:
            self.container: av.container.InputContainer = av.open(
                f"file:{address.location}" if address.kind == "file" else address.reveal(),
                format="v4l2" if address.kind == "device" else None,
                container_options=_options(address, transport),
                timeout=self._timeout_s,
                hwaccel=hardware,
                **_ANY_METADATA,
            )
        except av.FFmpegError as error:
            self._check_deadline(began)
            raise self._explain(error) from None
        except RuntimeError:
            raise SourceError("codec", f"{device} cannot decode this codec") from None
        try:
            self.stream = self._choose_stream()
        except SourceError:
            self.container.close()
            raise
        self.tick_s = float(self.stream.time_base or 0)
        self.received = Received(self.stream.codec_context.codec.canonical_name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    @property
    def is_bare(self) -> bool:
        """A stream with no container around it, and so no timestamps or length."""
        return bool(self.container.format.flags & av.format.Flags.no_timestamps.value)  # type: ignore[operator]

    @property
    def rate(self) -> float:
        """Frames a second, as the source claims."""
        claims = self.stream.average_rate, self.stream.guessed_rate
        if self.is_bare:
            claims = self.stream.codec_context.framerate, *claims  # type: ignore[assignment]
        return next((float(rate) for rate in claims if rate and 0 < rate <= 1000), 25.0)

    def decode(self, packet: av.Packet) -> list[Decoded]:
        """There may be no picture, as while waiting for a keyframe."""
        codec, received = self.stream.codec_context, self.received
        received.packets, received.bytes = received.packets + 1, received.bytes + packet.size
        # Kept for packets and for frames alike, since a decoder may hold frames back.
        self.broken = packet.is_corrupt or (self.broken and not packet.is_keyframe)
        try:
            frames = codec.decode(packet if packet.size else None)
        except av.FFmpegError:
            _check_size(codec.width, codec.height)
            frames, self.broken = [], True
        pictures = []
        for frame in frames:
            if (frame.width, frame.height) != received.size:
                _check_size(frame.width, frame.height)
                received.size, received.turn = (frame.width, frame.height), clockwise_turn(frame)
                received.claimed_rate = float(codec.framerate) if codec.framerate else None
            self._damaged = self.broken or frame.is_corrupt or (self._damaged and not frame.key_frame)
            aspect = self.stream.sample_aspect_ratio or codec.sample_aspect_ratio or 1
            pictures.append(Decoded(frame, float(aspect), self._damaged))
        return pictures

    def demux(self) -> Iterator[av.Packet]:
        """The last packet is empty, and flushes the decoder."""
        began = time.monotonic()
        try:
            for packet in self.container.demux(self.stream):
                self._check_deadline(began)
                if packet.size:
                    yield packet
                began = time.monotonic()
        except av.FFmpegError as error:
            self._check_deadline(began)
            raise self._explain(error) from None
        yield av.Packet()

    def overdue(self, began: float) -> SourceError | None:
        if self._timeout_s and time.monotonic() - began >= self._timeout_s:
            return SourceError("timeout", f"timed out: nothing came for {self._timeout_s:g} s")
        return None

    def _check_deadline(self, began: float) -> None:
        """A time-out surfaces as whatever the interrupted step gives: any error, the end, or a last partial packet."""
        if error := self.overdue(began):
            raise error from None

    def _choose_stream(self) -> av.VideoStream:
        streams = [s for s in self.container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams or self.container.format.name == "tty":  # FFmpeg can play a text file.
            raise SourceError("codec", "it holds no video")
        stream = next((stream for stream in streams if stream.codec_context), None)
        if stream is None:
            raise SourceError("codec", "its video codec is not supported; choose H.264, H.265 or MJPEG")
        _check_size(stream.codec_context.width, stream.codec_context.height)
        stream.codec_context.thread_count = 1
        stream.codec_context.options = {"max_pixels": str(MOST_PIXELS)}
        return stream

    def _explain(self, error: av.FFmpegError) -> SourceError:
        if self._address.kind in ("file", "device"):
            unknown = isinstance(error, av.InvalidDataError | EOFError)
            return SourceError("unreadable", "it is not a video, or is damaged" if unknown else str(error.strerror))
        if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
            given = self._address.username is not None
            return SourceError("password", "wrong username or password" if given else "needs a username and password")
        if isinstance(error, av.HTTPNotFoundError | av.HTTPBadRequestError):
            return SourceError("path", "wrong path: the camera has no stream there")
        if isinstance(error, av.HTTPServerError):
            return SourceError("refused", "the camera is busy or failing; it may have too many viewers")
        if isinstance(error, av.ArgumentError):  # What a forbidden protocol gives, among others.
            cause = "its answer cannot be followed; if it redirects to https or rtsps, give that address as its url"
            return SourceError("unreadable", cause)
        return connection_fault(error) or SourceError(
            "unreadable", f"the answer is not a video stream ({error.strerror})"
        )


def _options(address: Address, transport: str) -> dict[str, str]:
    if address.kind == "file":
        return {"protocol_whitelist": "file"}
    # A live stream describes itself as it comes. Studying it first would take seconds.
    options = {"analyzeduration": "1", "fpsprobesize": "0"}
    # FFmpeg's own TLS verifies nobody, so no redirect may lead to it. Encrypted cameras come through the tunnel.
    options["protocol_blacklist"] = "tls"
    if address.kind == "http":
        options["http_proxy"] = ""  # Otherwise the environment's proxy would be handed the password and the pictures.
    if address.kind == "rtsp":
        options |= {"probesize": "32", "rtsp_transport": transport, "allowed_media_types": "video"}
    if address.tunnel_to:
        options["protocol_whitelist"] = "http,rtp,tcp"
        options |= (
            {"rtsp_transport": "tcp"} if address.kind == "rtsp" else {"headers": f"Host: {address.tunnel_to}\r\n"}
        )
    return options


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise SourceError("too_large", f"its picture of {width}x{height} is over the limit of 8192x4352 pixels")
