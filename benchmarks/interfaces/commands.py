"""Each command as a user types it, in processor time from start to exit, that of its children included."""

import os
import pty
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress

from benchmarks.interfaces.inputs import Inputs
from passerby_workers.cli.main import COMMANDS
from support.command import PASSERBY

Arguments = Callable[[Inputs], list[object]]

# Each name is the command and its fixed options, and the function gives the rest.
STOPPED: dict[str, Arguments] = {
    "models list": lambda _: [],
    "models fetch": lambda _: [],
    "check": lambda given: [given.config],
    "camera list": lambda given: [given.config],
    "camera add": lambda given: [given.config, "new", "demo://yard"],
    "camera remove": lambda given: [given.config, "new"],
    "probe": lambda given: [given.video, "--seconds", given.scale],
    "capacity": lambda given: [given.video, "--seconds", given.scale],
    "demo": lambda given: ["--seconds", given.scale],
    "run --seconds 1": lambda given: [given.site.path],
    "events": lambda given: [given.site.path],
    "visits": lambda given: [given.site.path],
    "visits --format csv": lambda given: [given.site.path],
    "visits --format json": lambda given: [given.site.path],
    "visits --identity 7": lambda given: [given.site.path],
    "search": lambda given: [given.site.path, given.photo],
    "resend": lambda given: [given.site.path],
    "topology": lambda given: [given.site.path],
    "erase": lambda given: [given.site.path, 7],
    "backup": lambda given: [given.site.path, given.folder],
    "restore": lambda given: [given.site.path, max(given.folder.glob("passerby-*.db"))],
    "analyze": lambda given: [given.video, "--out", given.folder / "found"],
    "analyze --render": lambda given: [given.video, "--out", given.folder / "found"],
    "evaluate tracks": lambda given: [given.video.with_suffix(".txt"), given.folder / "found"],
    "follow --box 70,51,107,87": lambda given: [given.target, "--out", given.folder / "followed.txt"],
    "evaluate follow": lambda given: [given.target],
    "evaluate reid": lambda given: [given.people],
    "evaluate reid --signature brownian": lambda given: [given.people],
    "evaluate reid --signature mrcg-b": lambda given: [given.people],
}
RUNNING: dict[str, Arguments] = {
    "status": lambda given: [given.site.path],
    "login": lambda given: [given.site.path],
}


def cpu_s(*arguments: object) -> float:
    """Its stderr is a terminal, so that progress bars are drawn and paid for."""
    screen, terminal = pty.openpty()
    process = subprocess.Popen([*PASSERBY, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=terminal)
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):  # how a terminal says that it has closed
        while chunk := output.read(4096):
            shown += chunk
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed: {shown.decode()}")
    return usage.ru_utime + usage.ru_stime


def _timed(table: dict[str, Arguments], given: Inputs) -> Iterator[tuple[str, float]]:
    return ((f"`{name}`", cpu_s(*name.split(), *rest(given))) for name, rest in table.items())


def times(given: Inputs) -> Iterator[tuple[str, float]]:
    yield from _timed(STOPPED, given)
    with given.site:
        yield from _timed(RUNNING, given)


def help_times() -> Iterator[tuple[str, float]]:
    for name in ["", *(name for names in COMMANDS.values() for name in names)]:
        yield name or "passerby", min(cpu_s(*name.split(), "--help") for _ in range(3))
