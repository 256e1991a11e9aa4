import pytest

from passerby_workers.config import edit
from passerby_workers.config.load import load_config
from passerby_workers.config.sources import site_for
from passerby_workers.web.routes.cameras import CameraChange, change_camera
from passerby_workers.web.site import Site

MASK = ((0, 0), (0.5, 0), (0.5, 0.5))
DOOR, HALL = "rtsp://u:MARKER@192.0.2.10/sub", "rtsp://u:MARKER@192.0.2.11/sub"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the config's path, and the cameras that would run."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def start(*urls):
        path, load = site_for([edit.camera_from_source(url) for url in urls])
        assert "MARKER" not in path.read_text()
        return path, load().cameras

    return start


@pytest.mark.parametrize("urls", [(DOOR, HALL), (f"{DOOR}?id=1", f"{DOOR}?id=2")], ids=["hosts", "hidden parameters"])
def test_the_same_sources_keep_what_was_drawn_and_added_in_whatever_order(run, urls):
    path, first = run(*urls)
    edit.change_camera(path, "sub", {"masks": [list(map(list, MASK))]})
    edit.add_camera(path, "yard", {"url": "demo://yard"})
    written = path.read_text()
    for typed in urls, reversed(urls):
        _, cameras = run(*typed)
        assert path.read_text() == written
        assert (cameras["sub"].address, cameras["sub"].masks) == (first["sub"].address, (MASK,))
        assert cameras["sub"].address.password == "MARKER"


@pytest.mark.parametrize("change", [{"url": "rtsps://192.0.2.99/sub"}, {"fingerprint": "ab" * 32}])
def test_a_changed_connection_is_kept_and_the_typed_password_does_not_follow_it(run, change):
    path, _ = run(url := DOOR.replace("rtsp", "rtsps"))
    changed = edit.change_camera(path, "sub", change).cameras
    assert run(url)[1] == changed
    assert changed["sub"].address.password is None


def test_a_source_that_was_renamed_keeps_its_login_and_one_that_was_removed_comes_back(run):
    path, _ = run(DOOR, HALL)
    edit.remove_camera(path, "sub-2")
    path.write_text(path.read_text().replace("  sub:", "  door:"))
    cameras = run(DOOR, HALL)[1]
    assert {name: camera.address.reveal() for name, camera in cameras.items()} == {"door": DOOR, "sub": HALL}


def test_a_password_can_be_saved_for_a_camera_whose_user_was_given_on_the_command_line(run):
    path, cameras = run(DOOR)
    site = Site(load_config(path).model_copy(update={"cameras": cameras}), path)
    change_camera("sub", CameraChange(password="corrected"), site)
    assert load_config(path).cameras["sub"].address.login == "u:corrected"
