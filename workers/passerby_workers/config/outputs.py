"""Where events are sent: an MQTT broker and webhooks."""

from base64 import b64decode
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from passerby.settings.base import Seconds, Section, folded
from passerby_workers.config.certificates import Certificates

Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", max_length=100)]
Family = Annotated[Literal["track", "identity", "zone", "line", "camera"], BeforeValidator(folded)]


def _address(*schemes: str) -> AfterValidator:
    def check(url: SecretStr) -> SecretStr:
        if "${" in url.get_secret_value():  # left as written by a command that only looks at a site
            return url
        try:
            parts = urlsplit(url.get_secret_value())
            if parts.scheme in schemes and parts.hostname and parts.port != 0:
                return url
        except ValueError:
            pass
        raise ValueError(f"expected an address such as {schemes[0]}://host:port or {schemes[1]}://host:port")

    return AfterValidator(check)


class Mqtt(Certificates):
    url: Annotated[SecretStr, _address("mqtt", "mqtts")]
    """`mqtt://host:1883`, or `mqtts://host:8883` for TLS."""
    username: str | None = None
    password: SecretStr | None = None
    topic: Topic = "passerby"
    """The start of every topic. Sites that share a broker each need their own."""
    home_assistant: bool = True
    """Announce each camera and zone to Home Assistant."""
    discovery_prefix: Topic = "homeassistant"
    """Where Home Assistant looks for announcements."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        parts = urlsplit(self.url.get_secret_value())
        if parts.scheme == "mqtt" and (self.ca_file or self.certificate):
            raise ValueError("certificates are given, but the url is not encrypted: start it with mqtts://")
        if self.password and not (self.username or parts.username):
            raise ValueError("password needs username")
        return self


class Webhook(Section):
    url: Annotated[SecretStr, _address("http", "https")]
    """Each event is posted here."""
    secret: SecretStr = Field(min_length=1)
    """Signs each request: any text, or `whsec_` and a Base64 key."""
    events: tuple[Family, ...] | None = None
    """Send only these families of events. `identity.erased` is always sent."""
    timeout: Seconds = 10
    """How long to wait for an answer before trying again."""
    ca_file: Path | None = None
    """Trust this PEM file instead of the usual authorities."""

    @property
    def signing_key(self) -> bytes:
        secret = self.secret.get_secret_value()
        if secret.startswith("whsec_"):
            encoded = secret.removeprefix("whsec_")
            return b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        return secret.encode()

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        try:
            if self.signing_key:
                return self
        except ValueError:
            pass
        raise ValueError("a secret that starts with whsec_ must continue in Base64")
