"""The puzzle's rules: its pieces, the stacks that they form, and what each key does."""

from enum import IntEnum
from typing import Annotated

import ecs
from ecs import NO_ENTITY, Bounds, Collider, Component, Outcome, Point, Position, SystemWorld, World
from loaders import Entity, Level, LevelError
from loaders.layered import CELL_PX

# A player is on top of whatever it stands on.
PLAYER_DEPTH = 2**31


class Role(IntEnum):
    """Whose grid a player walks on."""

    DETECTIVE = 0
    GHOST = 1


class Key(IntEnum):
    """What a player can press."""

    NONE = 0
    NORTH = 1
    EAST = 2
    SOUTH = 3
    WEST = 4
    INTERACT = 5


class Kind(IntEnum):
    """What a piece does. `SCENERY`, such as a wall or a label, is only in the way."""

    SCENERY = 0
    PLAYER = 1
    GLOVE = 2
    TEST_ITEM = 3
    BLOCK = 4
    SHARED_BLOCK = 5
    SHARED_TEST_BLOCK = 6
    HOLE = 7
    DOOR = 8
    DOOR_TRIGGER = 9
    PORTAL = 10
    GOAL = 11


class Piece(Component):
    """One of a cell's stack, in which the greatest `depth` is on top. A held item has no place."""

    kind: Kind
    depth: Annotated[int, range(PLAYER_DEPTH + 1)]
    stops_player: bool


class Player(Component):
    """`facing` is a direction key, and `holding` the one item in the inventory."""

    role: Role
    facing: Key = Key.EAST
    holding: int = NO_ENTITY


class Input(Component):
    """The key that a player presses in the next tick, which then resets it."""

    key: Key = Key.NONE


class Link(Component):
    """A player's tie to the other grid: the pixels east to the same cell there, and its player.

    `shift` is 0 for a map that is played alone.
    """

    shift: int = 0
    partner: int = NO_ENTITY


class Wire(Component):
    """The cell at which a shared test block fires when it is pushed."""

    x: int
    y: int


# The stack of pieces in a cell. A cell is named by its upper-left pixel.

ABOVE_ALL = PLAYER_DEPTH + 1


class Kinds(IntEnum):
    """Sets of kinds, with a bit for each kind.

    They are an enum because numba compiles a helper anew for every plain number passed to it.
    """

    ANY = -1
    PLAYERS = 1 << Kind.PLAYER
    ITEMS = 1 << Kind.GLOVE | 1 << Kind.TEST_ITEM
    BLOCKS = 1 << Kind.BLOCK | 1 << Kind.SHARED_BLOCK | 1 << Kind.SHARED_TEST_BLOCK
    HOLES = 1 << Kind.HOLE
    DOORS = 1 << Kind.DOOR
    PORTALS = 1 << Kind.PORTAL
    GOALS = 1 << Kind.GOAL
    OPEN_TO_BLOCKS = ITEMS | HOLES


def ahead(cell: Point, direction: Key) -> Point:
    """Return the next cell in a direction."""
    east = int(direction == Key.EAST) - int(direction == Key.WEST)
    south = int(direction == Key.SOUTH) - int(direction == Key.NORTH)
    return Point(cell.x + east * CELL_PX, cell.y + south * CELL_PX)


def can_enter(world: SystemWorld, cell: Point) -> bool:
    """Tell whether a player may step on a cell. Only its top piece decides."""
    stopped, top_depth = False, -1
    for entity in world.at_point(cell.x, cell.y):
        if world.has(entity, Piece):
            piece = world.get(entity, Piece)
            if piece.depth > top_depth:
                stopped, top_depth = piece.stops_player, piece.depth
    return not stopped


def is_among(world: SystemWorld, piece: int, kinds: Kinds) -> bool:
    return piece != NO_ENTITY and kinds.value >> int(world.get(piece, Piece).kind) & 1 != 0


def highest(world: SystemWorld, cell: Point, kinds: Kinds, below: int) -> int:
    """Return the cell's highest piece of these kinds that is below a depth, or NO_ENTITY."""
    found, found_depth = NO_ENTITY, -1
    # Not `at_point`: every action calls this, and each would take a second longer to compile.
    for entity in world.query(Piece, Collider):
        box, piece = world.bounds(entity), world.get(entity, Piece)
        here = 0 <= cell.x - box.x < box.width and 0 <= cell.y - box.y < box.height
        if here and found_depth < piece.depth < below and kinds.value >> int(piece.kind) & 1:
            found, found_depth = entity, piece.depth
    return found


def top(world: SystemWorld, cell: Point) -> int:
    return highest(world, cell, Kinds.ANY, ABOVE_ALL)


def put(world: SystemWorld, piece: int, cell: Point) -> None:
    """Lay a piece on top of a cell's stack."""
    under, own = top(world, cell), world.get(piece, Piece)
    depth = 0 if under == NO_ENTITY else world.get(under, Piece).depth + 1
    world.set(piece, Piece(own.kind, depth, own.stops_player))
    world.set(piece, Position(cell.x, cell.y))
    world.set(piece, Collider(CELL_PX, CELL_PX))


def lift(world: SystemWorld, piece: int) -> None:
    """Take a piece off the map at once; a despawn alone would last until the tick ends."""
    world.remove(piece, Collider)
    world.remove(piece, Position)


# What the interact key does to each kind of piece. An action that fails changes nothing.


def act_on(world: SystemWorld, player: int, piece: int, cell: Point) -> bool:
    """Have a player use a piece of a cell, and tell whether that did anything."""
    kind, who = world.get(piece, Piece).kind, world.get(player, Player)
    shift = world.get(player, Link).shift
    gloved = who.holding != NO_ENTITY and world.get(who.holding, Piece).kind == Kind.GLOVE
    if is_among(world, piece, Kinds.ITEMS):
        return _pick_up(world, player, piece, cell)
    if kind == Kind.SHARED_TEST_BLOCK or (gloved and is_among(world, piece, Kinds.BLOCKS)):
        return _push_and_fire(world, piece, cell, who.facing, shift)
    if kind == Kind.DOOR_TRIGGER:
        return gloved and _toggle(world, _twin(world, cell, shift, Kinds.DOORS))
    if kind == Kind.PORTAL:
        return _send(world, player, cell, shift)
    return kind == Kind.GOAL and _finish(world, player, cell, shift)


def _twin(world: SystemWorld, cell: Point, shift: int, kinds: Kinds) -> int:
    """Return the piece at the same cell of the other grid, unless a player stands on it."""
    there = Point(cell.x + shift, cell.y)
    if shift == 0 or is_among(world, top(world, there), Kinds.PLAYERS):
        return NO_ENTITY
    return highest(world, there, kinds, ABOVE_ALL)


def _hold(world: SystemWorld, player: int, item: int) -> None:
    who = world.get(player, Player)
    world.set(player, Player(who.role, who.facing, item))


def _pick_up(world: SystemWorld, player: int, item: int, cell: Point) -> bool:
    held = world.get(player, Player).holding
    lift(world, item)
    if held != NO_ENTITY:
        put(world, held, cell)
    _hold(world, player, item)
    return True


def _send(world: SystemWorld, player: int, cell: Point, shift: int) -> bool:
    held = world.get(player, Player).holding
    if held == NO_ENTITY or _twin(world, cell, shift, Kinds.PORTALS) == NO_ENTITY:
        return False
    put(world, held, Point(cell.x + shift, cell.y))
    _hold(world, player, NO_ENTITY)
    return True


def _toggle(world: SystemWorld, door: int) -> bool:
    if door == NO_ENTITY:
        return False
    old = world.get(door, Piece)
    world.set(door, Piece(old.kind, old.depth, not old.stops_player))
    return True


def _finish(world: SystemWorld, player: int, cell: Point, shift: int) -> bool:
    if shift != 0:
        there, partner = Point(cell.x + shift, cell.y), world.get(player, Link).partner
        if partner == NO_ENTITY or highest(world, there, Kinds.GOALS, ABOVE_ALL) == NO_ENTITY:
            return False
        place = world.get(partner, Position)
        if abs(place.x - there.x) > CELL_PX or abs(place.y - there.y) > CELL_PX:
            return False
    world.finish(Outcome.WON)
    return True


def _push_and_fire(world: SystemWorld, block: int, cell: Point, direction: Key, shift: int) -> bool:
    twin = _twin(world, cell, shift, Kinds.BLOCKS)
    if not _push(world, block, cell, direction, shift):
        return False
    if world.get(block, Piece).kind != Kind.BLOCK:
        _fire(world, block, direction, shift)
        _fire(world, twin, direction, -shift)
    return True


def _push(world: SystemWorld, block: int, cell: Point, direction: Key, shift: int) -> bool:
    target = ahead(cell, direction)
    if not _takes_block(world, target):
        return False
    if shift != 0 and world.get(block, Piece).kind != Kind.BLOCK:
        twin, twin_target = (
            _twin(world, cell, shift, Kinds.BLOCKS),
            Point(target.x + shift, target.y),
        )
        if twin == NO_ENTITY or not _takes_block(world, twin_target):
            return False
        _slide(world, twin, twin_target)
    _slide(world, block, target)
    return True


def _takes_block(world: SystemWorld, cell: Point) -> bool:
    piece = top(world, cell)
    return piece == NO_ENTITY or is_among(world, piece, Kinds.OPEN_TO_BLOCKS)


def _slide(world: SystemWorld, block: int, cell: Point) -> None:
    under = top(world, cell)
    if (
        is_among(world, under, Kinds.HOLES)
        and world.get(block, Piece).kind != Kind.SHARED_TEST_BLOCK
    ):
        for piece in (under, block):
            lift(world, piece)
            world.despawn(piece)
    else:
        put(world, block, cell)


def _fire(world: SystemWorld, block: int, direction: Key, shift: int) -> None:
    """Act on a test block's wired cell. No player does this, so no glove is needed."""
    if world.has(block, Wire):
        wire = world.get(block, Wire)
        cell = Point(wire.x, wire.y)
        piece = top(world, cell)
        if is_among(world, piece, Kinds.DOORS):
            _toggle(world, piece)
        elif is_among(world, piece, Kinds.BLOCKS):
            _push(world, piece, cell, direction, shift)


# The systems. In a tick each player presses one key, which turns, steps or interacts.

_KEYS = (Key.NORTH, Key.EAST, Key.SOUTH, Key.WEST, Key.INTERACT)


@ecs.on_act(Player, Input)
def obey_input(world: SystemWorld, player: int) -> None:
    key, who = world.get(player, Input).key, world.get(player, Player)
    if key == Key.NONE:
        return
    world.set(player, Input(Key.NONE))
    place = world.get(player, Position)
    cell = ahead(Point(place.x, place.y), who.facing)
    if key == Key.INTERACT:
        _interact(world, player, cell)
    elif key != who.facing:
        world.set(player, Player(who.role, key, who.holding))
    elif can_enter(world, cell):
        world.set(player, Position(cell.x, cell.y))


def _interact(world: SystemWorld, player: int, cell: Point) -> None:
    piece = top(world, cell)
    while piece != NO_ENTITY:
        if act_on(world, player, piece, cell):
            world.signal(player, piece)
            return
        piece = highest(world, cell, Kinds.ANY, world.get(piece, Piece).depth)


@ecs.on_act(Player, Input)
def press_at_random(world: SystemWorld, player: int) -> None:
    # Go straight on half of the time. Otherwise most presses would only turn the player.
    choice = world.randint(0, 2 * len(_KEYS) - 1)
    if choice < len(_KEYS):
        world.set(player, Input(_KEYS[choice]))
    else:
        world.set(player, Input(world.get(player, Player).facing))


# From a level's entities to pieces, players and fenced grids.

_KINDS = {kind.name.lower(): kind for kind in Kind}
_ROLES = {role.name.lower(): role for role in Role}
# Row and column 3, where the shared test block fires.
_WIRED_PX = 3 * CELL_PX


def components_of(entity: Entity) -> list[Component]:
    properties = entity.properties
    kind = _KINDS.get(entity.kind, Kind.SCENERY)
    stops_player = properties.get("stops_player", properties.get("solid", True))
    # A map's table of kinds may call ground anything, so it is recognised by its properties.
    is_ground = "index" in properties and "depth" not in properties
    if is_ground or entity.kind == "grid":
        return []
    if entity.x % CELL_PX or entity.y % CELL_PX:
        raise ValueError(f"x and y must be multiples of {CELL_PX}, the size of a cell")
    # Pieces never collide, since they move by whole cells; a collider is how they are found.
    body = Collider(CELL_PX, CELL_PX)
    if kind == Kind.PLAYER:
        return [body, Piece(kind, PLAYER_DEPTH, False), Player(Role.DETECTIVE), Input(), Link()]
    piece = Piece(kind, properties.get("depth", 0), stops_player)
    return [body, piece, Wire(0, 0)] if kind == Kind.SHARED_TEST_BLOCK else [body, piece]


def set_up(world: World, level: Level) -> None:
    grids = _grids(level)
    players = {role: _inside(world, grid, Player) for role, grid in grids.items()}
    for role, grid in grids.items():
        other = Role(1 - role)
        shift = grids.get(other, grid).x - grid.x
        partner = next(iter(players.get(other, ())), NO_ENTITY)
        world.set_many(players[role], Player(role), Link(shift, partner))
        _wire(world, grid)
        _fence(world, grid)


def _grids(level: Level) -> dict[Role, Bounds]:
    grids = {}
    for entity in level.entities:
        if entity.kind == "grid":
            role = _ROLES.get(str(entity.properties.get("role")))
            if role is None or role in grids or entity.shape is None:
                message = "a grid needs a shape and a role of its own"
                raise LevelError(entity.location, message, "the roles are detective and ghost")
            grids[role] = Bounds(entity.x, entity.y, entity.shape.width, entity.shape.height)
    return grids or {Role.DETECTIVE: Bounds(0, 0, level.width, level.height)}


def _inside(world: World, grid: Bounds, component: type[Component]) -> list[int]:
    return [
        entity
        for entity in world.query(component).tolist()
        if 0 <= world.get(entity, Position).x - grid.x < grid.width
    ]


def _wire(world: World, grid: Bounds) -> None:
    for block in _inside(world, grid, Wire):
        if min(grid.width, grid.height) > _WIRED_PX:
            world.set(block, Wire(grid.x + _WIRED_PX, grid.y + _WIRED_PX))
        else:
            world.remove(block, Wire)


def _fence(world: World, grid: Bounds) -> None:
    """Wall in a grid, since one without empty cells has no barrier of its own."""
    wall = Piece(Kind.SCENERY, 0, True)
    for y in (grid.y - CELL_PX, grid.y + grid.height):
        world.spawn(wall, Position(grid.x, y), Collider(grid.width, CELL_PX))
    for x in (grid.x - CELL_PX, grid.x + grid.width):
        world.spawn(wall, Position(x, grid.y), Collider(CELL_PX, grid.height))
