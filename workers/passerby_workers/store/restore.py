"""Putting a backup in the store's place."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

from passerby.errors import InputError
from passerby_workers.store.backup import copy_store
from passerby_workers.store.file import connect_read_only, inspect
from passerby_workers.store.folder import FILE_NAME, REPLACED_PREFIX, create_private
from passerby_workers.store.writer import InUse, Store, writer_lock


def put_back(copy: Path, data_dir: Path) -> Path | None:
    """Returns where the store that was there has been set aside. Until the copy is whole, nothing is changed."""
    path, incoming = data_dir / FILE_NAME, data_dir / f"{FILE_NAME}.incoming"
    if not copy.is_file():
        raise InputError(f"{copy} is not a file. Give one that `passerby backup` made.")
    if path.exists() and copy.samefile(path):
        raise InputError(f"{copy} is the site's own store. Give a file that `passerby backup` made.")
    inspect(copy, check=True)
    if path.exists():
        _refuse_another_site(copy, data_dir)
    with writer_lock(data_dir):
        incoming.unlink(missing_ok=True)
        copy_store(copy, incoming)
        create_private(incoming)
        aside = (
            data_dir / time.strftime(f"{REPLACED_PREFIX}%Y%m%dT%H%M%SZ.db", time.gmtime()) if path.exists() else None
        )
        Path(f"{path}-shm").unlink(missing_ok=True)
        for suffix in "", "-wal":
            with suppress(FileNotFoundError):
                if aside:
                    os.utime(Path(f"{path}{suffix}").rename(f"{aside}{suffix}"))
                else:
                    Path(f"{path}{suffix}").unlink()
        incoming.rename(path)
    return aside


def _refuse_another_site(copy: Path, data_dir: Path) -> None:
    """Opening the store also gives a ledger to one from before there were any."""
    try:
        with Store(data_dir, check=False) as store:
            ours, has_people = store.site, next(store.visits(), None)
    except InUse:
        raise
    except InputError:
        return  # a damaged store is the usual reason to restore
    with closing(connect_read_only(copy)) as db:
        if has_people and db.execute("SELECT id FROM site").fetchone()[0] != ours:
            raise InputError(f"{copy} is a copy of another site. To use it here, first move {store.path} away.")
