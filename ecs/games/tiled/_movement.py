"""What the player does with its controls."""

import ecs
from ecs import Collider, Position, SystemWorld, Velocity
from ecs.games.tiled._components import Controls, Player


def _drop_through(world: SystemWorld, body: int) -> None:
    """Sink a pixel into a one-way platform, which then no longer blocks."""
    x, y, width, height = world.bounds(body)
    for other in world.in_box(x, y + 1, width, height):
        collider = world.get(other, Collider)
        if other != body and not (collider.one_way or collider.sensor):
            return
    world.set(body, Position(x, y + 1))


@ecs.on_act(Player, Controls)
def run_and_jump(world: SystemWorld, body: int) -> None:
    player, controls = world.get(body, Player), world.get(body, Controls)
    fall = world.get(body, Velocity).y
    footing = player.climbing or (fall >= 0 and world.grounded(body))
    climbing = player.ladders > 0 and not controls.jump and (player.climbing or controls.y != 0)
    if footing and controls.y > 0:
        _drop_through(world, body)
    if footing and controls.jump:
        fall = -player.jump
    elif climbing:
        # The next act adds the gravity back.
        fall = controls.y * player.speed - player.gravity
    world.set(body, player.replace(climbing=climbing), Velocity(controls.x * player.speed, fall))


@ecs.on_act(Player, Controls)
def walk(world: SystemWorld, body: int) -> None:
    speed, controls = world.get(body, Player).speed, world.get(body, Controls)
    if controls.x and controls.y:
        # Close to one over the square root of two, so that a diagonal is no faster.
        speed = speed * 70 // 99
    world.set(body, Velocity(controls.x * speed, controls.y * speed))
