"""The supervisor's hold on the store, from before the first worker until after the last."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from passerby.errors import InputError
from passerby_workers.config.model import Config
from passerby_workers.process.clock import SiteClock
from passerby_workers.stages.settling import take_over
from passerby_workers.store import Reader, Store
from passerby_workers.store.file import naming_failure


class Custody:
    """Making one checks every page, upgrades an older format, takes over a copy, and starts the site's clock."""

    def __init__(self, config: Config) -> None:
        self._data_dir = data_dir = config.data_dir
        with naming_failure(data_dir):
            with Store(data_dir) as store:
                is_copy = store.is_copy
            if is_copy:
                take_over(config)
            with Store(data_dir, check=False) as store:
                self.clock = SiteClock(store.resume(config.retention.signatures) - time.monotonic())
                # While any connection is open, SQLite keeps its write-ahead log, so only an accident removes that.
                self._reader = Reader(data_dir)
                files = store.path, Path(f"{store.path}-wal"), Path(f"{store.path}-shm"), store.ledger.path
                self._reader.cursors("link")
                self._inodes = {path: path.stat().st_ino for path in files}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A matcher that was killed has left its last commits in the write-ahead log."""
        self._reader.close()
        if not self.loss():
            with suppress(InputError, sqlite3.OperationalError):
                Store(self._data_dir, check=False).close()

    def loss(self) -> str | None:
        """The writer would go on writing to a file that nobody else can find."""
        for path, inode in self._inodes.items():
            with suppress(FileNotFoundError):
                if path.stat().st_ino == inode:
                    continue
            return f"{path if self._data_dir.exists() else self._data_dir} was deleted or replaced while the site ran"
        return None
