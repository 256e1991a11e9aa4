"""Options that take the place of a config's settings."""

from typing import Annotated, Any

import typer

from passerby.settings.tracking import PresetName
from passerby_workers.config.model import Config

Preset = Annotated[PresetName | None, typer.Option(case_sensitive=False, help="Trades processor time for accuracy.")]


def overridden(config: Config, section: str, key: str, value: Any) -> Config:
    """None leaves the setting as it is."""
    if value is None:
        return config
    settings = getattr(config, section)
    changed = settings.model_validate(settings.model_dump(exclude_unset=True) | {key: value})
    return config.model_copy(update={section: changed})
