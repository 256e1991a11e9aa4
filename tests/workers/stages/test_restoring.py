"""A copy that is put back knows that it is one."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from passerby.errors import InputError
from passerby_workers.config.load import load_config
from passerby_workers.stages.match import Matching
from passerby_workers.store import Reader, Store
from passerby_workers.store.backup import back_up
from passerby_workers.store.restore import put_back
from support.command import passerby
from support.passers import picture_of, sighted

SAMPLE = Path(__file__).parents[1] / "store/samples/1.db.gz"


class Stopped:
    """Persons 1 and 2 came before the copies were taken. Then 3 came, and 2 was erased."""

    def __init__(self, folder):
        self.path, self.backup, self.plain_copy = folder / "site.yaml", folder / "backup.db", folder / "plain.db"
        self.path.write_text("cameras: {door: {url: 'demo://hall'}}")
        self.config = load_config(self.path)
        self.store = self.config.data_dir / "passerby.db"
        self.copied = self.see(1, 2)
        back_up(self.config.data_dir, self.backup)
        shutil.copy(self.store, self.plain_copy)
        with Matching(self.config) as matching:
            matching.handle(sighted(3, "t3", "door", 60), {}, 0)
            matching.ask({"do": "erase", "identity": 2})
            self.cursor = matching.store.head

    def see(self, *people):
        with Matching(self.config) as matching:
            for person in people:
                matching.handle(sighted(person, f"t{person}", "door", 20 * person), {}, 0)
            return matching.store.head

    def put_back_by_hand(self, copy):
        for suffix in "", "-wal", "-shm":
            Path(f"{self.store}{suffix}").unlink(missing_ok=True)
        self.config.data_dir.mkdir(exist_ok=True)
        shutil.copy(copy, self.store)

    def news(self):
        with Reader(self.config.data_dir) as log:
            return log.events(log.reached(self.cursor))

    def people(self):
        with Reader(self.config.data_dir) as log:
            return {visit.track: visit.identity for visit in log.visits()}


@pytest.fixture
def site(tmp_path):
    return Stopped(tmp_path)


@pytest.mark.parametrize("way", ["command", "backup by hand", "plain copy by hand"])
def test_ids_stay_unique_consumers_get_one_gap_and_erasures_hold(site, way):
    if way == "command":
        assert passerby("restore", site.path, site.backup).returncode == 0
    else:
        site.put_back_by_hand(site.backup if way == "backup by hand" else site.plain_copy)
    site.see(4)
    site.see(5)
    people = site.people()
    assert people.keys() == {"t1", "t4", "t5"}
    assert people["t4"] > 3
    gap, *rest = site.news()
    missed = int(gap["sequence"]) - site.cursor
    assert gap["data"] == {"missed": missed, "restored_to": site.copied, "erasures_kept": True}
    assert [int(event["sequence"]) - int(gap["sequence"]) for event in rest] == list(range(1, len(rest) + 1))
    stored = b"".join(path.read_bytes() for path in site.config.data_dir.iterdir())
    assert picture_of(1) in stored
    assert picture_of(2) not in stored


def test_a_command_that_only_reads_does_not_show_an_erased_person_from_a_copy(site):
    site.put_back_by_hand(site.backup)
    shown = passerby("visits", site.path, "--format", "json")
    assert [visit["identity"] for visit in json.loads(shown.stdout)] == [1]


@pytest.mark.parametrize("copy", ["backup", "plain_copy"])
def test_without_the_data_folder_ids_still_stay_unique_and_the_site_asks_for_erasures_again(site, copy, caplog):
    shutil.rmtree(site.config.data_dir)
    site.put_back_by_hand(getattr(site, copy))
    site.see(4)
    assert site.people()["t4"] > 3
    assert site.news()[0]["data"]["erasures_kept"] is False
    assert "repeat every erasure" in caplog.text


def test_an_erasure_made_in_the_first_format_holds_against_a_backup_in_that_format(site):
    shutil.rmtree(site.config.data_dir)
    site.config.data_dir.mkdir()
    site.store.write_bytes(gzip.decompress(SAMPLE.read_bytes()))
    back_up(site.config.data_dir, old := site.backup.with_name("old.db"))
    site.store.write_bytes(gzip.decompress(SAMPLE.read_bytes()))
    with closing(sqlite3.connect(site.store)) as db, db:
        db.execute(
            "INSERT INTO events SELECT head + 1, 'identity.erased', '2027-01-15T08:02:00.000Z', 2, NULL, '{}' FROM site"
        )
        db.execute("UPDATE site SET head = head + 1")
    assert passerby("restore", site.path, old).returncode == 0
    assert set(site.people().values()) == {1, 3}


def test_the_replaced_store_is_kept_until_someone_is_erased(site):
    said = passerby("restore", site.path, site.backup).stdout
    [aside] = site.config.data_dir.glob("replaced-*.db")
    assert str(aside) in said
    assert picture_of(3) in aside.read_bytes()
    with Matching(site.config) as matching:
        matching.ask({"do": "erase", "identity": 1})
    assert not list(site.config.data_dir.glob("replaced-*"))


def test_a_damaged_store_is_restored_over(site):
    site.store.write_bytes(b"\xa5" * 10_000)
    put_back(site.backup, site.config.data_dir)
    site.see(4)
    assert site.people().keys() == {"t1", "t4"}


def test_a_file_that_cannot_stand_in_is_refused_and_changes_nothing(site, tmp_path):
    Store(tmp_path / "other").close()
    (tmp_path / "short.db").write_bytes(site.backup.read_bytes()[:30_000])
    refusals = {
        "missing.db": "is not a file",
        "site.yaml": "is damaged",
        "short.db": "is damaged",
        "other/passerby.db": "another site",
        site.store: "own store",
    }
    for name, cause in refusals.items():
        with pytest.raises(InputError, match=cause):
            put_back(tmp_path / name, site.config.data_dir)
    with Store(site.config.data_dir), pytest.raises(InputError, match="another Passerby"):
        put_back(site.backup, site.config.data_dir)
    assert site.people() == {"t1": 1, "t3": 3}
