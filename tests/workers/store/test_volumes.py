"""A real volume that is small, full or read-only."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from passerby_workers.store import Store
from support.log import commit, visit
from support.manual import ROOT
from support.volumes import small_volume

READ_ONLY = 'cd / && mount -o remount,ro,bind "$OLDPWD"'
OPENING = f"""
import sys, time; sys.path.insert(0, {str(ROOT / "tests")!r})
from passerby_workers.config.load import load_config
from passerby_workers.stages.match import Matching
from support.log import commit, visit
site = Matching(load_config(sys.argv[1]))
"""
BUSY_DAYS = """
for first in range(1, 6000, 30):
    commit(site.store, *(event for n in range(first, first + 30) for event in visit(f"t{n}", n, n, n + 1)))
    while site.maintain(7000).more:
        pass
"""


@pytest.fixture
def volume(tmp_path):
    with small_volume(tmp_path / "volume", "3m") as volume:
        volume.config = tmp_path / "site.yaml"
        volume.config.write_text("{cameras: {}, data_dir: volume/data}")
        yield volume


def test_the_store_never_fills_its_own_volume(volume):
    done = volume.run(sys.executable, "-c", OPENING + BUSY_DAYS, volume.config)
    assert done.stderr == ""
    gap, *kept = map(json.loads, volume.passerby("events", volume.config).stdout.splitlines())
    assert gap["data"]["missed"] + len(kept) == 18_000
    assert len(kept) > 3_000
    assert int(volume.shell("df --output=avail -B1 . | tail -1")) > 500_000


def test_another_program_that_fills_the_volume_costs_the_store_nothing(volume):
    script = """
commit(site.store, *(event for n in range(1, 501) for event in visit(f"t{n}", n, n, n + 1)))
site.maintain(7000)
import os; os.system(f"cat /dev/zero > {site.config.data_dir}/../filler")
print(sum(site.maintain(7000).events_lost for _ in range(3)))
"""
    assert volume.run(sys.executable, "-c", OPENING + script, volume.config).stdout == "0\n"


def test_a_store_of_the_first_format_can_be_read_where_it_cannot_be_upgraded(volume):
    volume.shell(f"mkdir data && gunzip < '{Path(__file__).parent}/samples/1.db.gz' > data/passerby.db && {READ_ONLY}")
    assert len(json.loads(volume.passerby("visits", volume.config, "--format", "json").stdout)) == 6


@pytest.mark.parametrize("crashed", [False, True])
@pytest.mark.parametrize("trouble", ["read-only", "full"])
def test_a_store_that_cannot_be_written_can_be_read_and_backed_up(volume, tmp_path, trouble, crashed):
    with Store(tmp_path / "live", durable=False) as store:
        commit(store, *visit("a", 1, 0, 1))
        shutil.copytree(tmp_path / "live", tmp_path / "crashed", ignore=shutil.ignore_patterns("*-shm"))
    volume.shell(f"cp -r '{tmp_path / ('crashed' if crashed else 'live')}' data")
    if trouble == "full":
        volume.fill()
    else:
        volume.shell(READ_ONLY)
    shown = volume.passerby("visits", volume.config, "--format", "csv")
    assert (shown.stderr, len(shown.stdout.splitlines())) == ("", 2)
    assert volume.passerby("backup", volume.config, tmp_path / "copy.db").stderr == ""
    if crashed:
        refused = volume.passerby("erase", volume.config, 1)
        assert (refused.returncode, len(refused.stderr.splitlines())) == (2, 1)
        assert trouble in refused.stderr.lower()
