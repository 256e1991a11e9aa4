"""Which processes a config calls for. Pure: the supervisor compares this with what is running."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from passerby.errors import InputError
from passerby_workers.adapters.models import MODELS
from passerby_workers.config.model import Config

HostPart = Literal["all", "edge", "hub"]

# A tracker costs about as much memory as 30 cameras, so a few share one before another core is brought in.
CAMERAS_PER_TRACKER = 4
TRACKERS_PER_FEATURES = 4


@dataclass(frozen=True)
class Host:
    """This machine's share of a site. An edge has cameras, a hub has the log, and one box has both."""

    part: HostPart = "all"
    name: str = ""


@dataclass(frozen=True)
class Role:
    """A kind of process. Its code is `start(worker)` in the module of its name under `passerby_workers.roles`."""

    parts: tuple[HostPart, ...]
    built_from: Callable[[Config], object] = lambda config: None
    """A reload that changes this value restarts the process. Any other change reaches `worker.on_change`."""
    wanted: Callable[[Config], object] = lambda config: True


# In the order of stopping: each role has finished before the next one, which it feeds, is told to.
ROLES = {
    "track": Role(("all", "edge"), lambda config: (config.detector, config.tracking, config.device)),
    "ingest": Role(("all", "edge"), lambda config: config.decoding),
    "features": Role(("all", "edge"), lambda config: (config.features, config.device)),
    "uplink": Role(("edge",), lambda config: config.cluster),
    "downlink": Role(("hub",), lambda config: (config.cluster, config.retention)),
    # These go before the matcher, which stores their cursors.
    "web": Role(("all", "hub"), lambda config: config.web, lambda config: config.web.enabled),
    "mqtt": Role(("all", "hub"), lambda config: config.mqtt, lambda config: config.mqtt),
    "webhook": Role(("all", "hub"), lambda config: config.webhooks, lambda config: config.webhooks),
    "match": Role(("all", "hub"), lambda config: (config.matching, config.retention, config.events)),
}


@dataclass(frozen=True)
class Job:
    role: str
    built_from: object
    cameras: tuple[str, ...] = ()


def plan(config: Config, host: Host, cores: int, running: Mapping[str, Job]) -> dict[str, Job]:
    """Jobs by process name. A camera stays with the tracker that `running` gave it, so that its tracks carry on."""
    jobs: dict[str, Job] = {}
    for name, role in ROLES.items():
        if host.part not in role.parts or not role.wanted(config):
            continue
        if name == "track":
            shares = _share_out(cameras_of(config, host), cores, running)
            jobs |= {tracker: Job(name, role.built_from(config), cameras) for tracker, cameras in shares.items()}
        elif name == "features":
            fed = [features_for(tracker) for tracker, job in jobs.items() if job.role == "track"]
            jobs |= dict.fromkeys(["features", *fed], Job(name, role.built_from(config)))
        else:
            jobs[name] = Job(name, role.built_from(config), cameras_of(config, host))
    return jobs


def cameras_of(config: Config, host: Host) -> tuple[str, ...]:
    """The cameras that this host reads."""
    if host.part == "edge" and config.cluster:
        owners = config.cluster.share_out(config.cameras)
        return tuple(camera for camera in config.cameras if owners[camera] == host.name)
    return () if host.part == "hub" else tuple(config.cameras)


def check_host(config: Config, host: Host) -> None:
    if host.name and host.part != "edge":
        raise InputError("--host names an edge: give it with --role edge")
    if host.part == "all":
        return
    if config.cluster is None:
        raise InputError(f"--role {host.part} needs a `cluster:` section in the config, with `servers` and `edges`")
    if host.part == "edge" and host.name not in config.cluster.edges:
        raise InputError(f"--role edge needs --host with a name from cluster.edges: {', '.join(config.cluster.edges)}")
    if find_spec("nats") is None:
        raise InputError(f"--role {host.part} needs nats-py: install Passerby with its `cluster` extra")


def models_needed(config: Config, host: Host) -> list[str]:
    """Fetched before any worker starts, once, and with a progress bar."""
    needed = [config.detector.model_on(config.device), config.features.signature == "default" and config.features.model]
    return [str(name) for name in needed if name in MODELS and host.part != "hub"]


def features_for(tracker: str) -> str:
    """The process that takes a tracker's shots."""
    group = int(tracker.removeprefix("track-")) // TRACKERS_PER_FEATURES
    return f"features-{group}" if group else "features"


def after_features(host: Host) -> str:
    """The process that takes signatures."""
    return "uplink" if host.part == "edge" else "match"


def _share_out(cameras: tuple[str, ...], cores: int, running: Mapping[str, Job]) -> dict[str, tuple[str, ...]]:
    trackers = min(cores, math.ceil(len(cameras) / CAMERAS_PER_TRACKER))
    shares: dict[str, list[str]] = {f"track-{number}": [] for number in range(trackers)}
    placed = {camera: name for name, job in running.items() if job.role == "track" for camera in job.cameras}
    for camera in sorted(cameras, key=lambda camera: camera not in placed):
        name = placed.get(camera) or min(shares, key=lambda name: len(shares[name]))
        shares.setdefault(name, []).append(camera)
    return {name: tuple(share) for name, share in shares.items() if share}
