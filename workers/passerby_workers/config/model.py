"""The shape of the config file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, SecretStr, model_validator
from pydantic_core import to_jsonable_python

from passerby.settings.base import Section
from passerby.settings.identity import FeatureSettings, MatchSettings
from passerby.settings.tracking import DetectorSettings, Device, TrackingSettings
from passerby_workers.config.cameras import MOST_CAMERAS, Camera, CameraName, Decoding
from passerby_workers.config.cluster import Cluster
from passerby_workers.config.outputs import Mqtt, Webhook
from passerby_workers.config.retention import Retention
from passerby_workers.config.sockets import Events, Metrics
from passerby_workers.config.web import Web


class Config(Section):
    """A Passerby site."""

    cameras: dict[CameraName, Camera] = Field(max_length=MOST_CAMERAS)
    """By name. A name appears in events, and may be in any script."""
    data_dir: Path = Path("data")
    """Holds the event log and the private sockets."""
    device: Device = "cpu"
    """Where networks run: OpenVINO's cpu, gpu or npu, or cuda for the detector under ONNX Runtime."""
    decoding: Decoding = Decoding()
    detector: DetectorSettings = DetectorSettings()
    tracking: TrackingSettings = TrackingSettings()
    features: FeatureSettings = FeatureSettings()
    matching: MatchSettings = MatchSettings()
    retention: Retention = Retention()
    events: Events = Events()
    metrics: Metrics = Metrics()
    web: Web = Web()
    mqtt: Mqtt | None = None
    webhooks: dict[str, Webhook] = Field({})
    cluster: Cluster | None = None
    """For a site of many hosts."""

    @model_validator(mode="after")
    def _every_camera_has_a_host(self) -> Self:
        if self.cluster:
            self.cluster.share_out(self.cameras)
        return self

    def secrets(self) -> Iterator[str]:
        """Every text that must never be printed."""
        return _secrets(self)

    def reveal(self) -> str:
        """One line of JSON with the secrets in it, for a pipe or private socket to a child. Never for argv or disk."""
        return json.dumps(self.model_dump(by_alias=True, exclude_unset=True), default=_revealed)

    @classmethod
    def from_revealed(cls, line: str | bytes) -> Self:
        return cls.model_validate(json.loads(line))


def _secrets(value: Any) -> Iterator[str]:
    if isinstance(value, Camera):
        address = value.address
        if address.scheme:
            yield from (address.password or "", address.login.partition(":")[2])
            yield address.location if str(address).endswith("...") else ""
    elif isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict):
        for item in dict(value).values():
            yield from _secrets(item)


def _revealed(value: Any) -> Any:
    return value.get_secret_value() if isinstance(value, SecretStr) else to_jsonable_python(value)
