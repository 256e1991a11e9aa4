"""Settings of the features and match stages."""

from typing import Literal

from passerby.settings.base import Section


class FeatureSettings(Section):
    signature: Literal["default", "brownian"] = "default"
    """`brownian` needs no model."""
    thumbnails: bool = False
    """Store a small picture of each visit."""


class MatchSettings(Section):
    """How tracks become identities."""
