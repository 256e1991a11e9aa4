"""A camera's address, taken apart so that its credentials are encoded exactly once and never shown."""

import os
import re
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import quote, unquote

Kind = Literal["rtsp", "http", "device", "file", "demo"]

_SCHEMES: dict[str, Kind] = {"rtsp": "rtsp", "rtsps": "rtsp", "http": "http", "https": "http", "demo": "demo"}
_HOST = re.compile(r"(?:\[[0-9A-Fa-f:.]+(?:%\w+)?\]|[\w.-]+)(?::(\d{1,5}))?")
_ENCODED = re.compile(r"(?:[\w.~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*", re.ASCII)
# Cameras take passwords as parameters under many names, in the query or the path. Only these are known to be harmless.
_SHOWN = re.compile(r"[^=?#]*(?:\?(?:(?:channel|subtype|stream|profile|camera|resolution|fps)=\w*(?:&|$))*)?", re.I)
# Some have no login, and a random key in the path instead.
_KEY = re.compile(r"(?<=/)[^/]*(?:[A-Za-z0-9]{16}|[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3})")
_MOST_LOGIN_BYTES = 127  # FFmpeg's RTSP client silently cuts a longer one.


@dataclass(frozen=True, repr=False)
class Address:
    """`str` of it is safe to show. `location` is a path for files and devices, and otherwise all after the host."""

    kind: Kind
    location: str
    scheme: str = ""
    host: str = ""
    username: str | None = None
    password: str | None = None
    tunnel_to: str = ""
    """The camera's own host, where `host` is the near end of a tunnel."""

    def __repr__(self) -> str:
        if not self.scheme:
            return self.location
        shown = match[0] if (match := _SHOWN.match(self.location)) else ""
        shown = _KEY.split(shown)[0]
        return f"{self.scheme}://{self.host}{shown}{'' if shown == self.location else '...'}"

    @property
    def is_encrypted(self) -> bool:
        return self.scheme in ("rtsps", "https")

    @property
    def login(self) -> str:
        """Non-ASCII letters stay as they are: FFmpeg passes them on, and its room for a login is small."""
        if self.username is None:
            return ""
        parts = self.username, self.password or ""
        return ":".join("".join(quote(c, safe="") if c.isascii() else c for c in part) for part in parts)

    @property
    def without_login(self) -> str:
        return replace(self, username=None, password=None).reveal()

    def reveal(self) -> str:
        """What FFmpeg opens, credentials included."""
        if not self.scheme:
            return self.location
        return f"{self.scheme}://{self.login}{'@' if self.login else ''}{self.host}{self.location}"


def is_one_line(text: str) -> bool:
    """Not `isprintable`, which refuses the joiners and wide spaces that some scripts need."""
    return not re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", text)


def may_hold_login(text: str) -> bool:
    """For an address that was typed where a name or a path belongs, and would be quoted as one."""
    return re.match(r"(?:rtsps?|https?)[:;/]|[^/:]*:.*@|.*(?:pass\w{0,8}|pwd)=", text, re.IGNORECASE) is not None


def parse_address(url: str, username: str | None = None, password: str | None = None) -> Address:
    """`username` and `password` are taken literally. A ValueError never quotes any part of the URL."""
    url = url.strip()
    if not url:
        raise ValueError("the address is empty")
    if not all(is_one_line(text) for text in (url, username or "", password or "")):
        raise ValueError("the address or login holds a line break or another control character")
    scheme, separator, rest = url.partition("://")
    scheme = scheme.lower()
    if separator and scheme == "file":
        return Address("file", unquote(rest))
    if not separator:
        if _lacks_scheme(url):
            raise ValueError("the address should start with rtsp://, rtsps://, http:// or https://")
        url = f"/dev/video{url}" if re.fullmatch(r"[0-9]{1,2}", url) else url
        return Address("device" if url.startswith(("/dev/video", "/dev/v4l/")) else "file", url)
    if scheme not in _SCHEMES:
        raise ValueError("the address should start with rtsp://, rtsps://, http:// or https://, or be a file or device")

    login, host, location = _split(rest, login_elsewhere=password is not None)
    own_username, own_password = _decode(login)
    if own_password is not None and password is not None:
        raise ValueError("the password is given twice, in the address and on its own")
    if None not in (own_username, username) and own_username != username:
        raise ValueError("the address and username name different users")
    username = own_username if username is None else username
    password = own_password if password is None else password
    if password is not None and username is None:
        raise ValueError("a password needs a username")
    address = Address(_SCHEMES[scheme], location.replace(" ", "%20"), scheme, host, username, password)
    if address.kind == "rtsp" and len(address.login.encode()) > _MOST_LOGIN_BYTES:
        raise ValueError(f"username and password are too long: RTSP takes {_MOST_LOGIN_BYTES} bytes, once encoded")
    return address


def _lacks_scheme(text: str) -> bool:
    """A mistyped URL must not pass for a file, whose name would be shown, password and all."""
    like_url = may_hold_login(text) or re.match(r"\d+(?:\.\d+){3}(?:[:/]|$)", text)
    return bool(like_url) and not os.path.exists(text)  # noqa: PTH110, as Path.exists can raise


def _is_host(text: str) -> bool:
    match = _HOST.fullmatch(text)
    return match is not None and 0 < int(match[1] or 1) < 65536


def _split(rest: str, login_elsewhere: bool) -> tuple[str, str, str]:
    """Login, host and location. People paste passwords with @, / and # in them, which the URL standard forbids."""
    authority = re.split(r"[/?#]", rest, maxsplit=1)[0]
    login, _, host = authority.rpartition("@")
    location = rest[len(authority) :]
    if "@" in location and ":" in authority and not login_elsewhere:
        if _is_host(host):
            raise ValueError("it is unclear which @ ends the password: give username and password on their own")
        login, _, rest = rest.rpartition("@")
        _, host, location = _split(rest, login_elsewhere)
    if not _is_host(host):
        raise ValueError("the address has no valid host and port")
    return login, host, location


def _decode(login: str) -> tuple[str | None, str | None]:
    """A part that is valid in a URL is decoded. Any other was pasted as it is, so its % signs are its own."""
    if not login:
        return None, None
    parts = [unquote(part) if _is_encoded(part) else part for part in login.split(":", 1)]
    return parts[0], parts[1] if len(parts) > 1 else None


def _is_encoded(part: str) -> bool:
    return _ENCODED.fullmatch(part) is not None and "\ufffd" not in unquote(part) and unquote(part).isprintable()
