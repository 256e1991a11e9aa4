"""`passerby models`"""

from typing import Annotated

import typer

from passerby_workers.adapters import models

app = typer.Typer(
    help="Fetch or list the networks. PASSERBY_MODELS names a folder to use instead of the download cache.",
    add_completion=False,
    no_args_is_help=True,
)


@app.command()
def fetch(
    names: Annotated[list[str] | None, typer.Argument(help="Without names, all of them.")] = None,
) -> None:
    """Download what is missing from its makers, check it, and print each model's path."""
    for name in names or models.MODELS:
        models.fetch(name)
        typer.echo(models.model_path(name))


@app.command("list")
def list_models() -> None:
    """Say which models are here, and where the others come from."""
    for name, model in models.MODELS.items():
        missing = models.missing_files(name)
        where = " ".join(file.url for file in missing) or models.model_path(name)
        typer.echo(f"{name:<22} {model.job:<10} {'missing' if missing else 'present'}  {where}")
