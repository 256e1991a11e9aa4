"""One site to a data folder."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from passerby.errors import InputError
from passerby_workers.store.folder import create_private

# The workers of a supervisor that was just killed hold the lock a moment longer.
PATIENCE_S = 2.0


@contextmanager
def site_lock(data_dir: Path) -> Iterator[int]:
    """The kernel frees the lock when its holders have gone, so a crash leaves nothing to clean up."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        create_private(data_dir / "site.lock")
        lock = os.open(data_dir / "site.lock", os.O_RDWR)
    except OSError as error:
        raise InputError(f"cannot write to the data folder {data_dir}: {error.strerror}") from None
    try:
        deadline = time.monotonic() + PATIENCE_S
        while not _take(lock):
            if time.monotonic() > deadline:
                raise InputError(f"another Passerby is already running on {data_dir}")
            time.sleep(0.05)
        yield lock
    finally:
        os.close(lock)


def _take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
