"""Where a site's sockets are: one private folder, found from the data folder alone."""

import hashlib
import os
import socket
import stat
from contextlib import suppress
from pathlib import Path

from passerby.errors import InputError
from passerby_workers.config.model import Config

# A socket's path holds 103 bytes on macOS and 107 on Linux. The rest is left for its name.
LONGEST_FOLDER = 76


class Addresses:
    def __init__(self, data_dir: Path) -> None:
        self.folder = Path(data_dir).resolve() / "sockets"
        if len(encoded := os.fsencode(self.folder)) > LONGEST_FOLDER:
            # Not TMPDIR, which differs between the shell of a subscriber and that of the site.
            self.folder = Path(f"/tmp/passerby-{hashlib.sha256(encoded).hexdigest()[:24]}")

    def __getitem__(self, name: str) -> str:
        return f"ipc://{self.folder / name}"

    def prepare(self) -> None:
        """Make the folder, empty and private. Only the holder of the site's lock may call this."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        found = self.folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
            raise InputError(f"{self.folder} must be a folder that belongs to this user")
        self.folder.chmod(0o700)
        self._empty()

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self._empty()
            self.folder.rmdir()

    def matching(self, pattern: str) -> set[str]:
        return {self[path.name] for path in self.folder.glob(pattern)}

    def listening(self, name: str) -> bool:
        return is_listening(self.folder / name)

    def _empty(self) -> None:
        for path in self.folder.iterdir():
            path.unlink(missing_ok=True)


def event_addresses(config: Config) -> dict[str, str]:
    private = Addresses(config.data_dir)
    return {"publish": config.events.publish or private["publish"], "replay": config.events.replay or private["replay"]}


def is_listening(path: Path) -> bool:
    """ZeroMQ connects in the background and never says that nobody is there, so ask the kernel."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except (FileNotFoundError, ConnectionRefusedError, NotADirectoryError):
            return False
        except PermissionError:
            raise InputError(f"{path.parent} belongs to another user: run this as the user of the site") from None
        except BlockingIOError:
            pass
    return True
