"""`passerby topology`."""

import json
from collections.abc import Iterator
from typing import Any

import typer

from passerby_workers.cli.terminal import ConfigFile, progress
from passerby_workers.config.load import load_config
from passerby_workers.stages.match import request

app = typer.Typer(add_completion=False)


def _lines(links: list[dict[str, Any]]) -> Iterator[str]:
    yield "matching:"
    yield "  links:" if links else "  links: []  # none yet: a link shows once about five people have clearly taken it"
    for link in links:
        there, back = link["trips"]
        source = "declared" if link["declared"] else "learned"
        usually = f", usually {link['typical_s']:g} s" if link["typical_s"] and not link["overlap"] else ""
        # A JSON list of strings is YAML too, whatever the names hold.
        between = json.dumps(link["between"], ensure_ascii=False)
        yield f"    - between: {between}  # {source}; {there} trips this way and {back} back{usually}"
        if link["overlap"]:
            yield "      overlap: true"
        yield from (f"      {key}: {link[key]:g}s" for key in ("min_travel", "max_travel") if link[key])


@app.command()
def topology(config: ConfigFile) -> None:
    """Print the links between cameras, declared and learned, as YAML to paste into the config."""
    with progress("Reading"):
        links = request(load_config(config, to_run=False), {"do": "topology"})["links"]
    typer.echo("\n".join(_lines(links)))
