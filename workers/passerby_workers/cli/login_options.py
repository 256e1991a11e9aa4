"""The options with which a command takes a camera's login, and the certificate that it may be sent to."""

import sys
from typing import Annotated

import typer

Username = Annotated[str | None, typer.Option(help="The camera's user.")]
Password = Annotated[
    str | None,
    typer.Option(
        help="As it is, not URL-encoded. Leave it out to be asked, which keeps it out of the shell's history."
    ),
]
Fingerprint = Annotated[
    str | None,
    typer.Option(metavar="SHA256", help="For rtsps and https: trust this certificate. A refusal names it."),
]


def asked_password(url: str, username: str | None, password: str | None) -> str | None:
    if password is None and username is not None and "@" not in url and sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, default="", show_default=False, err=True))
    return password
