"""Boards: a colour for each row, and bricks that show their damage."""

from ecs import Bounds, World
from ecs.games.breakout import Brick
from ecs.render import Canvas, Images, Theme, Thing, palette, properties
from ecs.render.figures import bevelled_box, dot, is_detailed
from ecs.render.palette import NIGHT, WHITE, colour_of, faded, mixed

_ROWS = (
    palette.RED,
    palette.ORANGE,
    palette.YELLOW,
    palette.GREEN,
    palette.TEAL,
    palette.BLUE,
    palette.VIOLET,
    palette.PINK,
)
# In shares of a brick's width and height. More appear as it weakens.
_CRACKS = (
    ((0.28, 0.0), (0.2, 0.35), (0.3, 0.55), (0.18, 1.0)),
    ((0.82, 0.0), (0.72, 0.3), (0.84, 0.6), (0.74, 1.0)),
    ((0.0, 0.45), (0.2, 0.35), (0.42, 0.15), (0.72, 0.3), (1.0, 0.2)),
)
_MOST_PIPS = 5
_RIM_PX = 6


class BreakoutTheme(Theme):
    def __init__(self, world: World, images: Images = True) -> None:
        super().__init__(world, images)
        self.area = Bounds(
            -_RIM_PX, -_RIM_PX, world.width + 2 * _RIM_PX, world.height + 2 * _RIM_PX
        )
        self.painters = {"brick": self._brick, "paddle": _paddle, "floor": _floor}
        tops = sorted({entity.y for entity, _ in self.entities if entity.kind == "brick"})
        self._colours = {top: _ROWS[row % len(_ROWS)] for row, top in enumerate(tops)}

    def _brick(self, canvas: Canvas, thing: Thing) -> None:
        full = max(properties.integer(thing.properties, "hit_points", 1), 1)
        left = min(brick.hit_points, full) if (brick := thing.get(Brick)) else full
        damage = 1 - left / full
        colour = self._colours.get(thing.origin.y if thing.origin else thing.y, _ROWS[0])
        gap = min(thing.width, thing.height) / 16
        x, y = thing.x + gap, thing.y + gap
        width, height = thing.width - 2 * gap, thing.height - 2 * gap
        bevelled_box(canvas, x, y, width, height, mixed(colour, NIGHT, 0.6 * damage))
        if full == 1 or not is_detailed(canvas, width, height):
            return
        for crack in _CRACKS[: 0 if left == full else 1 if damage < 0.5 else 3]:
            points = [(x + across * width, y + down * height) for across, down in crack]
            canvas.line(points, NIGHT, 1.5 * gap)
        pips, step = min(left, _MOST_PIPS), min(height / 2.5, width / (_MOST_PIPS + 1))
        for pip in range(pips):
            middle = x + width / 2 + (pip - (pips - 1) / 2) * step
            dot(canvas, middle, y + 0.45 * height, step / 3, WHITE)


def _paddle(canvas: Canvas, thing: Thing) -> None:
    x, y, width, height = thing.x, thing.y, thing.width, thing.height
    canvas.box(x, y, width, height, colour_of("paddle"), height / 2)
    canvas.box(x + height, y + height / 5, width - 2 * height, height / 5, faded(WHITE, 0.6))


def _floor(canvas: Canvas, thing: Thing) -> None:
    canvas.box(thing.x, thing.y, thing.width, thing.height, mixed(palette.RED, NIGHT, 0.6))
