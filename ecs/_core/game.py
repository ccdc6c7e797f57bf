"""Games: what one is, how it is found by name, and how it turns a level into a world."""

import collections
import contextlib
import dataclasses
import functools
import importlib.metadata
import operator
import pkgutil
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

import loaders
from ecs._core.bodies import body_of, reporting_at
from ecs._core.system import System
from ecs._core.system_world import SystemWorld
from ecs._core.task import Task
from ecs._core.world import World
from ecs._data.component import Component, Member, Resource, plain_fields
from ecs._tick.builtins import Collider, Velocity
from ecs._tick.storage import check_writes
from loaders import Entity, Level, LevelError
from loaders._collection import collector_paused


@dataclasses.dataclass(frozen=True, kw_only=True)
class Game:
    """How a level's entities become components, and the systems that then run.

    `components(entity)` gives what an entity has besides its body, or instead of parts of it.
    `setup(world, level, **settings)` runs once, after the entities are spawned.
    `settings` names the integers that a caller may choose, each with its default.
    `parameters` is a resource whose plain fields are settings too. They are stored in the world
    after `setup`, so that `start` and systems can read them, and a batch can vary them freely.
    `start(world)` runs next, and does what depends on the seed. A batch compiles it.
    `autopilot` stands in for the player; its systems run before the others.
    `former_autopilot` is the one that it replaced, by which older replays are still played.
    `task` is what an agent does and sees in a batch.
    `theme` is how it looks: a subclass of `ecs.render.Theme`, or its path as "module:Class", which
    is imported only when a picture is drawn.
    `controls` lists `ecs.play.ControlScheme`s, of which the first that fits a world is used.
    """

    components: Callable[[Entity], Sequence[Component]] | None = None
    setup: Callable[..., None] | None = None
    settings: Mapping[str, int] = dataclasses.field(default_factory=dict, hash=False)
    parameters: type[Resource] | None = None
    start: Callable[[SystemWorld], None] | None = None
    systems: Sequence[System] = ()
    autopilot: Sequence[System] = ()
    former_autopilot: Sequence[System] = ()
    task: Task | None = None
    theme: type | str | None = None
    controls: Sequence[Any] = ()

    def __post_init__(self) -> None:
        if self.parameters is not None:
            fields = plain_fields("parameters", self.parameters)
            defaults = {name: member.toggled for name, member in fields.items()}
            object.__setattr__(self, "settings", defaults | dict(self.settings))


_ENTRY_POINTS = "centitick.games"

# The shipped games are given by import path, so that the core imports none of them.
_registered: dict[str, Game | str] = {
    "breakout": "ecs.games.breakout:GAME",
    "forage": "ecs.games.forage:GAME",
    "layered": "ecs.games.layered:GAME",
    "platformer": "ecs.games.tiled:PLATFORMER",
    "sandbox": Game(),
    "scroller": "ecs.games.scroller:GAME",
    "tag": "ecs.games.tag:GAME",
    "tanks": "ecs.games.tanks:GAME",
    "topdown": "ecs.games.tiled:TOPDOWN",
    "trail": "ecs.games.trail:GAME",
}
SHIPPED_GAMES = frozenset(_registered)
# Every game that a caller has chosen, by its id, since a game with lists in it has no hash.
_chosen: weakref.WeakValueDictionary[int, Game] = weakref.WeakValueDictionary()
# The game of each loaded world, by the setting that the world shares with its clones. It is kept
# outside the world because a world can be pickled, and a game that holds a lambda cannot.
_game_by_setting: weakref.WeakKeyDictionary[object, Game | None] = weakref.WeakKeyDictionary()


def register_game(name: str, game: Game) -> None:
    """Let levels, `ecs.load` and `--game` name a game. A name is registered only once."""
    if not isinstance(game, Game):
        raise TypeError(f"{game!r} is not an ecs.Game")
    if _registered.setdefault(name, game) is not game:
        raise ValueError(f"a game named {name!r} is registered already")


def game_names() -> list[str]:
    """List the games that are shipped, registered or installed. This imports none of them."""
    return sorted({*_registered, *importlib.metadata.entry_points(group=_ENTRY_POINTS).names})


def named_game(name: str) -> Game | None:
    """Return the game of that name, or None. Raises `ImportError` if its package is broken.

    A name from a file is safe here, since only registered and installed games are imported.
    """
    if name in _registered:
        found = _registered[name]
        return _imported(found) if isinstance(found, str) else found
    try:
        return _installed_game(name)
    except LookupError:
        return None


def _imported(path: str) -> Game:
    game = pkgutil.resolve_name(path)
    if not isinstance(game, Game):
        raise TypeError(f"{path} is not an ecs.Game")
    return game


@functools.cache
def _installed_game(name: str) -> Game:
    entries = importlib.metadata.entry_points(group=_ENTRY_POINTS, name=name)
    if not entries:
        raise LookupError(name)
    packages = " and ".join(sorted(entry.dist.name for entry in entries if entry.dist))
    path, *others = {entry.value for entry in entries}
    if others:
        remedy = "uninstall one, or choose with module:object"
        raise ImportError(f"the packages {packages} each have a game named {name!r}; {remedy}")
    try:
        return _imported(path)
    except (Exception, SystemExit) as error:  # Another's code may raise anything as it is imported.
        raise ImportError(
            f"the game {name!r} of the package {packages} cannot be loaded from {path}: "
            f"{type(error).__name__}: {error}"
        ) from error


def imported_games() -> Iterator[tuple[str, Game]]:
    """Yield the name and the game of each whose module is imported already, and is not broken.

    No world can hold the systems or the components of any other.
    """
    entries = importlib.metadata.entry_points(group=_ENTRY_POINTS)
    installed = {entry.name: entry.value for entry in entries if entry.name not in _registered}
    for name, found in {**_registered, **installed}.items():
        if isinstance(found, Game) or found.partition(":")[0].strip() in sys.modules:
            with contextlib.suppress(ImportError):
                if game := named_game(name):
                    yield name, game


def name_of_game(game: Game) -> str | None:
    """Return the name by which another process finds this very game, if it has one."""
    return next((name for name, known in imported_games() if known is game), None)


def find_game(game: Game | str) -> Game:
    """Return the game that a caller means by a name or by `module:object`."""
    if isinstance(game, str):
        found = _imported(game) if ":" in game and game not in _registered else named_game(game)
        if found is None:
            choices = ", ".join(game_names())
            raise ValueError(f"no game is named {game!r}; use module:object or one of: {choices}")
        game = found
    if not isinstance(game, Game):
        raise TypeError(f"a game is an ecs.Game or the name of one, not {game!r:.60}")
    _chosen[id(game)] = game
    return game


def _required_game(level: Level) -> Game:
    if game := named_game(level.game):
        return game
    choices = ", ".join(game_names())
    remedy = f"name one of: {choices}; or choose your own rules with --game or game="
    raise LevelError(level.location, f"no game is registered as {level.game[:60]!r}", remedy)


def levels_game(level: Level | None) -> Game | None:
    """Return the game that a level names, if there is such a game and it can be loaded."""
    try:
        return named_game(level.game) if level else None
    except ImportError:
        return None


def game_of(world: World) -> Game | None:
    """Return the game that a world was loaded with.

    A world from a pickle or a replay has only its systems to show for it, so it is given a game
    that has those: the level's own, if that fits.
    """
    if world.level is None:
        return None
    if world._setting not in _game_by_setting:
        games = levels_game(world.level), *_chosen.values(), *dict(imported_games()).values()
        fitting = (game for game in games if game and _runs_systems_of(world, game))
        _game_by_setting[world._setting] = next(fitting, None)
    return _game_by_setting[world._setting]


def _runs_systems_of(world: World, game: Game) -> bool:
    systems = world._runner.systems
    return bool(systems) and systems in lists_of_systems(game)


def lists_of_systems(game: Game) -> list[tuple[System, ...]]:
    """Return those that a world of a game may run: with either autopilot, and with none."""
    return [(*each, *game.systems) for each in (game.autopilot, game.former_autopilot, ())]


def is_on_autopilot(world: World) -> bool:
    """Tell whether a world runs its game's autopilot."""
    game = game_of(world)
    autopilots = (*game.autopilot, *game.former_autopilot) if game else ()
    return any(each in world._runner.systems for each in autopilots)


def parameters_of(rules: Game) -> dict[str, Member]:
    return plain_fields("parameters", rules.parameters) if rules.parameters else {}


def check_setting_names(rules: Game, settings: Mapping[str, object]) -> None:
    for name in settings.keys() - rules.settings.keys():
        known = ", ".join(rules.settings) or "none"
        raise ValueError(f"the game has no setting {name!r}; its settings are: {known}")


def _settings_for(rules: Game, settings: Mapping[str, int]) -> dict[str, int]:
    check_setting_names(rules, settings)
    return {name: operator.index(value) for name, value in {**rules.settings, **settings}.items()}


def _components_of(entity: Entity, rules: Game, world: World) -> list[Component]:
    try:
        components = body_of(entity, world._store.geometry)
        own = list(rules.components(entity)) if rules.components else []
        components += own
        for component in components:
            if not isinstance(component, Component) or np.ndarray in map(type, component):
                raise TypeError(f"{component!r} is not a component with one number in each field")
        # Only these two can be refused, and a level's own collider only for having a velocity.
        if Velocity in map(type, components) or Collider in map(type, own):
            check_writes(components, world._state, 0)
    except Exception:
        # Entering this for every entity would slow a large level down.
        with reporting_at(entity.location, entity.kind, ValueError, TypeError):
            raise
    return components


def _spawn_all(world: World, entities: list[list[Component]]) -> None:
    """Write each class of component in one call, which is many times quicker than one by one."""
    holders: dict[type[Component], dict[int, Component]] = collections.defaultdict(dict)
    for index, components in enumerate(entities):
        for component in components:
            holders[type(component)][index] = component
    handles = world.spawn_many(count=len(entities))
    for kind, values in holders.items():
        world.set_many(handles[list(values)], kind._make(zip(*values.values(), strict=True)))


def level_and_game(
    source: str | PathLike[str] | Level, game: Game | str | None, options: dict[str, Any]
) -> tuple[Level, Game]:
    """Read a level unless it is read already, and find the game to play it with."""
    if isinstance(source, World):
        raise TypeError("expected a path, a bundled name or a Level, not a World; pass world.level")
    if isinstance(source, Level) and options:
        raise TypeError(f"a Level is read already, so it takes no {', '.join(options)}")
    level = source if isinstance(source, Level) else loaders.load(source, **options)
    return level, _required_game(level) if game is None else find_game(game)


def levels_and_game(
    sources: Any, game: Game | str | None, options: dict[str, Any]
) -> tuple[list[Level], Game]:
    """Do the same for one level or a list of them, which must all be for one game."""
    listed = sources if isinstance(sources, list | tuple) else [sources]
    if not listed:
        raise ValueError("the list of levels is empty")
    levels, games = zip(*(level_and_game(each, game, options) for each in listed), strict=True)
    for level, rules in zip(levels, games, strict=True):
        if rules is not games[0]:
            raise ValueError(
                f"the levels must be for one game, but {levels[0].location.file} is for "
                f"{levels[0].game} and {level.location.file} for {level.game}; choose with game="
            )
    return list(levels), games[0]


@collector_paused()
def set_up(
    level: Level, rules: Game, seed: int, autopilot: bool, settings: Mapping[str, int] | None
) -> World:
    """Return the world as it is before the game's `start`."""
    chosen = _settings_for(rules, settings or {})
    stored = {name: chosen.pop(name) for name in parameters_of(rules)}
    systems = [*(rules.autopilot if autopilot else ()), *rules.systems]
    with reporting_at(level.location, "level", ValueError):
        world = World(level.width, level.height, seed=seed, tick_ms=level.tick_ms, systems=systems)
    world._adopt(level)
    _game_by_setting[world._setting] = rules
    _spawn_all(world, [_components_of(entity, rules, world) for entity in world._setting.origins])
    if rules.setup:
        with reporting_at(level.location, "level", ValueError, TypeError):
            rules.setup(world, level, **chosen)
    for name, value in stored.items():
        assert rules.parameters
        setattr(world.resource(rules.parameters), name, value)
    world._store.index_statics()
    return world


def loaded_anew(world: World) -> World:
    """Return a world of the same level and game, as it is before the game's `start`."""
    assert world.level
    return set_up(world.level, game_of(world) or levels_game(world.level) or Game(), 0, False, None)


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
