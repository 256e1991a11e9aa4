import asyncio
import signal
from contextlib import suppress

import pytest

from passerby.errors import InputError
from passerby_workers.cluster import brokers as module
from passerby_workers.cluster.brokers import Brokers
from passerby_workers.config.cluster import Cluster
from passerby_workers.process.meters import Meters
from support.brokers import certify, lone_broker

LOGIN = {"username": "edge", "password": "marker-7f3a"}


def connect(until, **settings):
    """Stays connected until `until(brokers)` is true, and returns its value."""
    brokers = Brokers(Cluster(edges=1, **settings), "edge-0", Meters())

    async def run():
        task = asyncio.create_task(brokers.stay_connected(lambda: brokers.repeat(0.01, lambda: asyncio.sleep(0))))
        try:
            async with asyncio.timeout(60):
                while not (value := until(brokers)):
                    await asyncio.sleep(0.01)
            return value
        finally:
            task.cancel()
            with suppress(OSError):
                await brokers.client.close()

    return asyncio.run(run())


def outcome(**settings):
    return connect(lambda brokers: brokers.trouble != "not connected yet" and (brokers.trouble or "fine"), **settings)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return certify(tmp_path_factory.mktemp("tls") / "ours", "127.0.0.1")


def test_a_wrong_password_or_a_strange_certificate_is_named(tmp_path, tls, caplog):
    with lone_broker(tmp_path, tls, authorization={"user": "edge", "password": LOGIN["password"]}) as broker:
        right = {"servers": broker.url, "ca_file": tls / "ca.crt"} | LOGIN
        assert outcome(**right) == "fine"
        for _ in range(5):
            assert "Authorization Violation" in outcome(**right | {"password": "marker-wrong"})
        assert "CERTIFICATE_VERIFY_FAILED" in outcome(**right | {"ca_file": None})
    assert not any("marker" in str(vars(record)) for record in caplog.records)


def test_a_broker_without_tls_is_never_given_the_password(tmp_path):
    with lone_broker(tmp_path, authorization={"user": "edge", "password": LOGIN["password"]}, trace=True) as broker:
        assert "secure connection" in outcome(servers=broker.url.replace("nats:", "tls:"), **LOGIN)
    assert "CONNECT" not in (tmp_path / "output.txt").read_text()


def test_a_client_certificate_is_a_login(tmp_path, tls):
    with lone_broker(tmp_path, tls, ask_certificate=True) as broker:
        trusting = {"servers": broker.url, "ca_file": tls / "ca.crt"}
        assert outcome(**trusting, certificate=tls / "tls.crt", key=tls / "tls.key") == "fine"
        assert outcome(**trusting) != "fine"


def test_a_file_that_is_no_certificate_is_refused_at_once(tmp_path):
    (tmp_path / "ca.crt").write_text("hello")
    with pytest.raises(InputError, match="cluster: ca_file"):
        outcome(servers="tls://127.0.0.1:1", ca_file=tmp_path / "ca.crt")


def test_a_frozen_broker_is_left_for_another(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "PING_S", 0.2)
    with lone_broker(tmp_path / "a") as one, lone_broker(tmp_path / "b") as other:
        both, used = {one.url: one, other.url: other}, []

        def freeze_the_first(brokers):
            if brokers.client.is_connected and (url := brokers.client.connected_url.geturl()) not in used:
                if not used:
                    both[url].process.send_signal(signal.SIGSTOP)
                used.append(url)
            return len(used) == 2

        assert connect(freeze_the_first, servers=list(both))
