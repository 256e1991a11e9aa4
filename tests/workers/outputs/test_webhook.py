import socket
from functools import partial

import pytest
from pydantic import ValidationError

from passerby.messages import Event
from passerby_workers.config.load import parse_config
from passerby_workers.config.outputs import Webhook
from passerby_workers.outputs.webhook import deliver, signed_headers
from passerby_workers.store import erasure
from support.cameras import wait_for
from support.log import commit, visit
from support.receivers import Receiver


def posting(url, **settings):
    return partial(deliver, Webhook(url=url, secret="s3cret", **settings))


def test_the_signature_is_that_of_the_standard_webhooks_test_vector():
    key = Webhook(url="http://127.0.0.1/", secret="whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").signing_key
    headers = signed_headers(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}')
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_new_hook_gets_each_later_event_in_order_and_signed(store, running):
    commit(store, *visit("old", 1, 0, 1))
    with Receiver() as receiver, running(posting(receiver.url)):
        sent = commit(store, *visit("a", 2, 2, 3, camera="tür"))
        wait_for(lambda: receiver.events() == sent)
    for (headers, body), event in zip(receiver.taken, sent, strict=True):
        expected = signed_headers(b"s3cret", event["id"], int(headers["webhook-timestamp"]), body)
        assert {name: headers[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("status", "cause"), [(503, "503"), (401, "401"), (404, "404"), (307, "307"), (None, "in time")]
)
def test_an_event_that_is_not_taken_is_tried_again_until_it_is(store, running, status, cause):
    with Receiver() as receiver, running(posting(receiver.url, timeout=60 if status else 1)) as cursor:
        receiver.status = status
        sent = commit(store, *visit("a", 1, 0, 1))
        assert cause in wait_for(lambda: cursor.error)
        assert cursor.state()["backlog"] == len(sent)
        receiver.status = 200
        wait_for(lambda: cursor.state() == {"delivered": len(sent), "backlog": 0, "error": None})
        assert {event["id"] for event in receiver.events()} == {event["id"] for event in sent}


def test_someone_erased_during_an_outage_is_never_delivered(store, running):
    with Receiver() as receiver, running(posting(receiver.url)) as cursor:
        receiver.status = 503
        commit(store, *visit("a", 1, 0, 1))
        wait_for(lambda: cursor.error)
        with store.transaction():
            erasure.erase(store, 1, ["a"])
        attempts = receiver.attempts
        wait_for(lambda: receiver.attempts > attempts)
        receiver.status = 200
        wait_for(lambda: len(receiver.taken) == 3)
    assert {event["type"] for event in receiver.events()} == {"passerby.redacted"}


def test_a_filter_lets_its_families_and_erasures_through(store, running):
    with Receiver() as receiver, running(posting(receiver.url, events=["track"])):
        commit(store, *visit("a", 1, 0, 1), Event("identity.erased", 2, 9, {}))
        wait_for(lambda: len(receiver.taken) == 3)
    kinds = [event["type"].removeprefix("passerby.") for event in receiver.events()]
    assert kinds == ["track.started", "track.ended", "identity.erased"]


def test_events_go_only_where_the_config_says_and_with_no_other_login(store, running, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login somebody password else")
    with Receiver() as receiver, Receiver() as proxy:
        for name, value in {"NETRC": str(tmp_path / "netrc"), "http_proxy": proxy.url, "no_proxy": "other"}.items():
            monkeypatch.setenv(name, value)
        with running(posting(receiver.url)):
            commit(store, *visit("a", 1, 0, 1))
            [(headers, _), *_] = wait_for(lambda: receiver.taken + proxy.taken)
    assert proxy.attempts == 0
    assert "authorization" not in headers


def test_a_refusal_is_named_without_the_address(store, running):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with running(posting(f"http://user:marker@127.0.0.1:{closed.getsockname()[1]}/marker?key=marker")) as cursor:
            commit(store, *visit("a", 1, 0, 1))
            assert wait_for(lambda: cursor.error) == "Connection refused"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "example.org/marker"}, "http://"),
        ({"url": "http://host:marker/"}, "http://"),
        ({"secret": "whsec_marker!"}, "Base64"),
    ],
)
def test_an_unusable_hook_is_refused_without_quoting_it(settings, cause):
    with pytest.raises(ValidationError, match=cause) as refusal:
        Webhook(**{"url": "http://127.0.0.1/", "secret": "s"} | settings)
    assert "marker" not in str(refusal.value)


def test_a_command_that_only_looks_needs_none_of_the_outputs_variables(tmp_path):
    text = """
        cameras: {}
        web: {listen: "0.0.0.0:8480", token: "${T}"}
        mqtt: {url: "mqtt://${BROKER}:${BROKER_PORT}"}
        webhooks: {crm: {url: "${HOOK}", secret: "${HOOK_SECRET}", events: [Line]}}
    """
    assert parse_config(text, tmp_path / "site.yaml", to_run=False).webhooks["crm"].events == ("line",)
