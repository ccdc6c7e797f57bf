"""The rules of tanks: shooting, driving, spawning and teleporting."""

import math
from collections import defaultdict
from typing import Annotated, Any

import ecs
from ecs import (
    Collider,
    Component,
    Contact,
    Period,
    Point,
    Position,
    Response,
    SystemWorld,
    Transient,
    Velocity,
    World,
)
from loaders import Entity, Level

# The length of a unit vector.
ONE = 1 << 16

# Collision layers. The level's solids are on the first two.
STOPS_TANKS, STOPS_SHOTS, TANKS, SHOTS = 1, 2, 4, 8

_Unit = Annotated[int, range(-ONE, ONE + 1)]
_Percent = Annotated[int, range(-100, 101)]
_Speed = Annotated[int, range(ecs.MAX_SPEED + 1)]
_Count = Annotated[int, range(1, 1_000_000_001)]
_Place = Annotated[int, range(-ecs.MAX_COORDINATE, ecs.MAX_COORDINATE + 1)]
_Length = Annotated[int, range(1_000_001)]


class Rules(Component):
    """The level's constants, on one entity."""

    tank_width: _Count
    tank_speed: _Speed
    tank_turn: Annotated[int, range(ONE + 1)]
    shot_speed: _Speed
    shot_ticks: _Count
    reload_ticks: _Count
    max_shots: Annotated[int, range(1_000_000_001)]


class Tank(Component):
    """A tank, which has a Collider while it is in play. Team 0 is the rogues."""

    team: int
    rules: int
    kills: int = 0
    loaded_at: int = 0


class Agent(Component):
    """Marks a tank that an agent drives. The score counts only the first one's kills and losses."""


class Tally(Component):
    """The points of any agent but the first, whose points are the world's score."""

    points: int


class Heading(Component):
    """Where a tank or a weapon points, as a vector of length 65,536."""

    x: _Unit
    y: _Unit


class Controls(Component):
    """A tank's input. `drive` and `turn` are percentages; positive is forward and clockwise."""

    drive: _Percent = 0
    turn: _Percent = 0
    fire: bool = False


class Waiting(Component):
    """A tank that is out of play, and the number of places that it has tried to come back at."""

    until: int
    tries: int = 0


class Shot(Component):
    """`owner` fired it. It spares its owner until it has bounced or been teleported."""

    owner: int
    spares_owner: bool = True


class Ricochet(Component):
    """Shots bounce off this solid."""


class Outward(Component):
    """The side of a mesh's face that is outside."""

    x: _Place
    y: _Place


class Pad(Component):
    """Where a team spawns: a corner, and the two sides from it."""

    team: int
    x: _Place
    y: _Place
    along_x: _Place
    along_y: _Place
    across_x: _Place
    across_y: _Place


class Teleporter(Component):
    """A teleporter's middle, the direction of its front, and half its size."""

    x: _Place
    y: _Place
    facing_x: _Unit
    facing_y: _Unit
    half_depth: _Length
    half_width: _Length


class Opening(Component):
    """The sensor between a teleporter's posts."""

    teleporter: int


class Link(Component):
    """From a face of one teleporter to a face of another. A side is 1 for the front, else -1."""

    entry: int
    entry_side: int
    exit: int
    exit_side: int


class Weapon(Component):
    """A gun of the world. `delay` is the entity with the `Delay` that follows its next shot."""

    rules: int
    delay: int


class Delay(Component):
    """The wait after one of a weapon's shots. `following` links the waits in a cycle."""

    ticks: _Count
    following: int


# Directions, and free places.


def scaled(amount: int, numerator: int, denominator: int) -> int:
    """Round to the nearest, and alike on both sides of zero."""
    product = amount * numerator
    return (2 * product + denominator - (product < 0)) // (2 * denominator)


def heading_along(x: int, y: int) -> Heading:
    # A square root, unlike a sine, is the same on every machine.
    length = int(math.sqrt(x * x + y * y))
    return Heading(scaled(x, ONE, length), scaled(y, ONE, length)) if length else Heading(ONE, 0)


def velocity_along(heading: Heading, speed: int) -> Velocity:
    return Velocity(scaled(heading.x, speed, ONE), scaled(heading.y, speed, ONE))


def is_clear(world: SystemWorld, x: int, y: int, size: int, mask: int) -> bool:
    solids = 0
    for other in world.in_box(x, y, size, size, mask=mask):
        solids += not world.get(other, Collider).sensor
    return solids == 0


def is_open_ground(world: SystemWorld, x: int, y: int, mask: int) -> bool:
    """Is a point on the map, and not in a mesh, whose cut is a hollow outline?"""
    if not (0 <= x < world.width and 0 <= y < world.height):
        return False
    for end_x, end_y in ((-1, y), (world.width, y), (x, -1), (x, world.height)):
        hit = world.raycast(x, y, end_x, end_y, mask=mask)
        if hit is not None and world.has(hit.entity, Outward):
            outward = world.get(hit.entity, Outward)
            if outward.x * (end_x - x) + outward.y * (end_y - y) > 0:
                return False
    return True


# Shots, and the world's weapons.

_TICKS_OUT_OF_PLAY = 100


def shoot(world: SystemWorld, owner: int, heading: Heading, rules: Rules) -> None:
    # A shot starts from the middle of its tank, since a muzzle could poke through a wall.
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


def _points_for(world: SystemWorld, agent: int, tank: int, killer: int) -> int:
    if killer == agent:
        return 1 if are_foes(world, agent, tank) else -1
    return -1 if tank == agent else 0


def own_points(world: SystemWorld, agent: int) -> int:
    return world.get(agent, Tally).points if world.has(agent, Tally) else 0


def _award_points(world: SystemWorld, tank: int, killer: int) -> None:
    """The world's score is the first agent's, or without one the number of tanks destroyed."""
    agents = world.query(Agent)
    world.add_score(_points_for(world, agents[0], tank, killer) if len(agents) else 1)
    for agent in agents[1:]:
        if points := _points_for(world, agent, tank, killer):
            world.set(agent, Tally(own_points(world, agent) + points))


def _destroy(world: SystemWorld, tank: int, killer: int) -> None:
    world.remove(tank, Collider)
    world.remove(tank, Velocity)
    world.set(tank, Waiting(world.tick + _TICKS_OUT_OF_PLAY))
    _award_points(world, tank, killer)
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


# What a tank does with its controls, and a bot to work them.

# A full turn is 710 / 113 radians, to seven digits.
_TURN_NUMERATOR, _TURN_DENOMINATOR = 710, 113
_TICKS_BETWEEN_TURNS = 150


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
    if (blocked and not controls.turn) or world.randint(1, _TICKS_BETWEEN_TURNS) <= ticks:
        turn = 200 * world.randint(0, 1) - 100 if blocked else 100 * world.randint(-1, 1)
        world.set(entity, Controls(100, turn, True))


@ecs.on_act(Tank, Controls, Velocity)
def play_at_random(world: SystemWorld, entity: int) -> None:
    steer_at_random(world, entity, 1)


# Bringing tanks into play.

# A tank tries one place a tick. After this many on its pads, which may be full, any ground will do.
_TRIES_ON_PADS = 50


def _choose_place(world: SystemWorld, team: int, tries: int) -> Point:
    pad, choices = Pad(team, 0, 0, world.width, 0, 0, world.height), 0
    if tries < _TRIES_ON_PADS:
        for entity in world.query(Pad):
            if world.get(entity, Pad).team == team:
                if world.randint(0, choices) == 0:
                    pad = world.get(entity, Pad)
                choices += 1
    along, across = world.randint(0, ONE), world.randint(0, ONE)
    return Point(
        pad.x + (pad.along_x * along + pad.across_x * across) // ONE,
        pad.y + (pad.along_y * along + pad.across_y * across) // ONE,
    )


@ecs.on_act(Waiting, Tank)
def respawn(world: SystemWorld, entity: int) -> None:
    waiting, tank = world.get(entity, Waiting), world.get(entity, Tank)
    if world.tick < waiting.until:
        return
    size = world.get(tank.rules, Rules).tank_width
    x, y = _choose_place(world, tank.team, waiting.tries)
    left, top, mask = x - size // 2, y - size // 2, STOPS_TANKS | TANKS | SHOTS
    if is_open_ground(world, x, y, STOPS_TANKS) and is_clear(world, left, top, size, mask):
        heading = heading_along(world.randint(-ONE, ONE), world.randint(-ONE, ONE))
        body = Collider(size, size, layer=TANKS, mask=mask)
        world.set(entity, Position(left, top), Velocity(0, 0), body, heading)
        world.remove(entity, Waiting)
    else:
        world.set(entity, Waiting(waiting.until, waiting.tries + 1))


# Going through teleporters.


def _choose_link(world: SystemWorld, entry: int, side: int) -> Link:
    chosen, choices = Link(entry, side, entry, -side), 0
    for entity in world.query(Link):
        link = world.get(entity, Link)
        if link.entry == entry and link.entry_side == side:
            if world.randint(0, choices) == 0:
                chosen = link
            choices += 1
    return chosen


def _relative_to(axis: Point, x: int, y: int) -> Point:
    return Point(scaled(x * axis.x + y * axis.y, 1, ONE), scaled(y * axis.x - x * axis.y, 1, ONE))


def _turned_by(axis: Point, vector: Point) -> Point:
    return _relative_to(Point(axis.x, -axis.y), vector.x, vector.y)


def _arrival(out_of: Teleporter, inward: Point, across: int, size: int) -> Position:
    """Return where a body comes out: clear of the opening, so that it does not enter again."""
    clearance = out_of.half_depth + size * (abs(inward.x) + abs(inward.y)) // (2 * ONE) + 3
    offset = _turned_by(inward, Point(-clearance, across))
    return Position(out_of.x + offset.x - size // 2, out_of.y + offset.y - size // 2)


def _turn(world: SystemWorld, body: int, turn: Point) -> None:
    velocity = world.get(body, Velocity)
    x, y = _turned_by(turn, Point(velocity.x, velocity.y))
    world.set(body, Velocity(x, y))
    if world.has(body, Shot):
        world.set(body, Shot(world.get(body, Shot).owner, False))
    if world.has(body, Heading):
        heading = world.get(body, Heading)
        x, y = _turned_by(turn, Point(heading.x, heading.y))
        world.set(body, heading_along(x, y))


@ecs.on_enter(Velocity, Collider)
def teleport(world: SystemWorld, body: int, contact: Contact) -> None:
    if not world.has(contact.other, Opening) or world.dying(body):
        return
    entry, collider = world.get(contact.other, Opening).teleporter, world.get(body, Collider)
    into, size = world.get(entry, Teleporter), collider.width
    x, y = contact.x + size // 2 - into.x, contact.y + size // 2 - into.y
    side = 1 if x * into.facing_x + y * into.facing_y >= 0 else -1
    link = _choose_link(world, entry, side)
    out_of = world.get(link.exit, Teleporter)
    # Both point against the way that the body travels.
    before = Point(side * into.facing_x, side * into.facing_y)
    after = Point(-link.exit_side * out_of.facing_x, -link.exit_side * out_of.facing_y)
    across = scaled(_relative_to(before, x, y).y, out_of.half_width, max(into.half_width, 1))
    place = _arrival(out_of, after, across, size)
    solids = collider.mask & (STOPS_TANKS | STOPS_SHOTS)
    on_ground = is_open_ground(world, place.x + size // 2, place.y + size // 2, solids)
    if on_ground and is_clear(world, place.x, place.y, size, collider.mask):
        world.set(body, place)
        _turn(world, body, _relative_to(before, after.x, after.y))
        world.signal(body, link.exit)


# From a level's entities to components.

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


# For each kind of entity, the handles and their properties.
_Kinds = dict[str, dict[int, Any]]


def _by_kind(world: World) -> _Kinds:
    kinds: _Kinds = defaultdict(dict)
    for handle in world.query().tolist():
        if entity := world.origin(handle):
            kinds[entity.kind][handle] = entity.properties
    return kinds


def _link_teleporters(world: World, kinds: _Kinds) -> None:
    teleporters = kinds["teleporter"]
    numbered = {properties["index"]: handle for handle, properties in teleporters.items()}
    for opening, properties in kinds["opening"].items():
        entry = numbered[properties["index"]]
        world.set(opening, Opening(entry))
        for face, exits in teleporters[entry]["links"].items():
            for index, exit_face in exits:
                world.spawn(Link(entry, _SIDES[face], numbered[index], _SIDES[exit_face]))


def _arm_weapons(world: World, kinds: _Kinds, rules: int) -> None:
    for weapon, properties in kinds["weapon"].items():
        if world.has(weapon, Period):
            ring = [world.spawn() for _ in properties["delays"]]
            for index, ticks in enumerate(properties["delays"]):
                world.set(ring[index], Delay(max(ticks, 1), ring[(index + 1) % len(ring)]))
            world.set(weapon, Weapon(rules, ring[0]))


def _pad(team: int, corners: list[list[int]]) -> Pad:
    (x, y), (along_x, along_y), _, (across_x, across_y) = corners
    return Pad(team, x, y, along_x - x, along_y - y, across_x - x, across_y - y)


def _lay_pads(world: World, kinds: _Kinds) -> list[int]:
    """Give each team its zones, or else its bases on the ground; return the teams."""
    zones, bases = kinds["zone"].values(), kinds["base"].values()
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
    kinds = _by_kind(world)
    _link_teleporters(world, kinds)
    _arm_weapons(world, kinds, rules)
    teams = _lay_pads(world, kinds)
    for number in range(tanks):
        world.spawn(
            Tank(teams[number % len(teams)], rules), Heading(ONE, 0), Controls(), Waiting(0)
        )
