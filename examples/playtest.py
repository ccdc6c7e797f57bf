"""Automated playtesting: can a layered level be solved, and with which keys?

    python examples/playtest.py [LEVEL] [--limit STATES]

`ecs.solve` does the search. Its win is a row of the task's actions, which this turns into keys.
"""

import argparse
import sys
from itertools import groupby
from typing import NamedTuple

import ecs
import ecs.solve
import loaders
from ecs.games.layered import Input, Key, Link, Player

DIRECTIONS = (Key.NORTH, Key.EAST, Key.SOUTH, Key.WEST)
# The task has an action for each of these keys of the first player, and then of its partner.
KEYS = (*DIRECTIONS, Key.INTERACT)
LIMIT = 50_000


class Verdict(NamedTuple):
    answer: str  # "solved", "cannot be solved" or "gave up".
    moves: list  # (Role, Key) for each tick.
    states: int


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
    if not (first := world.first(Player)):
        return Verdict("cannot be solved", [], 1)
    found = ecs.solve.solve(world.level, seconds=None, max_states=max(limit, 1))
    players = first, world.get(first, Link).partner
    presses = (divmod(action, len(KEYS)) for action in found.actions.tolist())
    moves = [(world.get(players[side], Player).role, KEYS[key]) for side, key in presses]
    answer = "solved" if found.won else "cannot be solved" if found.impossible else "gave up"
    return Verdict(answer, moves, found.states)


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
