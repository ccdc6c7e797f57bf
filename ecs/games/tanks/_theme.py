"""BZFlag worlds from above, in the teams' colours."""

import math
from types import MappingProxyType

from ecs import Bounds, Collider, Velocity, World
from ecs.games.tanks._rules import Heading, Shot, Tank
from ecs.render import Canvas, Images, Theme, Thing, properties
from ecs.render.figures import corners, dot, draw_shape, edged, flat, outline
from ecs.render.palette import (
    BLUE,
    GREEN,
    MIST,
    NIGHT,
    ORANGE,
    RED,
    SLATE,
    STEEL,
    TEAL,
    VIOLET,
    WHITE,
    YELLOW,
    faded,
    mixed,
)
from loaders import Box, Entity, Polygon

Point = tuple[float, float]

# Rogues, then the game's own four teams.
_TEAMS = (YELLOW, RED, GREEN, BLUE, VIOLET)
_SOLIDS = {
    "box": "#8a6f5c",
    "meshbox": "#8a6f5c",
    "pyramid": "#4f78a8",
    "meshpyr": "#4f78a8",
    "mesh": MIST,
    "teleporter": YELLOW,
    "wall": SLATE,
}
_GROUND, _GRID = "#17211f", "#1e2b28"
_GRID_LINES = 20
# In the picture's pixels. A tank on a whole map would otherwise be a speck.
_LEAST_TANK_PX = 13
_MOST_NAMED_TELEPORTERS = 16


class TanksTheme(Theme):
    hidden_without_collider = ("tank",)
    spawned_kinds = MappingProxyType({Tank: "tank", Shot: "shot"})
    spawned_depth = 2

    def __init__(self, world: World, images: Images = True) -> None:
        super().__init__(world, images)
        self._field, self.background = self.area, _GROUND
        rim = world.width // 100
        self.area = Bounds(-rim, -rim, world.width + 2 * rim, world.height + 2 * rim)
        self.viewport = 2000, 1500
        teleporters = sum(entity.kind == "teleporter" for entity, _ in self.entities)
        self._names_teleporters = teleporters <= _MOST_NAMED_TELEPORTERS
        self.painters = {
            "base": _base,
            "opening": lambda canvas, thing: draw_shape(canvas, thing, edged, TEAL),
            "shot": _shot,
            "tank": _tank,
            "teleporter": self._teleporter,
            "weapon": _weapon,
            "zone": _zone,
        }

    def overhang_of(self, entity: Entity) -> int:
        reaches = (max(abs(x - entity.x), abs(y - entity.y)) for x, y in _pad(entity))
        return int(max(reaches, default=3 * properties.integer(entity.properties, "half_width")))

    def depth_of(self, entity: Entity, parent: Entity | None) -> int:
        return {"zone": -2, "base": -1, "teleporter": 1}.get((parent or entity).kind, 0)

    def paint_backdrop(self, canvas: Canvas) -> None:
        _, _, width, height = self._field
        for line in range(1, _GRID_LINES):
            canvas.box(width * line / _GRID_LINES, 0, canvas.pixel, height, _GRID)
            canvas.box(0, height * line / _GRID_LINES, width, canvas.pixel, _GRID)

    def paint(self, canvas: Canvas, thing: Thing) -> None:
        whole = thing.parent or thing.origin
        if whole is None:
            super().paint(canvas, thing)
            return
        colour = _team_colour(whole) if whole.kind == "base" else _SOLIDS.get(whole.kind, STEEL)
        if thing.properties.get("layer") in (1, 2):  # It lets either tanks or shots through.
            colour = mixed(colour, _GROUND, 0.5)
        if colour == _SOLIDS["pyramid"] and isinstance(thing.shape, Box | Polygon):
            _facets(canvas, corners(thing.x, thing.y, thing.shape), colour)
        elif thing.parent:
            # Outlined in its own colour, which closes the seams between the pieces.
            draw_shape(canvas, thing, flat, colour)
            draw_shape(canvas, thing, outline, colour)
        else:
            draw_shape(canvas, thing, flat if whole.kind == "wall" else edged, colour)

    def _teleporter(self, canvas: Canvas, thing: Thing) -> None:
        middle = properties.pair(thing.properties, "center", (thing.x, thing.y))
        half = max(properties.integer(thing.properties, "half_width"), 4 * canvas.pixel)
        turn = _LocalAxes(middle, properties.pair(thing.properties, "facing", (1, 0)), half)
        for depth in (0.45, 0.22):
            canvas.polygon(turn.box(-depth, -1, depth, 1), faded(TEAL, 0.16))
        if self._names_teleporters:
            below = max(y for _, y in turn.box(-0.45, -1, 0.45, 1)) + 8 * canvas.pixel
            canvas.text(middle[0], below, thing.name[:24], TEAL, 11 * canvas.pixel)


class _LocalAxes:
    """Places points that are given ahead of and beside a middle, in units of a length."""

    def __init__(self, middle: Point, facing: Point, length: float) -> None:
        stretch = length / (math.hypot(*facing) or 1)
        self._middle, self._ahead = middle, (facing[0] * stretch, facing[1] * stretch)

    def point(self, ahead: float, beside: float) -> Point:
        (x, y), (along_x, along_y) = self._middle, self._ahead
        return x + ahead * along_x - beside * along_y, y + ahead * along_y + beside * along_x

    def box(self, back: float, left: float, front: float, right: float) -> list[Point]:
        sides = (back, left), (front, left), (front, right), (back, right)
        return [self.point(*corner) for corner in sides]


def _pad(entity: Entity | None) -> list[Point]:
    listed = properties.items(entity.properties, "pad", list) if entity else []
    return [(point[0], point[1]) for each in listed if (point := properties.integers(each, 2))]


def _team_colour(entity: Entity) -> str:
    return _TEAMS[properties.integer(entity.properties, "team") % len(_TEAMS)]


def _base(canvas: Canvas, thing: Thing) -> None:
    if thing.origin:
        pad, colour = _pad(thing.origin), _team_colour(thing.origin)
        canvas.polygon(pad, faded(colour, 0.25))
        canvas.line([*pad, *pad[:1]], colour, 2 * canvas.pixel)
        draw_shape(canvas, thing, edged, mixed(colour, NIGHT, 0.3))


def _zone(canvas: Canvas, thing: Thing) -> None:
    teams, pad = properties.items(thing.properties, "teams", int), _pad(thing.origin)
    colour = _TEAMS[teams[0] % len(_TEAMS)] if len(teams) == 1 else STEEL
    canvas.line([*pad, *pad[:1]], faded(colour, 0.4))


def _facets(canvas: Canvas, points: list[Point], colour: str) -> None:
    """Shade a pyramid's sides as if lit from the north-west."""
    xs, ys = zip(*points, strict=True)
    peak = sum(xs) / len(xs), sum(ys) / len(ys)
    canvas.line([*points, points[0]], colour)
    for start, end in zip(points, [*points[1:], points[0]], strict=True):
        x, y = (start[0] + end[0]) / 2 - peak[0], (start[1] + end[1]) / 2 - peak[1]
        light = round(-(0.15 * x + 0.3 * y) / (math.hypot(x, y) or 1), 2)
        canvas.polygon([start, end, peak], mixed(colour, WHITE if light > 0 else NIGHT, abs(light)))


def _weapon(canvas: Canvas, thing: Thing) -> None:
    size = max(14, 5 * canvas.pixel)
    turn = _LocalAxes((thing.x, thing.y), properties.pair(thing.properties, "facing", (1, 0)), size)
    canvas.polygon(turn.box(0, -0.35, 2, 0.35), MIST)
    dot(canvas, thing.x, thing.y, size, ORANGE)


def _tank(canvas: Canvas, thing: Thing) -> None:
    tank, heading = thing.get(Tank), thing.get(Heading) or Heading(1, 0)
    if tank and thing.has(Collider):
        colour = _TEAMS[tank.team % len(_TEAMS)]
        half = max(thing.width, _LEAST_TANK_PX * canvas.pixel) / 2
        turn = _LocalAxes(thing.center, (heading.x, heading.y), half)
        canvas.polygon(turn.box(-1.15, -1, 1.15, 1), mixed(colour, NIGHT, 0.5))
        canvas.polygon(turn.box(-1, -0.62, 1, 0.62), colour)
        canvas.polygon(turn.box(0, -0.16, 1.9, 0.16), WHITE)
        dot(canvas, *thing.center, half / 2, mixed(colour, WHITE, 0.5))


def _shot(canvas: Canvas, thing: Thing) -> None:
    size, velocity = max(4, 2 * canvas.pixel), thing.get(Velocity) or Velocity(0, 0)
    turn = _LocalAxes(thing.center, (velocity.x, velocity.y), size)
    canvas.polygon([turn.point(0, -1), turn.point(0, 1), turn.point(-9, 0)], faded(ORANGE, 0.6))
    dot(canvas, *thing.center, size, "#fff3c4")
