"""From a level's entities to components."""

from collections.abc import Mapping

from ecs import MAX_SPEED, Acceleration, Bounds, Collider, Component, Position, Velocity, World
from ecs.games.tiled._components import (
    Abyss,
    Checkpoint,
    Coin,
    Controls,
    Crate,
    Goal,
    Hazard,
    Ladder,
    Platform,
    Player,
)
from ecs.games.tiled._enemies import components_of_enemy, set_up_enemies
from ecs.games.tiled._rules import USUAL_SPEED
from loaders import Box, Entity, Level

_TAGS = {"coin": Coin(), "goal": Goal(), "hazard": Hazard(), "ladder": Ladder()}
# For cells of 16 pixels: six cells a second, and a jump of just over three.
_RATES = {"speed": USUAL_SPEED, "jump": 520, "gravity": 25}
_USUAL_CELL = 16
_SKY = 1_000_000
_FURTHEST_FROM_A_CHECKPOINT = 1024


def components_of(entity: Entity) -> list[Component]:
    match entity.kind:
        case "player":
            return [Controls(), Velocity(0, 0)]
        case "crate":
            return [Crate(), Velocity(0, 0)]
        case "enemy" if isinstance(entity.shape, Box):
            return components_of_enemy(entity)
        case "checkpoint" if entity.shape:
            return [Checkpoint(entity.x, entity.y)]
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


def _player(level: Level, cell: int, side_view: bool) -> Player:
    rates = {
        name: min(max(rate * cell // _USUAL_CELL, 1), MAX_SPEED) for name, rate in _RATES.items()
    }
    # A loader works the rates out. A level that was written by hand or long ago may have none.
    source = "rates" if "rates" in level.metadata else "properties"
    properties = level.metadata.get(source, {})
    if not isinstance(properties, Mapping):
        raise ValueError(f"the metadata's {source} must be an object, not {properties!r:.60}")
    for name in rates:
        rates[name] = value = properties.get(name, rates[name])
        if type(value) is not int or not 0 <= value <= MAX_SPEED:
            wanted = f"a whole number of centi-pixels from 0 to {MAX_SPEED:,}"
            raise ValueError(f"the map's property {name} must be {wanted}, not {value!r:.60}")
    return Player(rates["speed"], rates["jump"], rates["gravity"] if side_view else 0)


def bounds_of(level: Level) -> Bounds:
    """Return the box that the player is kept in."""
    return Bounds(*_integers(level, "bounds", [0, 0, level.width, level.height]))


def _fence(world: World, level: Level, side_view: bool) -> None:
    x, y, width, height = bounds_of(level)
    for side in (x - 1, x + width):
        world.spawn(Position(side, y - _SKY), Collider(1, height + 2 * _SKY))
    if side_view:
        # Far enough down for whatever falls to be out of sight first.
        below = y + height + min(height, _SKY // 2) // 4 + _USUAL_CELL
        world.spawn(Abyss(), Position(x, below), Collider(width, 1, sensor=True))
    else:
        for side in (y - 1, y + height):
            world.spawn(Position(x, side), Collider(width, 1))


def _place_checkpoints(world: World) -> None:
    """Find the free place that is nearest to each one's middle, by trying the player there."""
    body, checkpoints = world.first(Player), world.query(Checkpoint)
    if not (body and len(checkpoints)):
        return
    start, (_, _, width, height) = world.get(body, Position), world.bounds(body)
    for checkpoint in checkpoints.tolist():
        x, y = world.center(checkpoint)
        world.set(body, Position(x - width // 2, y - height // 2))
        reach = max(world.bounds(checkpoint)[2:]) + max(width, height)
        world.unstick(body, min(reach, _FURTHEST_FROM_A_CHECKPOINT))
        world.set(checkpoint, Checkpoint(*world.get(body, Position)))
    world.set(body, start)


def setup(world: World, level: Level, side_view: bool) -> None:
    _, cell = _integers(level, "tile_size", [_USUAL_CELL, _USUAL_CELL])
    player = _player(level, cell, side_view)
    world.set_many(world.query(Controls, Collider), player)
    fall = Acceleration(0, player.gravity, min(32 * player.gravity, MAX_SPEED))
    if player.gravity:
        for kind in (Player, Crate):
            world.set_many(world.query(kind), fall)
    _fence(world, level, side_view)
    _place_checkpoints(world)
    set_up_enemies(world, player, fall if player.gravity else None, cell)
