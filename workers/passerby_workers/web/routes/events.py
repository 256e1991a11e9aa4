"""The event log, by cursor and as a stream."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from pydantic_core import to_json

from passerby_workers.events import Body
from passerby_workers.store import Reader
from passerby_workers.store.reader import LARGEST_INTEGER
from passerby_workers.web.site import TheLog
from passerby_workers.web.streams import EventStream, message

router = APIRouter(tags=["Events"])

IDLE_S = 0.05
STREAM_BATCH = 200


@router.get("/events")
def events(
    log: TheLog,
    after: Annotated[int, Query(ge=0, le=LARGEST_INTEGER, description="The last sequence that you have.")] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> list[Body]:
    """The next CloudEvents, in order. Ask again from the last one's `sequence` until the list is empty."""
    return log.events(log.reached(after), limit)


@router.get("/events/head")
def head(log: TheLog) -> dict[str, int]:
    """The newest event's sequence, as `head`."""
    return {"head": log.head}


@router.get("/events/stream", response_class=EventStream)
def stream(
    request: Request,
    log: TheLog,
    after: Annotated[int | None, Query(ge=0, le=LARGEST_INTEGER, description="By default, from now on.")] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_INTEGER, description="Overrides `after`.")] = None,
) -> EventStream:
    """Server-sent events whose `id` is the sequence, so a client that reconnects resumes without a gap."""
    start = next(cursor for cursor in (last_event_id, after, log.head) if cursor is not None)
    return EventStream(request, _follow(log, log.reached(start)))


async def _follow(log: Reader, after: int) -> AsyncGenerator[str, None]:
    # An id without data moves the client's cursor, for when it is cut off before the first event.
    yield f"id: {after}\n\n"
    while True:
        # Each read takes a millisecond or so and never waits for the writer, so it needs no thread.
        bodies = log.events(after, STREAM_BATCH)
        yield "".join(message(to_json(body).decode(), int(body["sequence"])) for body in bodies)
        after = int(bodies[-1]["sequence"]) if bodies else after
        await asyncio.sleep(0 if len(bodies) == STREAM_BATCH else IDLE_S)
