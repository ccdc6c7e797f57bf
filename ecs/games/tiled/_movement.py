"""What the player does with its controls."""

import ecs
from ecs import Collider, Position, SystemWorld, Velocity
from ecs.games.tiled._components import Controls, Player


def _can_drop_through(world: SystemWorld, body: int) -> bool:
    """Does the body stand on one-way solids, and on nothing else?"""
    x, y, width, height = world.bounds(body)
    for other in world.in_box(x, y + 1, width, height):
        collider = world.get(other, Collider)
        if other != body and not (collider.one_way or collider.sensor):
            return False
    return world.grounded(body)


@ecs.on_act(Player, Controls)
def run_and_jump(world: SystemWorld, body: int) -> None:
    player, controls = world.get(body, Player), world.get(body, Controls)
    position, fall = world.get(body, Position), world.get(body, Velocity).y
    footing = player.climbing or (fall >= 0 and world.grounded(body))
    climbing = player.ladders > 0 and not controls.jump and (player.climbing or controls.y != 0)
    if footing and controls.y > 0 and _can_drop_through(world, body):
        # A solid does not block what is already a pixel inside it.
        world.set(body, Position(position.x, position.y + 1))
    elif footing and controls.jump:
        # This clears the remainder, which would make some jumps a pixel lower than others.
        world.set(body, position)
        fall = -player.jump
    if climbing:
        # The next act adds the gravity back.
        fall = max(controls.y * player.speed - player.gravity, -ecs.MAX_SPEED)
    world.set(body, player.replace(climbing=climbing), Velocity(controls.x * player.speed, fall))


@ecs.on_act(Player, Controls)
def walk(world: SystemWorld, body: int) -> None:
    speed, controls = world.get(body, Player).speed, world.get(body, Controls)
    if controls.x and controls.y:
        # Close to one over the square root of two, so that a diagonal is no faster.
        speed = speed * 70 // 99
    world.set(body, Velocity(controls.x * speed, controls.y * speed))
