"""Games: the rules that give a level its meaning."""

import dataclasses
import itertools
import pkgutil
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

import loaders
from ecs._component import Component
from ecs._properties import body_of, reporting_at
from ecs._system import System
from ecs._world import World
from loaders import Entity, Level, LevelError


@dataclasses.dataclass(frozen=True, kw_only=True)
class Game:
    """How a level's entities become components, and the systems that then run.

    `components(entity)` gives what an entity has besides its body, or instead of parts of it.
    `setup(world, level)` runs once, after the entities are spawned.
    `autopilot` stands in for the player; its systems run before the others.
    """

    components: Callable[[Entity], Sequence[Component]] | None = None
    setup: Callable[[World, Level], None] | None = None
    systems: Sequence[System] = ()
    autopilot: Sequence[System] = ()


_SHORTEST_RUN = 8

# By import path until first used, so that the core imports no game.
_registered: dict[str, Game | str] = {
    "breakout": "ecs.games.breakout:GAME",
    "layered": "ecs.games.layered:GAME",
    "sandbox": Game(),
    "scroller": "ecs.games.scroller:GAME",
}


def register_game(name: str, game: Game) -> None:
    """Let levels, `ecs.load` and `--game` name a game. A name is registered only once."""
    if not isinstance(game, Game):
        raise TypeError(f"{game!r} is not an ecs.Game")
    if _registered.setdefault(name, game) is not game:
        raise ValueError(f"a game named {name!r} is registered already")


def _imported(path: str) -> Game:
    game = pkgutil.resolve_name(path)
    if not isinstance(game, Game):
        raise TypeError(f"{path} is not an ecs.Game")
    return game


def _choices() -> str:
    return ", ".join(sorted(_registered))


def find_game(game: Game | str) -> Game:
    """Return the game that a caller means by a registered name or by `module:object`."""
    found = _registered.get(game, game) if isinstance(game, str) else game
    if not isinstance(found, str):
        return found
    if ":" not in found:
        raise ValueError(f"no game is named {found!r}; use module:object or one of: {_choices()}")
    return _imported(found)


def _game_of(level: Level) -> Game:
    # A file may come from anyone, so it never chooses what is imported.
    if level.game not in _registered:
        remedy = f"name one of: {_choices()}; or choose your own rules with --game or game="
        raise LevelError(level.location, f"no game is registered as {level.game[:60]!r}", remedy)
    return find_game(level.game)


def _components_of(entity: Entity, rules: Game) -> list[Component]:
    with reporting_at(entity.location, entity.kind, ValueError, TypeError):
        components = [*body_of(entity), *(rules.components(entity) if rules.components else ())]
        for component in components:
            if not isinstance(component, Component) or not all(map(_is_number, component)):
                raise TypeError(f"{component!r} is not a component with one number in each field")
    return components


def _is_number(value: object) -> bool:
    return isinstance(value, int)


def _spawn_all(world: World, entities: list[list[Component]]) -> None:
    """Spawn in order, but each run of alike entities in one call, which is many times quicker."""
    world._store.reserve(len(entities))
    for kinds, alike in itertools.groupby(entities, key=lambda entity: list(map(type, entity))):
        run = list(alike)
        if len(run) < _SHORTEST_RUN:
            for components in run:
                world.spawn(*components)
        else:
            columns = zip(kinds, zip(*run, strict=True), strict=True)
            world.spawn_many(*(kind._make(zip(*values, strict=True)) for kind, values in columns))


def load(
    source: str | PathLike[str] | Level,
    *,
    seed: int = 0,
    game: Game | str | None = None,
    autopilot: bool = True,
    **options: Any,
) -> World:
    """Build a world from a level, a path or a bundled level's name, ready to run.

    `game` replaces the level's own. `options` go to `loaders.load`.
    """
    if isinstance(source, Level) and options:
        raise TypeError(f"a Level is read already, so it takes no {', '.join(options)}")
    level = source if isinstance(source, Level) else loaders.load(source, **options)
    rules = _game_of(level) if game is None else find_game(game)
    systems = [*(rules.autopilot if autopilot else ()), *rules.systems]
    with reporting_at(level.location, "level", ValueError):
        world = World(level.width, level.height, seed=seed, tick_ms=level.tick_ms, systems=systems)
    world._level = level
    world._origins = tuple(each for entity in level.entities for each in (entity, *entity.parts))
    _spawn_all(world, [_components_of(entity, rules) for entity in world._origins])
    if rules.setup:
        rules.setup(world, level)
    return world
