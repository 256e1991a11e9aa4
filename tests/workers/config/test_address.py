from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby_workers.config.address import parse_address

PASSWORDS = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" %@:/#?"), max_size=20)


@given(PASSWORDS)
def test_a_password_is_encoded_exactly_once(password):
    apart = parse_address("rtsp://192.0.2.1:554/a?b=1", "u@site", password)
    encoded = parse_address(f"rtsp://u%40site:{quote(password, safe='')}@192.0.2.1:554/a?b=1")
    assert apart == encoded
    assert unquote(apart.reveal().removeprefix("rtsp://").split("@")[0]) == f"u@site:{password}"


@pytest.mark.parametrize("password", ["p@ss:w/rd#?%41 $x", "p@ss", "a/b", "a#b", "a?b", "100%", "%ff", "pässwörd"])
def test_a_password_pasted_into_the_address_is_taken_as_it_is(password):
    address = parse_address(f"RTSP://admin:{password}@192.0.2.1/sub")
    assert (address.username, address.password, str(address)) == ("admin", password, "rtsp://192.0.2.1/sub")
    assert urlsplit(address.reveal()).hostname == "192.0.2.1"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://[2001:db8::1]:554/a", "rtsp://[2001:db8::1]:554/a"),
        ("rtsp://cam/a@1", "rtsp://cam/a@1"),
        ("rtsp://cam/live?channel=1&subtype=1", "rtsp://cam/live?channel=1&subtype=1"),
        ("http://cam/video.cgi?channel=1&user=a&pwd=MARKER&x=1", "http://cam/video.cgi?channel=1&..."),
        ("rtsp://cam/user=admin_password=MARKER_channel=1", "rtsp://cam/user..."),
        ("rtsps://cam:7441/aB3dEfGh1jKlMnOp?enableSrtp", "rtsps://cam:7441/..."),
        ("rtsp://cam/live/0b455d73-ba8a-41f8-95f1-2a791d3d9ffd/sub", "rtsp://cam/live/..."),
        ("rtsp://cam/ISAPI/Streaming/h264Preview_01_sub", "rtsp://cam/ISAPI/Streaming/h264Preview_01_sub"),
        ("http://cam/v?MARKER", "http://cam/v?..."),
    ],
)
def test_parameters_reach_the_camera_and_only_harmless_ones_are_shown(url, shown):
    assert (parse_address(url).reveal(), str(parse_address(url))) == (url, shown)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rtsp://admin:12/34@cam/sub"], "unclear which @"),
        (["rtsp://a:b@cam", None, "c"], "given twice"),
        (["rtsp://a@cam", "b"], "different users"),
        (["rtsp://cam", None, "c"], "needs a username"),
        (["rtsp://cam:99999/"], "no valid host"),
        (["rtsp://cam", "a", "b\n"], "line break"),
        (["rtsp://cam", "a", "#" * 50], "too long"),
    ],
)
def test_what_is_ambiguous_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        parse_address(*arguments)


@pytest.mark.parametrize(
    ("url", "kind", "location"),
    [
        ("/dev/video0", "device", "/dev/video0"),
        ("1", "device", "/dev/video1"),
        ("/dev/shm/a.mp4", "file", "/dev/shm/a.mp4"),
        ("file:///a%20b.mp4", "file", "/a b.mp4"),
        ("10:30.mp4", "file", "10:30.mp4"),
    ],
)
def test_local_sources(url, kind, location):
    assert (parse_address(url).kind, parse_address(url).location) == (kind, location)
