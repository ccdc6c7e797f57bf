"""Bots that stand in for the player."""

import ecs
from ecs import Collider, Component, Navigator, Point, Position, SystemWorld, Velocity
from ecs.games.tiled._components import Coin, Controls, Enemy, Goal, Hazard, HurtBox, Player, sign
from ecs.games.tiled._enemies import KEEP_OUT_LAYER

_TICKS_BEFORE_TURNING_BACK = 200
_TICKS_BETWEEN_TURNS = 30


# The platformer's. It sees only what is next to it.


def _danger_ahead(world: SystemWorld, body: int, direction: int) -> bool:
    x, y, width, height = world.bounds(body)
    ahead = x + width + width // 2 if direction > 0 else x - width // 2 - 1
    ground = False
    for other in world.in_box(ahead, y, 1, 4 * height):
        if world.has(other, Hazard):
            return True
        ground |= not world.get(other, Collider).sensor
    return not ground


def _enemy_ahead(world: SystemWorld, body: int, direction: int) -> bool:
    """It looks further for an enemy than for spikes, since an enemy may come toward it."""
    x, y, width, height = world.bounds(body)
    left, found = x + width if direction > 0 else x - 2 * width, False
    for other in world.in_box(left, y - height, 2 * width, 2 * height):
        found |= world.has(other, HurtBox)
    return found


@ecs.on_act(Player, Controls)
def run_right(world: SystemWorld, body: int) -> None:
    direction = world.get(body, Controls).x
    blocked = direction != 0 and world.get(body, Velocity).x == 0
    if direction == 0 or (blocked and world.randint(1, _TICKS_BEFORE_TURNING_BACK) == 1):
        direction = -direction if direction else 1
    jumps = blocked or _danger_ahead(world, body, direction)
    if not jumps and world.first(Enemy):
        jumps = _enemy_ahead(world, body, direction)
    world.set(body, Controls(direction, 0, jumps))


# The top-down game's.


def _choose_direction(world: SystemWorld, body: int) -> Controls:
    """Head for the first coin or else the goal, or go any way at all to get round what blocks."""
    target = world.first(Coin) or world.first(Goal)
    if target and world.randint(0, 1):
        (x, y), (target_x, target_y) = world.center(body), world.center(target)
        return Controls(sign(target_x - x), sign(target_y - y))
    return Controls(world.randint(-1, 1), world.randint(-1, 1))


def _is_safe(world: SystemWorld, body: int, controls: Controls) -> bool:
    """Is there no hazard within the next act's walk?"""
    x, y, width, height = world.bounds(body)
    reach = world.get(body, Player).speed // 100 + 1
    left, right = reach * (controls.x < 0), reach * (controls.x > 0)
    up, down = reach * (controls.y < 0), reach * (controls.y > 0)
    danger = False
    for other in world.in_box(x - left, y - up, width + left + right, height + up + down):
        danger |= world.has(other, Hazard)
    return not danger


def _roam(world: SystemWorld, body: int) -> None:
    controls = world.get(body, Controls)
    is_idle = controls.x == 0 and controls.y == 0
    if is_idle or world.randint(1, _TICKS_BETWEEN_TURNS) == 1:
        controls = _choose_direction(world, body)
    world.set(body, controls if _is_safe(world, body, controls) else Controls(0, 0))


class Errand(Component):
    """What the autopilot is after, the place from which it can touch that, and how that is going.

    `cell` is the spacing of its paths. It is `least_distance` pixels away at best, and gives up at
    the tick `deadline` unless it gets nearer. Without a target it roams until that tick.
    """

    cell: int
    target: int = ecs.NO_ENTITY
    x: int = 0
    y: int = 0
    least_distance: int = 0
    deadline: int = 0


# The most that a room measures, and the most of it that hazards touch, in the player's own size.
_ROOM_BODIES, _ROOM_HAZARDS = 22, 9
_MOST_NODES = 1 << 20
_PATIENCE_TICKS = 60
_TICKS_BETWEEN_SEARCHES = 600
_FAR = 1 << 62


def _navigator(world: SystemWorld, body: int, cell: int) -> Navigator:
    _, _, width, height = world.bounds(body)
    return Navigator(width, height, cell)


def _is_affordable(world: SystemWorld, cell: int) -> bool:
    return cell > 0 and (world.width // cell + 3) * (world.height // cell + 3) <= _MOST_NODES


def _first_cell(world: SystemWorld, body: int) -> int:
    """Return about half the body's size. A power of two is in step with most maps' tiles."""
    _, _, width, height = world.bounds(body)
    cell = 1
    while 4 * cell <= min(width, height) or not _is_affordable(world, cell):
        cell *= 2
    return cell


def _is_a_plain_walk(world: SystemWorld, body: int, cell: int, target: int) -> bool:
    """Is the way to the target at most half as long again as a straight line?"""
    here, there = world.center(body), world.center(target)
    way = world.waypoint(_navigator(world, body, cell), there, body)
    straight = ecs.isqrt((there.x - here.x) ** 2 + (there.y - here.y) ** 2)
    return 0 <= 2 * way.distance <= 3 * straight


def _is_an_open_room(world: SystemWorld, body: int, cell: int) -> bool:
    """Tell whether roaming will do. Where it does, it makes each seed's run a different one."""
    _, _, width, height = world.bounds(body)
    if world.width > _ROOM_BODIES * width or world.height > _ROOM_BODIES * height:
        return False
    side = 2 * _ROOM_BODIES + 1
    hazards = world.grid_around(body, side, side, width, height, components=(Hazard,))
    is_open = bool(hazards.sum() <= _ROOM_HAZARDS) and not world.first(Enemy)
    for coin in world.query(Coin):
        is_open = is_open and _is_a_plain_walk(world, body, cell, coin)
    for goal in world.query(Goal):
        is_open = is_open and _is_a_plain_walk(world, body, cell, goal)
    return is_open


def _wall_off_hazards(world: SystemWorld) -> None:
    """Paths avoid only solids, so each static hazard gets a solid twin that meets nothing."""
    for hazard in world.query(Hazard, Collider, without=(Velocity, HurtBox)):
        own = world.get(hazard, Collider)
        twin = Collider(own.width, own.height, layer=KEEP_OUT_LAYER, mask=0, shape=own.shape)
        world.spawn(world.get(hazard, Position), twin)


def _nearer_errand(world: SystemWorld, body: int, best: Errand, target: int) -> Errand:
    """Return an errand to this target if that is shorter than the best so far.

    The body may not fit at the target's middle, as with a door in a wall. So it also tries the
    eight places around that, at which it reaches a little way into the target.
    """
    navigator, (x, y), box = (
        _navigator(world, body, best.cell),
        world.center(target),
        world.bounds(target),
    )
    across = max((box.width + navigator.width) // 2 - best.cell, 0)
    down = max((box.height + navigator.height) // 2 - best.cell, 0)
    for place in range(9):
        there = Point(x + (place % 3 - 1) * across, y + (place // 3 - 1) * down)
        distance = world.waypoint(navigator, there, body).distance
        if 0 <= distance < best.least_distance:
            best = Errand(best.cell, target, there.x, there.y, distance, best.deadline)
    return best


def _next_errand(world: SystemWorld, body: int, cell: int) -> Errand:
    """Choose the nearest coin that can be reached, or else the nearest goal."""
    errand = Errand(cell, ecs.NO_ENTITY, 0, 0, _FAR, world.tick + _PATIENCE_TICKS)
    for coin in world.query(Coin):
        errand = _nearer_errand(world, body, errand, coin)
    if not errand.target and world.first(Coin) and _is_affordable(world, cell // 2):
        # A finer grid may find a narrow gap.
        return Errand(cell // 2)
    if not errand.target:
        for goal in world.query(Goal):
            errand = _nearer_errand(world, body, errand, goal)
    if errand.target:
        return errand.replace(least_distance=_FAR)
    if world.first(Goal) and _is_affordable(world, cell // 2):
        return Errand(cell // 2)
    return Errand(cell, deadline=world.tick + _TICKS_BETWEEN_SEARCHES)


def _step_toward(world: SystemWorld, body: int, place: Point) -> None:
    """Where a diagonal step would graze a hazard, take one along an axis."""
    here = world.center(body)
    x, y = sign(place.x - here.x), sign(place.y - here.y)
    if not _is_safe(world, body, Controls(x, y)):
        x = x if _is_safe(world, body, Controls(x, 0)) else 0
        y = y if not x and _is_safe(world, body, Controls(0, y)) else 0
    world.set(body, Controls(x, y))


def _run_errands(world: SystemWorld, body: int) -> None:
    errand = world.get(body, Errand)
    if errand.target and world.tick >= errand.deadline:
        # A crate or a moving thing is in the way, of which paths know nothing.
        errand = Errand(errand.cell, deadline=world.tick + world.randint(1, 2 * _PATIENCE_TICKS))
    if not world.alive(errand.target) and (errand.target or world.tick >= errand.deadline):
        errand = _next_errand(world, body, errand.cell)
    if errand.target:
        navigator = _navigator(world, body, errand.cell)
        way = world.waypoint(navigator, world.center(body), Point(errand.x, errand.y))
        if 0 <= way.distance < errand.least_distance:
            ticks = _PATIENCE_TICKS + 200 * errand.cell // max(world.get(body, Player).speed, 1)
            errand = errand.replace(least_distance=way.distance, deadline=world.tick + ticks)
        has_arrived = errand.least_distance <= errand.cell
        _step_toward(
            world, body, world.center(errand.target) if has_arrived else Point(way.x, way.y)
        )
    elif errand.deadline:
        _roam(world, body)
    world.set(body, errand)


@ecs.on_act(Player, Controls)
def seek(world: SystemWorld, body: int) -> None:
    """The autopilot of the first release, which its replays and pickled worlds still run."""
    _roam(world, body)


@ecs.on_act(Player, Controls)
def find_the_way(world: SystemWorld, body: int) -> None:
    if world.has(body, Errand):
        _run_errands(world, body)
    elif world.tick > 1 or _is_an_open_room(world, body, _first_cell(world, body)):
        _roam(world, body)
    else:
        _wall_off_hazards(world)
        world.set(body, Errand(_first_cell(world, body)))
