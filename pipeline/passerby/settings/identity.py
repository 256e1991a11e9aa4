"""Settings of the features and match stages."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from passerby.settings.base import Seconds, Section

EmbedderName = Literal["reid-0277", "reid-0286", "reid-0287", "reid-0288"]


class FeatureSettings(Section):
    signature: Literal["default", "brownian"] = "default"
    """`brownian` needs no model."""
    model: EmbedderName | Path = Field("reid-0277", union_mode="left_to_right")
    """A built-in re-identification network, or your own ONNX or OpenVINO IR file."""
    thumbnails: bool = False
    """Store a small picture of each visit."""


class Link(Section):
    """What is known of the way between two cameras, in both directions."""

    between: tuple[str, str]
    overlap: bool = False
    """Both cameras can see one person at the same moment."""
    min_travel: Annotated[Seconds, Field(le=86_400)] | None = None
    """Nobody gets from one view to the other in less. A quicker match is refused."""
    max_travel: Seconds | None = None
    """Most people take no longer. A slower match needs a better likeness."""

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.between[0] == self.between[1]:
            raise ValueError("a link joins two different cameras")
        if self.overlap and self.min_travel:
            raise ValueError("cameras that overlap have no min_travel")
        if self.min_travel and self.max_travel and self.min_travel > self.max_travel:
            raise ValueError("min_travel is longer than max_travel")
        return self


class MatchSettings(Section):
    """How tracks become identities."""

    remember: Seconds = 4 * 3600
    """An identity that is not seen for this long ends. The same person then gets a new one."""
    max_identities: int = Field(20_000, ge=10, le=1_000_000)
    """The most that the gallery holds. Those seen longest ago go first."""
    links: tuple[Link, ...] = ()
    """Optional. They override what the site learns, which `passerby topology` prints in this form."""

    @model_validator(mode="after")
    def _links_differ(self) -> Self:
        seen = set()
        for link in self.links:
            if (pair := frozenset(link.between)) in seen:
                raise ValueError(f"the link between {link.between[0]} and {link.between[1]} is given twice")
            seen.add(pair)
        return self
