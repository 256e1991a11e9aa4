"""What commands share: the config argument, and progress bars."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

ConfigFile = Annotated[Path, typer.Argument(metavar="CONFIG", help="The site's config file.")]
Item = TypeVar("Item")


@contextmanager
def progress(label: str, total: float | None = None, wanted: bool = True) -> Iterator[Callable[..., None]]:
    """Yields a function to call after each step, or with how much is done. The bar is on stderr, if a terminal."""
    console = Console(stderr=True)
    columns, shown = (*Progress.get_default_columns(), TimeElapsedColumn()), wanted and console.is_terminal
    with Progress(
        *columns, console=console, transient=True, disable=not shown, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done=None: bar.advance(task) if done is None else bar.update(task, completed=done)


def counted(label: str, items: Sequence[Item]) -> Iterator[Item]:
    with progress(label, len(items)) as step:
        for item in items:
            yield item
            step()


def is_exporting() -> bool:
    """Whether stdout is a file. What goes into a pipe may come out on the terminal, where a bar would garble it."""
    return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
