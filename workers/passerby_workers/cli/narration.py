"""A running site's events on stdout: sentences on a terminal, and JSON lines anywhere else."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from rich.console import Console
from rich.text import Text

from passerby_workers.events import PREFIX, Body, json_line
from passerby_workers.store import Reader

COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red", "bright_cyan", "bright_magenta", "bright_green")
LOOK_S = 0.2
LAST_WORDS_S = 5


def sentence(event: Body) -> str | None:
    """None for what would only clutter a terminal: the starts and ends of tracks."""
    data, kind = event.get("data", {}), event["type"].removeprefix(PREFIX)
    who = f"person {event['subject']}" if "subject" in event else "someone"
    match kind:
        case "identity.new":
            return f"{who} is new"
        case "identity.moved":
            source, transit_s = data["from"]["camera"], data["transit_s"]
            if source == data["camera"]:
                return f"{who} is back after {transit_s:.1f} s"
            return f"{who} came from {source} in {transit_s:.1f} s" if transit_s else f"{who} is also on {source}"
        case "identity.merged":
            return f"person {data['merged']} turned out to be {who}"
        case "identity.split":
            return f"{who} was mistaken for person {data['previous']}" if data["previous"] else None
        case "identity.ended" | "identity.erased":
            return f"{who} {'has gone' if kind == 'identity.ended' else 'was erased'}"
        case "zone.entered":
            return f"{who} entered {data['zone']}"
        case "zone.left":
            return f"{who} left {data['zone']} after {data['dwell_s']:.1f} s"
        case "line.crossed":
            return f"{who} crossed {data['line']} ({data['direction']})"
    return None


def _show_sentence(console: Console, event: Body) -> None:
    if said := sentence(event):
        colour = COLOURS[int(event["subject"]) % len(COLOURS)] if "subject" in event else "default"
        seen = f"{datetime.fromisoformat(event['time']).astimezone():%H:%M:%S}  "
        console.print(Text.assemble((seen, "dim"), f"{event['data'].get('camera', ''):<10} ", (said, colour)))


@contextmanager
def narrated(data_dir: Path, on_closed: Callable[[], None]) -> Iterator[None]:
    """Prints from a thread of its own, so that a reader who stalls never stalls the site."""
    console, done = Console(soft_wrap=True), threading.Event()
    with Reader(data_dir) as log:
        first = log.head

    def show(event: Body) -> None:
        if sys.stdout.isatty():
            _show_sentence(console, event)
        else:
            # Unbuffered: a thread that is blocked inside sys.stdout would abort the interpreter's exit.
            os.write(1, json_line(event))

    def follow(after: int, last: bool = False) -> None:
        with Reader(data_dir) as log:
            while not last:
                last = done.wait(LOOK_S)
                while page := log.events(after):
                    after = int(page[-1]["sequence"])
                    try:
                        for event in page:
                            show(event)
                    except OSError:
                        on_closed()
                        return

    thread = threading.Thread(target=follow, args=[first], daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(LAST_WORDS_S)
