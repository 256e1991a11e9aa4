"""`passerby check`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from passerby.errors import InputError
from passerby_workers.config.load import load_config
from passerby_workers.config.schema import config_schema

app = typer.Typer(add_completion=False)


@app.command()
def main(
    config: Annotated[Path | None, typer.Argument(metavar="CONFIG", show_default=False)] = None,
    show: Annotated[bool, typer.Option("--show", help="Print every setting as JSON, with secrets hidden.")] = False,
    schema: Annotated[bool, typer.Option("--schema", help="Print the JSON Schema, for editors.")] = False,
) -> None:
    """Validate a config without connecting. Exits 2 with the file, line and cause."""
    if schema:
        typer.echo(json.dumps(config_schema(), indent=2))
        return
    if config is None:
        raise InputError("name the config to check, as in: passerby check site.yaml")
    loaded = load_config(config)
    if loaded.decoding.device.lower() != "cpu":
        from passerby_workers.adapters.decoding import hardware_decoder  # Only this needs PyAV, which is slow to load.

        hardware_decoder(loaded.decoding.device)
    if show:
        settings = loaded.model_dump(mode="json", by_alias=True)
        for name, camera in loaded.cameras.items():
            settings["cameras"][name]["url"] = str(camera.address)
        typer.echo(json.dumps(settings, indent=2, ensure_ascii=False))
    else:
        count = len(loaded.cameras)
        typer.echo(f"{config} is valid: {count} camera{'' if count == 1 else 's'}, data in {loaded.data_dir}")
