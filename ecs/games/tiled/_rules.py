"""What both games share: platforms, crates, and what the player touches."""

import ecs
from ecs import Contact, Outcome, Position, SystemWorld, Velocity
from ecs.games.tiled._components import Abyss, Coin, Crate, Goal, Hazard, Ladder, Platform, Player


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
    elif world.has(other, Hazard) or world.has(other, Abyss):
        world.finish(Outcome.LOST)
    elif world.has(other, Goal):
        world.finish(Outcome.WON)
    elif world.has(other, Coin):
        _take_coin(world, other)
    elif world.has(other, Ladder):
        player = world.get(body, Player)
        world.set(body, player.replace(ladders=player.ladders + 1))


@ecs.on_exit(Player)
def _let_go(world: SystemWorld, body: int, contact: Contact) -> None:
    if world.has(contact.other, Ladder):
        player = world.get(body, Player)
        world.set(body, player.replace(ladders=player.ladders - 1))


@ecs.on_crush(Player)
def _be_crushed(world: SystemWorld, body: int, contact: Contact) -> None:
    world.finish(Outcome.LOST)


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
