"""The running site, as the API's routes reach it."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from passerby_workers.config.cameras import Camera
from passerby_workers.config.model import Config
from passerby_workers.store import Reader
from passerby_workers.store.thumbnails import masks_of
from passerby_workers.transport import control
from passerby_workers.web.login import Keys
from passerby_workers.web.previews import Previews


@dataclass
class Site:
    """`config` is replaced on each reload. Streams end once `closing` is set."""

    config: Config
    config_path: Path
    is_hub: bool = False
    closing: Event = field(default_factory=Event)

    def __post_init__(self) -> None:
        self.keys = Keys(self.config)
        self.previews = Previews(self.config.data_dir)
        self.editing, self.searching = Lock(), Lock()

    def camera(self, name: str, config: Config | None = None) -> Camera:
        if (camera := (config or self.config).cameras.get(name)) is None:
            raise HTTPException(404, f"there is no camera called {name!r}")
        return camera

    def ask(self, role: str, do: str, **arguments: Any) -> dict[str, Any]:
        return control.ask(self.config.data_dir, role, {"do": do, **arguments})


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


async def _reader(site: TheSite) -> AsyncIterator[Reader]:
    with Reader(site.config.data_dir, masks_of(site.config)) as reader:
        yield reader


TheLog = Annotated[Reader, Depends(_reader)]
