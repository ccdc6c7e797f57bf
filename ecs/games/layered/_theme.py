"""Layered maps: a sign for each kind of piece, with the rows and columns labelled."""

from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from ecs import Bounds, World
from ecs.games.layered._rules import Key, Piece, Player, Role
from ecs.render import Canvas, Images, Theme, Thing, properties
from ecs.render.figures import bevelled_box, dot, eyes, flag, is_detailed
from ecs.render.palette import (
    BLUE,
    BROWN,
    GREEN,
    MIST,
    NIGHT,
    ORANGE,
    PINK,
    RED,
    SLATE,
    STEEL,
    TEAL,
    VIOLET,
    WHITE,
    YELLOW,
    colour_of,
    faded,
    mixed,
)
from loaders import Entity
from loaders.layered import CELL_PX

_GROUND = "#222b3b", "#263043"
_BLOCKS = {"block": BROWN, "shared_block": TEAL, "shared_test_block": PINK}
_LOOKS = {Key.NORTH: (0, -1), Key.EAST: (1, 0), Key.SOUTH: (0, 1), Key.WEST: (-1, 0)}
_ROLES = {Role.DETECTIVE: ORANGE, Role.GHOST: "#b9dcff"}
_MARGIN_PX, _HEADING_PX = 12, 36


class LayeredTheme(Theme):
    hidden = ("fence", "invisible_wall")
    spawned_kinds = MappingProxyType({Piece: "fence"})

    def __init__(self, world: World, images: Images = True) -> None:
        super().__init__(world, images)
        width, height = world.width + 2 * _MARGIN_PX, world.height + _HEADING_PX + _MARGIN_PX
        self.area = Bounds(-_MARGIN_PX, -_HEADING_PX, width, height)
        self.viewport = 80 * CELL_PX, 60 * CELL_PX
        self.painters = {
            **dict.fromkeys(_BLOCKS, _block),
            **dict.fromkeys(("glove", "test_item"), _item),
            "door": _door,
            "door_trigger": _trigger,
            "goal": _goal,
            "grid": _heading,
            "hole": _hole,
            "label": _label,
            "player": self._player,
            "portal": _portal,
            "wall": _wall,
        }

    def view(self, world: World) -> Bounds:
        return self.view_of(world, world.first(Player))

    def overhang_of(self, entity: Entity) -> int:
        return _HEADING_PX if entity.kind == "grid" else 0

    def depth_of(self, entity: Entity, parent: Entity | None) -> int:
        return properties.integer(entity.properties, "depth", -2 if entity.kind == "grid" else -1)

    def depths(
        self, world: World, handles: NDArray[np.int64], fixed: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        pieces, depths = np.isin(handles, world.query(Piece)), np.array(fixed)
        if pieces.any():
            depths[pieces] = world.get_many(handles[pieces], Piece).depth
        return depths

    def paint(self, canvas: Canvas, thing: Thing) -> None:
        if thing.origin is None or thing.depth != -1:
            _plate(canvas, thing, colour_of(thing.kind), 4)
            canvas.text(*thing.center, thing.kind[:1].upper(), NIGHT, 14)
            return
        colour = _GROUND[(thing.x + thing.y) // CELL_PX % 2]
        if thing.kind != "ground":
            colour = mixed(colour, colour_of(thing.kind), 0.2)
        canvas.box(thing.x, thing.y, thing.width, thing.height, colour)

    def _player(self, canvas: Canvas, thing: Thing) -> None:
        player = thing.get(Player) or Player(Role.DETECTIVE)
        (x, y), (look_x, look_y) = thing.center, _LOOKS.get(player.facing, (0, 0))
        colour = _ROLES[player.role]
        tip, side = (x + 16 * look_x, y + 16 * look_y), (7 * look_y, 7 * look_x)
        base = x + 8 * look_x, y + 8 * look_y
        wings = [(base[0] + sign * side[0], base[1] + sign * side[1]) for sign in (1, -1)]
        canvas.polygon([tip, *wings], WHITE)
        dot(canvas, x, y, 11, colour)
        if player.role == Role.GHOST:
            hem = [(x + 11 - 22 * step / 6, y + (9 if step % 2 else 13)) for step in range(7)]
            canvas.polygon([(x - 11, y), (x + 11, y), *hem], colour)
        eyes(canvas, x + 2 * look_x, y - 1 + 2 * look_y, 22, look_x, look_y)
        if held := self.origin(player.holding)[0]:
            dot(canvas, x + 9, y + 9, 7.5, NIGHT)
            _draw_item(canvas, held.kind, x + 9, y + 9, 0.55)


def _plate(canvas: Canvas, thing: Thing, colour: str, inset: int) -> None:
    width, height = thing.width - 2 * inset, thing.height - 2 * inset
    bevelled_box(canvas, thing.x + inset, thing.y + inset, width, height, colour)


def _heading(canvas: Canvas, thing: Thing) -> None:
    role = properties.text(thing.properties, "role")
    colour = _ROLES[Role.GHOST if role == "ghost" else Role.DETECTIVE]
    canvas.text(thing.center[0], thing.y - _HEADING_PX / 2, role, colour, 16)


def _label(canvas: Canvas, thing: Thing) -> None:
    canvas.text(*thing.center, properties.text(thing.properties, "text"), MIST, 15)


def _wall(canvas: Canvas, thing: Thing) -> None:
    x, y, width, height = thing.x, thing.y, thing.width, thing.height
    canvas.box(x, y, width, height, mixed(SLATE, STEEL, 0.3))
    if is_detailed(canvas, width / 2, height / 2):
        for course, joint in enumerate((0, width / 2)):
            canvas.box(x, y + course * height / 2, width, 1, SLATE)
            canvas.box(x + joint, y + course * height / 2, 1, height / 2, SLATE)


def _block(canvas: Canvas, thing: Thing) -> None:
    colour, (x, y) = _BLOCKS[thing.kind], thing.center
    _plate(canvas, thing, colour, 2)
    mark = mixed(colour, NIGHT, 0.5)
    if thing.kind == "block":
        for side in (8, -8):
            canvas.line([(x - side, y - 10), (x + side, y + 6)], mark, 2.5)
    else:
        for middle in (x - 4.5, x + 4.5):
            ring = [(middle - 7, y - 2), (middle, y - 9), (middle + 7, y - 2), (middle, y + 5)]
            canvas.line([*ring, *ring[:2]], mark, 2)


def _item(canvas: Canvas, thing: Thing) -> None:
    _draw_item(canvas, thing.kind, *thing.center, 1)


def _draw_item(canvas: Canvas, kind: str, x: float, y: float, size: float) -> None:
    if kind == "glove":
        canvas.box(x - 5 * size, y - 10 * size, 13 * size, 17 * size, YELLOW, 6 * size)
        canvas.line([(x - 3 * size, y + 3 * size), (x - 9 * size, y - 4 * size)], YELLOW, 5 * size)
        canvas.box(x - 5 * size, y + 6 * size, 13 * size, 4 * size, WHITE)
        return
    gem = (-9, -3), (-5, -8), (5, -8), (9, -3), (0, 9)
    points = [(x + across * size, y + down * size) for across, down in gem]
    canvas.polygon(points, BLUE)
    canvas.polygon(points[:4], mixed(BLUE, WHITE, 0.5))


def _door(canvas: Canvas, thing: Thing) -> None:
    piece, (x, y) = thing.get(Piece), thing.center
    if piece is None or piece.stops_player:
        _plate(canvas, thing, RED, 1)
        dot(canvas, x, y - 5, 4, NIGHT)
        canvas.polygon([(x, y - 6), (x + 3.5, y + 6), (x - 3.5, y + 6)], NIGHT)
    else:
        for left in (x - 15, x + 11):
            canvas.box(left, y - 15, 4, 30, RED, 1)


def _trigger(canvas: Canvas, thing: Thing) -> None:
    _plate(canvas, thing, STEEL, 6)
    dot(canvas, thing.center[0], thing.center[1] - 1, 6, RED)


def _goal(canvas: Canvas, thing: Thing) -> None:
    canvas.box(thing.x + 1, thing.y + 1, thing.width - 2, thing.height - 2, faded(GREEN, 0.25), 5)
    flag(canvas, thing.x + 6, thing.y + 5, 20, 22, GREEN)


def _hole(canvas: Canvas, thing: Thing) -> None:
    canvas.box(thing.x + 2, thing.y + 2, thing.width - 4, thing.height - 4, SLATE, 10)
    canvas.box(thing.x + 3, thing.y + 3, thing.width - 6, thing.height - 8, "#05070a", 9)


def _portal(canvas: Canvas, thing: Thing) -> None:
    for radius, darkness in ((14, 0), (11, 0.7), (8, 0.15), (5, 0.85)):
        dot(canvas, *thing.center, radius, mixed(VIOLET, NIGHT, darkness))
