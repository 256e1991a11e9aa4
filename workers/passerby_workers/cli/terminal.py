"""What commands share: the config argument, and progress bars."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

ConfigFile = Annotated[Path, typer.Argument(metavar="CONFIG", help="The site's config file.")]


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step. The bar is on stderr, and only on a terminal."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)
