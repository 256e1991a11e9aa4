"""TLS towards brokers."""

import ssl

from passerby.errors import InputError
from passerby_workers.config.certificates import Certificates


def client_context(section: str, files: Certificates) -> ssl.SSLContext:
    """`section` names the part of the config that gave the files."""
    try:
        context = ssl.create_default_context(cafile=files.ca_file)
        if files.certificate:
            # Without a password, OpenSSL asks the terminal for that of an encrypted key.
            context.load_cert_chain(files.certificate, files.key, password="")
    except OSError as error:
        cause = f"ca_file, certificate and key must be readable, unencrypted PEM ({error})"
        raise InputError(f"{section}: {cause}") from None
    return context
