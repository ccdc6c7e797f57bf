"""Finding and moving the pieces of a cell. A cell is named by its upper-left pixel."""

from enum import IntEnum

from ecs import NO_ENTITY, Collider, Point, Position, SystemWorld
from ecs.games.layered._components import PLAYER_DEPTH, Key, Kind, Piece
from loaders.layered import CELL_PX

ABOVE_ALL = PLAYER_DEPTH + 1


class Kinds(IntEnum):
    """Sets of kinds, a bit for each. Given plain numbers, a helper would compile once for each."""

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
    """May a player step on the cell? Only its top piece decides."""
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
