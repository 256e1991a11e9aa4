from collections import Counter
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.messages import Event, Record
from passerby_workers.store import Reader, Store, reader
from passerby_workers.store.spreadsheet import visits_csv
from support.log import commit, happened, visit


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def test_sequences_count_from_one_across_restarts(tmp_path):
    with Store(tmp_path) as store:
        announced = commit(store, *visit("a", 1, 0, 5))
    with Store(tmp_path) as store:
        announced += commit(store, *visit("b", 2, 6, 9))
    with Reader(tmp_path) as log:
        assert log.events() == announced
        assert [int(event["sequence"]) for event in announced] == [1, 2, 3, 4, 5, 6]
        assert log.events(after=4, limit=1) == [announced[4]]
        assert log.events(after=10**30) == []


def test_a_reader_may_start_before_the_store_exists(tmp_path):
    with Reader(tmp_path / "data") as log:
        assert (log.events(), list(log.visits()), log.head) == ([], [], 0)
        with Store(tmp_path / "data") as store:
            commit(store, *visit("a", 1, 0, 5))
        assert log.head == 3


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(ValueError, match="JSON"), store.transaction():
        store.write([Record("kind", "key", {"n": 1}), *visit("a", 1, 0, 5)], 0)
        store.advance("link", {"tracker": 7})
        store.write([happened("track.started", 6, "b", score=float("nan"))], 0)
    assert (store.head, list(store.records()), store.cursors("link"), list(store.visits())) == (0, [], {}, [])
    assert commit(store, *visit("c", 1, 7, 8))[0]["sequence"] == "00000000000000000001"


def test_records_keep_their_last_value(store):
    commit(store, Record("a", "1", {"v": b"\0"}), Record("a", "2", {"v": 1}), Record("a", "1", {"v": b"\1"}))
    commit(store, Record("a", "2", None))
    assert list(store.records()) == [Record("a", "1", {"v": b"\1"})]


def test_an_old_id_keeps_resolving_through_merges(store):
    commit(store, *visit("a", 1, 0, 1), *visit("b", 2, 2, 3), *visit("c", 3, 4, 5))
    commit(store, Event("identity.merged", 6, 2, {"merged": "3"}), Event("identity.merged", 7, 1, {"merged": "2"}))
    assert [(each.track, each.identity) for each in store.visits(identity=3)] == [("a", 1), ("b", 1), ("c", 1)]


@pytest.mark.parametrize("ended_first", [False, True])
def test_a_split_cuts_a_visit_in_two(store, ended_first):
    late = [happened("identity.split", 4, "a", 2, previous="1"), happened("track.ended", 10, "a")]
    commit(store, *visit("a", 1, 0, None), *(reversed(late) if ended_first else late))
    assert [(part.identity, part.duration_s) for part in store.parts("a")] == [(1, 4), (2, 6)]


def test_a_split_from_the_start_moves_the_whole_visit(store):
    commit(store, *visit("a", 1, 3, 10), happened("identity.split", 3, "a", 2, previous="1"))
    assert [(part.identity, part.duration_s) for part in store.parts("a")] == [(2, 7)]


def test_a_split_in_an_earlier_part_replaces_the_later_ones(store):
    commit(store, *visit("a", 1, 0, 10), happened("identity.split", 4, "a", 2), happened("identity.split", 7, "a", 3))
    commit(store, happened("identity.split", 4.0004, "a", None))
    assert [(part.identity, part.duration_s) for part in store.parts("a")] == [(1, 4), (None, 6)]


def test_a_clock_stepped_back_does_not_shorten_a_stay(store):
    commit(store, *visit("a", 1, 100, None))
    with store.transaction():
        store.write([happened("track.ended", 105, "a")], utc_offset_s=-60)
    assert store.parts("a")[0].duration_s == 5


stays = st.lists(st.tuples(st.integers(0, 50), st.none() | st.integers(0, 50)), max_size=12)


@given(stays, st.integers(0, 100), st.integers(1, 40))
def test_a_period_finds_exactly_the_visits_that_overlap_it(stays, since, length):
    with (
        TemporaryDirectory() as folder,
        Store(Path(folder), durable=False) as store,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(reader, "VISITS_PER_QUERY", 3)
        for track, (start, stay) in enumerate(stays):
            commit(store, *visit(str(track), None, start, None if stay is None else start + stay))
        assert [each.track for each in store.visits(at(since), at(since + length))] == [
            track
            for start, track, stay in sorted((start, str(n), stay) for n, (start, stay) in enumerate(stays))
            if start < since + length and (stay is None or start + stay >= since)
        ]


@pytest.mark.parametrize("step_s", [300, 3600])
def test_zones_and_lines_are_counted(store, step_s):
    commit(
        store,
        *visit("a", 1, 0, None),
        *visit("b", 2, 0, None),
        happened("zone.entered", 1, "a", zone="till"),
        happened("zone.entered", 2, "b", zone="till"),
        happened("zone.left", 61, "a", zone="till", dwell_s=60),
        happened("line.crossed", 70, "a", line="exit", direction="out"),
    )
    assert store.occupancy() == {("door", "till"): 1}
    counted = {(each.type, each.place): each[-2:] for each in store.tallies(at(0), at(3600), step_s)}
    assert counted["zone.entered", "till"] == (2, 0)
    assert counted["zone.left", "till"] == (1, 60)
    assert counted["line.crossed", "exit"] == (1, 0)


def test_counts_hold_exactly_the_period_in_steps_from_its_start(store):
    times = range(7, 30_000, 97)
    commit(store, *(happened("line.crossed", time, "a", line="exit", direction="out") for time in times))
    for since, until, step_s in product((0, 1800, 3660), (3720, 7200, 27_000), (60, 1500, 3600, 10_800, 86_400)):
        steps = Counter(time - (time - since) % step_s for time in times if since <= time < until)
        counted = store.tallies(at(since), at(until), step_s)
        assert {datetime.fromisoformat(each.start).timestamp(): each.total for each in counted} == steps


def test_a_journey_carries_the_reason_for_each_link(store):
    commit(store, *visit("a", 1, 0, 3), *visit("b", 1, 5, None, "hall", came_from=("door", "a")))
    first, second = store.journey(1)
    assert (first["link"]["type"], second["link"]["data"]["from"]["camera"]) == ("passerby.identity.new", "door")
    [summary] = store.identities()
    assert (summary["cameras"], summary["present"], summary["track"]) == (["door", "hall"], True, "b")


def test_a_name_like_a_formula_stays_text_in_csv(store):
    commit(store, *visit("=1+1-1", 1, 0, 2, camera="=1+1"))
    assert "".join(visits_csv(store.visits())).splitlines() == [
        "identity,camera,start,end,duration_s,track",
        "1,'=1+1,1970-01-01T00:00:00.000Z,1970-01-01T00:00:02.000Z,2.0,'=1+1-1",
    ]
