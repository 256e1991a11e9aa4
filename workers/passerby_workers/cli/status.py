"""`passerby status`."""

import json
from datetime import timedelta
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from passerby_workers.cli.terminal import ConfigFile
from passerby_workers.config.load import load_config
from passerby_workers.transport import control

app = typer.Typer(add_completion=False)


@app.command()
def status(
    config: ConfigFile, as_json: Annotated[bool, typer.Option("--json", help="Print it all as JSON.")] = False
) -> None:
    """Cameras, rates, frame age and spare capacity of a running site, over the last ten seconds.

    Exits 1 when the site is running but not ready, and 2 when it is not running.
    """
    site = control.ask(load_config(config, to_run=False).data_dir, "supervisor", {"do": "status"}, timeout_s=10)
    if as_json:
        typer.echo(json.dumps(site, indent=2, ensure_ascii=False))
    else:
        console = Console(markup=False, highlight=False, emoji=False)
        console.width = console.width if console.is_terminal else 200
        console.print(_cameras(site), "", _stages(site), "")
        console.print("\n".join(_summary(site)), soft_wrap=True)
    raise typer.Exit(0 if site["ready"] else 1)


def _table(name: str, *numbers: str) -> Table:
    columns = [Column(heading, justify="right") for heading in numbers]
    return Table(Column(name, overflow="fold"), *columns, "state", box=None, pad_edge=False)


def _state(trouble: str | None, otherwise: str) -> Text:
    return Text(trouble, "red") if trouble else Text(otherwise, "green")


def _cameras(site: dict[str, Any]) -> Table:
    table = _table("camera", "size", "fps", "tracked", "dropped", "age", "tracks")
    for name, camera in site["cameras"].items():
        table.add_row(
            Text(name),
            "{}x{}".format(*camera["size"]) if camera["size"] else "-",
            f"{camera['fps']:.1f}",
            f"{camera['tracked_fps']:.1f}",
            f"{camera['dropped_ratio']:.0%}",
            "-" if camera["frame_age_s"] is None else f"{1000 * camera['frame_age_s']:.0f} ms",
            str(camera["tracks"]),
            _state(camera["reason"] and f"offline: {camera['reason']}", "online"),
        )
    return table


def _stages(site: dict[str, Any]) -> Table:
    table = _table("stage", "pid", "cpu", "memory", "restarts")
    for name, stage in site["stages"].items():
        numbers = stage["pid"] or "-", f"{stage['cpu']:.0%}", f"{stage['memory_bytes'] / 1e6:.0f} MB", stage["restarts"]
        table.add_row(name, *map(str, numbers), _state(stage["problem"], "up"))
    return table


def _summary(site: dict[str, Any]) -> list[str]:
    load, spare = site["load"], site["spare_cameras"]
    capacity = f"Load {load:.0%} of {site['cores']} core{'s' * (site['cores'] > 1)}"
    if load > 1:
        capacity += f": overloaded by {load - 1:.0%}, about {-(spare or 0)} camera{'s' * (spare != -1)} too many"
    elif spare is not None:
        capacity += f": room for about {spare} more such camera{'s' * (spare != 1)}"
    lines = [f"{'Ready' if site['ready'] else 'Not ready'}, up {timedelta(seconds=int(site['uptime_s']))}. {capacity}."]
    if site["refused_config"]:
        lines.append(f"The changed config was refused: {site['refused_config']}")
    for role, stage in site["stages"].items():
        details = stage["details"]
        if role in ("mqtt", "webhook"):
            lines += [
                f"{name}: {out['backlog']} events waiting, {out['error'] or 'delivering'}"
                + (f"; {out['set_aside']} set aside for `passerby resend`" if out["set_aside"] else "")
                for name, out in details.items()
            ]
        else:
            lines += details.get("summary", [])
        if role == "web" and details:
            lines.append(f"web: {details['address']}")
    return lines + [f"{name}: {address}" for name, address in site["addresses"].items()]
