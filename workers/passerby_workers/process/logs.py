"""Logs. Workers write JSON lines to the supervisor, which alone hides secrets, limits repeats and prints."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

from passerby_workers.events import utc_text

Entry = dict[str, Any]

REPEATS = 3
PERIOD_S = 300
MAX_KINDS = 5_000
MAX_FIELD = 8_000
FOREIGN = "library output"
_STANDARD = {*logging.makeLogRecord({}).__dict__, "message", "asctime"}
_SUBJECTS = ("stage", "camera", "output", "worker", "reason", "cause")
_LOGIN = re.compile(r"(?<=://)[^\s/]*:\S*@")


class _Entries(logging.Handler):
    def __init__(self, write: Callable[[Entry], None]) -> None:
        super().__init__()
        self._write = write

    def emit(self, record: logging.LogRecord) -> None:
        entry = {"level": record.levelname.lower(), "message": record.getMessage()}
        if record.name.startswith("passerby"):
            entry |= {name: value for name, value in record.__dict__.items() if name not in _STANDARD}
        else:
            entry |= {"message": FOREIGN, "text": entry["message"]}
        if record.exc_info:
            entry["traceback"] = logging.Formatter().formatException(record.exc_info)
        self._write(entry)


def capture(write: Callable[[Entry], None]) -> None:
    """Keep a log call's message constant and put what varies in `extra`: its keys become fields."""
    logging.basicConfig(handlers=[_Entries(write)], level=logging.WARNING, force=True)
    logging.getLogger("passerby_workers").setLevel(logging.INFO)
    logging.captureWarnings(True)


def to_supervisor(entry: Entry) -> None:
    sys.stderr.write(json.dumps(entry, default=str) + "\n")


def from_worker(line: bytes) -> Entry:
    """Native libraries write plain text to the same pipe."""
    try:
        entry = json.loads(line)
        if isinstance(entry, dict) and entry.keys() >= {"level", "message"}:
            return entry
    except (ValueError, RecursionError):
        pass
    return {"level": "warning", "message": FOREIGN, "text": line.decode(errors="replace")}


class Journal:
    """Prints each kind of entry a few times per period, and then how many more there were."""

    def __init__(self, show: Callable[[Entry], None], clock: Callable[[], float] = time.monotonic) -> None:
        self._show, self._clock = show, clock
        self._secrets: list[str] = []
        self._kinds: dict[tuple[str, ...], tuple[float, int, Entry]] = {}

    def hide(self, secrets: Iterable[str]) -> None:
        self._secrets = sorted({*self._secrets, *filter(None, secrets)}, key=len, reverse=True)

    def write(self, entry: Entry) -> None:
        entry = {"stage": "supervisor"} | entry
        kind = tuple(str(entry.get(name, ""))[:200] for name in ("message", *_SUBJECTS))
        if kind not in self._kinds and len(self._kinds) >= MAX_KINDS:
            kind = ()
        since, count, _ = self._kinds.get(kind, (self._clock(), 0, entry))
        self._kinds[kind] = since, count + 1, entry
        if count < REPEATS:
            self._print(entry)

    def summarise(self, *, everything: bool = False) -> None:
        """Call this now and then. It closes the periods that are over, each with its last entry."""
        for kind, (since, count, last) in list(self._kinds.items()):
            if everything or self._clock() - since >= PERIOD_S:
                del self._kinds[kind]
                if count > REPEATS:
                    self._print(last | {"repeats": count - REPEATS})

    def cleaned(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return _LOGIN.sub("***@", text[:MAX_FIELD])

    def _print(self, entry: Entry) -> None:
        # Only foreign text can hold a secret. To blank a password such as "door" in our own words would reveal it.
        foreign = {name: self.cleaned(str(entry[name])) for name in ("traceback", "text", "error") if name in entry}
        self._show({"time": utc_text(time.time())} | entry | foreign)


def show_on_stderr(entry: Entry) -> None:
    """JSON lines for a collector, and plain lines for a person."""
    if sys.stderr.isatty():
        fields = {name: value for name, value in entry.items() if name not in ("time", "level", "stage", "message")}
        traceback = fields.pop("traceback", "")
        level = "" if entry["level"] == "info" else f"{entry['level']}: "
        details = "".join(f"  {name}={value}" for name, value in fields.items())
        line = f"{time.strftime('%H:%M:%S')}  {level}{entry['message']}{details}\n{traceback}".rstrip()
        line = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", line)
    else:
        line = json.dumps(entry, ensure_ascii=False, default=str)
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:
        # A closed terminal or a full disk under the log must not stop the site.
        return
