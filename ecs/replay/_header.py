"""What a replay says of its run, and how a game is found again without importing anything."""

import json
import operator
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ecs._game import Game, _registered, find_game
from ecs._limits import RULES_VERSION
from ecs._system import System
from ecs._world import World
from ecs.replay._errors import ReplayError, decoding
from ecs.replay._inputs import parse_json
from loaders import Level
from loaders.level_json import LevelDocument


class Header(NamedTuple):
    """None stands for what the recorder could not know."""

    rules: int
    game: str | None
    systems: list[str]
    autopilot: bool | None
    seed: int | None
    settings: dict[str, int] | None


def _names(systems: Iterable[System]) -> list[str]:
    return [system.function.__name__ for system in systems]


def _has_systems_of(world: World, game: Game) -> bool:
    return world._runner.systems in ((*game.autopilot, *game.systems), tuple(game.systems))


def _registered_name(world: World, game: Game | None) -> str | None:
    # The level's own first, which spares importing the other games.
    own = world.level and world.level.game
    for name in sorted(_registered, key=lambda name: name != own):
        if find_game(name) is game if game else _has_systems_of(world, find_game(name)):
            return name
    return None


def describe(
    world: World, game: Game | str | None, seed: int | None, settings: Mapping[str, int] | None
) -> Header:
    rules = None if game is None else find_game(game)
    if rules and not _has_systems_of(world, rules):
        raise ValueError("the world does not run the systems of the game that was named")
    name = _registered_name(world, rules)
    rules = find_game(name) if name else rules
    systems = world._runner.systems
    if settings is not None:
        chosen = {**(rules.settings if rules else {}), **settings}
        settings = {str(key): operator.index(value) for key, value in chosen.items()}
    return Header(
        RULES_VERSION,
        name,
        _names(systems),
        len(systems) > len(rules.systems) if rules else None,
        None if seed is None else operator.index(seed),
        settings,
    )


def encode_header(header: Header, level: Level | None) -> bytes:
    level_text = LevelDocument.from_level(level).to_text() if level else ""
    return f"{json.dumps(header._asdict())}\n{level_text}".encode()


def _is_well_formed(header: Header) -> bool:
    settings = {} if header.settings is None else header.settings
    return (
        isinstance(settings, dict)
        and all(type(number) is int for number in (header.rules, *settings.values()))
        and isinstance(header.game, str | None)
        and isinstance(header.systems, list)
        and all(isinstance(name, str) for name in header.systems)
        and isinstance(header.autopilot, bool | None)
        and isinstance(header.seed, int | None)
    )


def decode_header(block: bytes, path: Path) -> tuple[Header, Level | None]:
    first_line, _, level_text = block.partition(b"\n")
    with decoding(path, "the header"):
        fields = dict(parse_json(first_line))
        # First, because a newer file's new keys are not what is wrong with it.
        if (rules := fields.get("rules", 0)) > RULES_VERSION:
            cause = f"the replay has rules version {rules}, and this release has {RULES_VERSION}"
            raise ReplayError(f"{path}: {cause}; upgrade Centitick")
        header = Header(**fields)
        if not _is_well_formed(header):
            raise ValueError("a value has the wrong type")
    with decoding(path, "the level"):
        return header, LevelDocument(level_text.decode(), path).to_level() if level_text else None


def _named_game(header: Header, path: Path) -> Game:
    # A file may come from anyone, so it never chooses what is imported.
    if header.game in _registered:
        return find_game(header.game)
    what = "a game" if header.game is None else f"the game {header.game[:60]!r}"
    raise ReplayError(
        f"{path}: the replay is of {what} that is not registered, with the systems "
        f"{header.systems!r:.200}; a file never causes an import, so name the game again with "
        "--game module:object or game="
    )


def systems_for(header: Header, game: Game | str | None, path: Path) -> list[System]:
    rules = _named_game(header, path) if game is None else find_game(game)
    autopilot = header.autopilot
    if autopilot is None:
        autopilot = header.systems[: len(rules.autopilot)] == _names(rules.autopilot)
    return [*(rules.autopilot if autopilot else ()), *rules.systems]
