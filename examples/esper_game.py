"""An ordinary esper game, and the few lines that hand its collisions to Centitick.

Marbles bounce round a tray. One is inked, and the ink spreads to each marble that it touches.
"""

import math
import random
from dataclasses import dataclass

import esper

import ecs
import ecs.esper

MARBLE = 8
SPACING = 25


@dataclass
class Place:
    x: float
    y: float


@dataclass
class Speed:
    """Pixels per frame."""

    dx: float
    dy: float


@dataclass
class Size:
    w: int
    h: int


@dataclass
class Sprite:
    inked: bool = False


class Physics(esper.Processor):
    """Moves each marble, and tests it against the walls and the marbles in the cells around it."""

    def process(self):
        walls = [
            (place, size)
            for entity, (place, size) in esper.get_components(Place, Size)
            if not esper.has_component(entity, Speed)
        ]
        cells = {}
        for entity, (place, speed) in esper.get_components(Place, Speed):
            move(place, speed, walls)
            column, row = int(place.x // MARBLE), int(place.y // MARBLE)
            for x in (column - 1, column, column + 1):
                for y in (row - 1, row, row + 1):
                    for other, other_place, other_speed in cells.get((x, y), ()):
                        if collide(place, speed, other_place, other_speed):
                            esper.dispatch_event("bump", entity, other)
            cells.setdefault((column, row), []).append((entity, place, speed))


def move(place, speed, walls):
    x, y = place.x + speed.dx, place.y + speed.dy
    for wall, size in walls:
        if -MARBLE < x - wall.x < size.w and -MARBLE < y - wall.y < size.h:
            if size.w < size.h:
                speed.dx = -speed.dx
            else:
                speed.dy = -speed.dy
            return
    place.x, place.y = x, y


def collide(place, speed, other_place, other_speed):
    gap_x, gap_y = other_place.x - place.x, other_place.y - place.y
    if abs(gap_x) >= MARBLE or abs(gap_y) >= MARBLE:
        return False
    if abs(gap_x) > abs(gap_y) and (speed.dx - other_speed.dx) * gap_x > 0:
        speed.dx, other_speed.dx = other_speed.dx, speed.dx
        return True
    if abs(gap_x) <= abs(gap_y) and (speed.dy - other_speed.dy) * gap_y > 0:
        speed.dy, other_speed.dy = other_speed.dy, speed.dy
        return True
    return False


def spread_ink(entity, other):
    first, second = esper.try_component(entity, Sprite), esper.try_component(other, Sprite)
    if first and second:
        first.inked = second.inked = first.inked or second.inked


def build(marbles):
    """Set the game up in the current esper world, and return the length of the tray's side."""
    columns, dice = math.ceil(math.sqrt(marbles)), random.Random(7)
    side = columns * SPACING
    for edge in (-10, side):
        esper.create_entity(Place(edge, -10), Size(10, side + 20))
        esper.create_entity(Place(0, edge), Size(side, 10))
    for index in range(marbles):
        esper.create_entity(
            Place(index % columns * SPACING + MARBLE, index // columns * SPACING + MARBLE),
            Speed(dice.uniform(-1, 1), dice.uniform(-1, 1)),
            Size(MARBLE, MARBLE),
            Sprite(inked=index == marbles // 2),
        )
    esper.add_processor(Physics())
    esper.set_handler("bump", spread_ink)
    return side


def draw(side, columns=60, rows=20):
    screen = [[" "] * columns for _ in range(rows)]
    for _, (place, sprite) in esper.get_components(Place, Sprite):
        row, column = int(place.y * rows / side), int(place.x * columns / side)
        screen[row][column] = "#" if sprite.inked else "."
    return "\n".join(map("".join, screen))


# Nothing above knows of Centitick, and all of it but `Physics` goes on working.


def hand_over(side):
    esper.remove_processor(Physics)
    attachment = ecs.esper.attach(ecs.World(side, side))
    attachment.hand_over(Place, ecs.Position)
    attachment.hand_over(Speed, ecs.Velocity, x="dx", y="dy", scale=100)
    attachment.hand_over(Size, ecs.Collider, width="w", height="h", response=ecs.Response.BOUNCE)
    esper.set_handler("ecs.hit", bump)
    return attachment


def bump(hit):
    esper.dispatch_event("bump", hit.entity, hit.other)


def play(frames, side, title):
    for _ in range(frames):
        esper.process()
    inked = sum(sprite.inked for _, sprite in esper.get_component(Sprite))
    print(draw(side), f"{title}: {inked} marbles are inked", sep="\n")


if __name__ == "__main__":
    side = build(144)
    play(100, side, "Before handing over")
    hand_over(side)
    play(200, side, "After handing over")
