"""The reliable link, without its sockets: numbered messages, acknowledged end to end after the commit.

A source keeps each message until the receiver's stored cursor has passed it. Stages in between hold nothing, so
killing one costs only a resend. The path keeps order, hence a batch that arrives beyond the cursor proves a loss, and
only that proof causes a resend: a slow stage is never sent the same work twice.

A source numbers from its start time in nanoseconds. A restarted source thus carries on above its predecessor, whose
stragglers are dropped as duplicates, and the receiver stores one cursor per source however often that restarts.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from passerby.messages import Message, Tick
from passerby_workers.transport import wire
from passerby_workers.transport.sockets import Malformed, Part, pack, unpack_fields

PROTOCOL = 1
WINDOW = 512
MAX_BATCH = 32
MAX_NUMBER = 2**63 - 2**32
DROPPED = Tick(0.0)
"""Keeps the number of a message that cannot be used. Refusing its batch would only have it sent again, for ever."""


@dataclass(frozen=True, slots=True)
class Batch:
    """`messages` are numbered from `first`; none at all asks for an acknowledgement of everything before `first`.

    `oldest` is the lowest number that the source still holds, and `attempt` counts its resends.
    """

    source: str
    attempt: int
    oldest: int
    first: int
    messages: Sequence[Message]

    def parts(self) -> list[Part]:
        return [pack([PROTOCOL, self.source, self.attempt, self.oldest, self.first]), *wire.encode(self.messages)]

    @classmethod
    def read(cls, parts: Sequence[Part]) -> "Batch":
        protocol, source, attempt, oldest, first = unpack_fields(parts[0], int, str, int, int, int)
        if protocol != PROTOCOL or not 0 < oldest <= first < MAX_NUMBER or len(source) > wire.MAX_TEXT:
            raise Malformed("not a batch of this protocol")
        return cls(source, attempt, oldest, first, wire.decode(parts[1:], DROPPED))


@dataclass(frozen=True, slots=True)
class Ack:
    """Everything up to `cursor` is committed. `failed` names an attempt of which something went missing."""

    source: str
    cursor: int
    failed: int | None = None

    def parts(self) -> list[Part]:
        return [pack([self.source, self.cursor, self.failed])]

    @classmethod
    def read(cls, parts: Sequence[Part]) -> "Ack":
        ack = cls(*unpack_fields(parts[0], str, int, (int, type(None))))
        if not 0 <= ack.cursor < MAX_NUMBER:
            raise Malformed("cursor out of range")
        return ack


class Outbox:
    """The sending end. The caller bounds it, by adding less as it grows."""

    def __init__(self, source: str, first: int) -> None:
        self.source = source
        self.resends = 0
        self._oldest = first
        self._held: deque[Message] = deque()
        self._sent = 0

    def __len__(self) -> int:
        return len(self._held)

    def add(self, messages: Iterable[Message]) -> None:
        self._held.extend(messages)

    def next_batch(self) -> Batch | None:
        """What may be sent now. It counts as sent, whether or not it arrives."""
        end = min(len(self._held), WINDOW, self._sent + MAX_BATCH)
        if end == self._sent:
            return None
        batch = replace(self.probe(), messages=list(islice(self._held, self._sent, end)))
        self._sent = end
        return batch

    def probe(self) -> Batch:
        """Send this while acknowledgements are overdue: the last batch, or its answer, may be what was lost."""
        return Batch(self.source, self.resends, self._oldest, self._oldest + self._sent, ())

    def acknowledge(self, ack: Ack) -> list[Message]:
        """Returns the messages that are now known to be committed."""
        done = ack.cursor - self._oldest + 1
        if done > len(self._held):
            # The cursor is a predecessor's, whose clock was ahead of ours, so nothing of ours has been taken.
            self._oldest = ack.cursor + 1
            self._rewind()
            return []
        committed = [self._held.popleft() for _ in range(done)]
        self._oldest += len(committed)
        self._sent = max(self._sent - len(committed), 0)
        if ack.failed == self.resends:
            self._rewind()
        return committed

    def _rewind(self) -> None:
        self.resends += 1
        self._sent = 0


class Inbox:
    """The receiving end: `accept` batches, commit what they gave together with `cursors`, then `acknowledge`."""

    def __init__(self, cursors: Mapping[str, int]) -> None:
        self.cursors = dict(cursors)
        self._owed: dict[str, int | None] = {}

    def accept(self, batch: Batch) -> Sequence[Message]:
        """The batch's messages that are new and next in line. The last of them has the source's cursor as number."""
        expected = max(self.cursors.get(batch.source, 0) + 1, batch.oldest)
        if batch.first > expected:
            self._owed[batch.source] = batch.attempt
            return ()
        self._owed.setdefault(batch.source, None)
        if fresh := batch.messages[expected - batch.first :]:
            self.cursors[batch.source] = expected + len(fresh) - 1
        return fresh

    def acknowledge(self) -> list[Ack]:
        owed, self._owed = self._owed, {}
        return [Ack(source, self.cursors.get(source, 0), failed) for source, failed in owed.items()]
