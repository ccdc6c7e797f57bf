"""How enemies and the autopilot get to a fighter: straight there, and along what is in the way."""

import ecs
from ecs import Contact, Point, SystemWorld, Velocity
from ecs.games.scroller._components import Detour, Fighter


def _gap(start: int, size: int, other_start: int, other_size: int) -> int:
    """Return the signed steps that would make one span overlap another."""
    if other_start >= start + size:
        return other_start - start - size + 1
    if other_start + other_size <= start:
        return other_start + other_size - start - 1
    return 0


def _sign(value: int) -> int:
    return 1 if value > 0 else -1 if value < 0 else 0


def gap_between(world: SystemWorld, walker: int, target: int) -> Point:
    """Return how far the walker has to go until the two boxes overlap."""
    own, other = world.bounds(walker), world.bounds(target)
    return Point(
        _gap(own.x, own.width, other.x, other.width), _gap(own.y, own.height, other.y, other.height)
    )


def within(gap: Point, reach: int) -> bool:
    """Would a blow land? Blows go to both sides, and never up or down."""
    return -reach <= gap.x <= reach and gap.y == 0


def heading(world: SystemWorld, walker: int, gap: Point) -> Point:
    """Return the direction on each axis that closes a gap."""
    detour = world.get(walker, Detour)
    if world.tick <= detour.until:
        return Point(detour.x, detour.y)
    return Point(_sign(gap.x), _sign(gap.y))


@ecs.on_hit(Detour, Fighter, Velocity)
def sidestep(world: SystemWorld, walker: int, hit: Contact) -> None:
    """Keep pressing against an obstacle while walking along it, and turn round at a corner."""
    detour, blocked_in_x = world.get(walker, Detour), hit.normal_x != 0
    # Long enough to take two pixels, so the detour lapses only once the way has been clear.
    until = world.tick + 2 + 200 // (world.get(walker, Fighter).speed or 1)
    if world.tick > detour.until:
        velocity = world.get(walker, Velocity)
        side = _sign(velocity.y if blocked_in_x else velocity.x) or 2 * world.randint(0, 1) - 1
        x, y = -hit.normal_x or side, -hit.normal_y or side
        world.set(walker, Detour(x, y, blocked_in_x, until))
    elif blocked_in_x == detour.blocked_in_x:
        world.set(walker, detour.replace(until=until))
    else:
        x, y = hit.normal_x or detour.x, hit.normal_y or detour.y
        world.set(walker, detour.replace(x=x, y=y, until=until))
