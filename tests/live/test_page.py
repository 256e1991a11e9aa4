"""The web page in Chromium, on a real site. Any script error, breach of the policy or foreign request fails a test."""

import re
from base64 import b64decode

import pytest
from playwright.sync_api import expect, sync_playwright

from passerby_workers.web.login import new_link
from support.needs import program
from support.relays import http_server, white_camera
from support.sites import DRAWN, Site, drawn_cameras
from support.web import AWKWARD_NAMES, READ_TOKEN, TOP_LEFT, WEB, address_of, black_quarters, client

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 120_000
PASSWORD = "marker-7f3a"
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    config = {"cameras": drawn_cameras("entrance", "hall", "yard", ahead_s=4), "web": WEB} | DRAWN
    config["features"] = DRAWN["features"] | {"thumbnails": True}
    with Site(tmp_path_factory.mktemp("site"), config) as site:
        yield site


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def api(site):
    with client(address_of(site)) as api:
        yield api


@pytest.fixture
def visitor(browser, site):
    faults, own = [], (address_of(site), "data:")
    with browser.new_context(viewport={"width": 1280, "height": 800}, base_url=own[0]) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
    assert faults == []


@pytest.fixture
def page(visitor, site):
    visitor.goto(new_link(site.data_dir))
    expect(visitor.get_by_role("heading", name="Live")).to_be_visible()
    return visitor


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def in_dialog(page, name):
    press(page.get_by_role("dialog"), name)


def traveller(site, api):
    """Someone whose latest visit was linked from another camera, and has a thumbnail."""

    def found():
        for person in api.get("/api/identities").json():
            visits = api.get(f"/api/identities/{person['identity']}").json().get("visits", [])
            if len(visits) > 1 and visits[-1]["thumbnail"] and visits[-1]["link"]["type"].endswith("moved"):
                return person["identity"], visits
        return None

    return site.wait_for(found, "a hand-off")


def test_a_link_logs_in_once_and_a_read_only_token_sees_no_controls(visitor, site):
    link = new_link(site.data_dir)
    visitor.goto(link)
    expect(visitor.locator(".tile")).to_have_count(3)
    assert "login" not in visitor.url
    press(visitor, "Log out")
    expect(visitor.get_by_label("Token")).to_be_focused()
    visitor.goto(link)
    expect(visitor.get_by_role("alert").filter(has_text="expired or been used")).to_be_visible()
    visitor.get_by_label("Token").fill(READ_TOKEN)
    visitor.keyboard.press("Enter")
    visitor.get_by_role("link", name="Set-up").click()
    expect(visitor.get_by_text("cannot change the site")).to_be_visible()


def test_a_hand_off_is_seen_live_and_explained_in_the_journey(page):
    expect(page.get_by_role("img", name=re.compile(r"^hall: .*person \d+"))).to_be_visible()
    hand_off = page.locator(".feed li", has_text=re.compile(r"went from \w+ to hall")).last
    hand_off.get_by_role("link").click()
    expect(page.locator(".journey li", has_text=re.compile(r"hall.*Linked from \w+ after")).first).to_be_visible()
    expect(page.locator(".timeline .camera", has_text="hall")).to_be_visible()


def test_a_line_drawn_with_the_mouse_counts_and_a_zone_can_be_drawn_by_keyboard(page, site, api):
    page.goto("/#/setup")
    expect(page.locator(".board img")).to_be_visible()
    press(page, "Line")
    board = page.locator(".board")
    size = board.bounding_box()
    for y in 0.97, 0.3:
        board.click(position={"x": size["width"] / 2, "y": size["height"] * y})
    page.keyboard.type("doorway")

    page.get_by_role("button", name="Zone", exact=True).press("Enter")
    for key in "Space", "ArrowRight", "ArrowRight", "Space", "ArrowDown", "ArrowDown", "Space", "Enter":
        page.keyboard.press(key)
    page.keyboard.type("mat\n")
    expect(page.get_by_text("Saved entrance.")).to_be_visible()
    saved = api.get("/api/cameras").json()[0]
    assert saved["zones"] == {"mat": [[0.5, 0.5], [0.54, 0.5], [0.54, 0.54]]}
    assert saved["lines"]["doorway"] == [pytest.approx(end, abs=0.01) for end in ([0.5, 0.97], [0.5, 0.3])]

    page.get_by_role("link", name="Site").click()
    expect(page.locator(".card", has_text="doorway")).to_contain_text(re.compile(r"[1-9]\d* (in|out)"))
    assert site.events("line.crossed", line="doorway")


@pytest.fixture
def gate(page, api):
    """A camera with a password, open in Set-up. Gives a way to read it from the API."""
    with white_camera(PASSWORD) as url:
        api.post("/api/cameras", json={"name": "gate", "url": url, "username": "u", "password": PASSWORD})
        page.goto("/#/setup/camera:gate")
        expect(page.locator(".board img")).to_be_visible()
        yield lambda: api.get("/api/cameras").json()[-1]
        api.delete("/api/cameras/gate").raise_for_status()


def draw(page, tool, points):
    """Clicks each point, and does not close the shape."""
    press(page, tool)
    board = page.locator(".board")
    size = board.bounding_box()
    for x, y in points:
        board.click(position={"x": max(size["width"] * x, 4), "y": max(size["height"] * y, 4)})


def outcome_of(page, button):
    """Presses it, and gives the message that follows."""
    page.locator("#toasts").evaluate("toasts => toasts.replaceChildren()")
    press(page, button)
    return page.locator(".toast").inner_text()


def test_a_mask_that_was_not_closed_is_saved_or_refused(page, gate):
    draw(page, "Privacy mask", TOP_LEFT)
    assert outcome_of(page, "Save drawing") == "Saved gate."
    assert gate()["masks"] == [[pytest.approx(corner, abs=0.01) for corner in TOP_LEFT]]
    draw(page, "Privacy mask", [[0.6, 0.6], [0.9, 0.6]])
    assert "Nothing was saved" in outcome_of(page, "Save drawing")


def test_no_probe_picture_on_the_page_shows_what_is_masked(page, gate):
    picture = page.locator(".report img")
    press(page, "Probe")
    expect(picture).to_be_visible()
    draw(page, "Privacy mask", [*TOP_LEFT, TOP_LEFT[0]])
    assert outcome_of(page, "Save drawing") == "Saved gate."
    assert picture.count() == 0
    page.get_by_label("Address").first.fill(gate()["url"] + "2")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Probe")
    assert black_quarters(b64decode(picture.get_attribute("src").partition(",")[2])) == [True, False, False, False]


def test_a_new_mask_takes_the_last_picture_of_an_offline_camera_off_the_live_view(page, site, gate, api):
    page.goto("/#/live/gate")
    canvas = page.get_by_role("img", name="gate: nobody")
    corner = "canvas => canvas.getContext('2d').getImageData(9, 9, 1, 1).data[0]"
    assert canvas.evaluate(corner) > 200
    api.patch("/api/cameras/gate", json={"masks": [TOP_LEFT], "password": "wrong"}).raise_for_status()
    expect(page.get_by_text("Offline", exact=True)).to_be_visible()
    site.wait_for(lambda: canvas.evaluate(corner) == 0, "the picture to go")


def test_a_mask_that_was_saved_elsewhere_survives_this_page_s_line(page, gate, api):
    def after_the_mask(route):
        api.patch("/api/cameras/gate", json={"masks": [TOP_LEFT]}).raise_for_status()
        route.continue_()

    draw(page, "Line", [[0.6, 0.6], [0.9, 0.6]])
    page.route(re.compile("/api/cameras/gate"), after_the_mask, times=1)
    assert "changed meanwhile" in outcome_of(page, "Save drawing")
    expect(page.locator(".shapes li")).to_have_count(2)
    assert outcome_of(page, "Save drawing") == "Saved gate."
    assert (gate()["masks"], list(gate()["lines"])) == ([TOP_LEFT], ["line 1"])


def test_a_password_that_was_pasted_with_an_address_leaves_the_screen_when_it_is_saved(page, gate):
    address, url = page.get_by_label("Address").first, gate()["url"] + "2"
    address.fill(url.replace("//", f"//u:{PASSWORD}@"))
    assert outcome_of(page, "Save connection") == "Saved gate."
    assert address.input_value() == url
    assert gate()["has_password"]


def test_a_link_is_confirmed_split_and_merged_and_the_verdict_shows_in_the_error_rates(page, site, api):
    identity, visits = traveller(site, api)
    page.goto(f"/#/people/{identity}")
    step = page.locator(".journey > li").nth(len(visits) - 1)
    press(step, "Confirm")
    expect(step).to_contain_text("Confirmed")
    press(step, "Split off")
    stranger = re.search(r"\d+", page.get_by_text("That visit is now person").inner_text())[0]
    page.get_by_role("link", name="error rates").click()
    pair = f"{visits[-1]['link']['data']['from']['camera']} → {visits[-1]['camera']}"
    expect(page.get_by_role("row", name=pair).get_by_role("cell")).to_have_text([pair, "1", "1", "100 %", "100 %"])

    page.goto(f"/#/people/{stranger}")
    press(page, "Merge…")
    page.get_by_label("Is the same as person").fill(str(identity))
    in_dialog(page, "Merge")
    expect(page.locator(".who")).to_contain_text("Includes")
    assert len({api.get(f"/api/identities/{each}").json()["identity"] for each in (identity, stranger)}) == 1


def test_choosing_one_match_keeps_the_others_on_the_page(page, site, api):
    _, visits = traveller(site, api)
    picture = api.get("/api/thumbnail", params={"track": visits[-1]["track"]}).content
    page.goto("/#/people")
    page.locator("input[type=file]").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": picture})
    page.locator(".roster a", has_text="Distance").first.click()
    expect(page.locator(".who")).to_be_visible()
    expect(page.get_by_role("button", name="Show everyone")).to_be_visible()


def test_a_match_leaves_the_page_when_it_is_erased_from_elsewhere(page, site, api):
    _, visits = traveller(site, api)
    picture = api.get("/api/thumbnail", params={"track": visits[-1]["track"]}).content
    page.goto("/#/people")
    page.locator("input[type=file]").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": picture})
    match = page.locator(".roster a", has_text="Distance").first
    identity = match.get_attribute("data-key")
    api.delete(f"/api/identities/{identity}").raise_for_status()
    expect(page.locator(f".roster a[data-key='{identity}']")).to_have_count(0)


def test_erasing_a_person_gives_a_receipt_and_leaves_nothing_on_the_page_or_the_disk(page, site, api):
    identity, visits = traveller(site, api)
    picture = api.get("/api/thumbnail", params={"track": visits[-1]["track"]}).content[-400:-300]

    def on_disk():
        return any(picture in file.read_bytes() for file in site.data_dir.glob("passerby.db*"))

    assert on_disk()
    page.goto(f"/#/people/{identity}")
    press(page, "Erase…")
    in_dialog(page, "Erase")
    expect(page.get_by_role("dialog")).to_contain_text(f"Person {identity} was erased")
    in_dialog(page, "Done")
    expect(page.locator(f"a[href='#/people/{identity}']")).to_have_count(0)
    assert not on_disk()
    assert api.get(f"/api/identities/{identity}").status_code == 404
    about_them = [event["type"] for event in site.events() if event.get("subject") == str(identity)]
    assert about_them == ["passerby.identity.erased"]


def test_a_camera_is_probed_added_and_removed_and_awkward_names_stay_text_on_a_phone(page, site, api):
    markup, formula, topic = AWKWARD_NAMES
    page.set_viewport_size(PHONE)
    page.goto("/#/setup/new")
    page.get_by_label("Name").first.fill(markup)
    page.get_by_label("Address").fill("demo://hall")
    press(page, "Probe")
    expect(page.locator(".report")).to_contain_text("640 × 360")  # noqa: RUF001
    press(page, "Add camera")
    expect(page.get_by_role("heading", name=markup)).to_be_visible()
    (site.path.parent / "broken.mp4").write_text("no video")
    zones = {name: [[0, 0], [1, 0], [1, 1]] for name in (markup, formula, "x" * 64)}
    api.post("/api/cameras", json={"name": topic, "url": "broken.mp4", "zones": zones}).raise_for_status()

    for view, text in [("Live", f"{markup} is online"), ("People", "Person"), ("Site", formula), ("Set-up", topic)]:
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.get_by_role("heading", name=view, exact=True)).to_be_visible()
        expect(page.locator("main")).to_contain_text(text)
        assert page.locator("img[src=x]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], view
        if view == "Live":
            expect(page.locator(".tile", has_text=topic)).to_contain_text("Offline")
    for name in markup, topic:
        page.get_by_role("link", name=name).click()
        expect(page.get_by_role("heading", name=name)).to_be_visible()
        press(page, "Remove camera…")
        in_dialog(page, "Remove")
        expect(page.get_by_role("heading", name="entrance")).to_be_visible()
    assert len(api.get("/api/cameras").json()) == 3


def test_a_page_on_another_port_gets_nothing_with_the_operators_cookie(page, site):
    attempts = """async (site) => {
        const picture = Object.assign(new Image(), { src: `${site}/api/snapshot?camera=hall` });
        const outcomes = await Promise.allSettled([
            picture.decode(),
            fetch(`${site}/api/events`, { credentials: "include" }),
            fetch(`${site}/api/logout`, { method: "POST", credentials: "include", mode: "no-cors" }),
        ]);
        return outcomes.map((outcome) => outcome.status);
    }"""
    with http_server(lambda request: request.begin(200, Content_Type="text/html", Content_Length=0)) as other:
        foreign = page.context.new_page()
        foreign.goto(other)
        assert foreign.evaluate(attempts, address_of(site)) == ["rejected"] * 3
        foreign.close()
    assert page.request.get("/api/session").ok
