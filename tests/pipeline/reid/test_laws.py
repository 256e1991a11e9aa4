"""What holds however badly the tracker behaves, and whenever the matcher is killed or overruled."""

import contextlib
import itertools
import math

from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.errors import InputError
from passerby.messages import Tick
from support.matching import Site, Stay, film

halves = st.integers(0, 60).map(lambda halves: halves / 2)
people = st.integers(1, 4)
stays = st.lists(
    st.builds(
        Stay,
        people | st.none(),
        st.sampled_from("abc"),
        halves,
        seconds=st.integers(0, 10),
        left=st.sampled_from([0.1, 0.15, 0.5, 0.8]),
        speed=st.sampled_from([0, 0.05, -0.05]),
        slide=st.none() | st.tuples(halves, people | st.none()),
        quality=st.sampled_from([1, 1, 0.4]),
        grey=st.sampled_from([False, False, False, True]),
    ),
    min_size=6,
    max_size=16,
    unique_by=lambda stay: stay.track,
)
meddling = st.dictionaries(
    st.integers(0, 200), st.tuples(st.sampled_from(["restart", "merge", "split"]), people, people), max_size=8
)


def lived_through(stays, meddling, **options):
    site = Site(**options)
    for step, message in enumerate([*film(*stays), Tick(45), Tick(200)]):
        site.send(message)
        action, a, b = meddling.get(step, (None, 0, 0))
        with contextlib.suppress(InputError):
            if action == "restart":
                site.restart()
            elif action == "merge":
                site.take(site.stage.merge(a, b))
            elif action == "split" and (rows := site.rows.get(stays[a].track)):
                site.split(stays[a].track, b % len(rows))
    return site


@settings(max_examples=120)
@given(stays, meddling)
def test_a_listener_ends_with_our_table_and_nobody_is_twice_in_one_view(stays, meddling):
    site = lived_through(stays, meddling, links=[{"between": ("a", "c"), "min_travel": 5}])

    ours = {}
    for part in sorted(site.parts(), key=lambda part: part["start"]):
        ours.setdefault(part["track"], []).append([part["start"], part["identity"]])
    assert site.rows == ours
    assert site.ends.keys() == site.rows.keys() == {stay.track for stay in stays}

    spans = [
        (site.cameras[track], identity, start, min(math.nextafter(until, 0), site.ends[track]))
        for track, rows in site.rows.items()
        for (start, identity), (until, _) in itertools.pairwise([*rows, (math.inf, None)])
        if identity
    ]
    for a, b in itertools.combinations(spans, 2):
        assert a[:2] != b[:2] or a[3] < b[2] or b[3] < a[2]
    numbers = [event.identity for event in site.told("identity.new")]
    assert numbers == sorted(set(numbers))
    assert all(event.data["transit_s"] >= 0 for event in site.told("identity.moved"))


@given(stays, meddling)
def test_under_tight_limits_every_start_still_ends_and_the_gallery_empties(stays, meddling):
    site = lived_through(stays, meddling, retention_s=6, remember=3)
    assert site.ends.keys() == site.rows.keys()
    assert site.stage.size == 0
    assert not [kind for kind, _ in site.records if kind in ("part", "track", "ended")]


@settings(max_examples=15)
@given(stays)
def test_the_same_input_gives_the_same_events(stays):
    assert lived_through(stays, {}).events == lived_through(stays, {}).events
