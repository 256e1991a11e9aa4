"""A consistent copy of the store, taken while it is being written."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from passerby.errors import InputError
from passerby_workers.store.file import naming_damage, open_for_reading
from passerby_workers.store.folder import FILE_NAME


def back_up(data_dir: Path, target: Path, on_copied: Callable[[int], None] = lambda _: None) -> None:
    """It never replaces a file."""
    if target.exists():
        raise InputError(f"{target} already exists. Choose another name.")
    copy_store(data_dir / FILE_NAME, target, on_copied)


def copy_store(path: Path, target: Path, on_copied: Callable[[int], None] = lambda _: None) -> None:
    """The copy appears under its name only once it is whole. `on_copied` gets its size."""
    if (db := open_for_reading(path, any_format=True)) is None:
        raise InputError(f"there is nothing to back up yet: {path} does not exist")
    try:
        with closing(db), TemporaryDirectory(dir=target.parent) as folder, naming_damage(path):
            partial = Path(folder, FILE_NAME)
            partial.touch(mode=0o600)
            db.set_progress_handler(lambda: on_copied(partial.stat().st_size), 100_000)
            db.execute("VACUUM INTO ?", (str(partial),))
            with partial.open("rb") as written:
                os.fsync(written)
            partial.rename(target)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from None
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot write {target}: {error}") from None
