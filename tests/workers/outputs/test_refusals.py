"""What follows a webhook's answer, when that is not 2xx."""

import json
import math
from functools import partial

import pytest

from passerby.messages import Event
from passerby_workers.config.outputs import Webhook
from passerby_workers.config.retention import DAY_S
from passerby_workers.outputs import webhook
from passerby_workers.outputs.cursor import Cursor
from passerby_workers.store import erasure
from support.cameras import wait_for
from support.command import passerby
from support.log import commit, visit
from support.receivers import Receiver


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def posting(receiver, running):
    return partial(running, partial(webhook.deliver, Webhook(url=receiver.url, secret="s")))


@pytest.fixture
def resend(tmp_path):
    (tmp_path / "site.yaml").write_text("cameras: {}\nwebhooks: {crm: {url: '${UNSET_URL}', secret: s}}")
    return partial(passerby, "resend", tmp_path / "site.yaml")


def set_aside(receiver, posting, store, *events):
    """Refuses these, and is then mended."""
    receiver.status = 400
    with posting() as cursor:
        sent = commit(store, *events)
        wait_for(lambda: cursor.state()["delivered"] == store.head)
    receiver.status = 204
    return sent


def forget(store, until):
    with store.transaction():
        store.db.execute("DELETE FROM events WHERE sequence <= ?", (until,))


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_refused_event_is_counted_and_holds_up_no_other(store, receiver, posting, status):
    receiver.refused = {"identity.new": status}
    with posting() as cursor:
        started, _, ended, erased = commit(store, *visit("a", 1, 0, 1), Event("identity.erased", 2, 9, {}))
        wait_for(lambda: receiver.events() == [started, ended, erased], "the later events", timeout_s=20)
    assert (cursor.refusals, cursor.set_aside, cursor.error) == (1, 1, None)


def test_an_erasure_is_never_set_aside(store, receiver, posting):
    receiver.refused = {"identity.erased": 400}
    with posting() as cursor:
        sent = commit(store, Event("identity.erased", 2, 9, {}), *visit("a", 1, 3, 4))
        wait_for(lambda: receiver.attempts > 1)
        assert "400" in cursor.error
        receiver.refused = {}
        wait_for(lambda: receiver.events() == sent)


def test_refused_events_are_listed_and_sent_again_only_when_asked(store, receiver, posting, resend):
    refused = set_aside(receiver, posting, store, *visit("a", 1, 0, 1))
    listed = [json.loads(line) for line in resend("--list").stdout.splitlines()]
    assert listed == [{"webhook": "crm", "status": 400, "event": event} for event in refused]
    with posting() as cursor:
        later = commit(store, *visit("b", 2, 2, 3))
        wait_for(lambda: receiver.events() == later)
    assert cursor.set_aside == 3

    assert "crm: 3 events to send again at the site's next start" in resend("crm").stderr
    receiver.refused = {"track.ended": 422}
    with posting() as cursor:
        wait_for(lambda: cursor.refusals)
    assert receiver.events() == later + refused[:2]
    assert json.loads(resend("--list").stdout) == {"webhook": "crm", "status": 422, "event": refused[2]}
    assert "did you mean 'crm'" in resend("crn").stderr


def test_erasure_and_retention_reach_events_that_are_set_aside(store, receiver, posting, resend):
    set_aside(receiver, posting, store, *visit("old", 1, 0, 1), *visit("erased", 2, 2, 3))
    forget(store, until=3)
    with store.transaction():
        erasure.erase(store, 2)
    assert "3 events" in resend().stderr
    with posting():
        wait_for(lambda: len(receiver.taken) == 3)
    assert {event["type"] for event in receiver.events()} == {"passerby.redacted"}
    assert b"erased" not in store.path.with_name("set-aside.db").read_bytes()


def test_a_refused_gap_can_be_sent_again(store, receiver, posting, resend):
    with store.transaction():
        store.advance("output", {"webhook:crm": 0})
    commit(store, *visit("old", 1, 0, 1))
    forget(store, until=3)
    set_aside(receiver, posting, store)
    assert json.loads(resend("--list").stdout)["event"]["data"] == {"missed": 3}


def test_an_event_that_cannot_be_set_aside_is_not_passed_over(store, receiver, posting):
    store.path.with_name("set-aside.db").write_text("not a database" * 100)
    receiver.status = 400
    with posting() as cursor:
        sent = commit(store, *visit("a", 1, 0, 1))
        wait_for(lambda: receiver.attempts > 1)
        assert "set-aside.db" in cursor.error
        receiver.status = 204
        wait_for(lambda: receiver.events() == sent)


@pytest.mark.parametrize(
    ("status", "header", "wait_s"),
    [(429, "120", 120), (503, "7", 7), (413, "30", 30), (429, "9" * 400, DAY_S), (503, "soon", 0), (410, "", math.inf)],
    ids=lambda value: str(value)[:8],
)
def test_the_receiver_says_how_long_to_wait(store, receiver, posting, monkeypatch, status, header, wait_s):
    waits = []
    monkeypatch.setattr(Cursor, "failed", lambda cursor, _, wait_s=0: (waits.append(wait_s), cursor.stopping.set()))
    receiver.status, receiver.headers = status, {"Retry-After": header}
    with posting():
        commit(store, *visit("a", 1, 0, 1))
        assert wait_for(lambda: waits) == [wait_s]


@pytest.mark.parametrize(
    ("header", "wait_s"),
    [
        ("Sun, 06 Nov 1994 08:49:37 GMT", 77),
        ("Sunday, 06-Nov-94 08:49:37 GMT", 77),
        ("Sun Nov  6 08:49:37 1994", 77),
        ("Sat, 05 Nov 1994 08:49:37 GMT", 0),
        ("Sun, 06 Nov 99999 08:49:37 GMT", 0),
        ("-5", 0),
    ],
)
def test_retry_after_may_be_a_date_in_any_of_http_s_forms(header, wait_s):
    assert webhook.retry_after_s(header, now_s=784_111_700) == wait_s


def test_a_receiver_that_is_gone_gets_nothing_until_it_is_resumed_and_then_all(store, receiver, posting):
    receiver.status = 410
    with posting() as cursor:
        sent = commit(store, *visit("a", 1, 0, 1))
        assert "410" in wait_for(lambda: cursor.error)
        for number in 2, 3:
            sent += commit(store, *visit(f"b{number}", number, 2, 3))
            wait_for(lambda: cursor.state()["backlog"] == store.head)
        assert receiver.attempts == 1
        receiver.status = 204
        cursor.resending.set()
        wait_for(lambda: receiver.events() == sent)
