"""The rules of the platformer and the top-down game, which differ only in how the player moves."""

import sys

import ecs
from ecs import Collider, Contact, Outcome, Position, SystemWorld, Velocity
from ecs.games.tiled._components import (
    Abyss,
    Checkpoint,
    Coin,
    Controls,
    Crate,
    Enemy,
    Goal,
    Hazard,
    HurtBox,
    Ladder,
    Platform,
    Player,
    sign,
)
from ecs.games.tiled._enemies import die, move_enemies, reach_checkpoint, stamp_or_die

USUAL_SPEED = 150
# In each tick of a knockback the player loses one part in this many of its speed.
_KNOCKBACK_DRAG = 12


# What both games share: platforms, crates, and what the player touches.


def _room_ahead(place: int, velocity: int, low: int, high: int) -> int:
    return high - place if velocity > 0 else place - low


@ecs.on_act(Platform, Velocity)
def _turn_at_the_ends(world: SystemWorld, platform: int) -> None:
    left, top, right, bottom = world.get(platform, Platform)
    position, (x, y) = world.get(platform, Position), world.get(platform, Velocity)
    across = _room_ahead(position.x, x, left, right)
    down = _room_ahead(position.y, y, top, bottom)
    # Both axes turn together, or a diagonal path would drift. The faster one says when, since the
    # slower one reaches its last pixel early.
    if (across if abs(x) >= abs(y) else down) <= 0:
        world.set(platform, Velocity(-x, -y))


def _turn_away(world: SystemWorld, platform: int, contact: Contact) -> None:
    x, y = world.get(platform, Velocity)
    if x * contact.normal_x + y * contact.normal_y < 0:
        world.set(platform, Velocity(-x, -y))


@ecs.on_hit(Platform, Velocity)
def _turn_at_a_wall(world: SystemWorld, platform: int, hit: Contact) -> None:
    if not world.has(hit.other, Velocity):
        _turn_away(world, platform, hit)


@ecs.on_crush(Platform, Velocity)
def _turn_at_a_jam(world: SystemWorld, platform: int, crush: Contact) -> None:
    _turn_away(world, platform, crush)


@ecs.on_act(Crate)
def _brake(world: SystemWorld, crate: int) -> None:
    falls = world.has(crate, ecs.Acceleration)
    world.set(crate, Velocity(0, world.get(crate, Velocity).y if falls else 0))


@ecs.on_hit(Crate)
def _give_way(world: SystemWorld, crate: int, hit: Contact) -> None:
    if hit.struck and world.has(hit.other, Player):
        speed, y = max(world.get(hit.other, Player).speed, 100), world.get(crate, Velocity).y
        falls = world.has(crate, ecs.Acceleration)
        world.set(crate, Velocity(hit.normal_x * speed, y if falls else hit.normal_y * speed))


def _take_coin(world: SystemWorld, coin: int) -> None:
    world.add_score(1)
    world.remove(coin, Coin)
    world.despawn(coin)
    if world.first(Coin) == ecs.NO_ENTITY and world.first(Goal) == ecs.NO_ENTITY:
        world.finish(Outcome.WON)


@ecs.on_enter(Velocity)
def _touch(world: SystemWorld, body: int, contact: Contact) -> None:
    other = contact.other
    if not world.has(body, Player):
        if world.has(other, Abyss):
            world.despawn(body)
    elif world.has(other, HurtBox):
        stamp_or_die(world, body, contact)
    elif world.has(other, Hazard) or world.has(other, Abyss):
        die(world, body, other)
    elif world.has(other, Goal):
        world.finish(Outcome.WON)
    elif world.has(other, Coin):
        _take_coin(world, other)
    elif world.has(other, Ladder):
        player = world.get(body, Player)
        world.set(body, player.replace(ladders=player.ladders + 1))
    elif world.has(other, Checkpoint):
        reach_checkpoint(world, body, other)


@ecs.on_exit(Player)
def _let_go(world: SystemWorld, body: int, contact: Contact) -> None:
    if world.has(contact.other, Ladder):
        player = world.get(body, Player)
        world.set(body, player.replace(ladders=player.ladders - 1))


@ecs.on_crush(Player)
def _be_crushed(world: SystemWorld, body: int, contact: Contact) -> None:
    die(world, body, contact.other)


RULES = (
    _turn_at_the_ends,
    _turn_at_a_wall,
    _turn_at_a_jam,
    _brake,
    _give_way,
    _touch,
    _let_go,
    _be_crushed,
)


# What the player does with its controls.


def _is_free_of_hard_solids(world: SystemWorld, body: int, pixels_down: int) -> bool:
    x, y, width, height = world.bounds(body)
    for other in world.in_box(x, y + pixels_down, width, height):
        collider = world.get(other, Collider)
        if other != body and not (collider.one_way or collider.sensor):
            return False
    return True


def _descent_underfoot(world: SystemWorld, body: int) -> int:
    """Return the most pixels that a solid under the body moves down in a tick."""
    x, y, width, height = world.bounds(body)
    fastest = 0
    for other in world.in_box(x, y + height, width, 1):
        if world.has(other, Velocity) and not world.get(other, Collider).sensor:
            fastest = max(fastest, world.get(other, Velocity).y)
    return (fastest + 99) // 100


def _drop_through(world: SystemWorld, body: int, fall: int) -> int:
    """Put the body inside the one-way solid that it stands on, and return its falling speed.

    A solid does not block what is already a pixel inside it. One that descends could slip out from
    under the body and catch it again, so the body starts a step deeper, and at least as fast.
    """
    (x, y), descent, depth = world.get(body, Position), _descent_underfoot(world, body), 1
    while depth <= descent and _is_free_of_hard_solids(world, body, depth + 1):
        depth += 1
    world.set(body, Position(x, y + depth))
    return max(fall, 100 * descent) if descent else fall


def _shove_overhead(world: SystemWorld, body: int, direction: int, speed: int) -> None:
    """Push on a crate that keeps a blocked body from stepping up.

    A crate climbs a slope on its front corner, so a body that pushes it ends up beneath its back
    one. There it no longer touches the crate's side, and cannot follow until the crate moves on.
    """
    x, y, width, _ = world.bounds(body)
    for other in world.in_box(min(x, x + direction), y - 1, width + 1, 1):
        if world.has(other, Crate) and _is_on_a_slope(world, body, direction):
            world.set(other, Velocity(direction * speed, world.get(other, Velocity).y))


def _is_on_a_slope(world: SystemWorld, body: int, direction: int) -> bool:
    """Is there a static solid a pixel ahead, but none a pixel higher than that?"""
    x, y, width, height = world.bounds(body)
    blocked = _has_a_static_solid(world, x + direction, y, width, height)
    return blocked and not _has_a_static_solid(world, x + direction, y - 1, width, height)


def _has_a_static_solid(world: SystemWorld, x: int, y: int, width: int, height: int) -> bool:
    found = False
    for other in world.in_box(x, y, width, height):
        found |= not (world.has(other, Velocity) or world.get(other, Collider).sensor)
    return found


def _is_knocked(player: Player, speed: int) -> bool:
    """Tell whether a speed is too great to have come from the controls.

    The usual speed never counts, so that a player whom a game has just slowed down does not skid.
    """
    return abs(speed) > max(player.speed, USUAL_SPEED)


def _dragged(speed: int) -> int:
    # The size is rounded, so that a knock to the left goes as far as one to the right.
    return sign(speed) * (abs(speed) - abs(speed) // _KNOCKBACK_DRAG)


def _let_enemies_move(world: SystemWorld, body: int) -> None:
    # This is no system of its own, because a pickled world or game is known by its list of systems.
    if world.first(Enemy) and body == world.first(Player):
        move_enemies(world, body)


@ecs.on_act(Player, Controls)
def run_and_jump(world: SystemWorld, body: int) -> None:
    _let_enemies_move(world, body)
    player, controls = world.get(body, Player), world.get(body, Controls)
    position, (run, fall) = world.get(body, Position), world.get(body, Velocity)
    if _is_knocked(player, run):
        world.set(body, player.replace(climbing=False), Velocity(_dragged(run), fall))
        return
    footing = player.climbing or (fall >= 0 and world.grounded(body))
    climbing = player.ladders > 0 and not controls.jump and (player.climbing or controls.y != 0)
    if controls.x and not run and world.first(Crate):
        _shove_overhead(world, body, controls.x, max(player.speed, 100))
    wants_down = footing and controls.y > 0
    if wants_down and _is_free_of_hard_solids(world, body, 1) and world.grounded(body):
        fall = _drop_through(world, body, fall)
    elif footing and controls.jump:
        # This clears the remainder, which would make some jumps a pixel lower than others.
        world.set(body, position)
        fall = -player.jump
    if climbing:
        # The next act adds the gravity back.
        fall = max(controls.y * player.speed - player.gravity, -ecs.MAX_SPEED)
    if climbing != player.climbing:
        world.set(body, player.replace(climbing=climbing))
    world.set(body, Velocity(controls.x * player.speed, fall))


@ecs.on_act(Player, Controls)
def walk(world: SystemWorld, body: int) -> None:
    _let_enemies_move(world, body)
    player, controls = world.get(body, Player), world.get(body, Controls)
    (x, y), speed = world.get(body, Velocity), player.speed
    if _is_knocked(player, x) or _is_knocked(player, y):
        world.set(body, Velocity(_dragged(x), _dragged(y)))
        return
    if controls.x and controls.y:
        # Close to one over the square root of two, so that a diagonal is no faster.
        speed = speed * 70 // 99
    world.set(body, Velocity(controls.x * speed, controls.y * speed))


def __getattr__(name: str) -> object:
    """Find the autopilots and the setup, which older pickles look for in this module."""
    if name in ("run_right", "seek", "components_of", "setup"):
        return getattr(sys.modules[__package__], name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
