"""The geometry of an object, as its file gives it."""

from typing import NamedTuple, TypeAlias

from loaders._errors import LevelError, quoted
from loaders._limits import MAX_PIXELS, check_limit
from loaders.tiled._limits import MAX_OUTLINE_POINTS
from loaders.tiled._record import Record, as_number

Vector: TypeAlias = tuple[float, float]


class Figure(NamedTuple):
    """A form with its origin at `x`, `y`, turned about that clockwise by `rotation` degrees."""

    form: str = "rectangle"
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0
    rotation: float = 0.0
    points: tuple[Vector, ...] = ()


def read_figure(record: Record, template: Figure) -> Figure:
    """Read an object's figure. All but its position defaults to the template's."""
    form, points = template.form, template.points
    for name in ("ellipse", "capsule", "point"):
        if record.flag(name):
            form = name
    for name in ("polygon", "polyline"):
        if name in record:
            form, points = name, _points(record, name)
    return Figure(
        form,
        record.number("x"),
        record.number("y"),
        record.number("width", template.width),
        record.number("height", template.height),
        record.number("rotation", template.rotation),
        points,
    )


def _points(record: Record, name: str) -> tuple[Vector, ...]:
    items = record[name].split() if isinstance(record[name], str) else record.records(name)
    check_limit(len(items), MAX_OUTLINE_POINTS, f"points in a {name}", record.location)
    return tuple(
        _spelt_point(item, record)
        if isinstance(item, str)
        else (item.number("x"), item.number("y"))
        for item in items
    )


def _spelt_point(text: str, record: Record) -> Vector:
    x, y = map(as_number, text.partition(",")[::2])
    if x is None or y is None or not max(abs(x), abs(y)) <= MAX_PIXELS:
        remedy = f"write two numbers within ±{MAX_PIXELS:,}, as in 16,-0.5"
        raise LevelError(record.location, f"{quoted(text)} is not a point", remedy)
    return float(x), float(y)
