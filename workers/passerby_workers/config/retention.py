"""How long stored things are kept."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ByteSize, Field

from passerby.settings.base import Seconds, Section, parse_duration

DAY_S = 86_400


def _beyond_doubt(*ambiguous: str) -> BeforeValidator:
    """What a misread period deletes does not come back. Only a large bare number is surely seconds."""

    def check(value: Any) -> Any:
        seconds = parse_duration(value, ambiguous)
        if isinstance(value, str) and not value.strip()[-1].isalpha() and 0 < seconds < DAY_S:
            raise ValueError(f"{seconds:g} needs a unit, as in {seconds:g} days, {seconds:g} h or {seconds:g} s")
        return seconds

    return BeforeValidator(check, json_schema_input_type=float | str)


class Retention(Section):
    events: Annotated[Seconds, _beyond_doubt("M", "m")] = 30 * DAY_S
    """Events and visits."""
    signatures: Annotated[Seconds, _beyond_doubt("M")] = DAY_S
    """Signatures and thumbnails."""
    size: ByteSize = Field(ByteSize(10_000_000_000), ge=1_000_000)
    """The most that the store may hold. The oldest events go first."""
