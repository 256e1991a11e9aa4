"""The manual's commands and examples, run as written, with each example address swapped for a server on loopback."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import cv2
import pytest

from passerby.evaluation.site import Site as Scene
from passerby.pictures import to_bgr
from passerby_workers.config.outputs import Webhook
from passerby_workers.outputs.webhook import signed_headers
from passerby_workers.store import Reader, Store
from passerby_workers.store.backup import back_up
from support.brokers import lone_broker
from support.cameras import PASSWORD, USERNAME, RtspServer
from support.command import PASSERBY
from support.feeding import WITHOUT_CAMERAS, feed_tracks
from support.footage import write_video
from support.manual import ROOT, blocks, commands
from support.needs import missing, program
from support.sites import DRAWN, Site, drawn_cameras
from support.terminal import on_terminal
from support.web import address_of

# Every other command opens a camera, a file or a broker of its own.
OF_A_RUNNING_SITE = ("check", "status", "visits", "events", "login", "search", "topology", "backup", "erase")
SLOW = ("probe", "capacity")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    cameras = drawn_cameras("entrance", "hall", "yard", ahead_s=20)
    cameras["door"] = cameras.pop("entrance")
    with Site(
        tmp_path_factory.mktemp("manual"), {"cameras": cameras, "web": {"listen": "127.0.0.1:0"}} | DRAWN
    ) as site:
        cv2.imwrite(str(site.path.with_name("person.jpg")), to_bgr(Scene(0).frame("hall", 1).yuv)[:200, :80])
        site.wait_for_event("identity.moved")
        yield site


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "a.mp4", (320, 240), rate=25, keyframes=5)


@pytest.fixture(scope="module")
def on_loopback(video):
    """Swaps the cameras in a text. The second is the one that the manual gives no login."""
    with RtspServer(video.parent) as server:
        url = server.publish("sub", video)

        def swap(text):
            text = text.replace("rtsp://192.0.2.11/sub", url.replace("//", f"//{USERNAME}:{PASSWORD}@"))
            text = re.sub(r"rtsp://192\.0\.2\.1[02]/sub", url, text)
            assert "192.0.2." not in text
            return text

        yield swap


def example(language, page, holding):
    [code] = [code for code in blocks(language, [ROOT / page]) if holding in code]
    return code


@contextmanager
def printing(command, **options):
    """The lines of a program that never ends."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0, **options) as process:
        try:
            yield process.stdout
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def each_command(wanted):
    return pytest.mark.parametrize("arguments", list(filter(wanted, commands("passerby"))), ids=" ".join)


@pytest.mark.parametrize("page", ["README.md", "docs/events.md"])
def test_a_subscriber_prints_events(site, page):
    with printing([sys.executable, "-uc", example("python", page, "subscribe(")], cwd=site.path.parent) as lines:
        assert int(next(lines).split()[0]) > 0


def test_the_node_subscriber_gets_every_event_across_a_restart(tmp_path):
    if subprocess.run([program("node"), "-e", "require('zeromq'), require('@msgpack/msgpack')"]).returncode:
        missing("needs the npm packages zeromq and @msgpack/msgpack on NODE_PATH")
    (script := tmp_path / "subscriber.cjs").write_text(example("js", "docs/events.md", "subscribe("))
    with Site(tmp_path, WITHOUT_CAMERAS) as site:
        with printing(["node", script, site.status()["addresses"]["replay"]]) as lines:
            feed_tracks(site, 1)
            heard = [next(lines), next(lines)]
            site.stop()
            feed_tracks(site.start(), 1)
            heard += [next(lines), next(lines)]
        assert heard == [f"{event['sequence']} {event['type']}\n" for event in site.events()]


def test_the_example_consumer_ends_with_our_table(site):
    exec(example("python", "docs/events.md", "def apply"), names := {})

    def agrees():
        with Reader(site.data_dir) as log:
            events, ours = log.events(limit=10**6), {(visit.track, visit.identity) for visit in log.visits()}
        visits = {}
        for event in events:
            names["apply"](visits, event)
        theirs = {(track, int(part["identity"] or 0) or None) for track, parts in visits.items() for part in parts}
        return theirs == ours

    # A commit may fall between the two reads.
    assert site.wait_for(agrees, "the tables to agree")


def test_the_example_receiver_tells_our_webhooks_from_forgeries():
    exec(example("python", "docs/outputs.md", "def is_genuine"), names := {})
    key = Webhook(url="http://127.0.0.1/", secret="s3cret").signing_key
    headers = signed_headers(key, "site-1", int(names["time"].time()), b"{}")
    assert names["is_genuine"]("s3cret", headers, b"{}")
    assert not names["is_genuine"]("s3cret", headers, b"{ }")


@pytest.mark.parametrize("line", re.findall(r"^curl .*", example("sh", "docs/api.md", "curl "), re.M))
def test_a_call_of_the_api_succeeds(site, on_loopback, line):
    login = example("sh", "docs/api.md", "curl ").splitlines()[0]
    curl = f"{program('curl')} --silent --fail --noproxy '*'"
    line = on_loopback(line).replace("http://127.0.0.1:8480", address_of(site)).replace("curl", curl, 1)
    with printing(["sh", "-c", f"{login}\n{line} && echo"], cwd=site.path.parent) as lines:
        assert next(lines).strip()


@each_command(lambda arguments: arguments[0] in OF_A_RUNNING_SITE)
def test_a_command_works_on_a_running_site(site, arguments):
    with Reader(site.data_dir) as log:
        someone = next(str(visit.identity) for visit in log.visits() if visit.identity)
    command = [*PASSERBY, *(someone if word == "12" else word for word in arguments)]
    endless = "--follow" in arguments
    status, shown = on_terminal(command, cwd=site.path.parent, interrupt_at="specversion" if endless else None)
    assert shown and "Traceback" not in shown and (endless or status == 0), shown


@each_command(lambda arguments: arguments[0] not in OF_A_RUNNING_SITE and "--role" not in arguments)
def test_a_command_works_in_the_readmes_folder(tmp_path, on_loopback, video, models, arguments):
    config = on_loopback(example("yaml", "README.md", "cameras:"))
    if arguments[:2] == ("camera", "add"):
        config = re.sub(r"  door: .*\n", "", config)
    (tmp_path / "site.yaml").write_text(config)
    if arguments[0] == "restore":
        Store(tmp_path / "data").close()
        back_up(tmp_path / "data", tmp_path / arguments[-1])
    for name in arguments:
        if name.endswith(".mp4"):
            shutil.copy(video, tmp_path / name)
    command = [*PASSERBY, *map(on_loopback, arguments), *(["--seconds", "1"] if arguments[0] in SLOW else [])]
    if arguments[0] == "run":  # The second camera's login is given as an option here.
        command = [word.replace(f"{USERNAME}:{PASSWORD}@", "") for word in command]
    status, shown = on_terminal(
        command,
        answers={"Password: ": PASSWORD},
        interrupt_at="camera online",
        cwd=tmp_path,
        env=os.environ | {"DOOR_PASSWORD": PASSWORD, "XDG_DATA_HOME": str(tmp_path)},
    )
    assert (status, PASSWORD in shown) == (0, False), shown


def test_the_hub_and_the_edge_start_and_meet(tmp_path, on_loopback, models):
    hub, edge = (list(arguments) for arguments in commands("passerby") if "--role" in arguments)
    with lone_broker(tmp_path / "broker") as broker:
        config = re.sub(r"servers: .*", f"servers: {broker.url}", example("yaml", "docs/scaling.md", "cluster:"))
        config = on_loopback(config.replace("192.0.2.11", "192.0.2.10").replace("  ca_file: ca.crt\n", ""))
        for host in "hub", "edge":
            (tmp_path / host).mkdir()
            (tmp_path / host / "site.yaml").write_text(config)
        variables = os.environ | {"CAMERA_PASSWORD": PASSWORD, "NATS_USERNAME": "site", "NATS_PASSWORD": "any"}
        with printing([*PASSERBY, *edge], cwd=tmp_path / "edge", env=variables):
            status, shown = on_terminal(
                [*PASSERBY, *hub], interrupt_at="is in reach", cwd=tmp_path / "hub", env=variables
            )
    assert status == 0, shown
