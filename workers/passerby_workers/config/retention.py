"""How long stored things are kept."""

from pydantic import ByteSize, Field

from passerby.settings.base import Seconds, Section

DAY_S = 86_400


class Retention(Section):
    events: Seconds = 30 * DAY_S
    """Events and visits."""
    signatures: Seconds = DAY_S
    """Signatures and thumbnails."""
    size: ByteSize = Field(ByteSize(10_000_000_000), ge=1_000_000)
    """The most that the store may hold. The oldest events go first."""
