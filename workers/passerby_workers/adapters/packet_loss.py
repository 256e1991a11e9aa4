"""Noticing lost UDP packets. Decoders often do not: H.265 decodes half a frame, and H.264 none, without complaint."""

import logging
from collections.abc import Iterator

import av


def marking_losses(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """Set `is_corrupt` around each gap in RTP's sequence, which FFmpeg reports only in its log."""
    # That log may quote an address, so it must end here.
    log = logging.getLogger("libav")
    log.propagate = False
    log.handlers = [logging.NullHandler()]
    av.logging.set_skip_repeated(False)
    av.logging.set_level(av.logging.WARNING)
    lost_before = False
    with av.logging.Capture() as lines:
        for packet in packets:
            lost = any("RTP: missed" in message for _, _, message in lines)
            lines.clear()
            # A frame is handed over when the next one begins, so the gap may be in either.
            if lost or lost_before:
                packet.is_corrupt = True
            lost_before = lost
            yield packet
