"""Snapshots, live previews and thumbnails. All come from pixels that `adapters.sources.Source` has masked."""

from collections.abc import AsyncGenerator
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from passerby_workers.web.site import Site, TheLog, TheSite
from passerby_workers.web.streams import EventStream, message

router = APIRouter(tags=["Pictures"])

Width = Annotated[int, Query(ge=64, le=3840, description="In pixels. A picture is never enlarged.")]


class Jpeg(Response):
    media_type = "image/jpeg"


@router.get("/snapshot", response_class=Jpeg)
def snapshot(site: TheSite, camera: str, width: Width = 1920) -> Jpeg:
    """A camera's newest picture."""
    site.camera(camera)
    return Jpeg(site.ask("ingest", "snapshot", camera=camera, width=width)["jpeg"])


@router.get("/live", response_class=EventStream)
def live(
    request: Request,
    site: TheSite,
    camera: Annotated[list[str] | None, Query(description="Repeat it for several. By default, all.")] = None,
    width: Width = 640,
) -> EventStream:
    """Server-sent events, each a `camera`, a Base64 `jpeg` and its `targets`. A slow reader gets fewer."""
    cameras = [name for name in site.config.cameras if not camera or name in camera]
    return EventStream(request, _previews(site, cameras, width))


async def _previews(site: Site, cameras: list[str], width: int) -> AsyncGenerator[str, None]:
    with site.previews.watch(cameras, width) as viewer:
        yield ""
        while True:
            yield "".join(map(message, await viewer.take(timeout_s=0.5)))


@router.get("/thumbnail", response_class=Jpeg)
def thumbnail(log: TheLog, track: str, start: str | None = None) -> Jpeg:
    """A visit's picture, if thumbnails are on and it has not expired. `start` picks one part of a track."""
    if (jpeg := log.thumbnail(track, start)) is None:
        raise HTTPException(404, "no thumbnail is stored for that visit")
    return Jpeg(jpeg)
