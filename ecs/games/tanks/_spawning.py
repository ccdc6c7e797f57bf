"""Bringing tanks into play."""

import ecs
from ecs import Collider, Point, Position, SystemWorld, Velocity
from ecs.games.tanks._components import ONE, SHOTS, STOPS_TANKS, TANKS, Pad, Rules, Tank, Waiting
from ecs.games.tanks._space import heading_along, is_clear, is_open_ground

# A tank tries one place a tick. After this many on its pads, which may be full, any ground will do.
_TRIES_ON_PADS = 50


def _choose_place(world: SystemWorld, team: int, tries: int) -> Point:
    pad, choices = Pad(team, 0, 0, world.width, 0, 0, world.height), 0
    if tries < _TRIES_ON_PADS:
        for entity in world.query(Pad):
            if world.get(entity, Pad).team == team:
                if world.randint(0, choices) == 0:
                    pad = world.get(entity, Pad)
                choices += 1
    along, across = world.randint(0, ONE), world.randint(0, ONE)
    return Point(
        pad.x + (pad.along_x * along + pad.across_x * across) // ONE,
        pad.y + (pad.along_y * along + pad.across_y * across) // ONE,
    )


@ecs.on_act(Waiting, Tank)
def respawn(world: SystemWorld, entity: int) -> None:
    waiting, tank = world.get(entity, Waiting), world.get(entity, Tank)
    if world.tick < waiting.until:
        return
    size = world.get(tank.rules, Rules).tank_width
    x, y = _choose_place(world, tank.team, waiting.tries)
    left, top, mask = x - size // 2, y - size // 2, STOPS_TANKS | TANKS | SHOTS
    if is_open_ground(world, x, y, STOPS_TANKS) and is_clear(world, left, top, size, mask):
        heading = heading_along(world.randint(-ONE, ONE), world.randint(-ONE, ONE))
        body = Collider(size, size, layer=TANKS, mask=mask)
        world.set(entity, Position(left, top), Velocity(0, 0), body, heading)
        world.remove(entity, Waiting)
    else:
        world.set(entity, Waiting(waiting.until, waiting.tries + 1))
