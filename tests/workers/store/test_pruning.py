import numpy as np

from passerby.messages import Signature
from passerby_workers.config.retention import DAY_S, Retention
from passerby_workers.store.pruning import prune
from support.log import BOX, commit, visit


def prune_fully(store, now, retention=None, outputs=()):
    passes = [prune(store, retention or Retention(), now, outputs)]
    while passes[-1].more:
        passes.append(prune(store, retention or Retention(), now, outputs))
    return passes


def fill(store, days):
    for day in range(1, days + 1):
        commit(store, *visit(f"day-{day}", day, day * DAY_S, day * DAY_S + 5))


def test_old_events_go_and_an_old_cursor_is_told_of_the_gap(store):
    fill(store, 40)
    prune_fully(store, 40.5 * DAY_S)
    gap, first, *_ = store.events(after=2)
    assert (gap["type"], gap["data"], int(gap["sequence"])) == ("passerby.gap", {"missed": 28}, 30)
    assert (int(first["sequence"]), first["data"]["track"]) == (31, "day-11")
    assert store.events(after=30)[0] == first
    assert [each.identity for each in store.visits()] == list(range(11, 41))


def test_sequences_carry_on_after_everything_has_expired(store):
    fill(store, 2)
    prune_fully(store, 100 * DAY_S)
    assert [event["data"] for event in store.events()] == [{"missed": 6}]
    assert int(commit(store, *visit("new", 3, 100 * DAY_S, None))[0]["sequence"]) == 7


def test_undelivered_events_outlive_their_age(store):
    fill(store, 5)
    prune_fully(store, 50 * DAY_S, outputs=["mqtt"])
    assert len(store.events()) == 15
    with store.transaction():
        store.advance("output", {"mqtt": 9, "webhook:removed": 1})
    prune_fully(store, 50 * DAY_S, outputs=["mqtt"])
    assert [int(event["sequence"]) for event in store.events()] == list(range(9, 16))


def test_an_output_that_is_stuck_holds_events_for_twice_their_time_and_then_gets_a_gap(store):
    fill(store, 5)
    passes = prune_fully(store, 62.5 * DAY_S, outputs=["mqtt"])
    assert store.events()[0]["data"] == {"missed": 6}
    assert sum(each.undelivered for each in passes) == 6


def test_thumbnails_go_after_a_day(store):
    commit(store, *visit("a", 1, 10, 20))
    with store.transaction():
        store.note_input([Signature("door", 15, "a", BOX, 1, "r", False, np.zeros(2), b"jpeg")])
    prune_fully(store, DAY_S)
    assert store.thumbnail("a") == b"jpeg"
    prune_fully(store, DAY_S + 16)
    assert (store.thumbnail("a"), len(store.parts("a"))) == (None, 1)


def test_the_size_cap_takes_the_oldest_and_counts_them(store):
    commit(store, *(event for n in range(1, 6001) for event in visit(f"track-{n}", n, n, n + 1)))
    passes = prune_fully(store, 7000, Retention(size="1MB"), outputs=["mqtt"])
    gap, *kept = store.events(limit=20_000)
    assert sum(each.events_lost for each in passes) == gap["data"]["missed"] == 18_000 - len(kept)
    assert len(kept) > 2_000
    assert sum(each.stat().st_size for each in store.path.parent.iterdir()) <= 1_000_000
