"""All that decides a row besides its seed, as text that goes into the row."""

import hashlib
import re
from collections.abc import Mapping

from ecs._game import Game
from ecs._limits import RULES_VERSION
from ecs._world import World
from ecs.sweep._code import Code

PATTERN = re.compile(r"ticks=(?P<ticks>\d+) level=(?P<level>[0-9a-f]{12}) game=[0-9a-f]{12}")


def _hash(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]


def conditions_of(world: World, rules: Game, settings: Mapping[str, int], ticks: int) -> str:
    """Describe the runs of a level, given its world as set up with a fixed seed."""
    level = _hash(world._setting.fingerprint(), world.width, world.height, world.tick_ms)
    triggers = [
        (system._trigger, system._interval, [each._identity for each in system._required])
        for system in world._runner.systems
    ]
    functions = [rules.setup, rules.start, *(system.function for system in world._runner.systems)]
    code = [Code(function).facts for function in functions]
    chosen = sorted({**rules.settings, **settings}.items())
    # The digest stands for the setting up, whatever code and data that has used.
    game = _hash(RULES_VERSION, world.digest(), chosen, triggers, code)
    return f"ticks={ticks} level={level} game={game}"


def difference(theirs: str, ours: str, *, same_level: bool = True) -> str | None:
    """Word how `theirs` differ from `ours`. Between levels, only the ticks can be compared."""
    their_parts, our_parts = PATTERN.fullmatch(theirs), PATTERN.fullmatch(ours)
    assert their_parts
    assert our_parts
    if their_parts["ticks"] != our_parts["ticks"]:
        return f"a limit of {their_parts['ticks']} ticks, not {our_parts['ticks']}"
    if not same_level or theirs == ours:
        return None
    if their_parts["level"] != our_parts["level"]:
        return "other level contents or format options"
    return "another game, other settings, or another version of the game or of Python"
