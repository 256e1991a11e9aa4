"""Opening the store's file: its format version, its migrations, and refusing one that cannot be used."""

import logging
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from passerby.errors import InputError

log = logging.getLogger(__name__)

FILE_NAME = "passerby.db"
APPLICATION_ID = int.from_bytes(b"PSBY")
MIGRATIONS = sorted((files(__package__) / "migrations").iterdir(), key=lambda script: script.name)
FORMAT_VERSION = len(MIGRATIONS)
NOTICEABLE_CHECK_BYTES = 1_000_000_000


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(path, str(error)) from None
        raise


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}) and was left as it is. Restore a backup, or move it aside.")


def _connect_read_only(path: Path) -> sqlite3.Connection:
    try:
        address = f"{path.absolute().as_uri()}?mode=ro"
        return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot read {path} ({error}). It is private to the user who runs the site.") from None


def _version(db: sqlite3.Connection, path: Path) -> int:
    with naming_damage(path):
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    if tables and application != APPLICATION_ID:
        raise InputError(f"{path} is not a Passerby store, and was left as it is. Choose another data_dir.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this release reads up to {FORMAT_VERSION}. "
            "It was left as it is; upgrade Passerby to open it."
        )
    return int(version)


def open_for_reading(path: Path) -> sqlite3.Connection | None:
    """None until a writer has made the store."""
    try:
        path.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    db = _connect_read_only(path)
    try:
        version = _version(db, path)
        if 0 < version < FORMAT_VERSION:
            raise InputError(f"{path} has the older format {version}. `passerby run` upgrades it.")
    except InputError:
        db.close()
        raise
    if version == 0:
        db.close()
        return None
    return db


def _inspect(path: Path, check: bool) -> int:
    """The format version, found without writing. With `check`, every page must be sound."""
    with closing(_connect_read_only(path)) as db, naming_damage(path):
        version = _version(db, path)
        if check:
            if (size := path.stat().st_size) > NOTICEABLE_CHECK_BYTES:
                log.info("checking the store", extra={"gigabytes": round(size / 1e9, 1)})
            if (verdict := db.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise _damaged(path, verdict.splitlines()[-1])
    return version


def open_for_writing(path: Path, site: str | None, check: bool) -> sqlite3.Connection:
    """Make or migrate the store. The caller holds the writer's lock."""
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its -wal and -shm files the same mode
    version = _inspect(path, check)
    db = sqlite3.connect(path, isolation_level=None)
    if version == 0:
        db.executescript("PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL")
    db.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
    )
    if version < FORMAT_VERSION:
        scripts = "\n".join(script.read_text() for script in MIGRATIONS[version:])
        db.executescript(
            f"BEGIN; {scripts}; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
        )
        db.execute(
            "INSERT INTO site (id) SELECT ? WHERE NOT EXISTS (SELECT 1 FROM site)", (site or secrets.token_hex(8),)
        )
        db.execute("COMMIT")
    return db
