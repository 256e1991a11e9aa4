"""What every request passes first. Only the page's own files and the login call are open to all."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from passerby_workers.web.login import Access, Keys

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
POSTS_THAT_CHANGE_NOTHING = ("/api/search", "/api/logout")


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, so two sites on one host need two names."""
    return f"passerby-{request.scope['server'][1]}"


def access_of(request: Request, keys: Keys) -> Access | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return keys.for_token(token.strip())
    return keys.for_session(request.cookies.get(cookie_name(request), ""))


def _is_foreign(request: Request) -> bool:
    """A browser's own verdict comes first, because it stays right behind a proxy that rewrites Host."""
    if fetched_from := request.headers.get("sec-fetch-site"):
        return fetched_from not in ("same-origin", "none")
    origin = request.headers.get("origin")
    try:
        return origin is not None and urlsplit(origin).netloc.lower() != request.headers.get("host", "").lower()
    except ValueError:
        return True


class Gate:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app = app
        self._keys = keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_api = scope["path"].startswith("/api")

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Pictures of people must not outlive their erasure in a browser's cache.
                MutableHeaders(scope=message).update(HEADERS | {"Cache-Control": "no-store" if is_api else "no-cache"})
            await send(message)

        refusal = self._refusal(Request(scope)) if is_api else None
        return await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if _is_foreign(request):
            return JSONResponse({"detail": "requests from other origins are refused"}, 403)
        if path == "/api/login":
            return None
        access = request.state.access = access_of(request, self._keys)
        if access is None:
            detail = "log in, or send the token as `Authorization: Bearer TOKEN`"
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if access == "read" and request.method not in ("GET", "HEAD") and path not in POSTS_THAT_CHANGE_NOTHING:
            return JSONResponse({"detail": "the read-only token cannot change anything"}, 403)
        return None
