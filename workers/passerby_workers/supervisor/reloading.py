"""Following the config file, and going back from an edit that the workers cannot load."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from passerby.errors import InputError
from passerby_workers.config.model import Config
from passerby_workers.process.meters import Meters

log = logging.getLogger(__name__)


class Reloader:
    """`load` reads the config afresh, from `path` or from wherever else it came. `apply` puts one to work."""

    def __init__(self, path: Path, load: Callable[[], Config], apply: Callable[[Config], None], meters: Meters) -> None:
        self.refusal: str | None = None
        """Why the file's config is not the one in force."""
        self._path, self._load, self._apply, self._meters = path, load, apply, meters
        self._read = self._noticed = self._file_state()
        # The last config that every worker was ready on, and those that have been applied since.
        self._configs = [load()]

    @property
    def config(self) -> Config:
        return self._configs[-1]

    def reload(self) -> bool:
        """Whether anything changed."""
        self._read = self._file_state()
        try:
            config = self._load()
            for key in ("data_dir", "metrics"):
                if getattr(config, key) != getattr(self.config, key):
                    raise InputError(f"{self._path}: a change of {key} needs a restart")
        except InputError as error:
            self._refuse(str(error))
            raise
        self.refusal = None
        if config == self.config:
            return False
        self._configs.append(config)
        self._apply(config)
        self._meters.count("reloads", "applied")
        log.info("config reloaded", extra={"cameras": len(config.cameras)})
        return True

    def reload_if_saved(self) -> None:
        """An editor may be half-way through saving, so a change has to stand from one call to the next."""
        previous, self._noticed = self._noticed, self._file_state()
        if previous == self._noticed != self._read:
            with suppress(InputError):
                self.reload()

    def confirm(self) -> None:
        """Every worker is ready on the config in force."""
        del self._configs[:-1]

    def roll_back(self, cause: str) -> None:
        """One edit at a time, so that a good one stays although a bad one followed before it had settled."""
        if len(self._configs) > 1:
            self._configs.pop()
            self._refuse(cause)
            self._apply(self.config)

    def _refuse(self, cause: str) -> None:
        self.refusal = cause
        self._meters.count("reloads", "refused")
        log.error("the changed config was refused, and the running one stays", extra={"cause": cause})

    def _file_state(self) -> tuple[int, ...]:
        try:
            found = self._path.stat()
        except OSError:
            return ()
        return found.st_ino, found.st_mtime_ns, found.st_size
