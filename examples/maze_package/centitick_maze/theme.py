"""How a maze looks."""

from centitick_maze.game import Pellet
from ecs.render import Caption, Theme, figures, palette


def paint_hedge(canvas, thing):
    figures.bevelled_box(canvas, thing.x, thing.y, thing.width, thing.height, palette.GREEN)


def paint_pellet(canvas, thing):
    figures.dot(canvas, *thing.center, thing.width / 2, palette.YELLOW)


def paint_runner(canvas, thing):
    figures.dot(canvas, *thing.center, thing.width / 2, palette.ORANGE)
    figures.eyes(canvas, *thing.center, thing.width)


class MazeTheme(Theme):
    background = "#14240f"
    painters = {"hedge": paint_hedge, "pellet": paint_pellet, "runner": paint_runner}  # noqa: RUF012
    hidden = ("wall",)  # The fence, which the game spawns.

    def caption(self, world):
        return Caption(f"{len(world.query(Pellet))} pellets left")
