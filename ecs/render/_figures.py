"""Ways to draw one box or polygon, which the themes share."""

import itertools
from collections.abc import Callable

from ecs.render._canvas import Canvas, Point
from ecs.render._palette import NIGHT, WHITE, faded, mixed
from loaders import Box, Polygon

Figure = Callable[[Canvas, int, int, Box | Polygon, str], None]

# Below this many of the picture's pixels, detail would only muddy a shape.
_LEAST_DETAILED_PX = 6
# Beyond this, corners get no rounder and edges no deeper.
_GREATEST_BEVELLED_PX = 48
_MOST_REPEATS = 200


def corners(x: float, y: float, shape: Box | Polygon) -> list[Point]:
    if isinstance(shape, Polygon):
        return [(x + across, y + down) for across, down in shape.points]
    return [
        (x, y),
        (x + shape.width, y),
        (x + shape.width, y + shape.height),
        (x, y + shape.height),
    ]


def is_detailed(canvas: Canvas, width: float, height: float) -> bool:
    return min(width, height) >= _LEAST_DETAILED_PX * canvas.pixel


def dot(canvas: Canvas, x: float, y: float, radius: float, colour: str) -> None:
    canvas.ellipse(x - radius, y - radius, 2 * radius, 2 * radius, colour)


def flat(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    if isinstance(shape, Box):
        canvas.box(x, y, shape.width, shape.height, colour)
    elif len(shape.points) == 2:
        canvas.line(corners(x, y, shape), colour, 2 * canvas.pixel)
    else:
        canvas.polygon(corners(x, y, shape), colour)


def outline(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    if isinstance(shape, Polygon):
        points = corners(x, y, shape)
        canvas.line([*points, points[0]], colour, 1.5 * canvas.pixel)
        return
    thin, width, height = canvas.pixel, shape.width, shape.height
    for top in (y, y + height - thin):
        canvas.box(x, top, width, thin, colour)
    for left in (x, x + width - thin):
        canvas.box(left, y, thin, height, colour)


def edged(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    flat(canvas, x, y, shape, colour)
    if isinstance(shape, Polygon) or is_detailed(canvas, shape.width, shape.height):
        outline(canvas, x, y, shape, mixed(colour, WHITE, 0.22))


def veil(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    flat(canvas, x, y, shape, faded(colour, 0.16))
    outline(canvas, x, y, shape, faded(colour, 0.7))


def slab(canvas: Canvas, x: float, y: float, width: float, height: float, colour: str) -> None:
    """Draw a rounded box that is lit from above."""
    if not is_detailed(canvas, width, height):
        canvas.box(x, y, width, height, colour)
        return
    least = min(width, height, _GREATEST_BEVELLED_PX * canvas.pixel)
    canvas.box(x, y, width, height, mixed(colour, NIGHT, 0.35), least / 5)
    canvas.box(x, y, width, height - least / 7, colour, least / 5)


def rounded(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    if isinstance(shape, Box):
        slab(canvas, x, y, shape.width, shape.height, colour)
    else:
        edged(canvas, x, y, shape, colour)


def disc(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    canvas.ellipse(x, y, shape.width, shape.height, colour)


def coin(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    width, height = shape.width, shape.height
    canvas.ellipse(x, y, width, height, mixed(colour, NIGHT, 0.25))
    canvas.ellipse(x + width / 8, y + height / 8, width * 3 / 4, height * 3 / 4, colour)


def _steps(start: float, length: float, step: float) -> list[float]:
    count = min(max(round(length / step), 1), _MOST_REPEATS)
    return [start + length * index / count for index in range(count + 1)]


def spikes(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    if isinstance(shape, Polygon) or shape.height > 2 * shape.width:
        edged(canvas, x, y, shape, colour)
        return
    foot = y + shape.height
    for left, right in itertools.pairwise(_steps(x, shape.width, shape.height * 2 / 3)):
        canvas.polygon([(left, foot), ((left + right) / 2, y), (right, foot)], colour)


def ladder(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    rail = max(shape.width, 1) / 8
    for left in (x + rail, x + 6 * rail):
        canvas.box(left, y, rail, shape.height, colour)
    for top in _steps(y, shape.height, 4 * rail)[:-1]:
        canvas.box(x + rail, top + rail, 6 * rail, rail, colour)


def flag(canvas: Canvas, x: float, y: float, width: float, height: float, colour: str) -> None:
    pole, cloth = width / 8, min(height / 2, width * 0.7)
    canvas.box(x + pole, y, pole, height, WHITE)
    canvas.polygon(
        [(x + 2 * pole, y), (x + width, y + cloth / 2), (x + 2 * pole, y + cloth)], colour
    )


def eyes(canvas: Canvas, x: float, y: float, size: float, look_x: int = 0, look_y: int = 0) -> None:
    """Draw two eyes about a point, for a head of that size."""
    if is_detailed(canvas, size, size):
        for middle in (x - size / 5, x + size / 5):
            dot(canvas, middle, y, size / 6.5, WHITE)
            dot(canvas, middle + look_x * size / 16, y + look_y * size / 16, size / 12, NIGHT)
