"""The config file on disk: reading it, and replacing it safely."""

import fcntl
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from passerby.errors import InputError
from passerby_workers.config.address import may_hold_login

MOST_BYTES = 1_000_000

_this_thread = threading.local()


def read_text(path: Path) -> str:
    """The file as it is, with its byte order mark and line endings."""
    _refuse_address(path)
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"{path}: a config may be {MOST_BYTES // 1_000_000} MB at most")
        return content.decode()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """One editor at a time, who may nest this. The folder is what is locked, as the file gets replaced."""
    if getattr(_this_thread, "path", None) == path:
        yield
        return
    _refuse_address(path)
    try:
        folder = os.open(path.resolve().parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            _this_thread.path = path
            yield
            os.fsync(folder)
        finally:
            _this_thread.path = None
            os.close(folder)
    except OSError as error:
        raise InputError(f"{path} cannot be changed: {error.strerror}") from None


def replace(path: Path, text: str, private: bool = False) -> None:
    """A new file is its owner's alone. An old one keeps its mode, less everybody's access once it is `private`."""
    path = path.resolve()
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            if path.exists():
                old = path.stat()
                with suppress(PermissionError):
                    os.fchown(descriptor, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
                os.fchmod(descriptor, old.st_mode & (0o770 if private else 0o777))
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _refuse_address(path: Path) -> None:
    """Before any message quotes it as a file's name."""
    if may_hold_login(str(path)) and not path.exists():
        raise InputError("a camera's address stands where the config file should")
