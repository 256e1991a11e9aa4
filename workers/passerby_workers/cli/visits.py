"""`passerby visits`."""

import sys
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Annotated, Literal

import typer
from pydantic_core import to_json
from rich.cells import cell_len, set_cell_size

from passerby.errors import InputError
from passerby_workers.cli.terminal import ConfigFile, is_exporting, progress
from passerby_workers.config.load import load_config
from passerby_workers.config.moments import parse_period
from passerby_workers.stages.settling import settle
from passerby_workers.store import Reader, Visit
from passerby_workers.store.spreadsheet import visits_csv

app = typer.Typer(add_completion=False)


def _table(visits: Iterable[Visit], cameras: Iterable[str]) -> Iterator[str]:
    """Line by line, where a rich table would hold every row and take a millisecond over each."""
    width = max(map(cell_len, ["Camera", *cameras]))
    yield f"{'Identity':>9}  {'Camera':{width}}  {'Arrived (local)':19}  {'Stayed':>10}  Track\n"
    for visit in visits:
        arrived = datetime.fromisoformat(visit.start).astimezone().isoformat(" ")[:19]
        stayed = "still here" if visit.duration_s is None else str(timedelta(seconds=round(visit.duration_s)))
        camera = set_cell_size(visit.camera, max(width, cell_len(visit.camera)))
        yield f"{visit.identity or 'undecided':>9}  {camera}  {arrived}  {stayed:>10}  {visit.track}\n"


def _json(visits: Iterable[Visit]) -> Iterator[str]:
    yield "["
    for number, visit in enumerate(visits):
        yield ("," if number else "") + "\n" + to_json(visit._asdict()).decode()
    yield "\n]\n"


@app.command()
def visits(
    config: ConfigFile,
    since: Annotated[str | None, typer.Option(help="'2026-05-31 14:30' in local time, or '2h ago'.")] = None,
    until: Annotated[str | None, typer.Option(help="Written as --since is.")] = None,
    camera: Annotated[str | None, typer.Option(help="Only this camera.")] = None,
    identity: Annotated[int | None, typer.Option(help="Only this identity, or the one it was merged into.")] = None,
    form: Annotated[Literal["table", "csv", "json"], typer.Option("--format", help="CSV and JSON use UTC.")] = "table",
) -> None:
    """Print who was where and when, corrections applied."""
    start, end = parse_period(since, until, "--")
    settle(site := load_config(config, to_run=False))
    with Reader(site.data_dir) as store, progress("Exporting", wanted=is_exporting()):
        cameras = {*site.cameras, *store.cameras()}
        if camera is not None and camera not in cameras:
            raise InputError(f"there is no camera {camera!r}. There are: {', '.join(sorted(cameras))}")
        found = store.visits(start, end, camera, identity)
        sys.stdout.writelines({"table": _table(found, cameras), "csv": visits_csv(found), "json": _json(found)}[form])
