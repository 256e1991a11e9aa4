"""Where a long job's results go. That is checked before the job, so that its work is not lost."""

import os
from pathlib import Path

from passerby.errors import InputError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def require_writable(path: Path) -> None:
    """Makes the file's folder if need be."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path.parent}: {error.strerror}") from error
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def require_plot(path: Path | None) -> None:
    if path:
        if path.suffix.lower() not in PLOT_SUFFIXES:
            raise InputError(f"--plot {path} must end in one of {', '.join(PLOT_SUFFIXES)}")
        require_writable(path)
