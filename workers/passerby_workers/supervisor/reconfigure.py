"""An edit of the config file, and the reload that puts it to work, as one step."""

from collections.abc import Callable
from pathlib import Path

from passerby.errors import InputError
from passerby_workers.config.file import locked, read_text, replace
from passerby_workers.config.model import Config
from passerby_workers.transport import control


def reconfigure(path: Path, edit: Callable[[], Config]) -> tuple[Config, bool]:
    """The new config, and whether a site is running on it.

    An edit that the site refuses, as for a variable that it lacks, is undone. Otherwise its next restart would fail.
    """
    with locked(path):
        before, mode = (read_text(path), path.stat().st_mode) if path.exists() else ("", 0o600)
        config = edit()
        try:
            control.ask(config.data_dir, "supervisor", {"do": "reload"})
        except control.NotRunning:
            return config, False
        except control.NoAnswer as error:
            raise InputError(f"{path} was changed, but {error}") from None
        except InputError as error:
            replace(path, before)
            path.chmod(mode)
            raise InputError(f"nothing was changed, because the running site refuses it: {error}") from None
    return config, True
