import re
import socket
import ssl
import stat

import pytest
from pydantic import ValidationError

from passerby.errors import InputError
from passerby_workers.config.web import Web
from passerby_workers.web.login import Passes, new_link
from support.brokers import certify
from support.web import READ_TOKEN, TOKEN, client, messages, serving


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def address(data_dir):
    with serving(data_dir) as address:
        yield address


@pytest.fixture(scope="module")
def calls(address):
    """Every method and path of the API but logging in."""
    with client(address) as api:
        paths = api.get("/api/openapi.json").json()["paths"]
    found = [(method, re.sub(r"{\w+}", "1", path)) for path in paths for method in paths[path] if path != "/api/login"]
    assert {("get", "/api/events"), ("get", "/api/visits.csv"), ("delete", "/api/identities/1")} <= set(found)
    return [*found, ("get", "/api/openapi.json")]


def statuses(api, calls, **options):
    return {api.request(method, path, **options).status_code for method, path in calls}


@pytest.mark.parametrize("token", [None, "wrong", TOKEN[:-1], TOKEN.upper()])
def test_no_call_answers_without_the_token(address, calls, token):
    with client(address, token) as api:
        assert statuses(api, calls, params={"token": TOKEN, "access_token": TOKEN}) == {401}
        assert api.post("/api/login", json={"secret": token or ""}).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_origin_gets_nothing_even_with_the_token(address, calls, headers):
    with client(address) as api:
        assert statuses(api, [*calls, ("post", "/api/login"), ("options", "/api/events")], headers=headers) == {403}
        assert "access-control-allow-origin" not in api.get("/api/events", headers=headers).headers
        assert api.get("/api/events", headers={"Origin": address}).status_code == 200


def test_the_read_only_token_looks_and_changes_nothing(address, calls):
    changes = [call for call in calls if call[0] != "get" and call[1] not in ("/api/search", "/api/logout")]
    with client(address, READ_TOKEN) as api, client(address, None) as browser:
        browser.post("/api/login", json={"secret": READ_TOKEN})
        for caller in api, browser:
            assert caller.get("/api/events").status_code == 200
            assert statuses(caller, changes) == {403}


def test_a_link_works_once_and_is_stored_nowhere(address, data_dir):
    code = new_link(data_dir).removeprefix(f"{address}/#login=")
    assert not any(code in file.name or code in file.read_text() for file in (data_dir / "web").iterdir())
    with client(address, None) as first, client(address, None) as second, client(address, code) as as_token:
        assert as_token.get("/api/events").status_code == 401
        cookie = first.post("/api/login", json={"secret": code}).headers["set-cookie"].lower()
        assert "httponly" in cookie and "samesite=strict" in cookie and TOKEN not in cookie
        assert first.get("/api/session").json() == {"access": "full"}
        assert second.post("/api/login", json={"secret": code}).status_code == 401


def test_an_expired_link_is_refused(address, data_dir):
    with client(address, None) as browser:
        assert browser.post("/api/login", json={"secret": Passes(data_dir).issue("link", -1)}).status_code == 401


def test_logging_out_ends_the_session_and_its_streams(address, monkeypatch):
    monkeypatch.setattr("passerby_workers.web.streams.KEEP_ALIVE_S", 0.1)
    with client(address, None) as browser:
        browser.post("/api/login", json={"secret": TOKEN})
        with (
            client(address, None, cookies=dict(browser.cookies)) as copy,
            copy.stream("GET", "/api/events/stream") as s,
        ):
            assert s.status_code == 200
            browser.post("/api/logout")
            assert list(messages(s)) == []
            assert copy.get("/api/events").status_code == 401


def test_a_session_outlives_a_restart_but_not_a_change_of_token(tmp_path):
    with serving(tmp_path) as address, client(address, None) as browser:
        browser.post("/api/login", json={"secret": TOKEN})
        (session,) = browser.cookies.values()
    for token, status in (TOKEN, 200), ("another", 401):
        with serving(tmp_path, token=token) as address:
            cookies = {f"passerby-{address.rpartition(':')[2]}": session}
            with client(address, None, cookies=cookies) as browser:
                assert browser.get("/api/events").status_code == status


def test_a_token_is_generated_once_and_kept_private(tmp_path):
    with serving(tmp_path, token=None):
        token = (tmp_path / "token").read_text().strip()
    assert len(token) >= 32 and stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600
    with serving(tmp_path, token=None) as address, client(address, token) as api:
        assert api.get("/api/events").status_code == 200


def test_the_page_is_open_to_all_under_a_policy_that_allows_only_its_own_files(address):
    with client(address, None) as browser:
        page = browser.get("/")
        assert "<title>Passerby" in page.text
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert "unsafe" not in page.headers["content-security-policy"]
        assert {browser.get(path).status_code for path in ("/docs", "/%2e%2e/login.py", "/token")} == {404}


def test_a_huge_body_is_refused_before_it_is_read(address):
    with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as link:
        link.sendall(b"POST /api/login HTTP/1.1\r\nHost: here\r\nContent-Length: 1000000\r\n\r\n")
        assert link.recv(12) == b"HTTP/1.1 413"


def test_tls_serves_with_a_secure_cookie_and_a_wrong_key_is_named(tmp_path):
    tls = certify(tmp_path / "tls", "127.0.0.1")
    certificate, key = tls / "tls.crt", tls / "tls.key"
    trust = ssl.create_default_context(cafile=tls / "ca.crt")
    with serving(tmp_path, tls={"certificate": certificate, "key": key}) as address:
        assert address.startswith("https://")
        with client(address, None, verify=trust) as browser:
            assert "Secure" in browser.post("/api/login", json={"secret": TOKEN}).headers["set-cookie"]
    wrong = {"certificate": certificate, "key": tls / "ca.key"}
    with pytest.raises(InputError, match=r"web\.tls"), serving(tmp_path, tls=wrong):
        pass


def test_a_taken_port_is_named(address, tmp_path):
    with pytest.raises(InputError, match=r"web\.listen.*in use"), serving(tmp_path, listen=address.partition("//")[2]):
        pass


def test_the_default_is_loopback_and_beyond_it_a_short_token_is_refused():
    assert Web().listen == "127.0.0.1:8480"
    with pytest.raises(ValidationError, match="at least 16"):
        Web(listen="0.0.0.0:8480", token="1234")
