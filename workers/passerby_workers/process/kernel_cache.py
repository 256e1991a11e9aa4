"""Numba fails on a cache file that a power cut left empty or short, but compiles again if the file is missing."""

import os
import pickle
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_dir

import passerby


def remove_broken_files() -> None:
    """It looks in each place that numba may have chosen, and loads nothing."""
    folders = *passerby.__path__, user_cache_dir("numba"), os.environ.get("NUMBA_CACHE_DIR")
    for folder in filter(None, folders):
        for path in Path(folder).rglob("*.nb[ic]"):
            with suppress(OSError), path.open("rb") as file:
                file.seek(max(path.stat().st_size - 1, 0))
                if file.read() != pickle.STOP:
                    path.unlink()
