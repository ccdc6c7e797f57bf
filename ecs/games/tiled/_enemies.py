"""Enemies, and the checkpoints that a player goes back to when it dies.

An enemy is two entities. Its body is a solid that walls, crates and platforms block, and that the
player and other enemies pass through. Its hurt box is a sensor and a `Hazard` of the same size, so
that no player is fast enough to skip it, and autopilots and agents shun it as they do spikes.
"""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import ecs
from ecs import (
    ALL_LAYERS,
    Acceleration,
    Collider,
    Component,
    Contact,
    Navigator,
    Outcome,
    Point,
    Position,
    SystemWorld,
    Velocity,
    World,
)
from ecs.games.tiled._components import (
    Chaser,
    Checkpoint,
    Enemy,
    Hazard,
    HurtBox,
    PathLink,
    Player,
    Respawn,
    sign,
)
from loaders import Entity

# The highest layers, to leave the usual ones to people's own games.
_ENEMY_LAYER, _PLAYER_LAYER, KEEP_OUT_LAYER = 1 << 31, 1 << 30, 1 << 29
_SOLID_LAYERS = ALL_LAYERS & ~(_ENEMY_LAYER | _PLAYER_LAYER | KEEP_OUT_LAYER)


# Dying.


def reach_checkpoint(world: SystemWorld, body: int, checkpoint: int) -> None:
    world.set(checkpoint, world.get(checkpoint, Checkpoint).replace(reached=True))
    earlier = world.get(body, Respawn) if world.has(body, Respawn) else Respawn(checkpoint)
    world.set(body, earlier.replace(checkpoint=checkpoint))


def die(world: SystemWorld, body: int, killer: int) -> None:
    """Lose, or go back to the latest checkpoint and signal the killer and the place of death."""
    respawn = world.get(body, Respawn) if world.has(body, Respawn) else Respawn(ecs.NO_ENTITY)
    if not world.has(respawn.checkpoint, Checkpoint):
        world.finish(Outcome.LOST)
    elif respawn.tick != world.tick:
        x, y = world.center(body)
        world.signal(body, killer, x, y)
        start = world.get(respawn.checkpoint, Checkpoint)
        world.set(body, Position(start.start_x, start.start_y))
        world.set(body, Velocity(0, 0))
        world.set(body, world.get(body, Player).replace(climbing=False))
        world.set(body, Respawn(respawn.checkpoint, respawn.deaths + 1, world.tick))
        _send_chasers_home(world)


def _send_chasers_home(world: SystemWorld) -> None:
    """A chaser that stayed would wait at the checkpoint, and kill the player again for ever."""
    for each in world.query(HurtBox):
        enemy, x, y = world.get(each, HurtBox)
        if world.has(enemy, Chaser):
            world.set(enemy, Position(x, y))


def stamp_or_die(world: SystemWorld, body: int, contact: Contact) -> None:
    enemy, player = world.get(contact.other, HurtBox).owner, world.get(body, Player)
    (run, fall), box = world.get(body, Velocity), world.bounds(contact.other)
    # How far the feet were below the enemy's top as they met. A player who came down on it has
    # just one pixel, even if it has since landed. One who falls past its side is given some grace.
    depth = contact.y + world.bounds(body).height - box.y
    is_above = depth <= 1 or (fall > 0 and 2 * depth <= box.height)
    if player.gravity and is_above and world.alive(enemy):
        world.despawn(enemy)
        world.set(body, Velocity(run, -(player.jump * 2 // 3)))
    else:
        die(world, body, contact.other)


# Moving.


def _is_at_a_ledge(world: SystemWorld, body: int, direction: int, speed: int) -> bool:
    x, y, width, height = world.bounds(body)
    front, step = (x + width - 1 if direction > 0 else x), speed // 100 + 1
    # Going down a slope, a box rests on its back corner. The ground is then as far below its
    # front as the box is wide.
    drop = step + 1 + (0 if _has_ground(world, front, y + height, 1) else width)
    return not _has_ground(world, front + direction * step, y + height - step, step + drop)


def _has_ground(world: SystemWorld, x: int, y: int, depth: int) -> bool:
    found = False
    for other in world.in_box(x, y, 1, depth, mask=_SOLID_LAYERS):
        found |= not (world.get(other, Collider).sensor or world.has(other, Player))
    return found


def _patrol(world: SystemWorld, body: int) -> None:
    """Go straight on, and turn round when blocked or at a ledge."""
    (speed, x, y), velocity = world.get(body, Enemy), world.get(body, Velocity)
    falls = world.has(body, Acceleration)
    turns = velocity.x == 0 if x else velocity.y == 0
    if falls and not turns and world.grounded(body):
        turns = _is_at_a_ledge(world, body, x, speed)
    if turns and speed:
        x, y = -x, -y
    world.set(body, Enemy(speed, x, y))
    world.set(body, Velocity(x * speed, velocity.y if falls else y * speed))


def _head_for(world: SystemWorld, body: int, place: Point) -> None:
    speed, here = world.get(body, Enemy).speed, world.center(body)
    across, down = place.x - here.x, place.y - here.y
    x, y = ecs.scale_to(across, down, speed)
    if abs(x) + abs(y) > 100 * (abs(across) + abs(down)):
        # A whole step would overshoot.
        x, y = 100 * across, 100 * down
    world.set(body, Enemy(speed, sign(x), sign(y)))
    world.set(body, Velocity(x, y))


def _follow_path(world: SystemWorld, body: int) -> None:
    point, enemy = world.get(body, PathLink).next_point, world.get(body, Enemy)
    here, there, velocity = world.center(body), world.center(point), world.get(body, Velocity)
    across, down = abs(there.x - here.x), abs(there.y - here.y)
    # A point may be out of reach, as it is on a path that is drawn along the ground.
    if across >= down:
        is_done = across == 0 or (enemy.heading_x != 0 and velocity.x == 0)
    else:
        is_done = enemy.heading_y != 0 and velocity.y == 0
    if is_done:
        point = world.get(point, PathLink).next_point
        world.set(body, PathLink(point))
    _head_for(world, body, world.center(point))


def _chase(world: SystemWorld, body: int, player: int) -> None:
    (_, _, width, height), cell = world.bounds(body), world.get(body, Chaser).cell
    navigator = Navigator(width, height, cell, _SOLID_LAYERS)
    way = world.waypoint(navigator, world.center(body), player)
    # A way ends in the middle of a cell. With none at all, it still gets as near as it can.
    _head_for(world, body, Point(way.x, way.y) if way.distance > cell else world.center(player))


def _sees(world: SystemWorld, body: int, player: int) -> bool:
    here, there, sight = world.center(body), world.center(player), world.get(body, Chaser).sight
    return (there.x - here.x) ** 2 + (there.y - here.y) ** 2 <= sight * sight


def move_enemies(world: SystemWorld, player: int) -> None:
    for body in world.query(Enemy, Velocity):
        if world.has(body, Chaser) and _sees(world, body, player):
            _chase(world, body, player)
        elif world.has(body, PathLink):
            _follow_path(world, body)
        elif world.has(body, Chaser):
            world.set(body, Velocity(0, 0))
        else:
            _patrol(world, body)


# Setting up.

_BEHAVIOURS = ("patrol", "chase")
_FURTHEST_SIGHT = 2_000_000_000
# A quarter of what the path finder allows, which keeps the search for each step quick.
_MOST_NODES = 1 << 20
_FURTHEST_NUDGE, _FURTHEST_TRIAL = 64, 10_000


def _whole(values: Mapping[str, Any], name: str, default: int, most: int) -> int:
    value = values.get(name, default)
    if type(value) is not int or not 0 <= value <= most:
        raise ValueError(f"{name} must be a whole number from 0 to {most:,}, not {value!r:.60}")
    return value


def _path_of(entity: Entity) -> list[Point]:
    """Return the points in the order of one whole round. An open path is walked there and back."""
    path = entity.properties.get("path", [])
    is_list = isinstance(path, list | tuple) and len(path) % 2 == 0
    if not (is_list and all(type(n) is int and abs(n) <= ecs.MAX_COORDINATE for n in path)):
        raise ValueError(f"path must be pixels, as in [x0, y0, x1, y1], not {path!r:.60}")
    points = list(map(Point, path[::2], path[1::2]))
    if len(points) == 1:
        assert entity.shape
        start = Point(entity.x + entity.shape.width // 2, entity.y + entity.shape.height // 2)
        return [*points, start]
    return points[:-1] if points[:1] == points[-1:] else points + points[-2:0:-1]


def components_of_enemy(entity: Entity) -> list[Component]:
    """Check an enemy's properties here, where a fault is reported at its place in the file."""
    assert entity.shape
    behaviour, custom = (
        entity.properties.get("behaviour", "patrol"),
        entity.properties.get("properties"),
    )
    if behaviour not in _BEHAVIOURS:
        raise ValueError(f'behaviour must be "patrol" or "chase", not {behaviour!r:.60}')
    _path_of(entity)
    body = Collider(entity.shape.width, entity.shape.height, layer=_ENEMY_LAYER, mask=_SOLID_LAYERS)
    made = [body, Velocity(0, 0), Enemy(_whole(entity.properties, "speed", 0, ecs.MAX_SPEED))]
    if behaviour == "chase":
        given = {**(custom if isinstance(custom, Mapping) else {}), **entity.properties}
        made.append(Chaser(_whole(given, "sight", _FURTHEST_SIGHT, _FURTHEST_SIGHT), cell=1))
    return made


def set_up_enemies(world: World, player: Player, fall: Acceleration | None, cell: int) -> None:
    enemies = world.query(Enemy).tolist()
    for body in world.query(Player).tolist() if enemies else ():
        own = world.get(body, Collider)
        world.set(body, own.replace(layer=own.layer | _PLAYER_LAYER, mask=own.mask & ~_ENEMY_LAYER))
    for body in enemies:
        if (entity := world.origin(body)) is None:
            continue
        # It is slower than the player, who can then get away from it.
        speed = entity.properties.get("speed", player.speed // 2)
        world.set(body, Enemy(speed))
        # Placed by eye, it may have sunk into its floor, and would fall through.
        world.unstick(body)
        x, y, width, height = world.bounds(body)
        sensor = Collider(width, height, sensor=True, mask=_PLAYER_LAYER)
        world.spawn(HurtBox(body, x, y), Hazard(), ecs.Parent(body), Position(x, y), sensor)
        if points := _path_of(entity):
            _lay_path(world, body, points)
        if world.has(body, Chaser):
            _set_up_chaser(world, body, max(cell, 1))
        elif not points:
            _set_up_patrol(world, body, speed, fall)


def _lay_path(world: World, body: int, points: list[Point]) -> None:
    handles = [world.spawn(Position(*point)) for point in points]
    for each, following in itertools.pairwise([body, *handles, handles[0]]):
        world.set(each, PathLink(following))


def _set_up_chaser(world: World, body: int, tile: int) -> None:
    cell = tile
    while math.prod(side // cell + 3 for side in (world.width, world.height)) > _MOST_NODES:
        cell += tile
    # A nudge slips it round the corners that it clips when it starts between two cells.
    nudge = ecs.Nudge(min(max(tile // 2, 1), _FURTHEST_NUDGE))
    world.set(body, world.get(body, Chaser).replace(cell=cell), nudge)


def _set_up_patrol(world: World, body: int, speed: int, fall: Acceleration | None) -> None:
    """Face right or down. It stands still, which counts as blocked, so it sets out left or up."""
    if fall:
        world.set(body, Enemy(speed, 1, 0), fall)
        return
    across, down = (
        sum(max(map(abs, world.trial_move(body, side * x, side * y)[:2])) for side in (-1, 1))
        for x, y in ((_FURTHEST_TRIAL, 0), (0, _FURTHEST_TRIAL))
    )
    world.set(body, Enemy(speed, 1, 0) if across >= down else Enemy(speed, 0, 1))
