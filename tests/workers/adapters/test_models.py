import hashlib

import pytest

from passerby.errors import InputError
from passerby_workers.adapters import models as catalogue
from passerby_workers.adapters.models import MODELS, Model, ModelFile, fetch, model_path
from support.cameras import free_port
from support.command import passerby
from support.relays import http_server

FILES = {"/net.xml": b"<net/>", "/net.bin": bytes(200_000)}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("PASSERBY_MODELS", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(catalogue.platformdirs, "user_cache_path", lambda _: tmp_path)
    return tmp_path / "models"


def publish(monkeypatch, address):
    files = tuple(ModelFile(address + path, hashlib.sha256(content).hexdigest()) for path, content in FILES.items())
    monkeypatch.setattr(catalogue, "MODELS", {"net": Model("test", files)})


def serving(requests, status=200, alter=bytes):
    def answer(request):
        requests.append(request.path)
        request.begin(status, Content_Length=len(FILES[request.path]))
        request.wfile.write(alter(FILES[request.path]))

    return http_server(answer)


def test_a_model_downloads_once(cache, monkeypatch, capsys):
    with serving(requests := []) as address:
        publish(monkeypatch, address)
        assert model_path("net") == model_path("net") == cache / "net.xml"
    assert requests == list(FILES)
    assert (cache / "net.bin").read_bytes() == FILES["/net.bin"]
    printed = capsys.readouterr()
    assert not printed.out and "Downloading net.bin" in printed.err


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ({"status": 404}, "answered 404"),
        ({"alter": lambda content: content[::-1]}, "checksum is wrong"),
        ({"alter": lambda content: content[:3]}, "broke off"),
    ],
)
def test_a_bad_download_leaves_nothing_and_says_what_to_do(cache, monkeypatch, behaviour, cause):
    with serving([], **behaviour) as address, pytest.raises(InputError) as caught:
        publish(monkeypatch, address)
        model_path("net")
    assert all(part in str(caught.value) for part in (cause, f"{address}/net.xml", str(cache), "PASSERBY_MODELS"))
    assert not list(cache.iterdir())


def test_no_network(cache, monkeypatch):
    publish(monkeypatch, f"http://127.0.0.1:{free_port()}")
    with pytest.raises(InputError, match="cannot be reached"):
        model_path("net")


def test_the_users_own_folder_is_trusted_and_filled_only_on_request(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("PASSERBY_MODELS", str(tmp_path))
    (tmp_path / "net.xml").write_text("mine")
    with serving(requests := []) as address:
        publish(monkeypatch, address)
        with pytest.raises(InputError, match=r"net.bin is not in .*passerby models fetch net"):
            model_path("net")
        fetch("net")
    assert (requests, model_path("net").read_text()) == (["/net.bin"], "mine")


@pytest.mark.parametrize("name", ["person-detection-0200", "reid-0277", "reid-0286", "reid-0287", "reid-0288"])
def test_the_pins_are_those_of_the_tested_files(models, name):
    for file in MODELS[name].files:
        assert hashlib.sha256((models / file.name).read_bytes()).hexdigest() == file.sha256


def test_the_command_lists_what_is_here_and_where_the_rest_comes_from(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSERBY_MODELS", str(tmp_path))
    (tmp_path / "yolox_nano.onnx").touch()
    _, detector, embedding, *_ = passerby("models", "list").stdout.splitlines()
    assert "present" in detector and "missing  https://" in embedding
    assert passerby("models", "fetch", "yolox-nano").stdout == f"{tmp_path / 'yolox_nano.onnx'}\n"
    assert "no model called 'yolo'" in passerby("models", "fetch", "yolo").stderr
