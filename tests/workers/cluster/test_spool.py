import shutil
from contextlib import closing
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from passerby.errors import InputError
from passerby.messages import Presence, Sighting, Signature, Tick, TrackEnded, TrackStarted
from passerby_workers.cluster.spool import FILE_NAME, Spool

BOX = (0.1, 0.2, 0.3, 0.8)
NUMBERS = count(1)


def signature(track, time=100.0):
    vector = np.random.default_rng(next(NUMBERS)).random(512, np.float32)
    return Signature("door", time, track, BOX, 1.0, "recipe", False, vector)


def add(spool, *messages):
    return spool.add([("tracker", next(NUMBERS), message) for message in messages])


def everything(spool):
    messages = []
    while more := spool.read(spool.backlog().oldest + len(messages)):
        messages += more
    return messages


def on_disk(folder, *signatures):
    held = b"".join(path.read_bytes() for path in folder.iterdir())
    return any(each.vector.tobytes()[at : at + 32] in held for each in signatures for at in (0, 1000, 2000))


@pytest.fixture
def spool(tmp_path):
    with closing(Spool(tmp_path, 1_000_000)) as opened:
        yield opened


def test_nothing_leaves_before_the_clock_is_measured_and_then_it_leaves_on_the_hubs(spool):
    add(spool, Tick(10.0))
    assert spool.read(1) == []
    spool.settle(0, 5.0)
    add(spool, Tick(11.0))
    spool.settle(0, 6.0)
    add(spool, Tick(12.0))
    assert spool.read(1) == [Tick(15.0), Tick(16.0), Tick(18.0)]


def test_messages_numbers_and_cursors_outlive_the_process(tmp_path, spool):
    spool.settle(0, 0.0)
    spool.add([("a", 7, Tick(1.0)), ("b", 3, Tick(2.0)), ("a", 8, Tick(3.0))])
    spool.settle(1, 0.0)
    spool.close()
    with closing(Spool(tmp_path, 1_000_000)) as again:
        assert (again.id, again.cursors) == (spool.id, {"a": 8, "b": 3})
        assert again.read(2) == [Tick(2.0), Tick(3.0)]
        again.settle(3, 0.0)
        assert again.backlog()[:2] == (4, 0)


def test_a_spool_from_a_backup_numbers_on_above_what_the_hub_has(tmp_path, spool):
    spool.settle(0, 0.0)
    add(spool, Tick(1.0), Tick(2.0))
    spool.wipe()
    (tmp_path / "restored").mkdir()
    shutil.copy(tmp_path / FILE_NAME, tmp_path / "restored")
    with closing(Spool(tmp_path / "restored", 1_000_000)) as restored:
        add(restored, Tick(90.0), Tick(91.0))
        restored.settle(3, 0.0)
        add(restored, Tick(92.0))
        assert restored.read(4) == [Tick(90.0), Tick(91.0), Tick(92.0)]


def test_as_it_fills_it_gives_up_signatures_and_then_refuses_without_storing(tmp_path, spool):
    spool.settle(0, 0.0)
    started = [TrackStarted("door", 100.0, f"track-{number}", BOX) for number in range(50)]
    batches = 0
    while add(spool, *started, *(signature("a") for _ in range(10))):
        batches, cursors = batches + 1, spool.cursors
    spool.wipe()
    kept = everything(spool)
    assert [each for each in kept if isinstance(each, TrackStarted)] == started * batches
    assert 0 < spool.signatures_refused == 60 * batches - len(kept)
    assert spool.cursors == cursors
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1_100_000

    spool.settle(len(kept), 0.0)
    spool.wipe()
    assert add(spool, *started)
    assert (tmp_path / FILE_NAME).stat().st_size < 100_000


def test_what_the_hub_has_committed_leaves_the_disk(tmp_path, spool):
    spool.settle(0, 0.0)
    signatures = [signature("a") for _ in range(60)]
    for each in signatures:
        add(spool, Tick(1.0), each)
    assert on_disk(tmp_path, signatures[0])
    spool.settle(118, 0.0)
    spool.wipe()
    assert not on_disk(tmp_path, *signatures[:59])


def test_an_erased_track_leaves_the_disk_and_stays_out_while_others_keep_their_numbers(tmp_path, spool):
    spool.settle(0, 0.0)
    theirs, another = signature("run-1"), signature("run-12")
    both = Presence("door", 100.0, (Sighting("run-1", BOX, 1.0, False), Sighting("run-12", BOX, 1.0, False)))
    add(spool, theirs, both, another)
    spool.erase({"run-1": "2027-01-01T00:00:00Z"}, 100.0)
    assert not on_disk(tmp_path, theirs)
    spool.close()
    with closing(Spool(tmp_path, 1_000_000)) as again:
        add(again, signature("run-1"), TrackEnded("door", 101.0, "run-1", BOX, "left"))
        again.settle(0, 0.0)
        blank, presence, kept = again.read(1)
        assert (blank, presence, kept.track) == (Tick(100.0), replace(both, targets=both.targets[1:]), "run-12")
        assert again.erased_until == "2027-01-01T00:00:00Z"


def test_signatures_expire_before_tracks(tmp_path, spool):
    spool.settle(0, 0.0)
    old, started, new = signature("a", 10.0), TrackStarted("door", 10.0, "a", BOX), signature("a", 30.0)
    add(spool, Tick(1.0), started, old, new)
    assert spool.expire(signatures_before=20.0, everything_before=5.0) == 2
    spool.wipe()
    assert spool.read(2)[:2] == [started, Tick(10.0)]
    assert (on_disk(tmp_path, old), on_disk(tmp_path, new)) == (False, True)
    spool.expire(50.0, 50.0)
    assert spool.backlog()[:2] == (5, 0)


def test_a_damaged_spool_is_named_and_left(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match=r"spool\.db is damaged"):
        Spool(tmp_path, 1_000_000)
    assert (tmp_path / FILE_NAME).read_bytes() == b"not a database" * 100
