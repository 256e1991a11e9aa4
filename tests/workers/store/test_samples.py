"""A store of each format version opens whole. Run as a script, with PYTHONPATH=tests, this adds the current one."""

import gzip
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from passerby_workers.config.model import Config
from passerby_workers.stages.match import Matching
from passerby_workers.store.file import FILE_NAME, FORMAT_VERSION
from support.log import check_log
from support.passers import picture_of, sighted

SAMPLES = Path(__file__).parent / "samples"
ORIGIN = 1_800_000_000


def site_in(folder):
    return Matching(Config(cameras={name: {"url": "demo://hall"} for name in ("door", "hall")}, data_dir=folder))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_sample_opens_whole_and_carries_on(version, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(gzip.decompress((SAMPLES / f"{version}.db.gz").read_bytes()))
    with site_in(tmp_path) as site:
        assert site.store.events() == json.loads(gzip.decompress((SAMPLES / f"{version}.json.gz").read_bytes()))
        assert [visit.camera for visit in site.store.visits(identity=2)] == ["door", "hall"]
        assert (site.store.thumbnail("d2"), site.cursors) == (picture_of(2), {"link": 3})
        for person, start in (2, 100), (9, 120):
            site.handle(sighted(person, f"later-{person}", "door", start, origin=ORIGIN), {}, 0)
        assert [site.store.parts(track)[0].identity for track in ("later-2", "later-9")] == [2, 4]
        check_log(site.store.events())


def write_sample():
    with TemporaryDirectory() as folder:
        with site_in(Path(folder)) as site:
            for person in 1, 2, 3:
                for camera, start in ("door", 20 * person), ("hall", 20 * person + 8):
                    site.handle(
                        sighted(person, f"{camera[0]}{person}", camera, start, origin=ORIGIN), {"link": person}, 0
                    )
            events = json.dumps(site.store.events()).encode()
        (SAMPLES / f"{FORMAT_VERSION}.db.gz").write_bytes(gzip.compress(Path(folder, FILE_NAME).read_bytes()))
        (SAMPLES / f"{FORMAT_VERSION}.json.gz").write_bytes(gzip.compress(events))


if __name__ == "__main__":
    write_sample()
