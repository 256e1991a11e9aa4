import random
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from passerby.errors import InputError
from passerby.messages import Record, Signature
from passerby_workers.store import InUse, Reader, Store, file
from passerby_workers.store.backup import back_up
from support.log import BOX, commit, happened, visit


@pytest.fixture
def path(tmp_path):
    """A closed store of 900 events."""
    with Store(tmp_path, durable=False) as store:
        commit(store, *(event for n in range(1, 301) for event in visit(str(n), n, n, n + 1)))
    return store.path


def edit(path, statement):
    with closing(sqlite3.connect(path)) as db:
        db.execute(statement)


def overwrite_pages(path):
    content = bytearray(path.read_bytes())
    content[-20_000:-4_000] = b"\xa5" * 16_000
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: edit(path, "PRAGMA user_version = 999"), "has format 999"),
        (lambda path: edit(path, "PRAGMA application_id = 7"), "not a Passerby store"),
        (lambda path: path.write_text("cameras: {}\n" * 100), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "is damaged"),
        (overwrite_pages, "is damaged"),
        (lambda path: path.write_bytes(b""), "it is empty"),
    ],
)
def test_an_unusable_store_is_refused_and_left_untouched(path, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    for _ in range(2):  # the second try shows that the lock was let go
        with pytest.raises(InputError, match=cause):
            Store(path.parent)
    assert path.read_bytes() == before


def test_no_byte_outlives_a_deleted_signature_or_picture_however_the_pages_were_shuffled(store):
    choose, kept = random.Random(0), {}
    for number in range(3000):
        key, content = str(choose.randrange(300)), b"<%d>" % number * choose.choice((2, 30, 90, 700, 1500))
        kept[key] = number
        with store.transaction():
            store.write([Record("part", key, {"look": content}), happened("track.started", 0, key)], 0)
            store.db.execute("DELETE FROM thumbnails WHERE track = ?", (key,))
            store.note_input([Signature("door", 0, key, BOX, 1, "test", False, None, content)])
    store.close()
    assert set(map(int, re.findall(rb"<(\d+)>", store.path.read_bytes()))) == set(kept.values())


def test_a_second_writer_is_refused(store):
    with pytest.raises(InUse):
        Store(store.path.parent)


def test_files_are_private(store):
    commit(store, *visit("a", 1, 0, 1))
    folder = store.path.parent
    assert {each.stat().st_mode & 0o077 for each in [folder, *folder.iterdir()]} == {0}


def with_migration(monkeypatch, *statements):
    monkeypatch.setattr(file, "STEPS", [*file.STEPS, lambda db: [db.execute(each) for each in statements]])
    monkeypatch.setattr(file, "FORMAT_VERSION", file.FORMAT_VERSION + 1)


def test_a_new_migration_runs_once_and_keeps_the_events(path, monkeypatch):
    with_migration(monkeypatch, "ALTER TABLE cameras ADD COLUMN note TEXT")
    for _ in range(2):
        with Store(path.parent) as store:
            assert store.db.execute("SELECT note FROM cameras").fetchall() == []
            assert len(store.events()) == 900


def test_a_migration_that_fails_changes_nothing(path, monkeypatch):
    with_migration(monkeypatch, "DELETE FROM events", "SELECT * FROM no_such_table")
    with pytest.raises(sqlite3.OperationalError):
        Store(path.parent)
    monkeypatch.undo()
    with Store(path.parent) as store:
        assert len(store.events()) == 900


def test_a_backup_taken_in_mid_transaction_holds_what_was_committed(store, tmp_path):
    committed = commit(store, *visit("a", 1, 0, 1))
    (restored := tmp_path / "restored").mkdir()
    with store.transaction():
        store.write(visit("b", 2, 2, 3), 0)
        back_up(store.path.parent, restored / store.path.name)
    assert (restored / store.path.name).stat().st_mode & 0o077 == 0
    with Reader(restored) as copy:
        assert copy.events() == committed
    with Store(restored) as copy:
        assert copy.is_copy


def test_a_closed_store_s_file_is_whole_even_while_a_reader_has_it_open(store, tmp_path):
    with Reader(store.path.parent) as reader:
        committed = commit(store, *visit("a", 1, 0, 1))
        assert reader.head == 3
        store.close()
        shutil.copy(store.path, tmp_path)
    with Reader(tmp_path) as copy:
        assert copy.events() == committed


def test_a_reader_gives_out_no_thumbnail_that_its_masks_touch(store):
    commit(store, *visit("a", 1, 0, None))
    with store.transaction():
        store.note_input([Signature("door", 1, "a", BOX, 1, "test", False, None, b"jpeg")])
    for left, served in (0.2, None), (0.5, b"jpeg"):
        with Reader(store.path.parent, {"door": [[(left, 0.5), (left + 0.05, 0.5), (left, 0.6)]]}) as reader:
            assert reader.thumbnail("a") == served


def test_a_backup_replaces_no_file(path):
    with pytest.raises(InputError, match="already exists"):
        back_up(path.parent, path)
