"""The side-scroller's rules: walking, fighting, the route through a level, and the camera."""

from enum import IntEnum
from typing import Annotated

import ecs
from ecs import Collider, Component, Contact, Outcome, Point, Position, SystemWorld, Velocity
from loaders import Box, Entity, Level, LevelError

_Amount = Annotated[int, range(2**31)]
_Direction = Annotated[int, range(-1, 2)]
_Size = Annotated[int, range(1, ecs.MAX_SIZE + 1)]


class Phase(IntEnum):
    """A world goes through these in order. Nobody moves until it is `PLAYING`."""

    LOADING = 0
    CINEMATIC = 1
    PLAYING = 2


class Progress(Component):
    """On the player. `slide` and `section` are indices, and `checkpoint` is a handle."""

    phase: Phase = Phase.LOADING
    slide: _Amount = 0
    section: _Amount = 0
    checkpoint: int = ecs.NO_ENTITY
    deaths: _Amount = 0


class Controls(Component):
    """The input, on the player. It holds until changed, but each slide uses `advance` up."""

    x: _Direction = 0
    y: _Direction = 0
    attack: bool = False
    advance: bool = False


class Camera(Component):
    """The view, on the player. `stop` is the handle of the camera stop that holds it."""

    x: int
    y: int
    width: _Size
    height: _Size
    stop: int = ecs.NO_ENTITY


class Fighter(Component):
    """The player, an enemy or the boss. `swing` counts the ticks spent on the present blow."""

    health: _Amount
    full_health: _Amount
    speed: Annotated[int, range(ecs.MAX_SPEED + 1)]
    damage: _Amount
    swing: _Amount = 0


class Enemy(Component):
    """A foe that is in the world, the boss included. A wave gets this when it appears."""

    awake: bool = False


class Boss(Component):
    """Beating it wins the level."""


class Section(Component):
    """A stretch of the level. `number` is its index, from 0 at the left."""

    number: _Amount
    width: _Size


class Checkpoint(Component):
    """Where the player starts again, and the index of its section."""

    section: _Amount


class CameraStop(Component):
    """Holds the view on its position until its wave is beaten."""


class Dialogue(Component):
    """Signalled once. `world.origin` has its name and text."""


class Slide(Component):
    """Signalled when it is shown. `world.origin` has its name and text."""


class Armed(Component):
    """A checkpoint, camera stop or dialogue that the player has yet to reach."""


class Post(Component):
    """Where a fighter starts, and the index of that section."""

    x: int
    y: int
    section: _Amount


class WaveMember(Component):
    """The handle of the stop that brings this enemy in, and the body that it then gets."""

    stop: int
    width: _Size
    height: _Size
    layer: Annotated[int, range(ecs.ALL_LAYERS + 1)]
    mask: Annotated[int, range(ecs.ALL_LAYERS + 1)]


class Detour(Component):
    """The heading that takes a walker round an obstacle, and the tick at which it lapses."""

    x: _Direction = 0
    y: _Direction = 0
    blocked_in_x: bool = False
    until: int = 0


# How enemies and the autopilot reach a fighter: straight there, and along what is in the way.


def _gap(start: int, size: int, other_start: int, other_size: int) -> int:
    """Return the signed steps that would make one span overlap another."""
    if other_start >= start + size:
        return other_start - start - size + 1
    if other_start + other_size <= start:
        return other_start + other_size - start - 1
    return 0


def _sign(value: int) -> int:
    return 1 if value > 0 else -1 if value < 0 else 0


def gap_between(world: SystemWorld, walker: int, target: int) -> Point:
    """Return how far the walker has to go until the two boxes overlap."""
    own, other = world.bounds(walker), world.bounds(target)
    return Point(
        _gap(own.x, own.width, other.x, other.width), _gap(own.y, own.height, other.y, other.height)
    )


def within(gap: Point, reach: int) -> bool:
    """Would a blow land? Blows go to both sides, and never up or down."""
    return -reach <= gap.x <= reach and gap.y == 0


def heading(world: SystemWorld, walker: int, gap: Point) -> Point:
    """Return the direction on each axis that closes a gap."""
    detour = world.get(walker, Detour)
    if world.tick <= detour.until:
        return Point(detour.x, detour.y)
    return Point(_sign(gap.x), _sign(gap.y))


@ecs.on_hit(Detour, Fighter, Velocity)
def sidestep(world: SystemWorld, walker: int, hit: Contact) -> None:
    """Keep pressing against an obstacle while walking along it, and turn round at a corner."""
    detour, blocked_in_x = world.get(walker, Detour), hit.normal_x != 0
    # Long enough to take two pixels, so the detour lapses only once the way has been clear.
    until = world.tick + 2 + 200 // (world.get(walker, Fighter).speed or 1)
    if world.tick > detour.until:
        velocity = world.get(walker, Velocity)
        side = _sign(velocity.y if blocked_in_x else velocity.x) or 2 * world.randint(0, 1) - 1
        x, y = -hit.normal_x or side, -hit.normal_y or side
        world.set(walker, Detour(x, y, blocked_in_x, until))
    elif blocked_in_x == detour.blocked_in_x:
        world.set(walker, detour.replace(until=until))
    else:
        x, y = hit.normal_x or detour.x, hit.normal_y or detour.y
        world.set(walker, detour.replace(x=x, y=y, until=until))


# Blows, and what enemies do.

# The player outreaches and outpaces any enemy, so a careful one need never be hit.
PLAYER_REACH = 12
_ENEMY_REACH = 6
PLAYER_SWING_TICKS = 25
ENEMY_SWING_TICKS = 40


def _wound(world: SystemWorld, victim: int, damage: int) -> None:
    fighter = world.get(victim, Fighter)
    left = fighter.health - damage
    world.set(victim, fighter.replace(health=left if left > 0 else 0))


def swing(world: SystemWorld, player: int, attack: bool) -> None:
    """Strike every enemy within reach at once, and then recover."""
    fighter = world.get(player, Fighter)
    if attack and fighter.swing == 0:
        for enemy in world.query(Enemy):
            if within(gap_between(world, player, enemy), PLAYER_REACH):
                _wound(world, enemy, fighter.damage)
                world.set(enemy, Enemy(True))
    if attack or fighter.swing:
        world.set(player, fighter.replace(swing=(fighter.swing + 1) % PLAYER_SWING_TICKS))


def withdraw_enemies(world: SystemWorld) -> None:
    """Send enemies back to sleep at their posts, and waves out of the world. Wounds stay."""
    for enemy in world.query(Enemy):
        post, fighter = world.get(enemy, Post), world.get(enemy, Fighter)
        world.set(enemy, Position(post.x, post.y), Velocity(0, 0), Enemy())
        world.set(enemy, fighter.replace(swing=0))
        if world.has(enemy, WaveMember):
            world.remove(enemy, Enemy)
            world.remove(enemy, Collider)
            world.remove(enemy, Velocity)


def _chase(world: SystemWorld, enemy: int, player: int) -> None:
    fighter, gap = world.get(enemy, Fighter), gap_between(world, enemy, player)
    if within(gap, _ENEMY_REACH):
        # The blow lands at the end of the swing, so stepping away dodges it.
        ticks = (fighter.swing + 1) % ENEMY_SWING_TICKS
        world.set(enemy, Velocity(0, 0), fighter.replace(swing=ticks))
        if ticks == 0:
            _wound(world, player, fighter.damage)
    else:
        way = heading(world, enemy, gap)
        world.set(enemy, Velocity(way.x * fighter.speed, way.y * fighter.speed))
        if fighter.swing:
            world.set(enemy, fighter.replace(swing=0))


@ecs.on_act(WaveMember)
def bring_in_wave(world: SystemWorld, enemy: int) -> None:
    stop = world.get(world.first(Progress), Camera).stop
    if world.get(enemy, WaveMember).stop == stop and not world.has(enemy, Enemy):
        member = world.get(enemy, WaveMember)
        body = Collider(member.width, member.height, layer=member.layer, mask=member.mask)
        world.set(enemy, Enemy(True), Velocity(0, 0), body)


@ecs.on_act(Enemy)
def move_enemy(world: SystemWorld, enemy: int) -> None:
    player = world.first(Progress)
    progress = world.get(player, Progress)
    if progress.phase != Phase.PLAYING:
        return
    if world.get(enemy, Fighter).health == 0:
        world.signal(enemy, player)
        world.add_score(world.get(enemy, Fighter).full_health)
        world.despawn(enemy)
        if world.has(enemy, Boss):
            world.finish(Outcome.WON)
    elif world.get(enemy, Enemy).awake or world.get(enemy, Post).section == progress.section:
        world.set(enemy, Enemy(True))
        _chase(world, enemy, player)


# The player's tick: the slides, then walking, striking and dying.


def _show_slides(world: SystemWorld, player: int) -> None:
    progress, controls = world.get(player, Progress), world.get(player, Controls)
    slides = world.query(Slide)
    if progress.phase == Phase.LOADING:
        progress = progress.replace(phase=Phase.CINEMATIC)
    elif progress.slide < len(slides) and not controls.advance:
        return
    else:
        world.set(player, controls.replace(advance=False))
        following = progress.slide + 1
        if following < len(slides):
            progress = progress.replace(slide=following)
        else:
            progress = progress.replace(phase=Phase.PLAYING)
    world.set(player, progress)
    if progress.phase == Phase.CINEMATIC and progress.slide < len(slides):
        world.signal(slides[progress.slide], player)


def _start_again(world: SystemWorld, player: int) -> None:
    progress, camera = world.get(player, Progress), world.get(player, Camera)
    fighter, post = world.get(player, Fighter), world.get(player, Post)
    world.signal(player, progress.checkpoint)
    place = Position(post.x, post.y)
    if world.alive(progress.checkpoint):
        place = world.get(progress.checkpoint, Position)
    if world.alive(camera.stop):
        world.set(camera.stop, Armed())
    withdraw_enemies(world)
    world.set(player, place, Velocity(0, 0), camera.replace(stop=ecs.NO_ENTITY))
    world.set(player, fighter.replace(health=fighter.full_health, swing=0))
    world.set(player, progress.replace(deaths=progress.deaths + 1))


@ecs.on_act(Progress)
def play(world: SystemWorld, player: int) -> None:
    controls, fighter = world.get(player, Controls), world.get(player, Fighter)
    if world.get(player, Progress).phase != Phase.PLAYING:
        _show_slides(world, player)
    elif fighter.health == 0:
        _start_again(world, player)
    else:
        world.set(player, Velocity(controls.x * fighter.speed, controls.y * fighter.speed))
        swing(world, player, controls.attack)


# What the player reaches on the way: sections, checkpoints, camera stops and dialogues.


@ecs.on_act(Section)
def enter_section(world: SystemWorld, entity: int) -> None:
    player, section = world.first(Progress), world.get(entity, Section)
    inside = 0 <= world.center(player).x - world.get(entity, Position).x < section.width
    if inside and world.get(player, Progress).section != section.number:
        world.set(player, world.get(player, Progress).replace(section=section.number))
        world.signal(entity, player)


@ecs.on_act(Armed)
def reach_trigger(world: SystemWorld, trigger: int) -> None:
    # A trigger is a whole column of the level, so that the player cannot walk round it.
    player, column = world.first(Progress), world.get(trigger, Position).x
    body = world.bounds(player)
    if body.x + body.width <= column or world.get(player, Progress).phase != Phase.PLAYING:
        return
    progress, camera = world.get(player, Progress), world.get(player, Camera)
    # While a wave holds the camera, no other wave starts. Checkpoints wait too, or the player
    # could die and start again beyond the wave.
    if world.alive(camera.stop) and not world.has(trigger, Dialogue):
        return
    world.remove(trigger, Armed)
    world.signal(trigger, player)
    if world.has(trigger, CameraStop):
        world.set(player, camera.replace(stop=trigger))
    elif world.has(trigger, Checkpoint):
        # Several may be reached in one tick, in the file's order; the rightmost counts.
        earlier = progress.checkpoint
        if not world.alive(earlier) or world.get(earlier, Position).x <= column:
            world.set(player, progress.replace(checkpoint=trigger))


# The camera follows the player, unless a camera stop holds them both.


def _clamp(value: int, lowest: int, highest: int) -> int:
    """If the range is empty, as for a view that is wider than the level, return `lowest`."""
    capped = value if value < highest else highest
    return capped if capped > lowest else lowest


def centred(world: SystemWorld, camera: Camera, focus: Point) -> Camera:
    """Return the view around a point, kept inside the level."""
    return camera.replace(
        x=_clamp(focus.x - camera.width // 2, 0, world.width - camera.width),
        y=_clamp(focus.y - camera.height // 2, 0, world.height - camera.height),
    )


def _held_speed(speed: int, room_before: int, room_after: int) -> int:
    # The remainder is under a pixel, so it cannot add a step beyond the room that there is.
    if speed < 0:
        return -_clamp(-speed, 0, 100 * room_before)
    return _clamp(speed, 0, 100 * room_after)


def _keep_in_view(world: SystemWorld, player: int, camera: Camera) -> None:
    body, velocity = world.bounds(player), world.get(player, Velocity)
    left, top = body.x - camera.x, body.y - camera.y
    x = _held_speed(velocity.x, left, camera.width - body.width - left)
    y = _held_speed(velocity.y, top, camera.height - body.height - top)
    world.set(player, Velocity(x, y))


def _wave_is_beaten(world: SystemWorld, stop: int) -> bool:
    standing = 0
    for enemy in world.query(WaveMember):
        standing += world.get(enemy, WaveMember).stop == stop
    return standing == 0


@ecs.on_act(Camera)
def aim_camera(world: SystemWorld, player: int) -> None:
    camera = world.get(player, Camera)
    if world.alive(camera.stop) and _wave_is_beaten(world, camera.stop):
        world.signal(camera.stop)
        camera = camera.replace(stop=ecs.NO_ENTITY)
    if world.alive(camera.stop):
        spot = world.get(camera.stop, Position)
        camera = centred(world, camera, Point(spot.x, spot.y))
        _keep_in_view(world, player, camera)
    else:
        camera = centred(world, camera, world.center(player))
    world.set(player, camera)


# The autopilot stands in for the player. It writes `Controls` and nothing else.

_TICKS_PER_SLIDE = 50


def target_of(world: SystemWorld, player: int) -> int:
    """Return the nearest enemy that is awake, leaving the boss for last."""
    chosen, nearest = world.first(Boss), 4 * ecs.MAX_COORDINATE
    for enemy in world.query(Enemy):
        if world.get(enemy, Enemy).awake and not world.has(enemy, Boss):
            gap = gap_between(world, player, enemy)
            if abs(gap.x) + abs(gap.y) < nearest:
                chosen, nearest = enemy, abs(gap.x) + abs(gap.y)
    return chosen


@ecs.on_act(Progress)
def pilot(world: SystemWorld, player: int) -> None:
    target = target_of(world, player)
    if world.get(player, Progress).phase != Phase.PLAYING:
        world.set(player, Controls(advance=world.tick % _TICKS_PER_SLIDE == 0))
    elif world.alive(target):
        gap = gap_between(world, player, target)
        way = heading(world, player, gap)
        if within(gap, PLAYER_REACH):
            world.set(player, Controls(attack=True))
        else:
            world.set(player, Controls(way.x, way.y))


# From a level's entities to components.


def _number(entity: Entity, name: str) -> int:
    value = entity.properties.get(name)
    if type(value) is not int:
        raise ValueError(f"the property {name} must be an integer, not {value!r:.60}")
    return value


def _box(entity: Entity) -> Box:
    if not isinstance(entity.shape, Box):
        raise ValueError("its shape must be a box")
    return entity.shape


def _fighter(entity: Entity) -> list[Component]:
    health, speed, damage = (_number(entity, name) for name in ("health", "speed", "damage"))
    post = Post(entity.x, entity.y, _number(entity, "section"))
    return [Fighter(health, health, speed, damage), post, Detour()]


def components_of(entity: Entity) -> list[Component]:
    match entity.kind:
        case "player":
            camera = Camera(0, 0, _number(entity, "view_width"), _number(entity, "view_height"))
            progress = Progress(section=_number(entity, "section"))
            return [*_fighter(entity), progress, camera, Controls(), ecs.Velocity(0, 0)]
        case "boss":
            return [*_fighter(entity), Enemy(), Boss()]
        case "enemy":
            return [*_fighter(entity), Enemy()]
        case "wave_enemy":
            # `stop` is an index here, which `set_up` swaps for a handle.
            stop, layer, mask = (_number(entity, name) for name in ("stop", "layer", "mask"))
            box = _box(entity)
            return [*_fighter(entity), WaveMember(stop, box.width, box.height, layer, mask)]
        case "section":
            return [Section(_number(entity, "index"), _box(entity).width)]
        case "checkpoint":
            return [Checkpoint(_number(entity, "section")), Armed()]
        case "camera_stop":
            return [CameraStop(), Armed()]
        case "dialogue":
            return [Dialogue(), Armed()]
        case "slide":
            return [Slide()]
    return []


def _link_waves(world: ecs.World, level: Level) -> None:
    stops = world.query(CameraStop)
    for enemy in world.query(WaveMember):
        member = world.get(enemy, WaveMember)
        if not 0 <= member.stop < len(stops):
            location = (world.origin(enemy) or level).location
            remedy = "count the level's camera stops from 0"
            raise LevelError(location, f"there is no camera stop {member.stop}", remedy)
        world.set(enemy, member.replace(stop=stops[member.stop]))


def set_up(world: ecs.World, level: Level) -> None:
    for kind, component in (("player", Progress), ("boss", Boss)):
        if (count := len(world.query(component))) != 1:
            message = f"a side-scroller has one entity of the kind {kind!r}, not {count}"
            raise LevelError(level.location, message)
    _link_waves(world, level)
    player = world.first(Progress)
    world.set(player, centred(world, world.get(player, Camera), world.center(player)))
