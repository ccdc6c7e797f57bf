"""Automated playtesting: can a layered level be solved, and with which keys?

    python examples/playtest.py [LEVEL] [--limit STATES]

Walking changes nothing, so the search steps from one interaction to the next, breadth first. A
state is where the pieces are and where each player can walk to. The game plays every interaction,
from a snapshot, and says which cells can be entered.
"""

import argparse
import sys
from collections import deque
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

import ecs
import loaders
from ecs import Outcome, Point, Position
from ecs.games.layered import Input, Key, Kind, Link, Piece, Player, ahead, can_enter
from loaders.layered import CELL_PX

DIRECTIONS = (Key.NORTH, Key.EAST, Key.SOUTH, Key.WEST)
INERT = (Kind.SCENERY, Kind.PLAYER, Kind.HOLE, Kind.DOOR)
LIMIT = 50_000


class Verdict(NamedTuple):
    answer: str  # "solved", "cannot be solved" or "gave up".
    moves: list  # (Role, Key) for each tick.
    states: int


class Interaction(NamedTuple):
    player: int
    facing: Key
    places: dict  # Where each player stands for it.


class Floor(dict):
    """Tells for a cell whether it can be entered, asking the game only once."""

    def __init__(self, world, known=()):
        super().__init__(known)
        self.world = world

    def __missing__(self, cell):
        self[cell] = can_enter(self.world, cell)
        return self[cell]


class Neighbours(dict):
    """The four cells around a cell, each with the direction to it."""

    def __missing__(self, cell):
        self[cell] = [(direction, ahead(cell, direction)) for direction in DIRECTIONS]
        return self[cell]


NEIGHBOURS = Neighbours()


def flood(start, is_open):
    """Map each cell that can be walked to, nearest first, to the cell and direction before it."""
    came_from, cells = {start: None}, [start]
    for cell in cells:
        for direction, neighbour in NEIGHBOURS[cell]:
            if neighbour not in came_from and is_open(neighbour):
                came_from[neighbour] = cell, direction
                cells.append(neighbour)
    return came_from


class Search:
    def __init__(self, world):
        self.world = world
        self.players = world.query(Player).tolist()
        self.links = {player: world.get(player, Link) for player in self.players}
        pieces = world.query(Piece)
        self.changing = pieces[world.get_many(pieces, Piece).kind != Kind.SCENERY]
        self.changing = np.setdiff1d(self.changing, self.players)

    def run(self, limit):
        """Return the answer, the interactions that win, and the number of states seen."""
        world = self.world
        layout, floor = self.layout(), Floor(world)
        seen = {self.key(layout, floor)}
        # Siblings share their parent's snapshot, which takes far less memory than one each.
        frontier = deque([(world.snapshot(), layout, floor, ())])
        while frontier:
            snapshot, layout, floor, plan = frontier.popleft()
            world.restore(snapshot)
            if plan:
                self.attempt(plan[-1])
                snapshot, (layout, floor) = world.snapshot(), self.survey(layout, floor)
            for interaction in list(self.interactions(layout, floor)):
                world.restore(snapshot)
                if not self.attempt(interaction):
                    continue
                if world.outcome == Outcome.WON:
                    return "solved", (*plan, interaction), len(seen)
                key = self.key(*self.survey(layout, floor))
                if key not in seen:
                    if len(seen) >= limit:
                        return "gave up", (), len(seen)
                    seen.add(key)
                    frontier.append((snapshot, layout, floor, (*plan, interaction)))
        return "cannot be solved", (), len(seen)

    def attempt(self, interaction):
        """Skip the walk, play the interaction, and tell whether it did anything."""
        world, player = self.world, interaction.player
        for walker, cell in interaction.places.items():
            world.set(walker, Position(*cell))
        who = world.get(player, Player)
        world.set(player, Player(who.role, interaction.facing, who.holding), Input(Key.INTERACT))
        world.run(1, keep_events=True)
        return bool(world.events())

    def layout(self):
        """Return (x, y, kind, depth, stops_player) for each piece on the map that can change."""
        placed = np.intersect1d(self.world.query(Position), self.changing, assume_unique=True)
        columns = (*self.world.get_many(placed, Position), *self.world.get_many(placed, Piece))
        return frozenset(zip(*(column.tolist() for column in columns), strict=True))

    def survey(self, old_layout, old_floor):
        """Return the layout now, and a floor that has forgotten the cells that changed."""
        layout, floor = self.layout(), Floor(self.world, old_floor)
        for x, y, *_ in layout ^ old_layout:
            floor.pop((x, y), None)
        return layout, floor

    def region(self, player, floor):
        return flood(Point(*self.world.get(player, Position)), floor.__getitem__)

    def key(self, layout, floor):
        """Name the state. A digest would not do: it also covers the tick and the exact places."""
        facts = [np.array(sorted(layout), np.int32).tobytes()]
        for player in self.players:
            held, region = self.world.get(player, Player).holding, self.region(player, floor)
            facts += [held and self.world.get(held, Piece).kind, min(region), len(region)]
        return tuple(facts)

    def interactions(self, layout, floor):
        """Yield every way to face a piece that could have an outcome of its own."""
        kinds = {}
        for x, y, kind, *_ in layout:
            if kind not in INERT:
                kinds.setdefault((x, y), set()).add(kind)
        regions = {player: self.region(player, floor) for player in self.players}
        for player, (shift, partner) in self.links.items():
            for cell in regions[player]:
                for facing, target in NEIGHBOURS[cell]:
                    if target not in kinds:
                        continue
                    if partner == ecs.NO_ENTITY:
                        yield Interaction(player, facing, {player: cell})
                        continue
                    touched = cells_touched(
                        Point(target.x + shift, target.y), facing, kinds[target]
                    )
                    for place in distinct_places(regions[partner], touched):
                        yield Interaction(player, facing, {partner: place, player: cell})


def cells_touched(cell, facing, kinds):
    """Return the other grid's cells that using these kinds may read or change; None for any."""
    if Kind.SHARED_TEST_BLOCK in kinds:
        return None
    if Kind.GOAL in kinds:
        offsets = product((-CELL_PX, 0, CELL_PX), repeat=2)
        return {Point(cell.x + east, cell.y + south) for east, south in offsets}
    if kinds <= {Kind.GLOVE, Kind.TEST_ITEM, Kind.BLOCK}:
        return set()
    return {cell, ahead(cell, facing)}


def distinct_places(region, touched):
    """Yield where the partner might wait: on each touched cell, or in each part they leave."""
    left = set(region).difference(region if touched is None else touched)
    if len(left) == len(region):
        yield next(iter(region))
        return
    for cell in region:
        if touched is None or cell in touched:
            yield cell
        elif cell in left:
            yield cell
            left.difference_update(flood(cell, left.__contains__))


def keys_for(world, plan):
    """Play a plan key by key, and return the keys."""
    moves = []

    def press(player, key):
        moves.append((world.get(player, Player).role, key))
        play(world, moves[-1:])

    def face(player, direction):
        if world.get(player, Player).facing != direction:
            press(player, direction)

    for interaction in plan:
        for player, cell in interaction.places.items():
            for direction in route(world, player, cell):
                face(player, direction)
                press(player, direction)
        face(interaction.player, interaction.facing)
        press(interaction.player, Key.INTERACT)
    return moves


def route(world, player, cell):
    came_from = flood(Point(*world.get(player, Position)), Floor(world).__getitem__)
    directions = []
    while came_from[cell]:
        cell, direction = came_from[cell]
        directions.append(direction)
    return reversed(directions)


def play(world, moves):
    """Press each key in a tick of its own, and return the outcome."""
    players = {world.get(player, Player).role: player for player in world.query(Player)}
    for role, key in moves:
        world.set(players[role], Input(key))
        world.run(1)
    return world.outcome


def solve(level, limit=LIMIT):
    """Search a Level, or the one that a path or name stands for, through at most `limit` states."""
    world = ecs.load(level, autopilot=False)
    if world.level.game != "layered":
        raise loaders.LevelError(world.level.location, "not a layered level", "try cellar")
    answer, plan, states = Search(world.clone()).run(limit)
    moves = keys_for(world, plan)
    if plan and world.outcome != Outcome.WON:
        raise RuntimeError("the search found a plan whose keys do not win")
    return Verdict(answer, moves, states)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("level", nargs="?", default="cellar", help="a folder, map or Level JSON")
    parser.add_argument("--limit", type=int, default=LIMIT, help="give up after this many states")
    arguments = parser.parse_args()
    try:
        level = loaders.load(arguments.level)
        for warning in level.warnings:
            print(warning, file=sys.stderr)
        verdict = solve(level, arguments.limit)
    except loaders.LevelError as error:
        parser.exit(2, f"{error}\n")
    print(f"{arguments.level}: {verdict.answer} ({verdict.states:,} states searched)")
    for role, moves in groupby(verdict.moves, key=lambda move: move[0]):
        print(f"{role.name.lower()}:", *(key.name.lower() for _, key in moves))
    return {"solved": 0, "cannot be solved": 1, "gave up": 3}[verdict.answer]


if __name__ == "__main__":
    sys.exit(main())
