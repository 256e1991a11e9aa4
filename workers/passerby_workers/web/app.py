"""The routes, the page and the gate, put together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from passerby.errors import InputError
from passerby_workers.store import UnknownIdentity
from passerby_workers.transport.control import NoAnswer, NotRunning
from passerby_workers.web.gate import Gate
from passerby_workers.web.routes import cameras, events, people, pictures, reports, session
from passerby_workers.web.site import Site

LARGEST_BODY_BYTES = 20_000_000
STATUSES = {UnknownIdentity: 404, NoAnswer: 503, NotRunning: 503}


def create_app(site: Site) -> Gate:
    app = FastAPI(
        title="Passerby",
        summary="Who went where, and when, across a site's cameras.",
        version=version("passerby"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # both viewers load their code from a CDN
        redoc_url=None,
        max_body_size=LARGEST_BODY_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={InputError: _refuse, RequestValidationError: _explain},
    )
    app.state.site = site
    for subject in session, events, cameras, pictures, people, reports:
        app.include_router(subject.router, prefix="/api")
    app.frontend("/", directory=Path(__file__).with_name("page"), fallback=None)
    _describe_gate(app)
    return Gate(app, site.keys)


def _describe_gate(app: FastAPI) -> None:
    generate = app.openapi

    def with_security() -> dict[str, object]:
        document = generate()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schemas = document["components"]["schemas"]
        schemas.pop("ValidationError", None)
        schemas["HTTPValidationError"] = {"type": "object", "properties": {"detail": {"type": "string"}}}
        return document | {"security": [{"token": []}]}

    app.openapi = with_security  # type: ignore[method-assign]


async def _refuse(_request: Request, error: InputError) -> JSONResponse:
    return JSONResponse({"detail": _printable(str(error))}, STATUSES.get(type(error), 400))


async def _explain(_request: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the input, which may hold a password."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"][1:] or first["loc"]))
    return JSONResponse({"detail": _printable(f"{place}: {first['msg'].removeprefix('Value error, ')}")}, 422)


def _printable(text: str) -> str:
    """JSON input can hold half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
