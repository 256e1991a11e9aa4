"""The TLS files of a client, as towards a broker."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from passerby.settings.base import Section


class Certificates(Section):
    ca_file: Path | None = None
    """Trust this PEM file instead of the system's authorities."""
    certificate: Path | None = None
    """A PEM client certificate, for brokers that ask for one."""
    key: Path | None = None
    """Its private key, unless that is in the same file."""

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        if self.key and not self.certificate:
            raise ValueError("key needs certificate")
        return self
