"""Identities, their journeys, and an operator's corrections."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Query, Request
from starlette.concurrency import run_in_threadpool

from passerby_workers.store import Reader
from passerby_workers.store.reader import LARGEST_INTEGER
from passerby_workers.web.site import Site, TheLog, TheSite

router = APIRouter(tags=["People"])

Identity = Annotated[int, Path(ge=1, le=LARGEST_INTEGER)]
VisitId = Identity
PICTURE_BODY = {"requestBody": {"required": True, "content": {"image/jpeg": {}, "image/png": {}}}}


@router.get("/identities")
def identities(
    log: TheLog,
    before: Annotated[int | None, Query(ge=1, description="The last identity of the previous page.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    present: Annotated[bool, Query(description="Only those who are in view now.")] = False,
) -> list[dict[str, Any]]:
    """A summary of each identity, newest first."""
    if present:
        in_view = {each for each in log.open_tracks().values() if each and each < (before or LARGEST_INTEGER)}
        found = [person for each in sorted(in_view, reverse=True)[:limit] for person in log.identities(each + 1, 1)]
    else:
        found = log.identities(before, limit)
    return [_pictured(person, log) for person in found]


def _pictured(visit: dict[str, Any], log: Reader) -> dict[str, Any]:
    taken = log.thumbnail_time(visit["track"], visit["start"])
    return visit | {"thumbnail": taken is not None, "thumbnail_time": taken}


@router.get("/identities/{identity}")
def journey(identity: Identity, log: TheLog) -> dict[str, Any]:
    """Every visit in order, each with the event that linked it and any verdict. A merged number still resolves."""
    identity = log.known(identity)
    visits = [_pictured(visit, log) for visit in log.journey(identity)]
    return {"identity": identity, "merged": log.aliases(identity), "visits": visits}


@router.post("/identities/{identity}/merge")
def merge(
    identity: Identity, into: Annotated[int, Body(embed=True, ge=1, le=LARGEST_INTEGER)], site: TheSite, log: TheLog
) -> dict[str, Any]:
    """Say that two identities are one person. Returns the `identity` that remains."""
    return site.ask("match", "merge", identity=log.known(identity), into=log.known(into))


@router.delete("/identities/{identity}")
def erase(identity: Identity, site: TheSite, log: TheLog) -> dict[str, Any]:
    """Remove a person from everything that is stored, for good. Returns the receipt."""
    return site.ask("match", "erase", identity=log.known(identity))


@router.get("/visits/{visit}")
def one_visit(visit: VisitId, log: TheLog) -> dict[str, Any]:
    """The visit that has this `id`, as it stands now."""
    return log.known_visit(visit)._asdict()


@router.post("/visits/{visit}/confirm")
def confirm_visit(visit: VisitId, site: TheSite, log: TheLog) -> dict[str, Any]:
    """Count the link that gave this visit its identity as right."""
    return site.ask("match", "confirm", visit=log.known_visit(visit).id)


@router.post("/visits/{visit}/split")
def split_visit(visit: VisitId, site: TheSite, log: TheLog) -> dict[str, Any]:
    """Give this visit a new `identity`, and count its link as wrong."""
    return site.ask("match", "split", visit=log.known_visit(visit).id)


@router.delete("/visits/{visit}")
def erase_visit(visit: VisitId, site: TheSite, log: TheLog) -> dict[str, Any]:
    """Erase an undecided visit, which has no identity to erase. Returns the receipt."""
    return site.ask("match", "erase_visit", visit=log.known_visit(visit).id)


@router.delete("/tracks/{track:path}")
def erase_track(track: str, site: TheSite) -> dict[str, Any]:
    """The same for a track that is undecided throughout."""
    return site.ask("match", "erase_track", track=track)


@router.post("/tracks/{track:path}/confirm")
def confirm(track: str, site: TheSite) -> dict[str, Any]:
    """Count the link that gave this track's latest visit its identity as right."""
    return site.ask("match", "confirm", track=track)


@router.post("/tracks/{track:path}/split")
def split(track: str, site: TheSite) -> dict[str, Any]:
    """Give this track's latest visit a new `identity`, and count its link as wrong."""
    return site.ask("match", "split", track=track)


@router.post("/search", openapi_extra=PICTURE_BODY)
async def search(
    request: Request, site: TheSite, limit: Annotated[int, Query(ge=1, le=100)] = 10
) -> list[dict[str, Any]]:
    """The visits that look most like the body, a picture of one person. The picture is not kept."""
    return await run_in_threadpool(_search, site, await request.body(), limit)


def _search(site: Site, picture: bytes, limit: int) -> list[dict[str, Any]]:
    from passerby_workers.jobs.search import search_picture  # the networks are large, and most servers never search

    with site.searching:
        return search_picture(site.config, picture, limit)
