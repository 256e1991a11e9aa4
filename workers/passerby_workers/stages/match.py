"""The matcher joined to the store: what it decides is committed before anyone hears of it."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import numpy as np

from passerby.errors import InputError
from passerby.messages import Event, Message, Record, Tick, TrackStarted
from passerby.stages.match import SILENCE_S, MatchStage
from passerby_workers.config.model import Config
from passerby_workers.events import Body, utc_text
from passerby_workers.stages.corrections import Corrections
from passerby_workers.stages.settling import settle
from passerby_workers.store import Reader, Store, Visit, folder, thumbnails
from passerby_workers.store.file import naming_failure
from passerby_workers.store.pruning import Pruned, prune
from passerby_workers.transport import control

Answer = dict[str, Any]


def output_names(config: Config) -> list[str]:
    """The names under which the configured outputs store their cursors."""
    return [*(["mqtt"] if config.mqtt else []), *(f"webhook:{name}" for name in config.webhooks)]


def _raise(error: Exception) -> None:
    raise error


class Recall:
    """The matcher as a store last held it, and the questions that change nothing."""

    REQUESTS: tuple[str, ...] = ("search", "topology")

    def __init__(self, config: Config, store: Reader) -> None:
        self.config, self.store = config, store

    @cached_property
    def stage(self) -> MatchStage:
        kept_s = self.config.retention.signatures
        # An edge that is cut off tracks on, so its silence does not end its tracks.
        silence_s = kept_s if self.config.cluster else SILENCE_S
        return MatchStage(self.config.matching, kept_s, self.store.records(), silence_s)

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
            for visit in [part for part in self.store.parts(track) if part.identity == identity][-1:]:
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
    `on_unusable` is told of each message that breaks the matcher, which is dropped unless that raises.
    """

    REQUESTS = (*Recall.REQUESTS, "merge", "split", "confirm", "erase", "erase_track", "erase_visit", "delivered")
    store: Store

    def __init__(self, config: Config, check: bool = False, on_unusable: Callable[[Exception], None] = _raise) -> None:
        super().__init__(config, Store(config.data_dir, check=check))
        self._on_unusable = on_unusable
        try:
            self.utc_offset_s = self.store.utc_offset_s
            if self.store.is_copy:
                self._take_over()
            self.configure(config, self.store.last_time)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def _forget(self) -> None:
        """The matcher is built again from the store when it is next needed."""
        vars(self).pop("stage", None)

    @contextmanager
    def _deciding(self) -> Iterator[None]:
        """If a decision cannot be committed, as on a full disk, the matcher goes back to what the store holds."""
        try:
            yield
        except InputError:
            raise  # a refusal changes nothing
        except Exception:
            self._forget()
            raise

    @contextmanager
    def _correcting(self) -> Iterator[Corrections]:
        with self._deciding(), self.store.transaction():
            yield Corrections(self.store, self.stage, self.utc_offset_s)

    def _take_over(self) -> None:
        now = self.store.site_time_now(self.config.retention.signatures)
        self.utc_offset_s = time.time() - now
        with self.store.take_over(now) as erasures:
            for erased in erasures:
                Corrections(self.store, self.stage, self.utc_offset_s).repeat(erased)

    def configure(self, config: Config, site_time: float) -> None:
        """Take on a config's cameras, masks, outputs and retention. The tracks of cameras that are gone end."""
        self.config, self.store.masks = config, thumbnails.masks_of(config)
        with self._deciding(), self.store.transaction():
            self.store.keep_outputs(output_names(config))
            thumbnails.delete_masked(self.store.db, self.store.masks)
            self.store.write(self.stage.keep_cameras(config.cameras, site_time), self.utc_offset_s)

    @property
    def cursors(self) -> dict[str, int]:
        """How far each sender's messages have been committed."""
        return self.store.cursors("link")

    def handle(self, messages: Sequence[Message], cursors: Mapping[str, int], utc_offset_s: float) -> list[Body]:
        """Decide on a batch and commit it with `cursors`. Returns the events, now safe to announce."""
        self.utc_offset_s = utc_offset_s
        messages = [
            each for each in messages if not (isinstance(each, TrackStarted) and self.store.is_erased(each.track))
        ]
        bodies: list[Body] = []
        with self._deciding():
            outputs, failure = self._decide(messages)
            if not (any(outputs) or cursors or failure):
                return []
            flush = bool(failure) or any(isinstance(change, Event) for output in outputs for change in output)
            with self.store.transaction(flush=flush):
                while True:
                    written, unwritable = self._write(outputs, bodies)
                    self.store.note_input(messages[:written])
                    if not (failure := unwritable or failure):
                        break
                    # What came before it is written, so one rebuild leaves out that message and nothing else.
                    self._forget()
                    self._on_unusable(failure)
                    messages = messages[written + 1 :]
                    outputs, failure = self._decide(messages)
                self.store.advance("link", cursors)
        return bodies

    def _decide(self, messages: Sequence[Message]) -> tuple[list[list[Message]], Exception | None]:
        """The output for each message, up to the first that fails."""
        stage, outputs = self.stage, []
        try:
            for message in messages:
                outputs.append(stage.handle(message))
        except Exception as error:
            return outputs, error
        return outputs, None

    def _write(self, outputs: Sequence[list[Message]], bodies: list[Body]) -> tuple[int, Exception | None]:
        """How many were written, up to the first that the store refuses. Their events are added to `bodies`."""
        written, failure = 0, None
        try:
            for output in outputs:
                if events := [change for change in output if isinstance(change, Event)]:
                    with self.store.attempt():
                        bodies += self.store.write(events, self.utc_offset_s)
                written += 1
        except (ValueError, TypeError, LookupError, OverflowError, sqlite3.IntegrityError) as error:
            failure = error
        self.store.write([each for output in outputs[:written] for each in output if isinstance(each, Record)], 0)
        return written, failure

    def maintain(self, site_time: float) -> Pruned:
        """Apply retention. Call it every few seconds, and again at once while the result says `more`."""
        return prune(self.store, self.config.retention, site_time, output_names(self.config))

    def merge(self, identity: int, into: int) -> Answer:
        with self._correcting() as corrections:
            corrections.merge(self.store.known(identity), self.store.known(into))
        return {"identity": self.store.resolve(into)}

    def split(self, visit: int | None = None, track: str = "") -> Answer:
        """Here and in `confirm`, a track stands for its latest visit."""
        chosen = self._visit(visit, track)
        with self._correcting() as corrections:
            corrections.split(chosen)
        return {"identity": self.store.known_visit(chosen.id).identity}

    def confirm(self, visit: int | None = None, track: str = "") -> Answer:
        chosen = self._visit(visit, track)
        with self._correcting() as corrections:
            corrections.confirm(chosen)
        return {"identity": chosen.identity}

    def erase(self, identity: int) -> Answer:
        """Returns the receipt."""
        identity = self.store.known(identity)
        return self._erase(identity, list(self.store.visits(identity=identity)))

    def erase_track(self, track: str) -> Answer:
        """The same for someone who was never given an identity."""
        return self._erase_undecided(f"track {track!r}", self._parts(track))

    def erase_visit(self, visit: int) -> Answer:
        """The same for one undecided part of a track."""
        return self._erase_undecided(f"visit {visit}", [self.store.known_visit(visit)])

    def _visit(self, visit: int | None, track: str) -> Visit:
        return self._parts(track)[-1] if visit is None else self.store.known_visit(visit)

    def _parts(self, track: str) -> list[Visit]:
        if not (parts := self.store.parts(track)):
            raise InputError(f"no stored visit has track {track!r}")
        return parts

    def _erase_undecided(self, what: str, visits: list[Visit]) -> Answer:
        if named := [str(visit.identity) for visit in visits if visit.identity]:
            raise InputError(f"{what} shows identity {' and '.join(named)}: erase by that number")
        return self._erase(None, visits)

    def _erase(self, identity: int | None, visits: list[Visit]) -> Answer:
        aliases = self.store.aliases(identity) if identity else []
        with self._correcting() as corrections:
            removed = corrections.erase(identity, visits)
        for path in folder.replaced_files(self.config.data_dir):
            path.unlink()
        receipt: Answer = {
            "identity": identity,
            "merged_identities": aliases,
            "time": utc_text(time.time()),
            "sequence": self.store.head,
            **removed,
            "write_ahead_log_emptied": self.store.empty_write_ahead_log(),
        }
        if cluster := self.config.cluster:
            receipt["edges_last_heard"] = {edge: self.store.last_delivery(f"{edge}/") for edge in cluster.edges}
        return receipt

    def delivered(self, output: str, sequence: int) -> Answer:
        with self.store.transaction(flush=False):
            self.store.advance("output", {output: int(sequence)})
        return {}


@contextmanager
def stopped_site(config: Config) -> Iterator[Matching]:
    """Its matcher, brought up to now, which expires what is overdue."""
    with naming_failure(config.data_dir), Matching(config, check=True) as matching:
        now = matching.store.resume(config.retention.signatures)
        matching.handle([Tick(now)], {}, time.time() - now)
        yield matching


def request(config: Config, question: dict[str, Any]) -> Answer:
    """Ask the running site's matcher or, if the site is stopped, open its store and answer here."""
    try:
        return control.ask(config.data_dir, "match", question)
    except control.NotRunning:
        if not (config.data_dir / folder.FILE_NAME).exists():
            raise InputError(f"nothing is stored yet in {config.data_dir}: run the site first") from None
    if question["do"] not in Recall.REQUESTS:
        with stopped_site(config) as matching:
            return matching.ask(question)
    settle(config)
    with Reader(config.data_dir) as store:
        recall = Recall(config, store)
        recall.stage.handle(Tick(store.site_time_now(config.retention.signatures)))
        return recall.ask(question)
