"""Plane geometry on a handful of points, where plain Python beats an array library."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

Point = tuple[float, float]
Segment = tuple[Point, Point]


def edges(polygon: Sequence[Point]) -> Iterator[Segment]:
    return zip(polygon, (*polygon[1:], polygon[0]), strict=True)


def side(segment: Segment, point: Point) -> float:
    """Positive to the right of someone who walks along the segment, on a picture whose y grows downwards."""
    (ax, ay), (bx, by) = segment
    return (bx - ax) * (point[1] - ay) - (by - ay) * (point[0] - ax)


def straddles(segment: Segment, line: Segment) -> bool:
    """Whether the segment's ends lie on opposite sides of the endless line."""
    return side(line, segment[0]) * side(line, segment[1]) < 0


def meet(a: Segment, b: Segment) -> bool:
    return straddles(a, b) and straddles(b, a)


def crosses_itself(polygon: Sequence[Point]) -> bool:
    return any(meet(a, b) for a, b in combinations(edges(polygon), 2))


def area(polygon: Sequence[Point]) -> float:
    return abs(sum(ax * by - bx * ay for (ax, ay), (bx, by) in edges(polygon))) / 2


def contains(polygon: Sequence[Point], point: Point) -> bool:
    x, y = point
    inside = False
    for (ax, ay), (bx, by) in edges(polygon):
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            inside = not inside
    return inside


def overlap(one: Sequence[Point], other: Sequence[Point]) -> bool:
    """Whether two polygons share any area."""
    crossing = any(straddles(a, b) and straddles(b, a) for a in edges(one) for b in edges(other))
    return crossing or any(contains(a, corner) for a, b in ((one, other), (other, one)) for corner in b)


def distance(segment: Segment, point: Point, units: Point) -> float:
    """From the point to the nearest place on the segment, with x and y each measured in its own unit."""
    (ax, ay), (bx, by) = (((x - point[0]) / units[0], (y - point[1]) / units[1]) for x, y in segment)
    dx, dy = bx - ax, by - ay
    along = min(max(-(ax * dx + ay * dy) / (dx * dx + dy * dy or 1), 0), 1)
    return math.hypot(ax + along * dx, ay + along * dy)
