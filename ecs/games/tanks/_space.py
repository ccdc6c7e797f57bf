"""Directions, and free places."""

import math

from ecs import Collider, SystemWorld, Velocity
from ecs.games.tanks._components import ONE, Heading, Outward


def scaled(amount: int, numerator: int, denominator: int) -> int:
    """Round to the nearest, and alike on both sides of zero."""
    size = (2 * abs(amount * numerator) + denominator) // (2 * denominator)
    return size if amount * numerator > 0 else -size


def heading_along(x: int, y: int) -> Heading:
    # A square root, unlike a sine, is the same on every machine.
    length = int(math.sqrt(x * x + y * y))
    return Heading(scaled(x, ONE, length), scaled(y, ONE, length)) if length else Heading(ONE, 0)


def velocity_along(heading: Heading, speed: int) -> Velocity:
    return Velocity(scaled(heading.x, speed, ONE), scaled(heading.y, speed, ONE))


def is_clear(world: SystemWorld, x: int, y: int, size: int, mask: int) -> bool:
    solids = 0
    for other in world.in_box(x, y, size, size, mask=mask):
        solids += not world.get(other, Collider).sensor
    return solids == 0


def is_open_ground(world: SystemWorld, x: int, y: int, mask: int) -> bool:
    """Is a point on the map, and not in a mesh, whose cut is a hollow outline?"""
    if not (0 <= x < world.width and 0 <= y < world.height):
        return False
    for end_x, end_y in ((-1, y), (world.width, y), (x, -1), (x, world.height)):
        hit = world.raycast(x, y, end_x, end_y, mask=mask)
        if hit is not None and world.has(hit.entity, Outward):
            outward = world.get(hit.entity, Outward)
            if outward.x * (end_x - x) + outward.y * (end_y - y) > 0:
                return False
    return True
