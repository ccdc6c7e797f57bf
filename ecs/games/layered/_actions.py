"""What the interact key does to each kind of piece. An action that fails changes nothing."""

from ecs import NO_ENTITY, Outcome, Point, Position, SystemWorld
from ecs.games.layered._components import Key, Kind, Link, Piece, Player, Wire
from ecs.games.layered._stacks import ABOVE_ALL, Kinds, ahead, highest, is_among, lift, put, top
from loaders.layered import CELL_PX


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
