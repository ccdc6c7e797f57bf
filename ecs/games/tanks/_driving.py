"""What a tank does with its controls, and a bot to work them."""

import ecs
from ecs import Collider, SystemWorld, Velocity
from ecs.games.tanks._components import ONE, Controls, Heading, Rules, Tank
from ecs.games.tanks._shooting import shoot
from ecs.games.tanks._space import heading_along, scaled, velocity_along

# A full turn is 710 / 113 radians, to seven digits.
_TURN_NUMERATOR, _TURN_DENOMINATOR = 710, 113
_TICKS_BETWEEN_WHIMS = 150


@ecs.on_act(Tank, Controls, Collider)
def drive(world: SystemWorld, entity: int) -> None:
    tank, controls = world.get(entity, Tank), world.get(entity, Controls)
    rules, heading = world.get(tank.rules, Rules), world.get(entity, Heading)
    if controls.turn:
        angle = scaled(rules.tank_turn * controls.turn, _TURN_NUMERATOR, 100 * _TURN_DENOMINATOR)
        x, y = heading.x - scaled(heading.y, angle, ONE), heading.y + scaled(heading.x, angle, ONE)
        heading = heading_along(x, y)
    world.set(
        entity, heading, velocity_along(heading, scaled(rules.tank_speed, controls.drive, 100))
    )
    if controls.fire and rules.max_shots and world.tick >= tank.loaded_at:
        shoot(world, entity, heading, rules)
        world.set(
            entity, tank.replace(loaded_at=world.tick + rules.reload_ticks // rules.max_shots)
        )


def steer_at_random(world: SystemWorld, entity: int, ticks: int) -> None:
    """Choose a bot's controls for that many ticks."""
    velocity, controls = world.get(entity, Velocity), world.get(entity, Controls)
    blocked = velocity.x == 0 or velocity.y == 0
    if (blocked and not controls.turn) or world.randint(1, _TICKS_BETWEEN_WHIMS) <= ticks:
        turn = 200 * world.randint(0, 1) - 100 if blocked else 100 * world.randint(-1, 1)
        world.set(entity, Controls(100, turn, True))


@ecs.on_act(Tank, Controls, Velocity)
def play_at_random(world: SystemWorld, entity: int) -> None:
    steer_at_random(world, entity, 1)
