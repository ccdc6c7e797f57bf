"""Going through teleporters."""

import ecs
from ecs import Collider, Contact, Point, Position, SystemWorld, Velocity
from ecs.games.tanks._components import (
    ONE,
    STOPS_SHOTS,
    STOPS_TANKS,
    Heading,
    Link,
    Opening,
    Shot,
    Teleporter,
)
from ecs.games.tanks._space import heading_along, is_clear, is_open_ground, scaled


def _choose_link(world: SystemWorld, entry: int, side: int) -> Link:
    chosen, choices = Link(entry, side, entry, -side), 0
    for entity in world.query(Link):
        link = world.get(entity, Link)
        if link.entry == entry and link.entry_side == side:
            if world.randint(0, choices) == 0:
                chosen = link
            choices += 1
    return chosen


def _relative_to(axis: Point, x: int, y: int) -> Point:
    return Point(scaled(x * axis.x + y * axis.y, 1, ONE), scaled(y * axis.x - x * axis.y, 1, ONE))


def _turned_by(axis: Point, vector: Point) -> Point:
    return _relative_to(Point(axis.x, -axis.y), vector.x, vector.y)


def _arrival(out_of: Teleporter, inward: Point, across: int, size: int) -> Position:
    """Return where a body comes out: clear of the opening, so that it does not enter again."""
    clearance = out_of.half_depth + size * (abs(inward.x) + abs(inward.y)) // (2 * ONE) + 3
    offset = _turned_by(inward, Point(-clearance, across))
    return Position(out_of.x + offset.x - size // 2, out_of.y + offset.y - size // 2)


def _turn(world: SystemWorld, body: int, turn: Point) -> None:
    velocity = world.get(body, Velocity)
    x, y = _turned_by(turn, Point(velocity.x, velocity.y))
    world.set(body, Velocity(x, y))
    if world.has(body, Shot):
        world.set(body, Shot(world.get(body, Shot).owner, False))
    if world.has(body, Heading):
        heading = world.get(body, Heading)
        x, y = _turned_by(turn, Point(heading.x, heading.y))
        world.set(body, heading_along(x, y))


@ecs.on_enter(Velocity, Collider)
def teleport(world: SystemWorld, body: int, contact: Contact) -> None:
    if not world.has(contact.other, Opening) or world.dying(body):
        return
    entry, collider = world.get(contact.other, Opening).teleporter, world.get(body, Collider)
    into, size = world.get(entry, Teleporter), collider.width
    x, y = contact.x + size // 2 - into.x, contact.y + size // 2 - into.y
    side = 1 if x * into.facing_x + y * into.facing_y >= 0 else -1
    link = _choose_link(world, entry, side)
    out_of = world.get(link.exit, Teleporter)
    # Both point against the way that the body travels.
    before = Point(side * into.facing_x, side * into.facing_y)
    after = Point(-link.exit_side * out_of.facing_x, -link.exit_side * out_of.facing_y)
    across = scaled(_relative_to(before, x, y).y, out_of.half_width, max(into.half_width, 1))
    place = _arrival(out_of, after, across, size)
    solids = collider.mask & (STOPS_TANKS | STOPS_SHOTS)
    on_ground = is_open_ground(world, place.x + size // 2, place.y + size // 2, solids)
    if on_ground and is_clear(world, place.x, place.y, size, collider.mask):
        world.set(body, place)
        _turn(world, body, _relative_to(before, after.x, after.y))
        world.signal(body, link.exit)
