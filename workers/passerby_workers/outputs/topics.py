"""What is published where on MQTT, Home Assistant's discovery messages included."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from passerby_workers.config.model import Config
from passerby_workers.config.outputs import Mqtt
from passerby_workers.events import PREFIX, Body
from passerby_workers.store import Reader


def level(name: str) -> str:
    """A name as exactly one topic level, which percent-decodes to it. Some brokers also refuse dots and spaces."""
    return "".join(c if c.isalnum() or c in "-_" else "".join(f"%{byte:02X}" for byte in c.encode()) for c in name)


class Topics:
    def __init__(self, settings: Mqtt) -> None:
        self._root = settings.topic
        self._discovery = settings.discovery_prefix if settings.home_assistant else None
        self.node = settings.topic.replace("/", "_")
        self.status = f"{self._root}/status"

    @property
    def retained_filters(self) -> list[str]:
        """These match everything that `states` and `announcements` ever gave, and nothing of anyone else's."""
        discovery = [f"{self._discovery}/+/{self.node}/+/config"] if self._discovery else []
        cameras = f"{self._root}/cameras/+"
        return [f"{cameras}/state", f"{cameras}/occupancy", f"{cameras}/zones/+/occupancy", *discovery]

    def of_event(self, event: Body) -> str:
        camera = event.get("data", {}).get("camera")
        kind = event["type"].removeprefix(PREFIX).replace(".", "/")
        return f"{self._root}/events/{kind}" + (f"/{level(camera)}" if camera else "")

    def _state(self, camera: str) -> str:
        return f"{self._root}/cameras/{level(camera)}/state"

    def _occupancy(self, camera: str, zone: str | None = None) -> str:
        return f"{self._root}/cameras/{level(camera)}{f'/zones/{level(zone)}' if zone else ''}/occupancy"

    def states(self, config: Config, reader: Reader) -> dict[str, str]:
        logged, in_view, in_zone = reader.cameras(), reader.in_view(), reader.occupancy()
        states = {}
        for name, camera in config.cameras.items():
            states[self._state(name)] = "online" if logged.get(name, {}).get("online") else "offline"
            states[self._occupancy(name)] = str(in_view.get(name, 0))
            states |= {self._occupancy(name, zone): str(in_zone.get((name, zone), 0)) for zone in camera.zones}
        return states

    def announcements(self, config: Config) -> dict[str, str]:
        """One Home Assistant device per camera."""
        messages = {}
        for name, camera in config.cameras.items() if self._discovery else ():
            device = {"identifiers": [self._id(name)], "name": name, "manufacturer": "Passerby"}
            for component, entity in self._entities(name, list(camera.zones)):
                unique = self._id(component, entity["state_topic"])
                body = entity | {"unique_id": unique, "device": device, "origin": {"name": "Passerby"}, "qos": 1}
                messages[f"{self._discovery}/{component}/{self.node}/{unique}/config"] = json.dumps(body)
        return messages

    def _id(self, *names: str) -> str:
        """Home Assistant allows only ASCII letters, digits, _ and - here."""
        return f"{self.node}_{hashlib.sha256(json.dumps(names).encode()).hexdigest()[:16]}"

    def _entities(self, camera: str, zones: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
        state = self._state(camera)
        connection = {
            "name": "Camera",
            "device_class": "connectivity",
            "payload_on": "online",
            "payload_off": "offline",
        }
        yield "binary_sensor", connection | {"state_topic": state, "availability": [{"topic": self.status}]}
        for zone in None, *zones:
            # A dead camera makes its counts unavailable, so that it never looks like an empty room.
            shared = {
                "state_topic": self._occupancy(camera, zone),
                "availability": [{"topic": self.status}, {"topic": state}],
                "availability_mode": "all",
            }
            count = {"name": f"People in {zone or 'view'}", "state_class": "measurement", "icon": "mdi:walk"}
            occupied = {
                "name": f"{zone} occupancy" if zone else "Occupancy",
                "device_class": "occupancy",
                "value_template": "{{ 'ON' if value | int(0) > 0 else 'OFF' }}",
            }
            yield "sensor", shared | count
            yield "binary_sensor", shared | occupied
