"""Tokens, single-use login links and sessions.

A link or a session is an empty file in a private folder, named by a hash of its secret and dated with its expiry. So
the command line can issue a link without knowing a token, and only the owner of the data folder can.
"""

import hashlib
import hmac
import os
import secrets
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from passerby.errors import InputError
from passerby_workers.config.listen import host_and_port
from passerby_workers.config.model import Config

Access = Literal["full", "read"]

LINK_S = 15 * 60
SESSION_S = 7 * 86_400
EVERY_INTERFACE = ("0.0.0.0", "::")


def _private_folder(data_dir: Path) -> Path:
    for folder in data_dir, data_dir / "web":
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def address_file(data_dir: Path) -> Path:
    """Holds the page's address once the server listens, as the config may leave the port to the system."""
    return data_dir / "web" / "address"


class Passes:
    """Secrets that expire. Each is good for the one purpose that it was issued for."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = _private_folder(data_dir)

    def _file(self, purpose: str, secret: str) -> Path:
        return self._folder / f"{hashlib.sha256(ascii((purpose, secret)).encode()).hexdigest()}.pass"

    def issue(self, purpose: str, lifetime_s: float) -> str:
        for file in self._folder.glob("*.pass"):
            if not _is_current(file):
                file.unlink(missing_ok=True)
        secret = secrets.token_urlsafe(24)
        file = self._file(purpose, secret)
        # Dated before it takes its name, or another process could sweep it away as expired.
        draft = file.with_suffix(".draft")
        draft.touch(mode=0o600)
        os.utime(draft, (time.time() + lifetime_s,) * 2)
        draft.rename(file)
        return secret

    def holds(self, purpose: str, secret: str) -> bool:
        return _is_current(self._file(purpose, secret))

    def spend(self, purpose: str, secret: str) -> bool:
        """True at most once per secret."""
        file = self._file(purpose, secret)
        current = _is_current(file)
        try:
            file.unlink()
        except FileNotFoundError:
            return False
        return current


def _is_current(file: Path) -> bool:
    try:
        return file.stat().st_mtime > time.time()
    except FileNotFoundError:
        return False


class Keys:
    """Says what a token, a link or a session allows."""

    def __init__(self, config: Config) -> None:
        self._passes = Passes(config.data_dir)
        token, read_token = config.web.token, config.web.read_token
        self._tokens: dict[Access, str] = {"full": token.get_secret_value() if token else _kept_token(config.data_dir)}
        if read_token:
            self._tokens["read"] = read_token.get_secret_value()

    def for_token(self, given: str) -> Access | None:
        offered = ascii(given)  # compare_digest refuses other text
        matches = [access for access, token in self._tokens.items() if hmac.compare_digest(offered, ascii(token))]
        return matches[0] if matches else None

    def for_link(self, code: str) -> Access | None:
        return "full" if self._passes.spend("link", code) else None

    def _session_purpose(self, access: Access) -> str:
        """Bound to the token, so that changing the token ends its sessions."""
        return f"session {access} {self._tokens[access]}"

    def open_session(self, access: Access) -> str:
        return self._passes.issue(self._session_purpose(access), SESSION_S)

    def for_session(self, secret: str) -> Access | None:
        return next((a for a in self._tokens if self._passes.holds(self._session_purpose(a), secret)), None)

    def close_session(self, secret: str) -> None:
        for access in self._tokens:
            self._passes.spend(self._session_purpose(access), secret)


def _kept_token(data_dir: Path) -> str:
    file = data_dir / "token"
    with suppress(FileNotFoundError):
        if token := file.read_text(encoding="utf-8-sig").strip():
            return token
    token = secrets.token_urlsafe(32)
    file.touch(mode=0o600)
    file.write_text(f"{token}\n")
    return token


def new_link(data_dir: Path) -> str:
    """The secret follows the #, which browsers never send, so no proxy logs it and no link preview spends it."""
    try:
        return f"{address_file(data_dir).read_text()}/#login={Passes(data_dir).issue('link', LINK_S)}"
    except FileNotFoundError:
        raise InputError("the web page is not being served: start the site with `passerby run`") from None
    except OSError as error:
        raise InputError(f"cannot use {data_dir} ({error.strerror}): run this as the user who runs the site") from None


def show_link(config: Config) -> None:
    """Anything but a terminal may be a log, and gets the address alone."""
    if not config.web.enabled:
        return
    if sys.stderr.isatty():
        link, note = new_link(config.data_dir), f"works once, within {LINK_S // 60} minutes"
    else:
        link, note = address_file(config.data_dir).read_text(), "`passerby login CONFIG` shows a login link"
    text = f"Web page: {link}  ({note})"
    if host_and_port(config.web.listen)[0] in EVERY_INTERFACE:
        # A container's own name means nothing outside it.
        text += f"\nOr through a forwarded port: {link.replace(f'//{socket.gethostname()}:', '//localhost:', 1)}"
    print(text, file=sys.stderr, flush=True)
