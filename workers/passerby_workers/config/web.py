"""The web page and HTTP API."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, SecretStr, model_validator

from passerby.settings.base import Section
from passerby_workers.config.listen import Listen, host_and_port, is_loopback

SHORTEST_EXPOSED_TOKEN = 16


def _fits_a_header(token: SecretStr) -> SecretStr:
    text = token.get_secret_value()
    if not text or not all("!" <= letter <= "~" for letter in text):
        raise ValueError("a token is ASCII letters, digits and punctuation, without spaces")
    return token


Token = Annotated[SecretStr, AfterValidator(_fits_a_header)]


class Tls(Section):
    certificate: Path
    """A PEM certificate, followed by its chain."""
    key: Path
    """Its PEM private key, not encrypted."""


class Web(Section):
    enabled: bool = True
    """Serve the page and the API."""
    listen: Listen = "127.0.0.1:8480"
    """Port 0 takes any free port."""
    token: Token | None = None
    """Allows everything. When absent, one is generated and kept in the data folder as `token`."""
    read_token: Token | None = None
    """Allows looking, and no change."""
    tls: Tls | None = None
    """Serve HTTPS."""

    @model_validator(mode="after")
    def _tokens_protect(self) -> Self:
        tokens = [token.get_secret_value() for token in (self.token, self.read_token) if token]
        if len(set(tokens)) < len(tokens):
            raise ValueError("token and read_token must differ")
        exposed = not is_loopback(host_and_port(self.listen)[0])
        # A command that only looks at a site may leave a variable as written.
        if exposed and any(len(token) < SHORTEST_EXPOSED_TOKEN and "${" not in token for token in tokens):
            raise ValueError(f"beyond loopback, a token needs at least {SHORTEST_EXPOSED_TOKEN} characters")
        return self
