"""Verified TLS from the files that a config names."""

import ssl
from pathlib import Path

from passerby.errors import InputError


def client_context(section: str, ca_file: Path | None, certificate: Path | None, key: Path | None) -> ssl.SSLContext:
    """`section` names the part of the config that gave the files."""
    try:
        context = ssl.create_default_context(cafile=ca_file)
        if certificate:
            # Without a password, OpenSSL asks the terminal for that of an encrypted key.
            context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        cause = f"ca_file, certificate and key must be readable, unencrypted PEM ({error})"
        raise InputError(f"{section}: {cause}") from None
    return context
