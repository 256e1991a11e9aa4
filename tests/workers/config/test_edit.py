from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from passerby.errors import InputError
from passerby.settings.places import Places
from passerby_workers.config import edit
from passerby_workers.config.cameras import Camera
from passerby_workers.config.load import load_config, parse_config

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


DRAWN = """\
cameras:
  door:
    url: /dev/video0
    zones:
      till:   # by the window
        - [0, 0]      # the pillar
        # along the counter
        - [.5, 0]
        - [.5, .5]    # the door
    masks:
      # agreed in May
      - [[0, 0], [.2, 0], [.2, .2]]   # the street
      - # the neighbour's front-door
        - [.6, 0]     # the gutter
        - [.9, 0]
        - [.9, .3]
    ignore: [
      [[0, .8], [.1, .8], [.1, .9]],   # a poster
    ]
"""
TILL, STREET, NEIGHBOUR = (
    [[0, 0], [0.5, 0], [0.5, 0.5]],
    [[0, 0], [0.2, 0], [0.2, 0.2]],
    [[0.6, 0], [0.9, 0], [0.9, 0.3]],
)


@pytest.mark.parametrize(
    ("settings", "replacements"),
    [
        ({"zones": {"till": [[0, 0], [0.5, 0], [0.5, 0.7]]}}, {"[.5, .5] ": "[.5, 0.7] "}),
        ({"zones": {"till 2": [[0.1, 0], *TILL[1:]]}}, {"till:": '"till 2":', "- [0, 0] ": "- [0.1, 0] "}),
        ({"ignore": [[[0, 0.7], [0.1, 0.8], [0.1, 0.9]]]}, {"[0, .8]": "[0, 0.7]"}),
        ({"masks": [STREET, NEIGHBOUR, TILL]}, {"[.9, .3]\n": f"[.9, .3]\n      - {TILL}\n"}),
        (
            {"masks": [[[0.7, 0], *NEIGHBOUR[1:]]]},
            {"      - [[0, 0], [.2, 0], [.2, .2]]   # the street\n": "", "[.6, 0]": "[0.7, 0]"},
        ),
    ],
    ids=["a corner moves", "a zone is renamed", "in brackets", "a mask is added", "one goes and another moves"],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_an_edited_shape_keeps_its_comments_and_layout(site, settings, replacements, newline):
    site.write_text(expected := DRAWN, newline=newline)
    edit.change_camera(site, "door", settings)
    for old, new in replacements.items():
        expected = expected.replace(old, new)
    assert site.read_bytes().decode() == expected.replace("\n", newline)


# Any three or more of these, in this order, make a shape.
CORNERS = [(0.0, 0.5), (0.2, 0.1), (0.6, 0.0), (1.0, 0.4), (0.8, 0.9), (0.3, 1.0)]
SHAPES = st.lists(
    st.sets(st.sampled_from(CORNERS), min_size=3).map(lambda some: [list(each) for each in CORNERS if each in some]),
    min_size=1,
    max_size=4,
)


@given(before=SHAPES, after=SHAPES, flow=st.sampled_from([True, False, None]))
def test_any_shapes_can_become_any_others_in_any_layout(tmp_path_factory, before, after, flow):
    path, writer = tmp_path_factory.mktemp("site") / "site.yaml", YAML(typ="safe")
    writer.default_flow_style, writer.representer.ignore_aliases = flow, lambda _: True
    writer.dump({"cameras": {"door": {"masks": before, "zones": {"a": before[0]}} | YARD}}, path)
    path.write_text(path.read_text().replace("\n", "  # a-comment, here\n"))
    door = edit.change_camera(path, "door", {"masks": after, "zones": {"b": after[0]}}).cameras["door"]
    assert door.model_dump(mode="json", include={"masks", "zones"}) == {"masks": after, "zones": {"b": after[0]}}


def test_shapes_that_came_through_an_alias_change_for_that_camera_alone(site):
    site.write_text(
        f"cameras:\n  a: &all {{url: /dev/video0, masks: &both [{STREET}, {NEIGHBOUR}]}}\n"
        "  b: {<<: *all}\n  c: {url: /dev/video0, masks: *both}\n"
    )
    edit.change_camera(site, "b", {"masks": [STREET]})
    cameras = edit.change_camera(site, "c", {"masks": [STREET]}).cameras
    assert [len(camera.masks) for camera in cameras.values()] == [2, 1, 1]


@pytest.mark.parametrize(
    ("written", "settings"),
    [
        ("url: rtsp://192.0.2.1/a\n    username: u\n    password: ${P}", {"username": "u", "password": "p@ss", **YARD}),
        ("url: rtsp://u:${P}@192.0.2.1/a", {"username": "u", "password": "p@ss", **YARD}),
        ("url: rtsp://192.0.2.1/a?pwd=${P}&b=1", {"url": "rtsp://192.0.2.2/a?pwd=p@ss&b=2"}),
    ],
)
def test_a_password_that_is_typed_again_stays_in_its_variable(site, monkeypatch, written, settings):
    monkeypatch.setenv("P", "p@ss")
    site.write_text(f"cameras:\n  door:\n    {written}\n")
    assert edit.change_camera(site, "door", settings).cameras["door"].address == Camera(**settings).address
    assert "p@ss" not in site.read_text()


def test_an_edit_does_not_overwrite_what_an_editor_saved_meanwhile(site, monkeypatch):
    def saving_first(*arguments, **options):
        site.write_text(DRAWN)
        return parse_config(*arguments, **options)

    monkeypatch.setattr(edit, "parse_config", saving_first)
    with pytest.raises(InputError, match="saved by someone else"):
        edit.add_camera(site, "yard", YARD)
    assert site.read_text() == DRAWN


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
