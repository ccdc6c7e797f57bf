"""From a level to components."""

from typing import Any

from ecs import Component, Period, World
from ecs.games.tanks._components import (
    ONE,
    Controls,
    Delay,
    Heading,
    Link,
    Opening,
    Outward,
    Pad,
    Ricochet,
    Rules,
    Tank,
    Teleporter,
    Waiting,
    Weapon,
)
from loaders import Entity, Level

_MAX_TANKS = 100_000
_SIDES = {"f": 1, "b": -1}


def components_of(entity: Entity) -> list[Component]:
    properties = entity.properties
    found: list[Component] = [Ricochet()] if properties.get("ricochet") else []
    if "outward" in properties:
        found.append(Outward(*properties["outward"]))
    if entity.kind == "teleporter":
        frame = *properties["facing"], properties["half_depth"], properties["half_width"]
        found.append(Teleporter(*properties["center"], *frame))
    if entity.kind == "weapon" and not properties.get("trigger"):
        found += [Heading(*properties["facing"]), Period(max(properties["first_delay"], 1))]
    return found


def _of_kind(world: World, kind: str) -> dict[int, Any]:
    """Map the handles of one kind of entity to their properties."""
    origins = ((int(handle), world.origin(handle)) for handle in world.query())
    return {handle: each.properties for handle, each in origins if each and each.kind == kind}


def _link_teleporters(world: World) -> None:
    teleporters = _of_kind(world, "teleporter")
    numbered = {properties["index"]: handle for handle, properties in teleporters.items()}
    for opening, properties in _of_kind(world, "opening").items():
        entry = numbered[properties["index"]]
        world.set(opening, Opening(entry))
        for face, exits in teleporters[entry]["links"].items():
            for index, exit_face in exits:
                world.spawn(Link(entry, _SIDES[face], numbered[index], _SIDES[exit_face]))


def _arm_weapons(world: World, rules: int) -> None:
    for weapon, properties in _of_kind(world, "weapon").items():
        if world.has(weapon, Period):
            ring = [world.spawn() for _ in properties["delays"]]
            for index, ticks in enumerate(properties["delays"]):
                world.set(ring[index], Delay(max(ticks, 1), ring[(index + 1) % len(ring)]))
            world.set(weapon, Weapon(rules, ring[0]))


def _pad(team: int, corners: list[list[int]]) -> Pad:
    (x, y), (along_x, along_y), _, (across_x, across_y) = corners
    return Pad(team, x, y, along_x - x, along_y - y, across_x - x, across_y - y)


def _lay_pads(world: World) -> list[int]:
    """Give each team its zones, or else its bases on the ground; return the teams."""
    zones, bases = _of_kind(world, "zone").values(), _of_kind(world, "base").values()
    pads = [_pad(team, zone["pad"]) for zone in zones for team in zone["teams"]]
    zoned = {pad.team for pad in pads}
    for base in bases:
        if base["team"] not in zoned and not base["raised"]:
            pads.append(_pad(base["team"], base["pad"]))
    for pad in pads:
        world.spawn(pad)
    return sorted(zoned | {base["team"] for base in bases}) or [0]


def setup(world: World, level: Level, tanks: int) -> None:
    if not 0 <= tanks <= _MAX_TANKS:
        raise ValueError(f"tanks must be from 0 to {_MAX_TANKS:,}, not {tanks:,}")
    facts = level.metadata
    rules = world.spawn(
        Rules(
            tank_width=facts["tank_width"],
            tank_speed=facts["tank_speed"],
            tank_turn=facts["tank_turn"],
            shot_speed=facts["shot_speed"],
            shot_ticks=facts["shot_ticks"],
            reload_ticks=facts["reload_ticks"],
            max_shots=facts["max_shots"],
        )
    )
    _link_teleporters(world)
    _arm_weapons(world, rules)
    teams = _lay_pads(world)
    for number in range(tanks):
        world.spawn(
            Tank(teams[number % len(teams)], rules), Heading(ONE, 0), Controls(), Waiting(0)
        )
