import socket

import pytest

from passerby.errors import InputError
from passerby_workers.transport.addresses import Addresses


def test_a_deep_data_folder_gets_a_short_private_one(tmp_path):
    deep = tmp_path / ("é" * 100)
    addresses = Addresses(deep)
    assert addresses.folder == Addresses(deep / "x" / "..").folder != Addresses(deep / "other").folder
    addresses.prepare()
    try:
        assert addresses.folder.stat().st_mode & 0o777 == 0o700
        assert not addresses.listening("sightings-track-100")
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(addresses["sightings-track-100"].removeprefix("ipc://"))
            server.listen()
            assert addresses.listening("sightings-track-100")
        assert not addresses.listening("sightings-track-100")
    finally:
        addresses.remove()


def test_a_link_in_place_of_the_folder_is_refused_and_its_target_untouched(tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / "file").touch()
    addresses = Addresses(tmp_path)
    addresses.folder.symlink_to(tmp_path / "kept")
    try:
        with pytest.raises(InputError, match="must be a folder"):
            addresses.prepare()
    finally:
        addresses.folder.unlink()
    assert (tmp_path / "kept" / "file").exists()
