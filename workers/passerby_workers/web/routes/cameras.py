"""Listing, trying, adding, changing and removing cameras."""

import hashlib
from base64 import b64encode
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request

from passerby.settings.places import Places
from passerby_workers.config import edit
from passerby_workers.config.cameras import Camera, CameraName
from passerby_workers.config.load import load_config
from passerby_workers.config.model import Config
from passerby_workers.supervisor.reconfigure import reconfigure
from passerby_workers.web import connections
from passerby_workers.web.site import Site, TheLog, TheSite

router = APIRouter(tags=["Cameras"])

SHOWN_SETTINGS = {*Places.model_fields, "fingerprint", "transport", "rotate"}

Version = Annotated[
    str | None, Query(description="The camera's `version` that this edit was made on. If that has changed: 409.")
]


class CameraChange(Places):
    """Keys that are left out stay as they are, and an empty one is removed. `${NAME}` is plain text here."""

    url: str | None = None
    username: str | None = None
    password: str | None = None
    """Can be set, and never read."""
    fingerprint: str | None = None
    """For rtsps and https: the SHA-256 of the one certificate to trust."""
    transport: Literal["tcp", "udp"] | None = None
    rotate: Literal[0, 90, 180, 270] | None = None
    loop: bool | None = None

    def given(self) -> dict[str, Any]:
        values = self.model_dump(mode="json", exclude_unset=True, exclude={"name"})
        return {key: None if value in ("", [], {}) else value for key, value in values.items()}


class CameraToTry(CameraChange):
    url: str


class NewCamera(CameraToTry):
    name: CameraName


@router.get("/cameras")
def cameras(site: TheSite, log: TheLog, request: Request) -> list[dict[str, Any]]:
    """Each camera's state, what is drawn on it, and how many people are in each zone.

    `url` never holds a credential, and the read-only token gets neither it nor `username` and `version`.
    """
    running, logged, occupancy = site.ask("supervisor", "status")["cameras"], log.cameras(), log.occupancy()
    found = []
    for name, camera in site.config.cameras.items():
        last = logged.get(name, {"online": False, "since": None})
        now = running.get(name, last)
        state = {"name": name, "online": now["online"], "reason": now.get("reason")}
        state["since"] = last["since"] if last["online"] == now["online"] else None
        state["occupancy"] = {zone: occupancy.get((name, zone), 0) for zone in camera.zones}
        if request.state.access == "full":
            address = camera.address
            state |= {"url": str(address), "username": address.username, "has_password": address.password is not None}
            state["version"] = _version(camera)
        found.append(state | camera.model_dump(mode="json", include=SHOWN_SETTINGS))
    return found


@router.post("/probe")
def probe(camera: CameraToTry, site: TheSite) -> dict[str, Any]:
    """Connect for a moment and report codec, size, true frame rate, advice and a Base64 `jpeg`. Nothing is saved.

    The picture has the masks of each of the site's cameras that has this address.
    """
    return _probe(site, connections.new_to_try(site, camera.given()))


@router.post("/cameras/{name:path}/probe")
def probe_camera(name: str, site: TheSite, change: CameraChange | None = None) -> dict[str, Any]:
    """The same for a camera of the site, as it is or as `PATCH` would change it. Its stored masks always apply."""
    return _probe(site, connections.changed_to_try(site, site.camera(name), change.given() if change else {}))


def _probe(site: Site, camera: Camera) -> dict[str, Any]:
    from passerby_workers.adapters.probe import probe  # FFmpeg is large, and most servers never probe

    report = probe(camera, site.config, seconds=2, people=False)
    return asdict(report) | {"jpeg": b64encode(report.jpeg).decode()}


@router.post("/cameras", status_code=201)
def add_camera(camera: NewCamera, site: TheSite) -> dict[str, str]:
    """Add a camera to the config file and start it."""
    connections.allowed(site, camera.url)
    _apply(site, lambda: edit.add_camera(site.config_path, camera.name, camera.given()))
    return {"name": camera.name}


@router.patch("/cameras/{name:path}")
def change_camera(name: str, change: CameraChange, site: TheSite, version: Version = None) -> dict[str, str]:
    """Change a camera, or replace its zones, lines, ignore regions or masks.

    A new `url` or `fingerprint` needs the password again.
    """

    def changed() -> Config:
        camera = _in_the_file(site, name, version)
        settings = connections.without_redirection(site, camera, change.given())
        if settings.get("password") and not (settings.get("username") or camera.address.username):
            settings["username"] = site.camera(name).address.username  # It may be from the command line.
        return edit.change_camera(site.config_path, name, settings)

    _apply(site, changed)
    return {"name": name}


@router.delete("/cameras/{name:path}", status_code=204)
def remove_camera(name: str, site: TheSite, version: Version = None) -> None:
    """Stop a camera and take it out of the config file. Its events stay."""

    def removed() -> Config:
        if version is not None:
            _in_the_file(site, name, version)
        return edit.remove_camera(site.config_path, name)

    site.camera(name)
    _apply(site, removed)


def _version(camera: Camera) -> str:
    """Of what an edit could undo unseen. The login is left out, so that no password can be guessed from it."""
    drawn_on = camera.model_dump_json(include={*Places.model_fields, "rotate"})
    return hashlib.sha256(ascii((str(camera.address), drawn_on)).encode()).hexdigest()[:16]


def _in_the_file(site: Site, name: str, version: str | None) -> Camera:
    """The file may be ahead of the running site, and it is the file's masks and password that an edit touches."""
    camera = site.camera(name, load_config(site.config_path, to_run=False))
    if version not in (None, _version(camera)):
        cause = f"the camera {name} was changed meanwhile, on another page or in the config file"
        raise HTTPException(409, f"nothing was saved: {cause}. Check it, and try again")
    return camera


def _apply(site: Site, change: Callable[[], Config]) -> None:
    if site.is_hub:
        raise HTTPException(409, "this is a hub, and each edge reads its own copy of the config: make the change there")
    with site.editing:
        before = site.config
        config, _ = reconfigure(site.config_path, change)
        # The supervisor's copy also has the logins from a command line, but the caller may ask again before it is here.
        if site.config is before or _versions(site.config) != _versions(config):
            site.config = site.config.model_copy(update={"cameras": config.cameras})


def _versions(config: Config) -> dict[str, str]:
    return {name: _version(camera) for name, camera in config.cameras.items()}
