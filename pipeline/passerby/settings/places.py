"""What is drawn on a camera's picture, in fractions of its width and height."""

from typing import Annotated

from pydantic import AfterValidator, Field

from passerby import polygons
from passerby.settings.base import Section

MOST_CORNERS = 100
MOST_SHAPES = 64


def _on_picture(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"{value:g} is off the picture: give fractions from 0 to 1, not pixels or per cent")
    return value


def _encloses_something(corners: tuple[polygons.Point, ...]) -> tuple[polygons.Point, ...]:
    if len(corners) < 3:
        raise ValueError("a shape needs at least three [x, y] corners")
    # A rectangle typed in reading order is a bow tie, which as a mask would leave half of it visible.
    if polygons.crosses_itself(corners):
        raise ValueError("the outline crosses itself: list the corners in order around the shape")
    if polygons.area(corners) < 1e-9:
        raise ValueError("the corners lie on one line, so the shape encloses nothing")
    return corners


def _has_length(ends: polygons.Segment) -> polygons.Segment:
    if ends[0] == ends[1]:
        raise ValueError("a line needs two different ends")
    return ends


def _readable(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError("a name must be visible text on one line")
    return name


Fraction = Annotated[float, AfterValidator(_on_picture)]
Point = tuple[Fraction, Fraction]
Polygon = Annotated[tuple[Point, ...], Field(max_length=MOST_CORNERS), AfterValidator(_encloses_something)]
Line = Annotated[tuple[Point, Point], AfterValidator(_has_length)]
PlaceName = Annotated[str, Field(max_length=64, coerce_numbers_to_str=True), AfterValidator(_readable)]


class Places(Section):
    zones: dict[PlaceName, Polygon] = Field({}, max_length=MOST_SHAPES)
    """Floor areas by name, each a list of `[x, y]` corners. They report entries, dwell and occupancy."""
    lines: dict[PlaceName, Line] = Field({}, max_length=MOST_SHAPES)
    """Counting lines by name, each two `[x, y]` ends. Across a line drawn from left to right, downwards is `in`."""
    ignore: tuple[Polygon, ...] = Field((), max_length=MOST_SHAPES)
    """Areas such as posters and mirrors. A detection whose centre lies in one is dropped."""
    masks: tuple[Polygon, ...] = Field((), max_length=MOST_SHAPES)
    """Areas that are blanked before anything looks at the picture."""
