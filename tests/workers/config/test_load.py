import re
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from passerby.errors import InputError
from passerby_workers.config import document
from passerby_workers.config.cameras import MOST_CAMERAS
from passerby_workers.config.load import load_config, parse_config
from passerby_workers.config.model import Config
from passerby_workers.config.moments import parse_moment

SITE = """\
# The shop
cameras:
  door:
    url: rtsp://192.0.2.10/sub   # the small stream
    username: viewer
    password: 0123
    zones:
      till: [[0, 0], [0.5, 0], [0.5, 0.5]]
  hall: {url: "rtsp://192.0.2.11/sub", transport: udp}
tracking:
  preset: economy
retention:
  events: 7 days
"""
DOOR = "cameras:\n  door:\n    url: rtsp://192.0.2.10/sub\n    username: viewer\n"


def read(text, **options):
    return parse_config(text, Path("site.yaml"), **options)


def refusal(text):
    with pytest.raises(InputError) as caught:
        read(text)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    "retyped",
    [
        "\ufeff" + SITE,
        SITE.replace("\n", "\r\n"),
        SITE.rstrip(),
        f"---\n{SITE}...\n",
        SITE + "---\n",
        SITE.replace("cameras", "Cameras").replace("url", "URL").replace("udp", "UDP").replace("economy", "Economy"),
        SITE.replace("7 days", "1w"),
        SITE.replace("7 days", "6d 24h"),
        SITE.replace("7 days", "604800"),
        SITE.replace("0123", "'0123'"),
        SITE.replace("password: ", "password:\t"),
        SITE.replace("   # the", "\t# the").replace("viewer\n", "viewer\t\n\t\n"),
        SITE + "web:\n  # listen: 127.0.0.1:1\n",
    ],
)
def test_a_file_means_the_same_however_it_was_saved(tmp_path, retyped):
    (tmp_path / "clean.yaml").write_text(SITE)
    (tmp_path / "retyped.yaml").write_bytes(retyped.encode())
    config = load_config(tmp_path / "retyped.yaml")
    assert config == load_config(tmp_path / "clean.yaml")
    assert config.retention.events == 7 * 86_400


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        ("6 months", 182.5),
        ("12 Mo", 365),
        ("1 yr 6 months", 547.5),
        ("2 YEARS", 730),
        ("1H 30M", 1 / 16),
        ("36 min", 0.025),
    ],
)
def test_retention_is_read_in_months_and_years(typed, days):
    assert read(SITE.replace("7 days", typed)).retention.events == days * 86_400


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("retention: {events: 6M}", "retention.events: 6M could be minutes or months: write 6 min or 6 months"),
        ("retention: {events: 6m}", "6m could be minutes or months"),
        ("retention: {events: 1y 6m}", "6m could be minutes or months"),
        ("retention: {events: 30}", "retention.events: 30 needs a unit, as in 30 days"),
        ("retention: {events: '${KEPT:-3650}'}", "3650 needs a unit"),
        ("retention: {signatures: 24}", "retention.signatures: 24 needs a unit"),
        ("retention: {signatures: 1M}", "1M could be minutes or months"),
        ("matching: {remember: 1M}", "1M could be minutes or months"),
    ],
)
def test_a_period_that_could_be_misread_is_refused(line, cause):
    assert cause in refusal(f"cameras: {{}}\n{line}\n")


def test_a_period_that_is_beyond_doubt_needs_no_more_words():
    config = read("cameras: {}\nretention: {signatures: 30m}\nmatching: {remember: 90}\n")
    assert (config.retention.signatures, config.matching.remember) == (1800, 90)


def test_a_moment_is_never_minutes_ago_when_months_may_be_meant():
    with pytest.raises(InputError, match="is not a time"):
        parse_moment("6M ago", "--since")
    assert (parse_moment("1 Day AGO", "--since") - parse_moment("6 months", "--since")).days == 181


@pytest.mark.parametrize(
    "typed", ["0123", "1e3", "0x1F", "1_000", "12:30", "1.10", "no", "2024-01-02", "p@ss:w/rd#?%41 $x"]
)
def test_an_unquoted_password_is_what_was_typed(typed):
    assert read(f"{DOOR}    password: {typed}\n").cameras["door"].password.get_secret_value() == typed


@pytest.mark.parametrize("name", ["入口", "Front door", "no", "007", "درب\u200cپشتی", "a/#/+", "=1+1"])
def test_a_camera_may_be_called_anything(name):
    assert list(read(f"cameras:\n  {name}:\n    url: /dev/video0\n").cameras) == [name]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SITE.replace("password", "pasword"), r":6: cameras.door: unknown key 'pasword'; did you mean 'password'\?"),
        (SITE.replace("username", "user"), ":5: .*did you mean 'username'"),
        (SITE.replace("cameras", "camera"), ":2: unknown key 'camera'; did you mean 'cameras'"),
        (SITE.replace("economy", "econmy"), ":11: tracking.preset: should be .*did you mean 'economy'"),
        (SITE.replace("7 days", "7 dais"), ":13: retention.events: should be a duration"),
        (SITE.replace("7 days", "-1"), ":13: retention.events: should be greater than 0"),
        (SITE.replace("hall", "door"), ":9: 'door' is given twice, first on line 3"),
        (SITE + "Tracking: {}\n", ":14: .*given twice"),
        (SITE.replace("    username", "\tusername"), ":5: .*tab"),
        (SITE.replace("    username", "\xa0\xa0\xa0\xa0username"), ":5: .*no-break space"),
        (SITE.replace('"rtsp://192.0.2.11/sub"', "“rtsp://192.0.2.11/sub”"), ":9: .*curly"),
        (SITE.replace("0123", "“0123”"), ":6: .*curly"),
        (SITE.replace("    username", "   username"), ":5: .*line up"),
        (SITE.replace("[0.5, 0.5]", "[320, 180]"), r":8: cameras.door.zones.till.3.1: 320 is off the picture"),
        (SITE.replace("transport: udp", "password: ${X}"), ":9: .*needs quotes"),
        (SITE.replace("0123", "${DOOR_UNSET}"), ":6: cameras.door.password: .*variable DOOR_UNSET is not set"),
        (SITE.replace("0123", "${DOOR-PASSWORD}"), r":6: cameras.door.password: .*\$\{NAME\}"),
        (SITE.replace("0123", "$DOOR_PASSWORD"), r":6: write a variable as \$\{NAME\}"),
        (
            SITE + "matching:\n  links:\n    - between: [door, hal]\n",
            ":16: .*no camera called 'hal'; did you mean 'hall'",
        ),
        (SITE + "detector: {model: mine.onnx}\n", ":14: detector.model: .*mine.onnx does not exist"),
        (SITE + "---\ncameras: {}\n", ":15: a config is one document"),
        ("cameras:\n  door: {url: absent.mp4}\n", ":2: cameras.door.url: .*absent.mp4 does not exist"),
        ("cameras:\n  door:\n    username: a\n", ":2: cameras.door: url is missing"),
        ("cameras:\n  door: rtsp://192.0.2.1/\n", ":2: cameras.door: should hold `url: ADDRESS`"),
        ("cameras:\n  - url: rtsp://192.0.2.1/\n", ":1: cameras: should hold a name for each camera"),
        ("cameras:\ndoor:\n  url: rtsp://192.0.2.1/\n", ":2: .*indented under `cameras:`"),
        (DOOR + "    data_dir: x\n", ":5: .*indented too far"),
        ("", ":1: a config starts with `cameras:`"),
        ("data_dir: x", ":1: cameras is missing"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, expected):
    assert re.match("site.yaml" + expected, refusal(text))


@pytest.mark.parametrize(
    "line",
    [
        *(f"password: {start}MARKER" for start in "#&*!@`%|>[{'\""),
        "password: !MARKER x",
        "password: &MARKER x",
        "password: a: MARKER",
        "password: [MARKER]",
        "password: {MARKER}",
        'password: "\\MARKER"',
        "password:MARKER",
        "password MARKER: x",
        "password=MARKER",
        "pasword: MARKER",
    ],
)
def test_a_password_that_yaml_misreads_is_refused_without_being_shown(line):
    message = refusal(f"{DOOR}    {line}\n")
    assert message.startswith("site.yaml:5: ")
    assert "MARKER" not in message


@pytest.mark.parametrize(
    "entry",
    [
        "{url: 'rtsp://192.0.2.1/', username: a, password: x,MARKER}",
        "{url: 'rtsp://192.0.2.1/', username: a, password:MARKER}",
        "{url: 'rtsp:/a:MARKER@192.0.2.1/'}",
        "{url: 'a:MARKER@192.0.2.1/'}",
        "{url: '192.0.2.1/video?pwd=MARKER'}",
        "{url: 'ftp://a:MARKER@192.0.2.1/'}",
        "{url: 'rtsp://a:MARKER/sub'}",
        "rtsp://a:MARKER@192.0.2.1/",
        "\n    rtsp://a:MARKER@192.0.2.1/: x",
    ],
)
def test_a_mistyped_address_is_refused_without_being_shown(entry):
    assert "MARKER" not in refusal(f"cameras:\n  door: {entry}\n")


def test_variables_are_text_and_never_yaml(monkeypatch):
    monkeypatch.setenv("A", "x\"' #: ${B}")
    config = read(DOOR + "    password: ${A}|$${A}|${UNSET:-else}|$A\n")
    assert config.cameras["door"].password.get_secret_value() == "x\"' #: ${B}|${A}|else|$A"


def test_looking_at_a_site_needs_neither_its_secrets_nor_its_files():
    site = DOOR + "    password: ${UNSET}\n  old: {url: gone.mp4}\nweb: {listen: '0.0.0.0:80', token: '${T}'}\n"
    assert list(read(site, to_run=False).cameras) == ["door", "old"]
    with pytest.raises(InputError, match="UNSET is not set"):
        read(site + "data_dir: ${UNSET}/data\n", to_run=False)


def test_paths_start_at_the_file(tmp_path):
    for name in ("a.mp4", "mine.onnx"):
        (tmp_path / name).touch()
    (tmp_path / "site.yaml").write_text("cameras: {a: {url: a.mp4}}\ndetector: {model: mine.onnx}")
    config = load_config(tmp_path / "site.yaml")
    assert (config.data_dir, config.detector.model) == (tmp_path / "data", tmp_path / "mine.onnx")
    assert config.cameras["a"].address.location == str(tmp_path / "a.mp4")


def test_an_edge_may_be_named_with_nothing_after_it():
    config = read(SITE + "cluster:\n  servers: nats://127.0.0.1\n  edges:\n    north: [door]\n    south:\n")
    assert config.cluster.share_out(config.cameras) == {"door": "north", "hall": "south"}


def test_anchors_share_a_login():
    config = read(
        "cameras:\n  a: &all {url: 'rtsp://192.0.2.1', username: u}\n  b: {<<: *all, url: 'rtsp://192.0.2.2'}\n"
    )
    assert config.cameras["b"].address.reveal() == "rtsp://u:@192.0.2.2"


def test_a_config_reaches_a_child_whole_and_prints_no_secret():
    config = read(SITE.replace("0123", "MARKER") + "mqtt: {url: 'mqtt://192.0.2.1', home_assistant: no}\n")
    assert Config.from_revealed(config.reveal()) == config
    assert config.mqtt.home_assistant is False
    assert "MARKER" not in f"{config!r} {config.model_dump_json()} {config.cameras['door'].address!r}"


@pytest.mark.parametrize(
    ("content", "expected"),
    [(None, "No such file"), ("é: 1".encode("cp1252"), "save the file as UTF-8"), (b"#" * 1_000_001, "1 MB at most")],
    ids=["absent", "cp1252", "large"],
)
def test_an_unusable_file_is_named(tmp_path, content, expected):
    if content:
        (tmp_path / "site.yaml").write_bytes(content)
    with pytest.raises(InputError, match=f"site.yaml.*{expected}"):
        load_config(tmp_path / "site.yaml")


def test_limits_are_stated():
    assert f"{document.MOST_DEPTH} levels" in refusal("cameras: " + "[" * 100_000)
    assert "4,096 characters" in refusal("data_dir: " + "a" * 5000)
    doubling = "".join(f"k{n}: &k{n} [{f'*k{n - 1},' * 9}]\n" for n in range(1, 12))
    assert "values at most" in refusal(f"k0: &k0 x\n{doubling}")
    assert "none of that name" in refusal("cameras: &a {b: *a}")
    many = "cameras:\n  c: &c {url: /dev/video0}\n" + "".join(f"  c{n}: *c\n" for n in range(MOST_CAMERAS))
    assert "1,000 entries at most" in refusal(many)


PIECES = st.sampled_from(
    [*"\n\t\r :-?,[]{}#&*!|>'\"%@`\\~\0\x85\ufeff", "<<: ", "${A}", "null", "1e999", "---\n", "\\U"]
)
EDITS = st.tuples(st.integers(0, len(SITE)), st.integers(0, 12), st.lists(PIECES | st.text(max_size=3), max_size=4))


@settings(max_examples=400)
@given(st.lists(EDITS, min_size=1, max_size=3))
@example([(0, 0, ["%YAML 9.9\n---\n"])])
@example([(0, 0, ['a: "\\UFFFFFFFF"\n'])])
@example([(SITE.index("hall"), 4, ['"\\ud800"'])])
def test_any_damage_gives_a_config_or_one_line(edits):
    text = SITE
    for start, length, pieces in edits:
        text = text[:start] + "".join(pieces) + text[start + length :]
    try:
        config = read(text)
    except InputError as error:
        assert re.fullmatch(r"site.yaml:\d+: .+", str(error))
        assert len(str(error).splitlines()) == 1
    else:
        assert Config.from_revealed(config.reveal()) == config


SHOP = (Path(__file__).parents[3] / "configs/shop.yaml").read_text()
VALUES = ["0", "-1", "nan", "1e999", "9" * 400, "x", "²", "null", "[]", "[[1]]", "[null]", "{a: b}", "''", "tcp://[:1"]


@settings(max_examples=150)
@given(st.sampled_from(list(re.finditer(r"(?<=: ).+", SHOP))), st.sampled_from(VALUES))
def test_any_value_under_any_key_gives_a_config_or_one_line(spot, value):
    try:
        config = read(SHOP[: spot.start()] + value + SHOP[spot.end() :], to_run=False)
    except InputError as error:
        assert re.fullmatch(r"site.yaml:\d+: .+", str(error))
    else:
        assert Config.from_revealed(config.reveal()) == config
