"""Bots that stand in for the player. They see only what is next to them."""

import ecs
from ecs import Collider, SystemWorld, Velocity
from ecs.games.tiled._components import Coin, Controls, Goal, Hazard, Player

_TICKS_OF_PATIENCE = 200
_TICKS_BETWEEN_WHIMS = 30


def _danger_ahead(world: SystemWorld, body: int, direction: int) -> bool:
    x, y, width, height = world.bounds(body)
    ahead = x + width + width // 2 if direction > 0 else x - width // 2 - 1
    ground = False
    for other in world.in_box(ahead, y, 1, 4 * height):
        if world.has(other, Hazard):
            return True
        ground |= not world.get(other, Collider).sensor
    return not ground


@ecs.on_act(Player, Controls)
def run_right(world: SystemWorld, body: int) -> None:
    direction = world.get(body, Controls).x
    blocked = direction != 0 and world.get(body, Velocity).x == 0
    if direction == 0 or (blocked and world.randint(1, _TICKS_OF_PATIENCE) == 1):
        direction = -direction if direction else 1
    world.set(body, Controls(direction, 0, blocked or _danger_ahead(world, body, direction)))


def _sign(number: int) -> int:
    return int(number > 0) - int(number < 0)


def _whim(world: SystemWorld, body: int) -> Controls:
    """Head for the first coin or else the goal, or go any way at all to get round what blocks."""
    target = world.first(Coin) or world.first(Goal)
    if target and world.randint(0, 1):
        (x, y), (target_x, target_y) = world.center(body), world.center(target)
        return Controls(_sign(target_x - x), _sign(target_y - y))
    return Controls(world.randint(-1, 1), world.randint(-1, 1))


def _is_safe(world: SystemWorld, body: int, controls: Controls) -> bool:
    """Is there no hazard within the next act's walk?"""
    x, y, width, height = world.bounds(body)
    reach = world.get(body, Player).speed // 100 + 1
    left, right = reach * (controls.x < 0), reach * (controls.x > 0)
    up, down = reach * (controls.y < 0), reach * (controls.y > 0)
    danger = False
    for other in world.in_box(x - left, y - up, width + left + right, height + up + down):
        danger |= world.has(other, Hazard)
    return not danger


@ecs.on_act(Player, Controls)
def seek(world: SystemWorld, body: int) -> None:
    controls = world.get(body, Controls)
    is_idle = controls.x == 0 and controls.y == 0
    if is_idle or world.randint(1, _TICKS_BETWEEN_WHIMS) == 1:
        controls = _whim(world, body)
    world.set(body, controls if _is_safe(world, body, controls) else Controls(0, 0))
