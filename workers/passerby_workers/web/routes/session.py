"""Logging in and out."""

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, SecretStr

from passerby_workers.web.gate import cookie_name
from passerby_workers.web.login import SESSION_S, Access
from passerby_workers.web.site import TheSite

router = APIRouter(tags=["Session"])


class Login(BaseModel):
    secret: SecretStr


class Session(BaseModel):
    access: Access


@router.post("/login", openapi_extra={"security": []}, max_body_size=4096)
def log_in(login: Login, site: TheSite, request: Request, response: Response) -> Session:
    """Exchange a token, or the code of a login link, for a session cookie."""
    secret = login.secret.get_secret_value()
    access = site.keys.for_token(secret) or site.keys.for_link(secret)
    if access is None:
        raise HTTPException(401, "that token is wrong, or that link has expired or been used")
    # Behind a proxy that ends TLS, only the page's own origin says that it is encrypted.
    secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
    session = site.keys.open_session(access)
    response.set_cookie(cookie_name(request), session, SESSION_S, secure=secure, httponly=True, samesite="strict")
    return Session(access=access)


@router.post("/logout", status_code=204)
def log_out(site: TheSite, request: Request, response: Response) -> None:
    """End the cookie's session."""
    site.keys.close_session(request.cookies.get(cookie_name(request), ""))
    response.delete_cookie(cookie_name(request))


@router.get("/session")
def session(request: Request) -> Session:
    """What the caller may do."""
    return Session(access=request.state.access)
