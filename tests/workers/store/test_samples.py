"""A store of each format version opens whole. Run as a script, with PYTHONPATH=tests, this adds the current one."""

import gzip
import json
import os
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from passerby_workers.config.model import Config
from passerby_workers.stages.match import Matching
from passerby_workers.store.file import FORMAT_VERSION
from passerby_workers.store.folder import FILE_NAME
from support.command import passerby
from support.log import check_log
from support.manual import ROOT
from support.matching import Stay, film
from support.passers import picture_of, sighted

SAMPLES = Path(__file__).parent / "samples"
ORIGIN = 1_800_000_000
CORRECTED_ORIGIN = 1_790_000_000


def site_in(folder):
    return Matching(Config(cameras={name: {"url": "demo://hall"} for name in ("door", "hall")}, data_dir=folder))


def unpack(name, folder):
    """Returns what the sample held when it was written."""
    (folder / FILE_NAME).write_bytes(gzip.decompress((SAMPLES / f"{name}.db.gz").read_bytes()))
    for ledger in SAMPLES.glob(f"{name}.ledger-*"):
        shutil.copy(ledger, folder / ledger.name.removeprefix(f"{name}."))
    return json.loads(gzip.decompress((SAMPLES / f"{name}.json.gz").read_bytes()))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_sample_opens_whole_and_carries_on(version, tmp_path):
    events = unpack(version, tmp_path)
    with site_in(tmp_path) as site:
        assert site.store.events() == events
        assert [visit.camera for visit in site.store.visits(identity=2)] == ["door", "hall"]
        assert (site.store.thumbnail("d2"), site.cursors) == (picture_of(2), {"link": 3})
        for person, start in (2, 100), (9, 120):
            site.handle(sighted(person, f"later-{person}", "door", start, origin=ORIGIN), {}, 0)
        assert [site.store.parts(track)[0].identity for track in ("later-2", "later-9")] == [2, 4]
        check_log(site.store.events())


def test_the_gallery_is_stored_as_the_current_format_s_sample_has_it(tmp_path):
    """If this fails, add a format whose migration rewrites the records."""
    unpack(FORMAT_VERSION, tmp_path)
    with site_in(tmp_path) as site:
        sample = {(record.kind, *record.value) for record in site.store.records()}
        site.handle(sighted(9, "later", "door", 100, origin=ORIGIN), {}, 0)
        assert {(record.kind, *record.value) for record in site.store.records()} == sample


def test_a_store_outlives_the_renaming_of_a_field(tmp_path):
    shutil.copytree(ROOT / "pipeline", tmp_path / "source", ignore=shutil.ignore_patterns("__pycache__"))
    for path in (tmp_path / "source/passerby/reid").glob("*.py"):
        path.write_text(re.sub(r'(?<!")\b(shot_at|arrivals|twin)\b', r"renamed_\1", path.read_text()))
    unpack(1, tmp_path)
    (tmp_path / "site.yaml").write_text("{cameras: {}, data_dir: .}")
    erased = passerby("erase", tmp_path / "site.yaml", 2, env=os.environ | {"PYTHONPATH": str(tmp_path / "source")})
    assert (erased.stderr, erased.returncode) == ("", 0)


@pytest.fixture
def corrected(tmp_path):
    """Of format 1. Eight people went from door to hall, two tracks slid, and 6 is in view.

    A visit of 3 was split off as 9, and one of 7 as 10. Then 1 and 7 were erased. A merge of 2 into 8 reached only the
    gallery.
    """
    return unpack("1-corrected", tmp_path)


def test_a_site_of_the_first_format_keeps_its_visits_links_and_verdicts(corrected, tmp_path):
    with site_in(tmp_path) as site:
        assert [list(visit[:-1]) for visit in site.store.visits()] == corrected["visits"]
        assert (site.topology()["links"], site.store.verdicts()) == (corrected["links"], corrected["verdicts"])
        for event in corrected["events"]:
            if event.get("data", {}).get("previous") in ("1", "7"):
                event["data"]["previous"] = None
        assert site.store.events() == corrected["events"]


def test_its_gallery_and_counts_are_brought_into_line_with_its_visits(corrected, tmp_path):
    with site_in(tmp_path) as site:
        stored = {(visit.track, site.store.began(visit), visit.identity) for visit in site.store.visits()}
        parts = [record.value for record in site.store.records() if record.kind == "part"]
        assert {(part["track"], part["start"], part["identity"]) for part in parts} == stored
        counts, period = Counter(), (datetime.fromtimestamp(CORRECTED_ORIGIN + at, UTC) for at in (0, 3600))
        for tally in site.store.tallies(*period, 3600):
            counts[tally.type] += tally.total
        assert counts["identity.new"] == len(site.store.identities()) + len(["1", "7"])


def test_its_slid_visits_can_be_corrected_and_its_open_track_ends(corrected, tmp_path):
    with site_in(tmp_path) as site:
        first, second = site.store.parts("hall-630-0.1")
        assert site.ask({"do": "split", "visit": first.id}) == {"identity": 11}
        assert site.store.parts(first.track) == [first._replace(identity=11), second]
        site.handle([replace(each, time=CORRECTED_ORIGIN + each.time) for each in film(Stay(5, "door", 720))], {}, 0)
        assert site.store.open_tracks() == {}
        assert site.store.parts("door-720-0.1")[0].identity == 5


def test_its_events_from_the_future_do_not_stop_retention(corrected, tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db, db:
        db.execute("UPDATE events SET time = '2099' || substr(time, 5) WHERE sequence BETWEEN 4 AND 6")
    with site_in(tmp_path) as site:
        site.maintain(CORRECTED_ORIGIN + 30 * 86_400 + 300)
        assert site.store.events()[0]["data"]["missed"] > 20


def test_commands_read_a_stopped_site_of_the_first_format(corrected, tmp_path):
    (tmp_path / "site.yaml").write_text("{cameras: {}, data_dir: .}")
    assert len(passerby("events", tmp_path / "site.yaml").stdout.splitlines()) == len(corrected["events"])


def write_sample():
    with TemporaryDirectory() as folder:
        with site_in(Path(folder)) as site:
            for person in 1, 2, 3:
                for camera, start in ("door", 20 * person), ("hall", 20 * person + 8):
                    site.handle(
                        sighted(person, f"{camera[0]}{person}", camera, start, origin=ORIGIN), {"link": person}, 0
                    )
            events = json.dumps(site.store.events()).encode()
            shutil.copy(site.store.ledger.path, SAMPLES / f"{FORMAT_VERSION}.{site.store.ledger.path.name}")
        (SAMPLES / f"{FORMAT_VERSION}.db.gz").write_bytes(gzip.compress(Path(folder, FILE_NAME).read_bytes()))
        (SAMPLES / f"{FORMAT_VERSION}.json.gz").write_bytes(gzip.compress(events))


if __name__ == "__main__":
    write_sample()
