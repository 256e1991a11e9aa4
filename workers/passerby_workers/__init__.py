"""How Passerby is run: everything that touches the world."""

import os
from typing import TYPE_CHECKING, Any

# Both runtimes report usage to their makers unless these are set before they are imported.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")

if TYPE_CHECKING:
    from passerby_workers.client import subscribe

__all__ = ["subscribe"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `passerby --help` does not wait for ZeroMQ and the config models.
    if name != "subscribe":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from passerby_workers.client import subscribe

    return subscribe
