"""One agent plays both roles, a key at a time."""

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import NO_ENTITY, Point, SystemWorld
from ecs.games.layered._rules import Input, Key, Kind, Link, Piece, Player, ahead
from loaders.layered import CELL_PX

_DIRECTIONS = (Key.NORTH, Key.EAST, Key.SOUTH, Key.WEST)
_KEYS = (*_DIRECTIONS, Key.INTERACT)

# Where each part of a player's half of an observation starts.
_PLACE, _FACING, _HELD, _NEIGHBOURS, _PER_PLAYER = 0, 2, 4, 5, 13
_ANY_PIECE = 0, max(Kind) + 1
_PLAYER_BOUNDS = (0, 1), (0, 1), (-1, 1), (-1, 1), _ANY_PIECE, *4 * (_ANY_PIECE, (0, 1))


def _act(world: SystemWorld, first: int, action: int) -> None:
    player = first if action < len(_KEYS) else world.get(first, Link).partner
    if player != NO_ENTITY:
        world.set(player, Input(_KEYS[action % len(_KEYS)]))


def _number_of(world: SystemWorld, piece: int) -> int:
    return 0 if piece == NO_ENTITY else int(world.get(piece, Piece).kind) + 1


def _top(world: SystemWorld, cell: Point) -> int:
    found, found_depth = NO_ENTITY, -1
    for entity in world.at_point(cell.x, cell.y):
        if world.has(entity, Piece) and world.get(entity, Piece).depth > found_depth:
            found, found_depth = entity, world.get(entity, Piece).depth
    return found


def _observe_player(world: SystemWorld, player: int, out: NDArray[np.float32], first: int) -> None:
    (x, y, _, _), who = world.bounds(player), world.get(player, Player)
    cell = Point(x, y)
    faced = ahead(cell, who.facing)
    out[first + _PLACE], out[first + _PLACE + 1] = x / world.width, y / world.height
    out[first + _FACING] = (faced.x - x) // CELL_PX
    out[first + _FACING + 1] = (faced.y - y) // CELL_PX
    out[first + _HELD] = _number_of(world, who.holding)
    for index in range(len(_DIRECTIONS)):
        piece, item = _top(world, ahead(cell, _DIRECTIONS[index])), first + _NEIGHBOURS + 2 * index
        out[item] = _number_of(world, piece)
        out[item + 1] = piece != NO_ENTITY and world.get(piece, Piece).stops_player != 0


def _observe(world: SystemWorld, first: int, out: NDArray[np.float32]) -> None:
    partner = world.get(first, Link).partner
    for half in range(2):
        # A player who is alone fills both halves.
        _observe_player(world, partner if half and partner else first, out, half * _PER_PLAYER)


TASK = ecs.Task(
    player=Player,
    actions=2 * len(_KEYS),
    act=_act,
    size=2 * _PER_PLAYER,
    observe=_observe,
    observation_bounds=2 * _PLAYER_BOUNDS,
    won_reward=1,
    pixels=ecs.Pixels(colours={Player: "#ffffff", "label": None, "invisible_wall": None}, own=None),
)
