import csv
from contextlib import ExitStack
from itertools import islice

import pytest

from passerby.messages import Event
from passerby_workers.store import Store
from passerby_workers.web.routes.reports import error_rate_bound
from support.log import commit, happened, visit
from support.web import AWKWARD_NAMES, client, messages, serving


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, durable=False) as store:
        yield store


@pytest.fixture
def api(tmp_path):
    with serving(tmp_path) as address, client(address) as api:
        yield api


def many(count):
    return (event for number in range(1, count + 1) for event in visit(f"t{number}", number, number, number + 1))


def test_paging_by_cursor_gives_every_event_once(store, api):
    sent, got = commit(store, *many(10)), []
    while page := api.get("/api/events", params={"after": got[-1]["sequence"] if got else 0, "limit": 7}).json():
        got += page
    assert got == sent
    assert api.get("/api/events/head").json() == {"head": 30}


def test_a_stream_resumes_after_the_last_id_and_goes_on_live(store, api):
    sent = commit(store, *many(200))
    with api.stream("GET", "/api/events/stream?after=0", headers={"Last-Event-ID": "5"}) as response:
        stream = messages(response)
        assert list(islice(stream, 595)) == sent[5:]
        assert commit(store, *visit("late", 999, 500, 501)) == list(islice(stream, 3))


def test_a_stream_without_a_cursor_starts_now_and_says_where_that_is(store, api):
    commit(store, *many(2))
    with api.stream("GET", "/api/events/stream") as response:
        commit(store, *many(1))
        ids = (line for line in response.iter_lines() if line.startswith("id: "))
        assert list(islice(ids, 2)) == ["id: 6", "id: 7"]


def test_stalled_streams_hold_up_nobody_and_lose_nothing(store, api):
    padded = [Event("camera.offline", 0, None, {"camera": "door", "reason": "x" * 20_000})] * 500
    sent = commit(store, *padded)
    with ExitStack() as stack:
        stalled = [stack.enter_context(api.stream("GET", "/api/events/stream?after=0")) for _ in range(4)]
        with api.stream("GET", "/api/events/stream?after=500") as prompt:
            assert commit(store, *many(1)) == list(islice(messages(prompt), 3))
        assert list(islice(messages(stalled[0]), 500)) == sent


def test_names_stay_text_in_the_csv(store, api):
    for number, name in enumerate(AWKWARD_NAMES, 1):
        commit(store, *visit(f"t{number}", number, number, number + 1, camera=name))
    response = api.get("/api/visits.csv")
    assert response.headers["content-type"].startswith("text/csv")
    cameras = [row["camera"] for row in csv.DictReader(response.text.splitlines())]
    assert cameras == [AWKWARD_NAMES[0], "'=1+1", "a/#/+"]
    assert [each["identity"] for each in api.get("/api/visits", params={"camera": "a/#/+"}).json()] == [3]


def test_visits_are_chosen_by_period(store, api):
    commit(store, *visit("a", 1, 10, 20), *visit("b", 2, 100, 110), *visit("c", 3, 200, 210))
    period = {"since": "1970-01-01T00:01:00Z", "until": "1970-01-01T01:03:00+01:00"}
    assert [each["track"] for each in api.get("/api/visits", params=period).json()] == ["b"]


def test_a_journey_holds_its_links_and_a_merged_number_leads_to_it(store, api):
    commit(store, *visit("a", 1, 0, 5), *visit("b", 1, 7, 9, "hall", ("door", "a")), *visit("c", 2, 20, None))
    commit(store, happened("identity.merged", 21, "c", 1, merged="2"), *visit("d", 3, 30, 31))
    journey = api.get("/api/identities/2").json()
    assert (journey["identity"], journey["merged"]) == (1, [2])
    assert [each["track"] for each in journey["visits"]] == ["a", "b", "c"]
    assert journey["visits"][1]["link"]["data"]["from"] == {"camera": "door", "track": "a"}
    assert [each["identity"] for each in api.get("/api/identities").json()] == [3, 1]
    assert [each["identity"] for each in api.get("/api/identities?present=true").json()] == [1]


def test_counts_add_up_by_step(store, api):
    commit(store, *(happened("zone.left", time, "a", zone="till", dwell_s=4) for time in (10, 70, 130)))
    period = {"since": "1970-01-01T00:00Z", "until": "1970-01-01T01:00Z", "step_s": 120}
    assert [(each["total"], each["seconds"]) for each in api.get("/api/counts", params=period).json()] == [
        (2, 8),
        (1, 4),
    ]


def test_the_bound_on_an_error_rate_is_wilsons():
    assert error_rate_bound(0, 10) == pytest.approx(0.2775, abs=1e-4)
    assert error_rate_bound(5, 10) == pytest.approx(0.7634, abs=1e-4)
    assert error_rate_bound(3, 3) == pytest.approx(1)


def test_bad_questions_get_one_line_that_names_the_cause(api):
    for path, status, cause in [
        ("events?after=-1", 422, "after"),
        (f"events?after={10**30}", 422, "after"),
        ("events?after=5", 400, "the log ends at 0"),
        ("events/stream?after=5", 400, "the log ends at 0"),
        ("visits.csv?since=teatime", 400, "not a time"),
        ("visits.csv?since=1h&until=2h", 400, "not before"),
        ("counts?since=300d&step_s=60", 400, "steps"),
        ("identities/77", 404, "77"),
        ("thumbnail?track=none", 404, "thumbnail"),
        ("snapshot?camera=none", 404, "none"),
        ("status", 503, "no site is running"),
    ]:
        response = api.get(f"/api/{path}")
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), path
