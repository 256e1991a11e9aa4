"""Cameras, and how their video is decoded."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from passerby.settings.base import Seconds, Section
from passerby.settings.places import Places
from passerby_workers.config.address import Address, is_one_line, parse_address

MOST_CAMERAS = 1_000
LONGEST_NAME = 100


def check_name(name: str) -> str:
    if not is_one_line(name) or not 0 < len(name) <= LONGEST_NAME or name != name.strip():
        raise ValueError(f"a camera's name is one line of 1 to {LONGEST_NAME} characters, with no space at either end")
    if "://" in name:
        raise ValueError("a camera's name comes first, and its address after it as `url`")
    return name


def _check_fingerprint(text: str) -> str:
    """As browsers and openssl print it, too."""
    digits = re.sub(r"^sha-?256( fingerprint)?=?|[:\s]", "", text.strip().lower())
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise ValueError("should be the 64 hexadecimal digits of a certificate's SHA-256, as `passerby probe` gives")
    return digits


CameraName = Annotated[str, AfterValidator(check_name)]


class Camera(Places):
    url: SecretStr
    """An rtsp://, rtsps://, http:// or https:// address, a device such as /dev/video0, or a video file."""
    username: str | None = None
    password: SecretStr | None = None
    """As it is, not URL-encoded. `${NAME}` takes it from the environment."""
    fingerprint: Annotated[str, AfterValidator(_check_fingerprint)] | None = None
    """For rtsps and https: trust the one certificate that has this SHA-256, whatever its name, issuer and dates."""
    ca_file: Path | None = None
    """Or trust this PEM file instead of the system's authorities."""
    transport: Literal["tcp", "udp"] = "tcp"
    """How RTSP carries the video. UDP loses packets, and with them pictures."""
    rotate: Literal[0, 90, 180, 270] = 0
    """Degrees clockwise that turn the picture upright."""
    timeout: Seconds = Field(5, le=300)
    """How long the camera may be silent before it counts as offline."""
    loop: bool = False
    """Play a file again when it ends."""

    @property
    def address(self) -> Address:
        password = None if self.password is None else self.password.get_secret_value()
        return parse_address(self.url.get_secret_value(), self.username, password)

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        if not self.address.is_encrypted and (self.fingerprint or self.ca_file):
            raise ValueError("a certificate is given, but the url is not encrypted: start it with rtsps:// or https://")
        if self.fingerprint and self.ca_file:
            raise ValueError("give fingerprint or ca_file, not both")
        return self


class Decoding(Section):
    device: str = Field("cpu", pattern=r"^\w+(:.+)?$")
    """`cpu`, or a hardware decoder such as `cuda` or `cuda:1`."""
    max_side: int = Field(1920, ge=320, le=8192)
    """Larger pictures are halved until their longer side is at most this many pixels."""
