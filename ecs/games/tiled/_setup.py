"""From a level to components."""

from collections.abc import Mapping

from ecs import MAX_SPEED, Acceleration, Collider, Component, Position, Velocity, World
from ecs.games.tiled._components import (
    Abyss,
    Coin,
    Controls,
    Crate,
    Goal,
    Hazard,
    Ladder,
    Platform,
    Player,
)
from loaders import Entity, Level

_TAGS = {"coin": Coin(), "goal": Goal(), "hazard": Hazard(), "ladder": Ladder()}
# For cells of 16 pixels: six cells a second, and a jump of just over three.
_RATES = {"speed": 150, "jump": 520, "gravity": 25}
_USUAL_CELL = 16
_SKY = 1_000_000


def components_of(entity: Entity) -> list[Component]:
    match entity.kind:
        case "player":
            return [Controls(), Velocity(0, 0)]
        case "crate":
            return [Crate(), Velocity(0, 0)]
        case "platform" if "travel" in entity.properties:
            return [Platform(*entity.properties["travel"])]
    return [_TAGS[entity.kind]] if entity.kind in _TAGS and entity.shape else []


def _integers(level: Level, name: str, default: list[int]) -> list[int]:
    """Read a list from the metadata, which in Level JSON may be anything."""
    value = level.metadata.get(name, default)
    if not isinstance(value, list | tuple) or list(map(type, value)) != [int] * len(default):
        raise ValueError(
            f"the metadata's {name} must be {len(default)} integers, not {value!r:.60}"
        )
    return list(value)


def _player(level: Level, side_view: bool) -> Player:
    _, cell = _integers(level, "tile_size", [_USUAL_CELL, _USUAL_CELL])
    rates = {
        name: min(max(rate * cell // _USUAL_CELL, 1), MAX_SPEED) for name, rate in _RATES.items()
    }
    properties = level.metadata.get("properties", {})
    if not isinstance(properties, Mapping):
        raise ValueError(f"the metadata's properties must be an object, not {properties!r:.60}")
    for name in rates:
        rates[name] = value = properties.get(name, rates[name])
        if type(value) is not int or not 0 <= value <= MAX_SPEED:
            wanted = f"a whole number of centi-pixels from 0 to {MAX_SPEED:,}"
            raise ValueError(f"the map's property {name} must be {wanted}, not {value!r:.60}")
    return Player(rates["speed"], rates["jump"], rates["gravity"] if side_view else 0)


def _fence(world: World, level: Level, side_view: bool) -> None:
    x, y, width, height = _integers(level, "bounds", [0, 0, level.width, level.height])
    for side in (x - 1, x + width):
        world.spawn(Position(side, y - _SKY), Collider(1, height + 2 * _SKY))
    if side_view:
        # Far enough down for whatever falls to be out of sight first.
        below = y + height + min(height, _SKY // 2) // 4 + _USUAL_CELL
        world.spawn(Abyss(), Position(x, below), Collider(width, 1, sensor=True))
    else:
        for side in (y - 1, y + height):
            world.spawn(Position(x, side), Collider(width, 1))


def setup(world: World, level: Level, side_view: bool) -> None:
    player = _player(level, side_view)
    world.set_many(world.query(Controls, Collider), player)
    if player.gravity:
        fall = Acceleration(0, player.gravity, min(32 * player.gravity, MAX_SPEED))
        for kind in (Player, Crate):
            world.set_many(world.query(kind), fall)
    _fence(world, level, side_view)
