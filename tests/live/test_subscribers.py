import signal
import subprocess
import sys
from contextlib import closing
from itertools import islice

import msgpack
import pytest
import zmq

from passerby.errors import InputError
from passerby_workers import subscribe
from passerby_workers.client import Subscription
from passerby_workers.config.sockets import Events
from passerby_workers.store import Store
from passerby_workers.transport.sockets import open_socket
from support.cameras import free_port
from support.feeding import WITHOUT_CAMERAS, feed_tracks
from support.log import commit, visit
from support.sites import Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), WITHOUT_CAMERAS) as site:
        yield site


def take(events, count):
    return list(islice(events, count))


def test_late_paused_and_resumed_subscribers_get_every_event_once_and_in_order(site):
    feed_tracks(site, 400)
    replay = site.status()["addresses"]["replay"]
    with closing(subscribe(replay)) as paused, closing(subscribe(site.path)) as leaving:
        early, before_leaving = take(paused, 3), take(leaving, 700)
        feed_tracks(site, 1500)
        assert early + take(paused, site.head() - 3) == site.events()
    with closing(subscribe(str(site.path), after=before_leaving[-1]["sequence"])) as resumed:
        assert before_leaving + take(resumed, site.head() - 700) == site.events()


def test_a_waiting_subscriber_outlasts_a_killed_site(site):
    head = site.head()
    with Subscription(site.path, head) as subscription:
        assert subscription.poll(0.2) == []
        site.stop(signal.SIGKILL)
        assert subscription.poll(0.2) == []
        site.start()
        feed_tracks(site, 1)
        assert subscription.poll(60) == site.events(after=head) != []


def test_a_plain_request_gets_the_next_events_or_an_empty_list(site):
    feed_tracks(site, 2)
    with open_socket(zmq.REQ) as socket:
        socket.connect(site.status()["addresses"]["replay"])
        for after in site.head() - 3, site.head(), 2**64 - 1:
            socket.send(msgpack.packb({"after": after}))
            assert msgpack.unpackb(socket.recv()) == site.events(after=after)


def test_a_sequence_goes_back_as_it_came_and_a_bad_request_is_answered(site):
    feed_tracks(site, 1)
    *_, before, last = site.events()
    with open_socket(zmq.REQ) as socket:
        socket.connect(site.status()["addresses"]["replay"])
        for request, cause in (b'{"after": 0}', "not msgpack"), (msgpack.packb({"after": -1}), "after is not"):
            socket.send(request)
            assert cause in msgpack.unpackb(socket.recv())["error"]
        for after in before["sequence"], float(before["sequence"]):
            socket.send(msgpack.packb({"after": after}))
            assert msgpack.unpackb(socket.recv()) == [last]


def test_a_stopped_site_gives_what_its_log_holds(tmp_path):
    (tmp_path / "site.yaml").write_text("cameras: {}")
    with Store(tmp_path / "data") as store:
        logged = commit(store, *visit("a", 1, 0, 1))
    with closing(subscribe(tmp_path / "site.yaml", after=1)) as events:
        assert take(events, 2) == logged[1:]


def test_a_client_that_asks_and_never_reads_holds_nobody_up(site):
    with open_socket(zmq.DEALER) as greedy, closing(subscribe(site.path, after=site.head())) as events:
        greedy.connect(site.status()["addresses"]["replay"])
        for _ in range(100):
            greedy.send(msgpack.packb({"after": 0}))
        feed_tracks(site, 1)
        assert [event["type"] for event in take(events, 2)] == ["passerby.track.started", "passerby.track.ended"]


def test_a_cursor_or_address_that_can_never_work_is_named(site):
    with pytest.raises(InputError, match="another store"):
        next(subscribe(site.path, after=10**9))
    with pytest.raises(InputError, match="not a replay socket"):
        next(subscribe(site.status()["addresses"]["publish"]))
    with pytest.raises(InputError, match="sequence number"):
        subscribe(site.path, after=-1)


def test_a_cursor_older_than_retention_gets_an_explicit_gap(tmp_path):
    with Site(tmp_path, WITHOUT_CAMERAS) as site:
        feed_tracks(site, 5)
        site.config["retention"] = {"events": "0.01s"}
        site.reload()
        site.wait_for_event("gap")
        gap = next(subscribe(site.path, after=4))
    assert (gap["type"], int(gap["sequence"]), gap["data"]) == ("passerby.gap", 10, {"missed": 6})


def test_beyond_loopback_a_config_without_keys_is_refused():
    with pytest.raises(ValueError, match="beyond loopback"):
        Events(publish="tcp://0.0.0.0:5580")
    assert Events(publish="tcp://127.0.0.1:5580", replay="tcp://[::1]:5581").secret_key is None


def test_curve_admits_only_the_allowed_keys(tmp_path):
    (public, secret), friend, stranger = ([key.decode() for key in zmq.curve_keypair()] for _ in range(3))
    ports = {"publish": free_port(), "replay": free_port()}
    events = {name: f"tcp://0.0.0.0:{port}" for name, port in ports.items()}
    keys = {"secret_key": "${SITE_KEY}", "allowed_keys": ["${FRIEND}"]}
    variables = {"SITE_KEY": secret, "FRIEND": friend[0]}
    replay = f"tcp://127.0.0.1:{ports['replay']}"

    def listener(pair):
        socket = open_socket(zmq.SUB)
        if pair:
            socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = map(str.encode, (public, *pair))
        socket.subscribe(b"")
        socket.connect(f"tcp://127.0.0.1:{ports['publish']}")
        return socket

    with Site(tmp_path, WITHOUT_CAMERAS | {"events": events | keys}, environment=variables) as site:
        with listener(stranger) as unknown, listener(None) as plain, listener(friend) as allowed:
            site.wait_for(lambda: feed_tracks(site, 1) or allowed.poll(100), "an announcement")
            assert next(subscribe(replay, server_key=public, secret_key=friend[1])) == site.events()[0]
            with pytest.raises(InputError, match="allowed_keys"):
                next(subscribe(replay, server_key=public, secret_key=stranger[1]))
            with pytest.raises(InputError, match="CURVE"):
                next(subscribe(replay))
            feed_tracks(site, 1)
            assert not unknown.poll(200)
            assert not plain.poll(0)
        assert secret not in site.output()


def test_the_client_and_the_supervisor_load_no_numerical_library():
    script = "import sys, passerby_workers.client, passerby_workers.cli.demo; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "openvino", "cv2", "av", "scipy"} & set(loaded)
