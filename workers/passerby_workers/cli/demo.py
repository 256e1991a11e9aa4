"""`passerby demo`."""

import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from passerby.errors import InputError
from passerby_workers.cli.run import Seconds, serve
from passerby_workers.config.load import load_config
from passerby_workers.process.plan import Host

app = typer.Typer(add_completion=False)

CONFIG = """\
# The demo site. Its cameras are drawn, and the pipeline is given nothing but their pixels.
cameras:
  entrance:
    url: demo://entrance?seed={seed}
    lines:
      door: [[0.5, 0.97], [0.5, 0.5]]
  hall:
    url: demo://hall?seed={seed}
  yard:
    url: demo://yard?seed={seed}
    zones:
      waiting: [[0.35, 0.6], [0.7, 0.6], [0.76, 0.97], [0.3, 0.97]]
detector:
  model: motion
features:
  signature: brownian
  thumbnails: true
"""


@app.command()
def demo(
    seconds: Seconds = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the people and their walks.")] = 0,
    keep: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the config and the log here.")] = None,
) -> None:
    """Watch a generated site go through every process, until Ctrl-C. Downloads nothing.

    Events are sentences on a terminal, and JSON lines when piped.
    """
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory(prefix="passerby-demo-") as folder:
        path = Path(folder, "site.yaml").absolute()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.write_text(CONFIG.format(seed=seed))
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        typer.echo(f"Three generated cameras, from {path}", err=True)
        serve(path, partial(load_config, path), Host(), seconds, narrate=True)
