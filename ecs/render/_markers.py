"""Markers: places that are counted and drawn over a picture, such as where players died."""

import math
import operator
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ecs.render._canvas import Camera, Canvas
from ecs.render._overlays import PLATE, plate_width, type_size
from ecs.render.figures import dot
from ecs.render.palette import BLUE, GREEN, NIGHT, ORANGE, PINK, RED, TEAL, WHITE, YELLOW


class Marker(NamedTuple):
    """A place in the world. Those of one label have one colour, and a line in the legend."""

    x: int
    y: int
    label: str


# The usual causes keep their colours from picture to picture.
_USUAL = {"enemy": RED, "hazard": ORANGE, "fall": TEAL, "crush": PINK, "dead_end": WHITE}
_OTHERS = (GREEN, BLUE, YELLOW, *_USUAL.values())
# And so does what a solver did not get to, in colours that show on a coin or a flag.
_USUAL |= {"missed goal": RED, "missed coin": PINK}
_LONGEST_LABEL = 40


def checked_markers(markers: Iterable[tuple[int, int, str]]) -> list[Marker]:
    try:
        return [Marker(operator.index(x), operator.index(y), str(label)) for x, y, label in markers]
    except (TypeError, ValueError):
        raise TypeError("a marker is (x, y, label), with whole pixels for x and y") from None


class _Heap(NamedTuple):
    """Markers of one label that lie too close to tell apart, in the picture's pixels."""

    x: float
    y: float
    label: str
    total: int


def _heaps(markers: list[Marker], camera: Camera, reach: float) -> list[_Heap]:
    """Gather markers by squares, and let each square join a larger heap that is within reach."""
    squares: dict[tuple[int, int, str], list[tuple[float, float]]] = {}
    width, height = camera.picture_size
    for marker in markers:
        # What lies outside, such as the end of a fall, is shown at the edge that it is beyond.
        x = min(max((marker.x - camera.x) * camera.scale, 0), width)
        y = min(max((marker.y - camera.y) * camera.scale, 0), height)
        squares.setdefault((int(2 * x / reach), int(2 * y / reach), marker.label), []).append(
            (x, y)
        )
    heaps: list[_Heap] = []
    for (_, _, label), places in sorted(squares.items(), key=lambda each: -len(each[1])):
        x, y = (sum(axis) / len(places) for axis in zip(*places, strict=True))
        for index, heap in enumerate(heaps):
            if heap.label == label and math.dist((x, y), heap[:2]) <= reach:
                heaps[index] = heap._replace(total=heap.total + len(places))
                break
        else:
            heaps.append(_Heap(x, y, label, len(places)))
    return sorted(heaps, key=lambda heap: -heap.total)


def draw_markers(screen: Canvas, camera: Camera, markers: list[Marker]) -> None:
    size, counts = type_size(screen), Counter(marker.label for marker in markers)
    others = enumerate(sorted(counts.keys() - _USUAL.keys()))
    colours = _USUAL | {label: _OTHERS[index % len(_OTHERS)] for index, label in others}
    heaps = _heaps(markers, camera, 1.5 * size)
    for x, y, label, total in heaps:
        # A disc's area grows with its count, from what holds one digit.
        radius = size * (0.3 if total == 1 else 0.5 + 0.6 * math.sqrt(total / heaps[0].total))
        x = min(max(x, radius), screen.camera.width - radius)
        y = min(max(y, radius), screen.camera.height - radius)
        dot(screen, x, y, radius + 1.5, NIGHT)
        dot(screen, x, y, radius, colours[label])
        if total > 1:
            digits = f"{total}"
            screen.text(x, y, digits, NIGHT, min(0.9 * size, 2.8 * radius / len(digits)))
    _draw_legend(screen, counts, colours)


def _draw_legend(screen: Canvas, counts: Counter[str], colours: dict[str, str]) -> None:
    """Write it from the upper right corner, since the status has the upper left."""
    size = type_size(screen)
    right, top = screen.camera.width - size / 2, size / 2
    for label, count in reversed(counts.most_common()):
        words = f"{label[:_LONGEST_LABEL].replace('_', ' ')} {count:,}"
        width = plate_width(words, size) + size
        if width > right:
            right, top = screen.camera.width - size / 2, top + 2 * size
        screen.box(right - width, top, width, 1.7 * size, PLATE, size / 3)
        dot(screen, right - width + 0.85 * size, top + 0.85 * size, 0.4 * size, colours[label])
        screen.text(right - width + 1.6 * size, top + 0.85 * size, words, WHITE, size, "left")
        right -= width + size / 3
