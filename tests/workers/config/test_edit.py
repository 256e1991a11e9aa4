from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.errors import InputError
from passerby.settings.places import Places
from passerby_workers.config import edit
from passerby_workers.config.load import load_config

SITE = """\
# The shop
cameras:   # two so far
    door:
        url: rtsp://192.0.2.10/sub   # the small stream
        username: viewer
        password: ${DOOR_PASSWORD}
        zones:
            till: [[0, 0], [.5, 0], [.5, .5]]   # by the window
    # Behind the counter
    hall: {url: 'rtsp://192.0.2.11/sub', username: a, password: 0123}

matching:
    links:
        # Measured on foot
        - between: [door, hall]
          min_travel: 5s
"""
YARD = {"url": "rtsp://192.0.2.12/sub"}
TRIANGLE = ((0.1, 0.1), (0.9, 0.1), (0.5, 0.9))
LAYOUTS = [
    SITE,
    "\ufeff" + SITE.replace("\n", "\r\n"),
    SITE.rstrip().replace("cameras", "Cameras"),
    '{"cameras": {"door": {"url": "/dev/video0"}}}',
    "\ufeffcameras: {\n  door: {url: /dev/video0},  # one, so far\n}\n",
    "cameras:\n  door:\n    url: >-\n      /dev/video0\n\ndata_dir: d",
]


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site.yaml").write_text(SITE)
    return tmp_path / "site.yaml"


@pytest.mark.parametrize("text", LAYOUTS)
def test_adding_then_removing_leaves_every_byte_as_it_was(site, text):
    site.write_bytes(text.encode())
    assert list(edit.add_camera(site, "yard", YARD).cameras)[-1] == "yard"
    edit.remove_camera(site, "yard")
    assert site.read_bytes() == text.encode()


@pytest.mark.parametrize(
    "text", [None, "", "# later", "cameras:\n", "cameras: {}  # none\n", "cameras: ~\n", "{cameras: {}}"]
)
def test_the_first_camera(site, text):
    site.unlink() if text is None else site.write_text(text)
    edit.add_camera(site, "yard", YARD)
    assert list(load_config(site).cameras) == ["yard"]
    assert not edit.remove_camera(site, "yard").cameras


def test_a_change_touches_only_its_keys(site):
    edit.change_camera(site, "door", {"url": "rtsp://192.0.2.20/sub"})
    edit.change_camera(site, "hall", {"username": None, "password": None, "rotate": 90})
    expected = SITE.replace("rtsp://192.0.2.10/sub", '"rtsp://192.0.2.20/sub"')
    assert site.read_text() == expected.replace("username: a, password: 0123", "rotate: 90")


def test_drawing_keeps_the_comments_of_shapes_that_stay(site):
    zones = {"till": ((0, 0), (0.5, 0), (0.5, 0.5)), "a: #b": TRIANGLE}
    door = edit.set_places(site, "door", Places(zones=zones, masks=(TRIANGLE,))).cameras["door"]
    assert (door.zones, door.masks) == (zones, (TRIANGLE,))
    assert set(SITE.splitlines()) < set(site.read_text().splitlines())
    assert not edit.set_places(site, "door", Places()).cameras["door"].zones


def test_a_removed_camera_takes_its_links_along(site):
    edit.add_camera(site, "yard", YARD)
    site.write_text(site.read_text() + "        - {between: [door, yard]}  # outside\n")
    assert [link.between for link in edit.remove_camera(site, "hall").matching.links] == [("door", "yard")]
    assert "# outside" in site.read_text()
    assert not edit.remove_camera(site, "yard").matching.links


def test_a_removed_camera_leaves_its_edge(site):
    site.write_text(SITE + "cluster:\n    servers: nats://127.0.0.1\n    edges: {a: [hall, door]}\n")
    assert edit.remove_camera(site, "hall").cluster.edges == {"a": ("door",)}


NAMES = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
TRICKY = st.sampled_from(["${HOME}", "$${HOME}", "${", "${a b}", "null", "0123", "<<", "~", "a: b", "*a", "“a”"])


@given(name=NAMES | TRICKY, password=NAMES | TRICKY, text=st.sampled_from(LAYOUTS))
def test_text_stays_text(tmp_path_factory, name, password, text):
    path = tmp_path_factory.mktemp("site") / "site.yaml"
    path.write_bytes(text.encode())
    edit.add_camera(path, name, YARD | {"username": "u", "password": password})
    assert load_config(path, to_run=False).cameras[name].password.get_secret_value() == password


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda path: edit.add_camera(path, "door", YARD), "already has"),
        (lambda path: edit.add_camera(path, "a\nb", YARD), "one line"),
        (lambda path: edit.add_camera(path, "yard", {"url": "absent.mp4"}), "does not exist"),
        (lambda path: edit.add_camera(path, "yard", YARD | {"rotate": 45}), "rotate: should be"),
        (lambda path: edit.change_camera(path, "door", {"url": None}), "url is missing"),
        (lambda path: edit.change_camera(path, "door", {"username": "a" * 5000}), "4,096 characters"),
        (lambda path: edit.remove_camera(path, "dor"), "did you mean 'door'"),
    ],
)
def test_a_bad_edit_changes_nothing(site, attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt(site)
    assert site.read_text() == SITE
    assert list(site.parent.iterdir()) == [site]


def test_an_edit_never_reaches_another_camera_through_an_anchor(site):
    site.write_text("cameras:\n  a: &all\n    url: /dev/video0\n  b:\n    <<: *all\n  c: *all\n")
    for attempt in (lambda: edit.remove_camera(site, "a"), lambda: edit.change_camera(site, "a", {"rotate": 90})):
        with pytest.raises(InputError, match="anchor"):
            attempt()
    edit.change_camera(site, "b", YARD)
    cameras = edit.change_camera(site, "c", {"rotate": 90}).cameras
    assert [(each.address.kind, each.rotate) for each in cameras.values()] == [
        ("device", 0),
        ("rtsp", 0),
        ("device", 90),
    ]


def test_edits_at_the_same_moment_all_land(site):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: edit.add_camera(site, f"c{n}", YARD), range(8)))
    assert len(load_config(site, to_run=False).cameras) == 10


def test_a_link_is_followed_and_a_written_password_is_hidden_from_other_users(site):
    site.chmod(0o644)
    (link := site.with_name("link.yaml")).symlink_to(site)
    edit.add_camera(link, "a", YARD | {"username": "u", "password": edit.Variable("${P}")})
    assert link.is_symlink() and site.stat().st_mode & 0o777 == 0o644
    edit.add_camera(link, "b", YARD | {"username": "u", "password": "p"})
    assert site.stat().st_mode & 0o777 == 0o640


def test_a_config_written_for_sources_holds_no_password(tmp_path):
    cameras = {"a": edit.camera_from_source("rtsp://u:MARKER@192.0.2.1/sub?pwd=MARKER")}
    edit.write_config(tmp_path / "new" / "site.yaml", cameras, tmp_path / "data")
    assert "MARKER" not in (tmp_path / "new" / "site.yaml").read_text()
    assert load_config(tmp_path / "new" / "site.yaml").data_dir == tmp_path / "data"
