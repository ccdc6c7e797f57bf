"""One key a player and tick: turn, step or interact."""

import ecs
from ecs import NO_ENTITY, Point, Position, SystemWorld
from ecs.games.layered._actions import act_on
from ecs.games.layered._components import Input, Key, Piece, Player
from ecs.games.layered._stacks import Kinds, ahead, can_enter, highest, top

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
    # Half of the time straight on, or most presses would only turn the player.
    choice = world.randint(0, 2 * len(_KEYS) - 1)
    if choice < len(_KEYS):
        world.set(player, Input(_KEYS[choice]))
    else:
        world.set(player, Input(world.get(player, Player).facing))
