"""How full a host is."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from passerby.tracking.budget import BUSY, RELAXED


class Effort(NamedTuple):
    """A tracker's use of a core, the share of wall time that it works, and the share of its work that gets done."""

    cpu: float
    busy: float
    done: float


def usable_cores() -> int:
    """Those that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def load(trackers: Sequence[Effort], decoding: float, used: float, cores: int) -> float:
    """Processor time wanted over what there is. 1 is where trackers start to save work.

    `used` is the whole site's use in cores, and `decoding` is ingest's part, which is the same however much is tracked.
    """
    # Frames are also dropped when a network delivers them in bursts, which is no sign of overload.
    strained = [each for each in trackers if each.done < 1 and (each.busy > RELAXED / 2 or used > RELAXED * cores)]
    tracking = sum(each.cpu for each in trackers)
    turned_away = sum(each.cpu / each.done - each.cpu for each in strained)
    wanted = used + (used - decoding) * (turned_away / tracking if tracking else 0)
    # Other programs may hold the rest of the cores: a site that is saturated has all that it can get.
    available = min(BUSY * cores, used) if used and any(each.busy > RELAXED for each in strained) else BUSY * cores
    return max([wanted / available, *(each.busy / BUSY for each in trackers)])
