"""The keyboard as each tick sees it, and how keys become a game's input."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ecs import NO_ENTITY, Component, Game, World
from ecs._core.game import SHIPPED_GAMES, imported_games, levels_game

_MOST_WAITING = 8


@dataclass(frozen=True)
class Keys:
    """Keys by pygame's names, such as "a", "left", "space" and "return".

    `name in keys` tells whether one is held. `pressed` is one that has just gone down or repeated,
    or "": each press comes to exactly one tick, in order.
    """

    held: frozenset[str] = frozenset()
    pressed: str = ""

    def __contains__(self, name: str) -> bool:
        return name in self.held

    @property
    def x(self) -> int:
        """-1 for left or A, 1 for right or D, and 0 for neither or both."""
        return bool(self.held & {"right", "d"}) - bool(self.held & {"left", "a"})

    @property
    def y(self) -> int:
        """-1 for up or W, 1 for down or S, and 0 for neither or both."""
        return bool(self.held & {"down", "s"}) - bool(self.held & {"up", "w"})


class Keyboard:
    """Keeps presses until a tick takes them, so that a tap between two ticks is not lost."""

    def __init__(self) -> None:
        self.held: set[str] = set()
        self._waiting: deque[str] = deque(maxlen=_MOST_WAITING)

    def press(self, name: str) -> None:
        # Repeats must not pile up, or a player would walk on after letting go.
        if name not in self.held or not self._waiting:
            self._waiting.append(name)
        self.held.add(name)

    def release(self, name: str) -> None:
        self.held.discard(name)

    def forget_presses(self) -> None:
        self._waiting.clear()

    def take(self) -> Keys:
        pressed = self._waiting.popleft() if self._waiting else ""
        return Keys(frozenset(self.held | {pressed}) - {""}, pressed)


Handler = Callable[[World, int, Keys], None]
AnyHandler = TypeVar("AnyHandler", bound=Handler)


@dataclass(frozen=True)
class ControlScheme:
    """How keys steer a game. List one or more in `Game.controls`.

    `play` calls `handler(world, player, keys)` before each tick. The player is the first entity
    with the `components`. `help` is shown in the window, and with `follow` the camera stays with
    the player.
    """

    components: Sequence[type[Component]]
    handler: Handler
    help: str = ""
    follow: bool = False

    def __post_init__(self) -> None:
        _check_classes(self.components, "ControlScheme([Ship], fly)")


def _check_classes(components: object, example: str) -> None:
    listed = components if isinstance(components, Sequence) else ()
    if not listed or not all(
        isinstance(each, type) and issubclass(each, Component) for each in listed
    ):
        raise TypeError(f"name the player's component classes, as in {example}")


_registered: list[ControlScheme] = []


def controls(
    *components: type[Component], help: str = "", follow: bool = False
) -> Callable[[AnyHandler], AnyHandler]:
    """Register `function(world, player, keys)` as a `ControlScheme` for every game that it fits.

    These come before a game's own controls. Of several that fit a world, the latest counts.
    """
    _check_classes(components, "@controls(Ship)")

    def register(handler: AnyHandler) -> AnyHandler:
        _registered.append(ControlScheme(components, handler, help, follow))
        return handler

    return register


def scheme_for(world: World, game: Game | None) -> ControlScheme | None:
    """Return the first scheme that has a player in the world.

    A game that is built on a shipped game's components gets that game's controls.
    """
    shipped = (each for name, each in imported_games() if name in SHIPPED_GAMES)
    games = game, levels_game(world.level), *shipped
    schemes = [*reversed(_registered), *(one for each in games if each for one in each.controls)]
    for scheme in schemes:
        if not isinstance(scheme, ControlScheme):
            raise TypeError(f"a game's controls are ecs.play.ControlSchemes, not {scheme!r:.60}")
        if world.first(*scheme.components) != NO_ENTITY:
            return scheme
    return None
