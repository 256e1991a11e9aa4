"""Posting each event, in order, signed as the Standard Webhooks specification describes."""

import hmac
import json
import time
from base64 import b64encode

import requests

from passerby_workers.config.outputs import Webhook
from passerby_workers.events import PREFIX, Body
from passerby_workers.outputs.cursor import IDLE_S, Cursor

# A receiver has to hear of these whatever it asked for: one obliges it to delete, the other says that it missed some.
ALWAYS_SENT = ("identity.erased", "gap")
LONGEST_ANSWER_BYTES = 65_536


def signed_headers(key: bytes, event_id: str, sent_s: int, payload: bytes) -> dict[str, str]:
    digest = hmac.digest(key, f"{event_id}.{sent_s}.".encode() + payload, "sha256")
    return {
        "content-type": "application/cloudevents+json; charset=utf-8",
        "webhook-id": event_id,
        "webhook-timestamp": str(sent_s),
        "webhook-signature": f"v1,{b64encode(digest).decode()}",
    }


def deliver(hook: Webhook, cursor: Cursor) -> None:
    """Nothing is given up on: a refused event is tried again for as long as the log keeps it."""
    with requests.Session() as session:
        while not cursor.stopping.is_set():
            events = cursor.pending(limit=1)
            if not events:
                cursor.stopping.wait(IDLE_S)
            elif not _is_wanted(hook, events[0]):
                cursor.advance(events[0])
            elif cause := _post(session, hook, events[0]):
                cursor.failed(cause)
            else:
                cursor.advance(events[0])
                cursor.succeeded()


def _is_wanted(hook: Webhook, event: Body) -> bool:
    kind = event["type"].removeprefix(PREFIX)
    return hook.events is None or kind.partition(".")[0] in hook.events or kind in ALWAYS_SENT


def _post(session: requests.Session, hook: Webhook, event: Body) -> str | None:
    """Why the event was not taken, if it was not."""
    payload = json.dumps(event).encode()
    try:
        with session.post(
            hook.url.get_secret_value(),
            data=payload,
            headers=signed_headers(hook.signing_key, event["id"], int(time.time()), payload),
            timeout=hook.timeout,
            verify=str(hook.ca_file) if hook.ca_file else True,
            allow_redirects=False,  # a redirect would hand people's movements to an address that nobody configured
            stream=True,
        ) as response:
            next(response.iter_content(LONGEST_ANSWER_BYTES), None)  # frees the connection for the next event
    except requests.RequestException as error:
        return _cause(error)
    return None if 200 <= response.status_code < 300 else f"the receiver answered {response.status_code}"


def _cause(error: BaseException) -> str:
    """The system's own words, as those of `requests` quote the address, which may hold a secret."""
    if isinstance(error, requests.Timeout):
        return "the receiver did not answer in time"
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or type(error).__name__
