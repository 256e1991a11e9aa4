"""The shape of the config file."""

from pathlib import Path

from pydantic import SecretStr

from passerby.settings.base import Section
from passerby.settings.identity import FeatureSettings, MatchSettings
from passerby.settings.places import Places
from passerby.settings.tracking import DetectorSettings, TrackingSettings
from passerby_workers.config.retention import Retention


class Camera(Places):
    url: SecretStr
    username: str | None = None
    password: SecretStr | None = None


class Config(Section):
    cameras: dict[str, Camera]
    data_dir: Path = Path("data")
    detector: DetectorSettings = DetectorSettings()
    tracking: TrackingSettings = TrackingSettings()
    features: FeatureSettings = FeatureSettings()
    matching: MatchSettings = MatchSettings()
    retention: Retention = Retention()
