"""The matcher joined to the store: what it decides is committed before anyone hears of it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from passerby.errors import InputError
from passerby.messages import Event, Message, Tick
from passerby.stages.match import SILENCE_S, MatchStage
from passerby_workers.config.model import Config
from passerby_workers.events import Body, utc_text
from passerby_workers.store import Reader, Store, erasure
from passerby_workers.store.file import FILE_NAME
from passerby_workers.store.pruning import Pruned, prune
from passerby_workers.transport import control

Answer = dict[str, Any]

PATIENCE_S = 2
"""For a reader to let go. The supervisor takes a worker that idles much longer for a frozen one."""


def output_names(config: Config) -> list[str]:
    """The names under which the configured outputs store their cursors."""
    return [*(["mqtt"] if config.mqtt else []), *(f"webhook:{name}" for name in config.webhooks)]


class Recall:
    """The matcher as a store last held it, and the questions that change nothing."""

    REQUESTS: tuple[str, ...] = ("search", "topology")

    def __init__(self, config: Config, store: Reader) -> None:
        self.config, self.store = config, store
        self._restore()

    def _restore(self) -> None:
        kept_s = self.config.retention.signatures
        # An edge that is cut off tracks on, so its silence does not end its tracks.
        silence_s = kept_s if self.config.cluster else SILENCE_S
        self.stage = MatchStage(self.config.matching, kept_s, self.store.records(), silence_s)

    def ask(self, request: Mapping[str, Any]) -> Answer:
        """Call the method that `request["do"]` names, with the other keys as its arguments."""
        arguments = dict(request)
        if (name := arguments.pop("do", None)) not in self.REQUESTS:
            raise InputError(f"the matcher cannot do {name!r}")
        answer: Answer = getattr(self, name)(**arguments)
        return answer

    def search(self, vector: Sequence[float], recipe: str, limit: int = 10) -> Answer:
        """`matches` are the nearest visits, each with its `distance`."""
        matches = []
        for identity, track, distance in self.stage.search(np.asarray(vector, np.float32), recipe, limit):
            parts = self.store.parts(track)
            for visit in ([part for part in parts if part.identity == identity] or parts)[-1:]:
                matches.append(visit._asdict() | {"distance": round(float(distance), 4)})
        return {"matches": matches}

    def topology(self) -> Answer:
        """The `links` between the config's cameras."""
        links = self.stage.topology()["links"]
        return {"links": [link for link in links if set(link["between"]) <= self.config.cameras.keys()]}


class Matching(Recall):
    """`utc_offset_s` is what to add to site time to get Unix time.

    Any events that a request causes are in the log, after the last ones that `handle` returned. `check` is the
    store's. A running site's supervisor has done that already, so a restart of the matcher does not wait for it.
    """

    REQUESTS = (*Recall.REQUESTS, "merge", "split", "confirm", "erase", "erase_track", "delivered")
    store: Store

    def __init__(self, config: Config, check: bool = False) -> None:
        self.utc_offset_s = 0.0
        store = Store(config.data_dir, check=check)
        try:
            super().__init__(config, store)
            self.configure(config, store.last_time)
        except BaseException:
            store.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    @contextmanager
    def _deciding(self) -> Iterator[None]:
        """If a decision cannot be committed, as on a full disk, the matcher goes back to what the store holds."""
        try:
            yield
        except InputError:
            raise  # a refusal changes nothing
        except Exception:
            self._restore()
            raise

    def configure(self, config: Config, site_time: float) -> None:
        """Take on a config's cameras, outputs and retention. The tracks of cameras that are gone end."""
        self.config = config
        with self._deciding(), self.store.transaction():
            self.store.keep_outputs(output_names(config))
            self.store.write(self.stage.keep_cameras(config.cameras, site_time), self.utc_offset_s)

    @property
    def cursors(self) -> dict[str, int]:
        """How far each sender's messages have been committed."""
        return self.store.cursors("link")

    def handle(self, messages: Sequence[Message], cursors: Mapping[str, int], utc_offset_s: float) -> list[Body]:
        """Decide on a batch and commit it with `cursors`. Returns the events, now safe to announce."""
        self.utc_offset_s = utc_offset_s
        with self._deciding():
            changes = [change for message in messages for change in self.stage.handle(message)]
            if not changes and not cursors:
                return []
            with self.store.transaction(flush=any(isinstance(change, Event) for change in changes)):
                bodies = self.store.write(changes, utc_offset_s)
                self.store.note_input(messages, utc_offset_s)
                self.store.advance("link", cursors)
        return bodies

    def maintain(self, now_utc_s: float) -> Pruned:
        """Apply retention. Call it every few seconds, and again at once while the result says `more`."""
        return prune(self.store, self.config.retention, now_utc_s, output_names(self.config))

    def _link(self, track: str) -> Body | None:
        """The `identity.moved` event that gave a track's current part its identity, if one did."""
        parts = self.store.parts(track)
        if not parts or parts[-1].identity is None:
            raise InputError(f"no stored visit with an identity has track {track!r}")
        link = [visit for visit in self.store.journey(parts[-1].identity) if visit["track"] == track][-1]["link"]
        return link if link and link["type"] == "passerby.identity.moved" else None

    def merge(self, identity: int, into: int) -> Answer:
        identity, into = self.store.known(identity), self.store.known(into)
        if identity != into and (together := self.store.seen_together(identity, into)):
            raise InputError(f"{identity} and {into} were both on {together.camera} at {together.start}: two people")
        with self._deciding(), self.store.transaction():
            self.store.write(self.stage.merge(identity, into), self.utc_offset_s)
        return {"identity": self.store.resolve(into)}

    def split(self, track: str) -> Answer:
        """Give a track an identity of its own, and count the link that had joined it as wrong."""
        link = self._link(track)
        with self._deciding(), self.store.transaction():
            self.store.write(self.stage.split(track), self.utc_offset_s)
            if link:
                self.store.judge(link, correct=False)
        return {"identity": self.store.parts(track)[-1].identity}

    def confirm(self, track: str) -> Answer:
        if not (link := self._link(track)):
            raise InputError(f"track {track!r} was not linked to an earlier one, so there is nothing to confirm")
        with self.store.transaction():
            self.store.judge(link, correct=True)
        return {"identity": self.store.parts(track)[-1].identity}

    def erase(self, identity: int) -> Answer:
        """Returns the receipt."""
        identity = self.store.known(identity)
        return self._erase(identity, sorted({visit.track for visit in self.store.visits(identity=identity)}))

    def erase_track(self, track: str) -> Answer:
        """The same for someone who was never given an identity."""
        if not (parts := self.store.parts(track)):
            raise InputError(f"no stored visit has track {track!r}")
        if named := [str(part.identity) for part in parts if part.identity]:
            raise InputError(f"track {track!r} shows identity {' and '.join(named)}: erase by that number")
        return self._erase(None, [track])

    def _erase(self, identity: int | None, tracks: list[str]) -> Answer:
        aliases = self.store.aliases(identity) if identity else []
        with self._deciding(), self.store.transaction():
            changes = self.stage.erase(identity or 0, tracks)
            removed = erasure.erase(self.store, identity, tracks)
            # No consumer has heard of identity 0.
            changes = [change for change in changes if not (isinstance(change, Event) and change.identity == 0)]
            self.store.write(changes, self.utc_offset_s)
        receipt: Answer = {
            "identity": identity,
            "merged_identities": aliases,
            "time": utc_text(time.time()),
            "sequence": self.store.head,
            "tracks": len(tracks),
            **removed,
            "write_ahead_log_emptied": erasure.empty_write_ahead_log(self.store.db, patience_s=PATIENCE_S),
        }
        if cluster := self.config.cluster:
            receipt["edges_last_heard"] = {edge: self.store.last_delivery(f"{edge}/") for edge in cluster.edges}
        return receipt

    def delivered(self, output: str, sequence: int) -> Answer:
        with self.store.transaction(flush=False):
            self.store.advance("output", {output: int(sequence)})
        return {}


def request(config: Config, question: dict[str, Any]) -> Answer:
    """Ask the running site's matcher or, if the site is stopped, open its store and answer here."""
    try:
        return control.ask(config.data_dir, "match", question)
    except control.NotRunning:
        if not (config.data_dir / FILE_NAME).exists():
            raise InputError(f"nothing is stored yet in {config.data_dir}: run the site first") from None
    with Reader(config.data_dir) as store:
        # This brings the matcher's clock to now, which expires what is overdue.
        now = Tick(max(time.time(), store.last_time))
        if question["do"] in Recall.REQUESTS:
            recall = Recall(config, store)
            recall.stage.handle(now)
            return recall.ask(question)
    with Matching(config, check=True) as matching:
        matching.handle([now], {}, time.time() - now.time)
        return matching.ask(question)
