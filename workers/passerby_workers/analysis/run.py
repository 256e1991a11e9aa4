"""Running the stages over recordings."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from passerby.errors import InputError
from passerby.messages import Event, Frame, Sightings
from passerby.settings.places import Places
from passerby.stages.inline import run_inline
from passerby.stages.match import MatchStage
from passerby.zones import Mask
from passerby_workers.adapters.video import describe_video, read_video
from passerby_workers.analysis.rows import BoxSpool, Numbering
from passerby_workers.config.cameras import Camera, check_name
from passerby_workers.config.model import Config
from passerby_workers.events import json_line
from passerby_workers.stages.features import features_stage
from passerby_workers.stages.track import TrackStages
from passerby_workers.store import Store

EVENTS_FILE = "events.jsonl"
EVENTS_PER_COMMIT = 500


def recorded_site(videos: Sequence[Path], config: Config | None = None) -> Config:
    """A config whose cameras are these videos, named by stem. Each takes the places of its namesake in `config`."""
    config = config or Config(cameras={})
    cameras: dict[str, Camera] = {}
    for video in videos:
        # Two stems that differ only in case would share one result file on macOS.
        if twin := next((name for name in cameras if name.casefold() == video.stem.casefold()), None):
            raise InputError(f"two videos are called {twin!r}, so their results would share a file. Rename one.")
        try:
            check_name(video.stem)
        except ValueError as error:
            raise InputError(f"{video} cannot name a camera: {error}") from None
        source = Camera(url=SecretStr(str(video.absolute())))
        namesake = _namesake(video, config) or source
        cameras[video.stem] = namesake.model_copy(update={"url": source.url, "username": None, "password": None})
    return config.model_copy(update={"cameras": cameras})


def _namesake(video: Path, config: Config) -> Camera | None:
    """A video that fell through unnoticed would count no crossings, and show what should be masked."""
    drawn_on = [name for name, camera in config.cameras.items() if any(getattr(camera, k) for k in Places.model_fields)]
    if drawn_on and video.stem not in config.cameras:
        raise InputError(
            f"the config has no camera called {video.stem!r}, so no zone, line or mask would apply to {video}. "
            f"Name each video after its camera, as in {drawn_on[0]}{video.suffix}."
        )
    return config.cameras.get(video.stem)


class Analysis:
    """Making one loads and warms everything, so that `run` is the work on frames alone. It runs once."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.paths = {name: Path(camera.url.get_secret_value()) for name, camera in config.cameras.items()}
        self.videos = {name: describe_video(path, config.cameras[name].rotate) for name, path in self.paths.items()}
        stages = TrackStages(config)
        self.trackers = {name: stages.stage(name, run=name) for name in config.cameras}
        self.features = features_stage(config.features, config.device)
        self.match = MatchStage(config.matching, config.retention.signatures)

    def frames(self, camera: str) -> Iterator[Frame]:
        settings = self.config.cameras[camera]
        mask = Mask(settings.masks)
        for frame in read_video(self.paths[camera], camera, self.config.decoding, settings.rotate):
            yield replace(frame, yuv=mask.apply(frame.yuv))

    def run(self, out: Path, start_utc_s: float = 0, on_frame: Callable[[], object] = lambda: None) -> Numbering:
        """Write `out`'s events and rows. Earlier results there are replaced only once the new ones are whole."""
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory(dir=prepare_folder(out, list(self.paths)))))
            store = stack.enter_context(Store(scratch / "store", site="analysis", durable=False))
            spools = {name: stack.enter_context(BoxSpool(scratch)) for name in self.paths}
            numbering = Numbering(store, start_utc_s)
            with (scratch / EVENTS_FILE).open("wb") as log:
                for events in self._batches(spools, on_frame):
                    with store.transaction():
                        bodies = store.write(events, start_utc_s)
                    log.writelines(map(json_line, bodies))
                    numbering.note(events)
            shutil.move(scratch / EVENTS_FILE, out / EVENTS_FILE)
            for name, spool in spools.items():
                spool.write_rows(numbering, self.videos[name], out / f"{name}.txt", out / "announced" / f"{name}.txt")
        return numbering

    def _batches(self, spools: dict[str, BoxSpool], on_frame: Callable[[], object]) -> Iterator[list[Event]]:
        events: list[Event] = []
        recordings = {name: self.frames(name) for name in self.paths}
        for frame, results in run_inline(recordings, self.trackers, self.features, self.match):
            for result in results:
                if isinstance(result, Sightings):
                    spools[result.camera].add(result)
                elif isinstance(result, Event):
                    events.append(result)
            if frame is not None:
                on_frame()
            if len(events) >= EVENTS_PER_COMMIT:
                yield events
                events = []
        yield events


def prepare_folder(out: Path, cameras: Sequence[str]) -> Path:
    """Ground truth and exported logs have the same names as results, so only earlier results are written over."""
    marks = {f"{name}.txt": out / "announced" / f"{name}.txt" for name in cameras} | {EVENTS_FILE: out / "announced"}
    for name, mark in marks.items():
        if (out / name).exists() and not mark.exists():
            raise InputError(f"{out / name} exists, and is not an earlier result. Choose another folder with --out.")
    try:
        (out / "announced").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None
    return out
