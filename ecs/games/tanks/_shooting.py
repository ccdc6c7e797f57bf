"""Shots, and the world's weapons."""

import ecs
from ecs import Collider, Contact, Period, Position, Response, SystemWorld, Transient, Velocity
from ecs.games.tanks._components import (
    SHOTS,
    STOPS_SHOTS,
    TANKS,
    Agent,
    Delay,
    Heading,
    Ricochet,
    Rules,
    Shot,
    Tank,
    Waiting,
    Weapon,
)
from ecs.games.tanks._space import is_clear, velocity_along

_TICKS_OUT_OF_PLAY = 100


def shoot(world: SystemWorld, owner: int, heading: Heading, rules: Rules) -> None:
    # From the middle, since a muzzle could poke through a wall.
    x, y = world.center(owner)
    if is_clear(world, x, y, 1, STOPS_SHOTS):
        world.spawn(
            Shot(owner),
            Position(x, y),
            velocity_along(heading, rules.shot_speed),
            Collider(1, 1, Response.BOUNCE, layer=SHOTS, mask=STOPS_SHOTS | TANKS),
            Transient(rules.shot_ticks),
        )


def are_foes(world: SystemWorld, tank: int, other: int) -> bool:
    team = world.get(tank, Tank).team
    return tank != other and (team == 0 or team != world.get(other, Tank).team)


def _points(world: SystemWorld, tank: int, killer: int) -> int:
    agent = world.first(Agent)
    if agent == ecs.NO_ENTITY:
        return 1
    if killer == agent:
        return 1 if are_foes(world, agent, tank) else -1
    return -1 if tank == agent else 0


def _destroy(world: SystemWorld, tank: int, killer: int) -> None:
    world.remove(tank, Collider)
    world.remove(tank, Velocity)
    world.set(tank, Waiting(world.tick + _TICKS_OUT_OF_PLAY))
    world.add_score(_points(world, tank, killer))
    if killer != tank and world.has(killer, Tank):
        record = world.get(killer, Tank)
        world.set(killer, record.replace(kills=record.kills + 1))


@ecs.on_hit(Shot)
def shot_hits(world: SystemWorld, entity: int, hit: Contact) -> None:
    shot = world.get(entity, Shot)
    if world.dying(entity) or (shot.spares_owner and hit.other == shot.owner):
        return
    if world.has(hit.other, Ricochet):
        world.set(entity, Shot(shot.owner, False))
        return
    world.despawn(entity)
    if world.has(hit.other, Tank) and not world.has(hit.other, Waiting):
        _destroy(world, hit.other, shot.owner)


@ecs.on_act(Weapon)
def fire_weapon(world: SystemWorld, entity: int) -> None:
    weapon = world.get(entity, Weapon)
    shoot(world, entity, world.get(entity, Heading), world.get(weapon.rules, Rules))
    delay = world.get(weapon.delay, Delay)
    world.set(entity, Period(delay.ticks), Weapon(weapon.rules, delay.following))
