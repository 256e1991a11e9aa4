"""What is drawn on a camera's picture, in fractions of its width and height."""

from passerby.settings.base import Section

Polygon = tuple[tuple[float, float], ...]


class Places(Section):
    zones: dict[str, Polygon] = {}
    lines: dict[str, tuple[tuple[float, float], tuple[float, float]]] = {}
    ignore: tuple[Polygon, ...] = ()
    masks: tuple[Polygon, ...] = ()
