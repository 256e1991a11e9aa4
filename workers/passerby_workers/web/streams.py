"""Server-sent events."""

import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from fastapi import Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from passerby_workers.web.gate import access_of

KEEP_ALIVE_S = 5.0


def message(data: str, event_id: int | None = None) -> str:
    """`data` is one line."""
    return f"data: {data}\n\n" if event_id is None else f"id: {event_id}\ndata: {data}\n\n"


class EventStream(StreamingResponse):
    """`chunks` yields at least once a second, an empty string if need be, so that the stream can be ended."""

    media_type = "text/event-stream"

    def __init__(self, request: Request, chunks: AsyncGenerator[str, None], status_code: int = 200) -> None:
        self._request, self._chunks = request, chunks
        # Unless told, nginx holds a stream back until its buffer is full.
        super().__init__(self._while_allowed(), status_code, headers={"X-Accel-Buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._chunks):
            await super().__call__(scope, receive, send)

    async def _while_allowed(self) -> AsyncIterator[str]:
        site = self._request.app.state.site
        checked = -KEEP_ALIVE_S
        async for chunk in self._chunks:
            if site.closing.is_set():
                return
            if time.monotonic() - checked >= KEEP_ALIVE_S:
                if access_of(self._request, site.keys) is None:  # logged out, or the session expired
                    return
                checked = time.monotonic()
                yield ":\n\n"
            if chunk:
                yield chunk
