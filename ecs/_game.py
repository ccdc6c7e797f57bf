"""Games: the rules that give a level its meaning."""

import dataclasses
import itertools
import operator
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

import loaders
from ecs._bulk import check_shapes
from ecs._component import Component
from ecs._properties import body_of, reporting_at
from ecs._system import System
from ecs._system_world import SystemWorld
from ecs._task import Task
from ecs._world import World
from loaders import Entity, Level, LevelError


@dataclasses.dataclass(frozen=True, kw_only=True)
class Game:
    """How a level's entities become components, and the systems that then run.

    `components(entity)` gives what an entity has besides its body, or instead of parts of it.
    `setup(world, level, **settings)` runs once, after the entities are spawned.
    `settings` names the integers that a caller may choose, each with its default.
    `start(world)` runs next, and does what depends on the seed. A batch compiles it.
    `autopilot` stands in for the player; its systems run before the others.
    `task` is what an agent does and sees in a batch.
    """

    components: Callable[[Entity], Sequence[Component]] | None = None
    setup: Callable[..., None] | None = None
    settings: Mapping[str, int] = dataclasses.field(default_factory=dict, hash=False)
    start: Callable[[SystemWorld], None] | None = None
    systems: Sequence[System] = ()
    autopilot: Sequence[System] = ()
    task: Task | None = None


_SHORTEST_RUN = 8

# By import path until first used, so that the core imports no game.
_registered: dict[str, Game | str] = {
    "breakout": "ecs.games.breakout:GAME",
    "layered": "ecs.games.layered:GAME",
    "platformer": "ecs.games.tiled:PLATFORMER",
    "sandbox": Game(),
    "scroller": "ecs.games.scroller:GAME",
    "tanks": "ecs.games.tanks:GAME",
    "topdown": "ecs.games.tiled:TOPDOWN",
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


def _settings_for(rules: Game, settings: Mapping[str, int]) -> dict[str, int]:
    for name in settings.keys() - rules.settings.keys():
        known = ", ".join(rules.settings) or "none"
        raise ValueError(f"the game has no setting {name!r}; its settings are: {known}")
    return {name: operator.index(value) for name, value in {**rules.settings, **settings}.items()}


def _components_of(entity: Entity, rules: Game, world: World) -> list[Component]:
    with reporting_at(entity.location, entity.kind, ValueError, TypeError):
        body = body_of(entity, world._store.geometry)
        components = [*body, *(rules.components(entity) if rules.components else ())]
        for component in components:
            if not isinstance(component, Component) or not all(map(_is_number, component)):
                raise TypeError(f"{component!r} is not a component with one number in each field")
        check_shapes(world._state, 0, components)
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


def level_and_game(
    source: str | PathLike[str] | Level, game: Game | str | None, options: dict[str, Any]
) -> tuple[Level, Game]:
    if isinstance(source, Level) and options:
        raise TypeError(f"a Level is read already, so it takes no {', '.join(options)}")
    level = source if isinstance(source, Level) else loaders.load(source, **options)
    return level, _game_of(level) if game is None else find_game(game)


def set_up(
    level: Level, rules: Game, seed: int, autopilot: bool, settings: Mapping[str, int] | None
) -> World:
    """Return the world as it is before the game's `start`."""
    chosen = _settings_for(rules, settings or {})
    systems = [*(rules.autopilot if autopilot else ()), *rules.systems]
    with reporting_at(level.location, "level", ValueError):
        world = World(level.width, level.height, seed=seed, tick_ms=level.tick_ms, systems=systems)
    world._adopt(level)
    _spawn_all(world, [_components_of(entity, rules, world) for entity in world._setting.origins])
    if rules.setup:
        with reporting_at(level.location, "level", ValueError, TypeError):
            rules.setup(world, level, **chosen)
    return world


def load(
    source: str | PathLike[str] | Level,
    *,
    seed: int = 0,
    game: Game | str | None = None,
    autopilot: bool = True,
    settings: Mapping[str, int] | None = None,
    **options: Any,
) -> World:
    """Build a world from a level, a path or a bundled level's name, ready to run.

    `game` replaces the level's own, and `settings` override the game's defaults. `options` go to
    `loaders.load`.
    """
    level, rules = level_and_game(source, game, options)
    world = set_up(level, rules, seed, autopilot, settings)
    if rules.start:
        rules.start(world)
    return world
