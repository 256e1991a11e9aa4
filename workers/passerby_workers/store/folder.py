"""The data folder's files, and the room that is left on its volume."""

import os
import shutil
from pathlib import Path

FILE_NAME = "passerby.db"
BALLAST_NAME = "ballast"
REPLACED_PREFIX = "replaced-"
MOST_RESERVED_BYTES = 64_000_000


def create_private(path: Path) -> None:
    """A command that is run with sudo must leave files that the site's own user can open."""
    path.touch(mode=0o600)
    if os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid)


def reserve_bytes(data_dir: Path) -> int:
    """What the store leaves free on its volume."""
    return min(shutil.disk_usage(data_dir).total // 4, MOST_RESERVED_BYTES)


def spare_bytes(data_dir: Path) -> int:
    """By how much the store may still grow."""
    return max(shutil.disk_usage(data_dir).free - reserve_bytes(data_dir), 0)


def keep_ballast(data_dir: Path) -> None:
    """Even to delete, SQLite needs room. This file holds some back, for when another program fills the volume."""
    if not (ballast := data_dir / BALLAST_NAME).exists() and spare_bytes(data_dir):
        create_private(ballast)
        ballast.write_bytes(os.urandom(reserve_bytes(data_dir) // 8))  # zeros would take no room if compressed


def drop_ballast_if_full(data_dir: Path) -> None:
    if shutil.disk_usage(data_dir).free < reserve_bytes(data_dir) // 8:
        (data_dir / BALLAST_NAME).unlink(missing_ok=True)


def replaced_files(data_dir: Path) -> list[Path]:
    """Of the stores that `passerby restore` has set aside."""
    return sorted(data_dir.glob(f"{REPLACED_PREFIX}*Z.db*"))
