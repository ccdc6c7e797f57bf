"""Where runs end and why, and where the player died or got no further on the way."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from ecs import Game, Outcome, Point, Position, World
from ecs._internals import INT64_MAX, find_game, within

# Such a word is safe in any table, and no spreadsheet takes it for a formula or a number.
CAUSE = re.compile("[a-z][a-z_]{0,39}")
TIMEOUT = "timeout"

_MOST_LOOKS = 1000


def place_of_player(world: World, game: Game) -> Point | None:
    body = game.task and world.first(game.task.player)
    return world.center(body) if body and world.has(body, Position) else None


def cause_of_ending(world: World, game: Game) -> str | None:
    if world.outcome == Outcome.RUNNING:
        return TIMEOUT
    explain = getattr(game, "cause_of_ending", None)
    cause = explain(world) if explain else None
    if cause is not None and not (isinstance(cause, str) and CAUSE.fullmatch(cause)):
        wanted = "None, or up to 40 small letters and underscores"
        raise ValueError(f"the game's cause_of_ending must give {wanted}, not {cause!r:.60}")
    return cause


class Setback(NamedTuple):
    """Where the player's middle was when it died, and of what; or a run's `dead_end`."""

    x: int
    y: int
    cause: str


def setbacks(
    world: World, game: Game | str, ticks: int, *, watch: Callable[[World], object] | None = None
) -> list[Setback]:
    """Run a world of that game for `ticks` or to its end, and return its deaths in order.

    A run that lasts that long, and has no death in its second half, ends in a dead end: the
    furthest place from the start that the player was seen at in that half. The player is looked at
    up to 1,000 times, and each time `watch(world)` is called.
    """
    rules = find_game(game)
    if not (rules.task and world.first(rules.task.player)):
        raise ValueError("there is no player to follow; the game's task names its component")
    list_deaths = getattr(rules, "deaths", None)
    stride = max(-(-within("ticks", ticks, 0, INT64_MAX) // _MOST_LOOKS), rules.task.ticks)
    found: list[Setback] = []
    late_places: list[Point] = []
    start = last_place = place_of_player(world, rules)
    done, died_late = 0, False
    while done < ticks and world.outcome == Outcome.RUNNING:
        done += world.run(min(stride, ticks - done), keep_events=bool(list_deaths))
        # A game may put its player in late, and take it out as it dies.
        last_place = place_of_player(world, rules) or last_place
        start = start or last_place
        deaths = [Setback(*each) for each in list_deaths(world)] if list_deaths else []
        found += deaths
        if last_place and 2 * done >= ticks:
            late_places.append(last_place)
            died_late |= bool(deaths)
        if watch:
            watch(world)
    if last_place and world.outcome == Outcome.LOST:
        found.append(Setback(*last_place, cause_of_ending(world, rules) or "lost"))
    elif start and world.outcome == Outcome.RUNNING and late_places and not died_late:
        found.append(
            Setback(*max(late_places, key=lambda each: math.dist(each, start)), "dead_end")
        )
    return found
