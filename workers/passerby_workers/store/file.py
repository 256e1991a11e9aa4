"""Opening the store's file: its format version, its migrations, and refusing one that cannot be used."""

import logging
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from passerby.errors import InputError
from passerby_workers.store.folder import create_private, reserve_bytes
from passerby_workers.store.migrations import STEPS

log = logging.getLogger(__name__)

APPLICATION_ID = int.from_bytes(b"PSBY")
FORMAT_VERSION = len(STEPS)
NOTICEABLE_CHECK_BYTES = 1_000_000_000


class Unshared(sqlite3.Connection):
    """It reads without SQLite's shared index, so it must be closed before a writer can be expected."""


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(path, str(error)) from None
        raise


@contextmanager
def naming_failure(data_dir: Path) -> Iterator[None]:
    """For a command that cannot wait for a disk to have room."""
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        raise InputError(cannot_write(data_dir, error)) from None


def cannot_write(data_dir: Path, error: sqlite3.OperationalError | OSError) -> str:
    if isinstance(error, OSError):
        return f"cannot write to the store in {data_dir}: {error.strerror}"
    no_room = error.sqlite_errorcode == sqlite3.SQLITE_IOERR_SHMSIZE
    return f"cannot write to the store in {data_dir}: {'the disk is full' if no_room else error}"


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}) and was left as it is. Restore a backup, or move it aside.")


def _connect(path: Path, options: str, factory: type[sqlite3.Connection] = sqlite3.Connection) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode=ro{options}"
    return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False, factory=factory)


def connect_read_only(path: Path) -> sqlite3.Connection:
    try:
        db = _connect(path, "")
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot read {path} ({error}). It is private to the user who runs the site.") from None
    try:
        with naming_damage(path):
            db.execute("PRAGMA user_version")
    except BaseException as error:
        db.close()
        unwritable = sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY_DIRECTORY, sqlite3.SQLITE_IOERR_SHMSIZE
        if getattr(error, "sqlite_errorcode", None) not in unwritable:
            raise
        return _connect_unshared(path)
    return db


def _connect_unshared(path: Path) -> Unshared:
    """On a volume that is read-only or full, the index cannot be made. That also proves that nobody is writing."""
    # `immutable` would pass over a write-ahead log that a crash left, and an exclusive reader needs one to open.
    has_log = Path(f"{path}-wal").exists()
    db = _connect(path, "&vfs=unix-none" if has_log else "&immutable=1", Unshared)
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    assert isinstance(db, Unshared)
    return db


def _version(db: sqlite3.Connection, path: Path) -> int:
    try:
        with naming_damage(path):
            application, version, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
            ).fetchone()
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if not tables:
        raise _damaged(path, "it is empty")
    if application != APPLICATION_ID:
        raise InputError(f"{path} is not a Passerby store, and was left as it is. Choose another data_dir.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this release reads up to {FORMAT_VERSION}. "
            "It was left as it is; upgrade Passerby to open it."
        )
    return int(version)


def open_for_reading(path: Path, *, any_format: bool = False) -> sqlite3.Connection | None:
    """None until a writer has made the store. Unless `any_format` will do, an older one is read through a copy."""
    try:
        size = path.stat().st_size
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not size:
        raise _damaged(path, "it is empty")  # SQLite would delete the write-ahead log beside it
    db = connect_read_only(path)
    try:
        version = _version(db, path)
    except InputError:
        db.close()
        raise
    if any_format or version == FORMAT_VERSION:
        return db
    # With no name, SQLite makes a private file that it has already unlinked.
    upgraded = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    with closing(db), naming_damage(path):
        db.backup(upgraded)
        _migrate(upgraded, lambda: None)
    return upgraded


def is_older(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0] < FORMAT_VERSION)


def inspect(path: Path, check: bool) -> None:
    """Refuse, without writing, a file that cannot be used. With `check`, every page must be sound."""
    if (db := open_for_reading(path, any_format=True)) is None:
        raise InputError(f"{path} does not exist")
    with closing(db), naming_damage(path):
        if check:
            if (size := path.stat().st_size) > NOTICEABLE_CHECK_BYTES:
                log.info("checking the store", extra={"gigabytes": round(size / 1e9, 1)})
            if (verdict := db.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise _damaged(path, verdict.splitlines()[-1])


def is_backup(db: sqlite3.Connection) -> bool:
    """A site's own file has a write-ahead log from its first day, and the copies that `VACUUM INTO` makes do not."""
    return not isinstance(db, Unshared) and db.execute("PRAGMA journal_mode").fetchone()[0] != "wal"


def create(path: Path, site: str | None, on_made: Callable[[sqlite3.Connection], object]) -> None:
    """It gets its name only once it is whole, so a file that is empty has been emptied."""
    fresh = path.with_name(f"{path.name}.new")
    for stale in (*path.parent.glob(f"{fresh.name}*"), Path(f"{path}-wal"), Path(f"{path}-shm")):
        stale.unlink(missing_ok=True)
    create_private(fresh)
    with closing(sqlite3.connect(fresh, isolation_level=None)) as db:
        db.executescript(
            f"PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA application_id = {APPLICATION_ID}"
        )
        _migrate(db, lambda: db.execute("INSERT INTO site (id) VALUES (?)", (site or secrets.token_hex(8),)))
        db.execute("PRAGMA journal_mode = WAL")
        on_made(db)
    fresh.rename(path)


def open_for_writing(
    path: Path, check: bool, on_upgraded: Callable[[sqlite3.Connection], object]
) -> sqlite3.Connection:
    """The caller holds the writer's lock. `on_upgraded` is called before an upgrade commits."""
    inspect(path, check)
    db = sqlite3.connect(path, isolation_level=None)
    try:
        db.executescript(
            f"""PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
                PRAGMA wal_autocheckpoint = {min(reserve_bytes(path.parent) // 8 // 4096, 1000)}"""
        )
        _migrate(db, lambda: on_upgraded(db))
    except BaseException:
        db.close()
        raise
    return db


def _migrate(db: sqlite3.Connection, finish: Callable[[], object]) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version < FORMAT_VERSION:
        if version:
            log.info("upgrading the store", extra={"from_format": version, "to_format": FORMAT_VERSION})
        with db:
            db.execute("BEGIN IMMEDIATE")
            for step in STEPS[version:]:
                step(db)
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            finish()
