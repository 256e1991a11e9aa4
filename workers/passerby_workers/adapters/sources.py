"""Each kind of camera as a run of pictures in real time."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Literal

import av

from passerby.pictures import Pixels
from passerby.zones import Mask
from passerby_workers.adapters.conversion import Converter
from passerby_workers.adapters.decoding import Decoded, Decoder, Received
from passerby_workers.adapters.demo_camera import drawn_pictures
from passerby_workers.adapters.faults import SourceError
from passerby_workers.adapters.packet_loss import marking_losses
from passerby_workers.adapters.timing import ArrivalTimes, Backlog
from passerby_workers.adapters.tunnel import Tunnel
from passerby_workers.adapters.video import timed_pictures
from passerby_workers.config.cameras import Camera, Decoding

LONGEST_KEYFRAME_WAIT_S = 60.0

Loss = Literal["dropped", "damaged"] | SourceError
"""In place of a picture: a frame passed over to keep up, one too broken to decode, or a fault that may yet pass."""


@dataclass(frozen=True, slots=True)
class Picture:
    """`pixels` does the conversion, so a picture that nobody wants costs only its decoding."""

    time: float
    damaged: bool
    pixels: Callable[[], Pixels]


class Source:
    """The only way to a camera's pixels. They pass the `mask` that is set when they are asked for."""

    def __init__(self, camera: Camera, decoding: Decoding, clock: Callable[[], float], stopped: Event) -> None:
        self._camera = camera
        self._decoding = decoding
        self._clock = clock
        self._stopped = stopped
        self._converter = Converter(decoding.max_side, camera.rotate)
        self.mask = Mask(camera.masks)
        self.received = Received("drawn")

    def pictures(self) -> Generator[Picture | Loss, None, None]:
        """One connection's worth. Only a file ends without SourceError."""
        camera = self._camera
        if camera.address.kind == "demo":
            for time_s, draw in drawn_pictures(camera.address, self._clock, self._stopped):
                yield self._masked(time_s, False, draw)
        while not self._stopped.is_set():
            began = time.monotonic()
            with (
                Tunnel(camera) if camera.address.is_encrypted else nullcontext(camera.address) as address,
                Decoder(address, self._decoding.device, camera.timeout, camera.transport) as decoder,
            ):
                self.received = decoder.received
                # Some servers send nothing until a keyframe, so a silent one is reported but given a second wait.
                if silence := decoder.overdue(began):
                    yield silence
                yield from self._read(decoder)
            if not camera.loop:
                return

    def _read(self, decoder: Decoder) -> Iterator[Picture | Loss]:
        kind = self._camera.address.kind
        recorded = kind == "file" or (kind == "http" and (decoder.container.duration or 0) > av.time_base)
        return self._played(decoder) if recorded else self._streamed(decoder)

    def _picture(self, time: float, decoded: Decoded) -> Picture:
        convert = partial(self._converter.convert, decoded.frame, decoded.pixel_aspect)
        return self._masked(time, decoded.damaged, convert)

    def _masked(self, time: float, damaged: bool, unmasked: Callable[[], Pixels]) -> Picture:
        return Picture(time, damaged, lambda: self.mask.apply(unmasked()))

    def _played(self, decoder: Decoder) -> Iterator[Picture]:
        start, time_s = self._clock(), 0.0
        for time_s, decoded in timed_pictures(decoder):
            # A file that fell behind plays on from here, as a camera would, and does not race to catch up.
            start = max(start, self._clock() - time_s - 0.5)
            if self._stopped.wait(start + time_s - self._clock()):
                return
            yield self._picture(start + time_s, decoded)
        self._stopped.wait(start + time_s + 1 / decoder.rate - self._clock())

    def _streamed(self, decoder: Decoder) -> Iterator[Picture | Loss]:
        times, backlog = ArrivalTimes(), Backlog(decoder.rate)
        last_picture, count = self._clock(), 0
        # An HTTP address may give a single still, which must not pass for a camera that comes and goes.
        unproven = self._camera.address.kind == "http"
        for packet in marking_losses(decoder.demux()) if self._camera.transport == "udp" else decoder.demux():
            arrival, began = self._clock(), time.monotonic()
            if self._stopped.is_set():
                return
            if not packet.size:
                break
            if arrival - last_picture > LONGEST_KEYFRAME_WAIT_S:
                raise SourceError("codec", f"video arrives, but none could be decoded in {LONGEST_KEYFRAME_WAIT_S:g} s")
            stamp = None if packet.dts is None else packet.dts * decoder.tick_s
            if not backlog.admits(stamp, packet.is_keyframe):
                yield "dropped"
                continue
            pictures = decoder.decode(packet)
            if count and decoder.broken and not pictures:
                yield "damaged"
            for decoded in pictures:
                if count or not decoded.frame.is_corrupt:  # Before the first keyframe there is only grey mush.
                    last_picture, count = arrival, count + 1
                    if count > unproven:
                        yield self._picture(times.time_of(decoded.frame.time, arrival), decoded)
            backlog.spent(time.monotonic() - began)
        if unproven and count == 1:
            raise SourceError("path", "this address gives one still picture; use the camera's stream address")
        raise SourceError("ended", "the camera closed the connection")
