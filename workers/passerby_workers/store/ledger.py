"""What must outlive a restore: the highest ids given out, and who was erased.

It is a file beside the store, of JSON lines. The first is rewritten in place, which needs no room on the disk. Each
later one is an erasure.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from passerby_workers.store.folder import create_private

MARKS_BYTES = 200


class Marks(NamedTuple):
    """A store that is behind its ledger in any of these is a copy."""

    sequence: int
    identity: int
    erasures: int


class Erasure(NamedTuple):
    """`visits` are each a track, a start and an end. An empty start and no end stand for the whole track."""

    identities: list[int]
    visits: list[tuple[str, str, str | None]]


class Heading(NamedTuple):
    """The ledger holds every erasure made since the log was at the sequence `since`."""

    marks: Marks
    since: int


class Ledger:
    """Only the store's writer may change it."""

    def __init__(self, data_dir: Path, site: str) -> None:
        self.path = data_dir / f"ledger-{site}.jsonl"

    def heading(self) -> Heading | None:
        """None if the file is lost, or cannot be made sense of."""
        try:
            with self.path.open("rb") as file:
                value = json.loads(file.read(MARKS_BYTES))
            return Heading(Marks(value["sequence"], value["identity"], value["erasures"]), value["since"])
        except (FileNotFoundError, PermissionError, ValueError):
            return None

    def erasures(self) -> list[Erasure]:
        found = []
        for line in self.path.read_bytes()[MARKS_BYTES:].splitlines():
            # A line that a full disk cut short belongs to an erasure that was reported as failed.
            with suppress(ValueError):
                value = json.loads(line)
                found.append(Erasure(value["identities"], value["visits"]))
        return found

    def begin(self, heading: Heading, erasures: Iterable[Erasure] = ()) -> None:
        create_private(self.path)
        self.add(*erasures)
        self.mark(heading, flush=True)

    def mark(self, heading: Heading, *, flush: bool) -> None:
        marks, since = heading
        value = {"sequence": marks.sequence, "identity": marks.identity, "erasures": marks.erasures, "since": since}
        self._write(json.dumps(value).ljust(MARKS_BYTES), 0, flush)

    def add(self, *erasures: Erasure) -> None:
        lines = ("\n" + json.dumps({"identities": each.identities, "visits": each.visits}) for each in erasures)
        self._write("".join(lines), max(self.path.stat().st_size, MARKS_BYTES), flush=True)

    def _write(self, text: str, position: int, flush: bool) -> None:
        with self.path.open("r+b") as file:
            file.seek(position)
            file.write(text.encode())
            file.flush()
            if flush:
                os.fsync(file)
