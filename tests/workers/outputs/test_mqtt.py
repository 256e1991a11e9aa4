import json
import re
import socket
import subprocess
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.messages import Event
from passerby_workers.config.model import Config
from passerby_workers.outputs.mqtt import Publisher
from passerby_workers.outputs.topics import level
from support.brokers import certify, lone_broker
from support.cameras import free_port, wait_for
from support.log import commit, happened, visit
from support.needs import program
from support.receivers import Broker, without_repeats
from support.web import AWKWARD_NAMES

SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]


def site(url, cameras=("door",), zones=("till",), **mqtt):
    camera = {"url": "demo://hall", "zones": dict.fromkeys(zones, SQUARE)}
    return Config(cameras=dict.fromkeys(cameras, camera), mqtt={"url": url, **mqtt})


def publishing(config):
    return Publisher(config, config.mqtt).deliver


@given(st.text(min_size=1))
def test_any_name_is_one_topic_level_that_decodes_to_itself(name):
    assert not set(level(name)) & set("/+#\0")
    assert unquote(level(name)) == name


def test_events_states_and_discovery_arrive_with_awkward_names_as_text(tmp_path, store, running):
    with Broker(tmp_path) as broker, broker.listener() as heard:
        with running(publishing(site(broker.url, AWKWARD_NAMES, AWKWARD_NAMES))):
            sent = commit(
                store,
                Event("camera.online", 0, None, {"camera": "a/#/+"}),
                *visit("a", 1, 1, None, camera="a/#/+"),
                happened("zone.entered", 2, "a", 1, "a/#/+", zone="=1+1"),
            )
            wait_for(lambda: heard.events() == sent)
            states = heard.states()
        wait_for(lambda: heard.states()["passerby/status"] == "offline")

    camera = "passerby/cameras/a%2F%23%2F%2B"
    assert {message.qos for message in heard} == {1}
    assert "passerby/events/zone/entered/a%2F%23%2F%2B" in {message.topic for message in heard}
    assert (states["passerby/status"], states[f"{camera}/state"], states[f"{camera}/occupancy"]) == (
        "online",
        "online",
        "1",
    )
    assert states[f"{camera}/zones/%3D1%2B1/occupancy"] == "1"
    assert states[f"passerby/cameras/{level(AWKWARD_NAMES[0])}/state"] == "offline"

    entities = {topic: json.loads(text) for topic, text in states.items() if topic.startswith("homeassistant/")}
    assert len({entity["unique_id"] for entity in entities.values()}) == 3 * (1 + 2 * 4)
    assert {entity["device"]["name"] for entity in entities.values()} == set(AWKWARD_NAMES)
    for topic, entity in entities.items():
        assert re.fullmatch(r"homeassistant/(binary_)?sensor/[\w-]+/[\w-]+/config", topic, re.ASCII)
        assert {entity["state_topic"], *(each["topic"] for each in entity["availability"])} <= states.keys()


def test_what_a_removed_camera_left_behind_is_withdrawn_even_from_an_earlier_run(tmp_path, running):
    with Broker(tmp_path) as broker, broker.listener() as heard:

        def cameras_named():
            return {name for name in ("door", "hall", "yard") if name in str(heard.states())}

        with running(publishing(site(broker.url, ["door", "hall", "yard"]))):
            wait_for(lambda: "passerby/status" in heard.states())
        config = site(broker.url, ["door", "hall"])
        publisher = Publisher(config, config.mqtt)
        with running(publisher.deliver):
            wait_for(lambda: cameras_named() == {"door", "hall"})
            publisher.config = site(broker.url, ["door"])
            wait_for(lambda: cameras_named() == {"door"})


def test_nothing_is_lost_while_the_broker_is_down(tmp_path, store, running):
    with Broker(tmp_path) as broker, broker.listener() as heard, running(publishing(site(broker.url))) as cursor:
        sent = commit(store, *visit("a", 1, 0, 1))
        wait_for(lambda: heard.events() == sent)
        broker.stop()
        sent += commit(store, *(event for number in range(2, 200) for event in visit(f"t{number}", number, 2, 3)))
        wait_for(lambda: cursor.error)
        broker.start()
        wait_for(lambda: without_repeats(heard.events()) == sent)
        wait_for(lambda: cursor.state() == {"delivered": len(sent), "backlog": 0, "error": None})


def test_a_broker_that_speaks_only_version_3_is_used(tmp_path, store, running):
    port = free_port()
    broker = lone_broker(tmp_path / "nats", server_name="test", mqtt={"listen": f"127.0.0.1:{port}"})
    with broker, running(publishing(site(f"mqtt://127.0.0.1:{port}", ["front door", *AWKWARD_NAMES]))) as cursor:
        commit(store, *visit("a", 1, 0, 1))
        wait_for(lambda: cursor.state()["delivered"] == 3)


def test_a_server_that_is_no_broker_is_an_error_and_no_crash(running):
    server = socket.create_server(("127.0.0.1", 0))
    url = f"mqtt://127.0.0.1:{server.getsockname()[1]}"
    with running(publishing(site(url))) as cursor, server, server.accept()[0] as link:
        link.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n" * 10)
        assert wait_for(lambda: cursor.error)


@pytest.fixture
def guarded(tmp_path):
    """A broker that wants TLS and a password, and takes only topics under `passerby`."""
    tls = certify(tmp_path / "tls", "127.0.0.1")
    passwords, rules = tmp_path / "passwords", tmp_path / "rules"
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", passwords, "site", "p@ss/wörd"], check=True)
    rules.write_text("user site\ntopic readwrite passerby/#\n")
    files = {"certfile": tls / "tls.crt", "keyfile": tls / "tls.key", "password_file": passwords, "acl_file": rules}
    with Broker(tmp_path, *(f"{name} {path}" for name, path in files.items())) as broker:
        url = f"mqtts://127.0.0.1:{broker.guarded_port}"
        yield broker, {"url": url, "username": "site", "password": "p@ss/wörd", "ca_file": tls / "ca.crt"}


def test_tls_and_a_password_work_and_a_ban_on_discovery_holds_no_event_back(guarded, store, running):
    broker, settings = guarded
    with broker.listener() as heard, running(publishing(site(**settings))):
        sent = commit(store, *visit("a", 1, 0, 1))
        wait_for(lambda: heard.events() == sent)


# After a failed handshake, paho leaves its socket for the garbage collector to close.
@pytest.mark.filterwarnings("ignore:unclosed <ssl.SSLSocket:ResourceWarning")
@pytest.mark.parametrize(
    ("change", "cause"),
    [({"ca_file": None}, "certificate"), ({"password": "no"}, "Not authorized"), ({"topic": "x"}, "Not authorized")],
)
def test_a_refusal_is_named_and_the_cursor_stays(guarded, store, running, change, cause):
    with running(publishing(site(**guarded[1] | change))) as cursor:
        commit(store, *visit("a", 1, 0, 1))
        assert cause in wait_for(lambda: cursor.error)
        assert cursor.state()["delivered"] == 0
