"""The HTTP API and the outputs of a real site."""

import os
import pty
import re
import signal
import subprocess
from base64 import b64decode

import cv2
import numpy as np
import pytest

from passerby_workers.config import edit
from support.command import PASSERBY, passerby
from support.feeding import WITHOUT_CAMERAS, feed_tracks
from support.receivers import Broker, Receiver, without_repeats
from support.relays import http_server, white_camera
from support.sites import DRAWN, Site, drawn_cameras
from support.web import AWKWARD_NAMES, READ_TOKEN, TOKEN, TOP_LEFT, WEB, address_of, black_quarters, client, messages

MARKER = "marker-7f3a"
WHOLE_PICTURE = [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    config = {"cameras": drawn_cameras("entrance", "hall", ahead_s=4), "web": WEB} | DRAWN
    config["features"] = DRAWN["features"] | {"thumbnails": True}
    with Site(tmp_path_factory.mktemp("site"), config, environment={"SERVER_SECRET": MARKER}) as site:
        yield site


@pytest.fixture
def api(site):
    with client(address_of(site)) as api:
        yield api


def refusing(logins):
    """A camera that asks for a password, and notes what it is given."""

    def answer(request):
        logins.append(f"{request.path} {b64decode(request.headers.get('authorization', 'Basic ')[6:]).decode()}")
        request.begin(401, WWW_Authenticate='Basic realm="camera"', Content_Length=0)

    return http_server(answer)


def test_a_password_is_never_read_back_and_never_follows_a_new_address(site, api):
    at_camera, elsewhere = [], []
    with refusing(at_camera) as camera, refusing(elsewhere) as other:
        settings = {"name": "gate", "url": f"{camera}/video?pwd={MARKER}", "username": "viewer", "password": MARKER}
        answers = [api.post("/api/cameras", json=settings).raise_for_status()]
        site.wait_for(lambda: any(f"viewer:{MARKER}" in login for login in at_camera), "the camera to be tried")
        answers += [api.get(f"/api/{path}") for path in ("cameras", "status", "events")]
        shown = answers[1].json()[-1]
        assert shown["has_password"]
        answers += [api.patch("/api/cameras/gate", json={"url": shown["url"]}).raise_for_status()]
        assert f"pwd={MARKER}" in site.path.read_text()

        refused = [
            api.patch("/api/cameras/gate", json={"url": f"{other}/video"}),
            api.patch("/api/cameras/gate", json={"URL": other.replace("//", "//viewer@")}),
            api.post("/api/cameras", json=settings),
            api.post("/api/cameras", json=settings | {"name": "", "rotate": MARKER}),
            api.post("/api/probe", json={"url": f"rtsp:/viewer:{MARKER}@camera"}),
            api.post("/api/cameras/gate/probe"),
        ]
        assert [answer.status_code for answer in refused] == [400, 400, 400, 422, 400, 400]
        assert "password again" in refused[0].text

        api.patch("/api/cameras/gate", json={"url": f"{other}/video", "password": "new"}).raise_for_status()
        site.wait_for(lambda: "/video viewer:new" in elsewhere, "the new address to be tried")
        with client(address_of(site), READ_TOKEN) as onlooker:
            assert "url" not in onlooker.get("/api/cameras").json()[-1]
        assert api.delete("/api/cameras/gate").status_code == 204
    assert MARKER not in " ".join([*elsewhere, site.output(), *(answer.text for answer in answers + refused)])
    assert "gate" not in site.status()["cameras"]


def test_a_password_never_follows_a_new_certificate(site, api):
    def change(**settings):
        return api.patch("/api/cameras/gate", json=settings), api.get("/api/cameras").json()[-1]

    with refusing([]) as camera:
        url = camera.replace("http://", f"https://viewer:{MARKER}@") + "/video"
        api.post("/api/cameras", json={"name": "gate", "url": url, "fingerprint": "AB:" * 32}).raise_for_status()
        answer, shown = change(fingerprint="cd" * 32)
        assert ("password again" in answer.text, shown["fingerprint"]) == (True, "ab" * 32)
        _, shown = change(fingerprint="cd" * 32, password=None)
        assert (shown["fingerprint"], MARKER in site.path.read_text()) == ("cd" * 32, False)
        assert change(url=f"{camera}/other")[1]["fingerprint"] is None
        api.delete("/api/cameras/gate").raise_for_status()


def test_a_variable_in_a_request_is_plain_text(site, api):
    logins, variable = [], "${SERVER_SECRET}"
    with refusing(logins) as camera:
        settings = {"url": f"{camera}/{variable}", "username": variable, "password": f"${variable}"}
        api.post("/api/probe", json=settings)
        probed = len(logins)
        named = settings | {"name": variable, "zones": {variable: WHOLE_PICTURE}}
        api.post("/api/cameras", json=named).raise_for_status()
        site.wait_for(lambda: any(f" {variable}:${variable}" in each for each in logins[probed:]), "the login")
        listed = api.get("/api/cameras")
        assert list(listed.json()[-1]["zones"]) == [variable]
        api.delete(f"/api/cameras/{variable}").raise_for_status()
    assert MARKER not in " ".join([*logins, listed.text])


def test_files_outside_the_configs_folder_are_refused(api, tmp_path):
    (tmp_path / "private.mp4").touch()
    for url in str(tmp_path / "private.mp4"), f"../{tmp_path.name}/private.mp4", f"file://{tmp_path}/private.mp4":
        for path in "/api/probe", "/api/cameras":
            body = {"url": url} | ({"name": "file"} if path == "/api/cameras" else {})
            assert "config's folder" in api.post(path, json=body).json()["detail"]


def test_a_mask_blanks_snapshots_and_previews_and_nobody_is_tracked_in_it(site, api):
    def is_black(jpeg):
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).max() <= 2

    twin = site.config["cameras"]["hall"]
    api.post("/api/cameras", json=twin | {"name": "hidden", "masks": [WHOLE_PICTURE]}).raise_for_status()
    online = int(site.wait_for_event("camera.online", camera="hidden")["sequence"])
    with api.stream("GET", "/api/live?camera=hidden") as stream:
        assert is_black(b64decode(next(messages(stream))["jpeg"]))
    assert is_black(api.get("/api/snapshot?camera=hidden").content)
    assert not is_black(api.get("/api/snapshot?camera=hall").content)
    site.wait_for_event("track.ended", after=online, camera="hall")
    assert site.events("track.started", camera="hidden") == []
    api.delete("/api/cameras/hidden").raise_for_status()


def test_a_probe_never_shows_what_a_camera_of_the_site_masks(api):
    def masked(path, **body):
        return black_quarters(b64decode(api.post(path, json=body).raise_for_status().json()["jpeg"]))

    with white_camera(MARKER) as url:
        with_login = url.replace("//", f"//u:{MARKER}@")
        api.post("/api/cameras", json={"name": "gate", "url": with_login, "masks": [TOP_LEFT]}).raise_for_status()
        assert masked("/api/probe", url=url, username="u", password=MARKER, rotate=90) == [False, True, False, False]
        assert masked("/api/cameras/gate/probe", password=MARKER, masks=[]) == [True, False, False, False]
        assert "password again" in api.post("/api/cameras/gate/probe", json={"url": f"{url}2"}).text
        api.delete("/api/cameras/gate").raise_for_status()


def test_an_edit_that_was_made_on_an_older_version_is_refused(site, api):
    def shown():
        return api.get("/api/cameras").json()[-1]

    api.post("/api/cameras", json={"name": "gate", "url": "demo://yard"}).raise_for_status()
    older = {"version": shown().get("version")}
    api.patch("/api/cameras/gate", params=older, json={"masks": [TOP_LEFT]}).raise_for_status()
    assert api.patch("/api/cameras/gate", params=older, json={"masks": []}).status_code == 409
    assert api.delete("/api/cameras/gate", params=older).status_code == 409
    assert shown()["masks"] == [TOP_LEFT]

    running = {"version": shown()["version"]}
    edit.change_camera(site.path, "gate", {"masks": [WHOLE_PICTURE]})
    assert api.patch("/api/cameras/gate", params=running, json={"masks": []}).status_code == 409
    api.delete("/api/cameras/gate").raise_for_status()


def test_a_password_stays_in_its_variable_when_the_address_changes(site, api):
    with white_camera(MARKER) as url:
        login = "--username", "u", "--password-env", "SERVER_SECRET"
        passerby("camera", "add", site.path, "gate", url, *login, check=True)
        pasted = url.replace("//", f"//u:{MARKER}@")
        for change in {"url": f"{url}2", "password": MARKER}, {"url": f"{pasted}3"}:
            api.patch("/api/cameras/gate", json=change).raise_for_status()
            assert MARKER not in site.path.read_text()
            assert "${SERVER_SECRET}" in site.path.read_text()
        api.delete("/api/cameras/gate").raise_for_status()


def test_awkward_names_can_be_added_changed_and_removed_and_stay_text_in_metrics(site, api):
    for name in AWKWARD_NAMES:
        path = "/api/cameras/" + "".join(f"%{byte:02x}" for byte in name.encode())
        api.post("/api/cameras", json={"name": name, "url": "demo://yard"}).raise_for_status()
        api.patch(path, json={"zones": {name: WHOLE_PICTURE}}).raise_for_status()
        assert api.get("/api/cameras").json()[-1]["zones"] == {name: WHOLE_PICTURE}
        site.wait_for(lambda name=name: site.metric("camera_up", camera=name), "its series")
        api.delete(path).raise_for_status()


def test_a_picture_finds_its_person(site, api):
    def pictured():
        return next((person for person in api.get("/api/identities").json() if person["thumbnail"]), None)

    site.wait_for(lambda: len(site.events("identity.new")) >= 2, "two people")
    person = site.wait_for(pictured, "a thumbnail")
    picture = api.get("/api/thumbnail", params={"track": person["track"]}).content
    with client(address_of(site), READ_TOKEN) as onlooker:
        assert onlooker.post("/api/search", content=picture).json()[0]["identity"] == person["identity"]
        assert onlooker.post("/api/search", content=b"not a picture").status_code == 400


def test_a_login_link_is_shown_on_a_terminal_and_nowhere_else(site):
    piped = passerby("login", site.path)
    assert (piped.returncode, piped.stdout, "terminal" in piped.stderr) == (2, "", True)
    assert "#login=" not in piped.stderr + site.output() and TOKEN not in site.output()
    screen, terminal = pty.openpty()
    subprocess.run([*PASSERBY, "login", site.path], stderr=terminal, check=True)
    address, code = re.search(r"(http\S+)/#login=(\S+)", os.read(screen, 4096).decode()).groups()
    os.close(screen)
    os.close(terminal)
    with client(address, None) as browser:
        assert browser.post("/api/login", json={"secret": code}).json() == {"access": "full"}


def test_outputs_resume_from_their_stored_cursors_after_an_outage_and_a_crash(tmp_path):
    with Broker(tmp_path) as broker, broker.listener() as heard, Receiver() as prompt, Receiver() as stalled:
        stalled.status = None
        hooks = {name: {"url": each.url, "secret": MARKER} for name, each in [("prompt", prompt), ("stalled", stalled)]}
        config = {"cameras": drawn_cameras("entrance", "hall", "yard", ahead_s=4), "mqtt": {"url": broker.url}}
        with Site(tmp_path / "site", config | {"webhooks": hooks} | DRAWN) as site:
            site.wait_for(lambda: len(prompt.taken) > 5 and len(heard.events()) > 5, "the first deliveries")
            site.wait_for(lambda: site.metric("output_backlog", output="webhook:stalled") > 5, "a backlog")
            os.kill(site.pid("mqtt"), signal.SIGKILL)
            site.wait_for(lambda: b"offline" in [m.payload for m in heard if m.topic == "passerby/status"], "the will")
            broker.stop()
            site.wait_until_ready()
            prompt.status = 503
            site.wait_for(lambda: site.metric("output_failures_total", output="webhook:prompt"), "a failure")
            assert site.stop() == 0
            delivered = len(prompt.taken)

            broker.start()
            prompt.status = stalled.status = 200
            logged = site.start().events()
            for receiver in heard, prompt, stalled:
                site.wait_for(lambda got=receiver: without_repeats(got.events())[: len(logged)] == logged, "the rest")
            assert prompt.events()[delivered] == logged[delivered]
            assert MARKER not in site.output()


def test_a_running_site_counts_refused_events_and_sends_them_again_when_asked(tmp_path):
    with (
        Receiver() as receiver,
        Site(tmp_path, WITHOUT_CAMERAS | {"webhooks": {"crm": {"url": receiver.url, "secret": MARKER}}}) as site,
    ):
        receiver.refused = {"track.started": 422, "track.ended": 410}
        feed_tracks(site, 1)
        site.wait_for(lambda: site.metric("output_set_aside_total") == 1, "the refusal to be counted")
        site.wait_for(lambda: site.metric("output_up") == 0, "the webhook to stop")
        assert "1 set aside" in passerby("status", site.path).stdout
        receiver.refused = {}
        assert "crm: 1 event to send again now" in passerby("resend", site.path).stderr
        site.wait_for(lambda: receiver.events() == site.events()[::-1], "the new event, and then the refused one")
        site.wait_for(lambda: site.metric("output_up") == 1, "the webhook to be up")
