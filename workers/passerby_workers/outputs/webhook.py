"""Posting each event, in order, signed as the Standard Webhooks specification describes."""

import hmac
import json
import logging
import math
import time
from base64 import b64encode
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from typing import NamedTuple

import requests

from passerby.errors import InputError
from passerby_workers.config.outputs import Webhook
from passerby_workers.events import PREFIX, Body
from passerby_workers.outputs.cursor import IDLE_S, Cursor
from passerby_workers.outputs.set_aside import SetAside

log = logging.getLogger(__name__)

ERASURE = "identity.erased"
# A receiver has to hear of these whatever it asked for: one obliges it to delete, the other says that it missed some.
ALWAYS_SENT = (ERASURE, "gap")
# These blame the event. Any other answer blames the receiver or the config, and would meet the next event too.
REFUSALS = (400, 413, 422)
LONGEST_ANSWER_BYTES = 65_536
LONGEST_RETRY_AFTER_S = 86_400
RECOUNT_S = 60


class Failure(NamedTuple):
    cause: str
    status: int | None = None
    wait_s: float = 0.0


def signed_headers(key: bytes, event_id: str, sent_s: int, payload: bytes) -> dict[str, str]:
    digest = hmac.digest(key, f"{event_id}.{sent_s}.".encode() + payload, "sha256")
    return {
        "content-type": "application/cloudevents+json; charset=utf-8",
        "webhook-id": event_id,
        "webhook-timestamp": str(sent_s),
        "webhook-signature": f"v1,{b64encode(digest).decode()}",
    }


def deliver(hook: Webhook, cursor: Cursor) -> None:
    with requests.Session() as session:
        session.trust_env = False  # Or the host's proxy variables and .netrc would choose the route and the login.
        courier = Courier(session, hook, cursor)
        while not cursor.stopping.is_set():
            try:
                courier.step()
            except InputError as error:
                cursor.failed(str(error))


class Courier:
    """An event is tried until it is taken or set aside. New events go before those that are sent again."""

    def __init__(self, session: requests.Session, hook: Webhook, cursor: Cursor) -> None:
        self._session, self._hook, self._cursor = session, hook, cursor
        self._set_aside = SetAside(cursor.reader, cursor.name)
        self._any_due = True
        self._next_count = 0.0

    def step(self) -> None:
        cursor = self._cursor
        if cursor.resending.is_set():
            cursor.resending.clear()
            self._any_due = True
        if time.monotonic() >= self._next_count:
            self._next_count = time.monotonic() + RECOUNT_S
            cursor.set_aside = self._set_aside.expire()
        if events := cursor.pending(limit=1):
            if self._settle(events[0], again=False):
                cursor.advance(events[0])
        elif self._any_due and (event := self._set_aside.next_due()):
            self._settle(event, again=True)
        else:
            self._any_due = False
            cursor.stopping.wait(IDLE_S)

    def _settle(self, event: Body, again: bool) -> bool:
        """Whether the event is done with."""
        cursor, wanted = self._cursor, _is_wanted(self._hook, event)
        failure = _post(self._session, self._hook, event) if wanted else None
        if failure is None:
            if again:
                self._set_aside.remove(event)
                cursor.set_aside = max(cursor.set_aside - 1, 0)
        elif failure.status in REFUSALS and not failure.wait_s and event["type"] != PREFIX + ERASURE:
            self._set_aside.add(event, failure.status)
            cursor.refusals += 1
            cursor.set_aside += not again
            log.warning("a refused event was set aside", extra={"output": cursor.name, "error": failure.cause})
        else:
            cursor.failed(failure.cause, failure.wait_s)
            return False
        if wanted:
            cursor.succeeded()
        return True


def _is_wanted(hook: Webhook, event: Body) -> bool:
    kind = event["type"].removeprefix(PREFIX)
    return hook.events is None or kind.partition(".")[0] in hook.events or kind in ALWAYS_SENT


def _post(session: requests.Session, hook: Webhook, event: Body) -> Failure | None:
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
        return Failure(_cause(error))
    if 200 <= (status := response.status_code) < 300:
        return None
    if status == HTTPStatus.GONE:
        return Failure("the receiver answered 410 Gone, so it gets no more until `passerby resend`", status, math.inf)
    wait_s = min(retry_after_s(response.headers.get("retry-after", ""), time.time()), LONGEST_RETRY_AFTER_S)
    return Failure(f"the receiver answered {status}", status, wait_s)


def retry_after_s(header: str, now_s: float) -> float:
    """The header is whole seconds or an HTTP date. Anything else asks for no wait."""
    if header.strip().isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(header):
            return max(mktime_tz(date) - now_s, 0)
    return 0


def _cause(error: BaseException) -> str:
    """The system's own words, as those of `requests` quote the address, which may hold a secret."""
    if isinstance(error, requests.Timeout):
        return "the receiver did not answer in time"
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or type(error).__name__
