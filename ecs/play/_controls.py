"""How keys become a game's input."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ecs import NO_ENTITY, Component, World
from ecs.play._keys import Keys

Handler = Callable[[World, int, Keys], None]
AnyHandler = TypeVar("AnyHandler", bound=Handler)


class Scheme(NamedTuple):
    components: tuple[type[Component], ...]
    handler: Handler
    help: str = ""
    follow: bool = False


_registered: list[Scheme] = []


def controls(
    *components: type[Component], help: str = "", follow: bool = False
) -> Callable[[AnyHandler], AnyHandler]:
    """Have `play` call `function(world, player, keys)` before each tick.

    The player is the first entity with these components. `help` is shown in the window, and with
    `follow` the camera stays with the player. Of several that fit a world, the latest counts.
    """
    if not components or not all(_is_component_class(each) for each in components):
        raise TypeError("name the player's component classes, as in @controls(Ship)")

    def register(handler: AnyHandler) -> AnyHandler:
        _registered.append(Scheme(components, handler, help, follow))
        return handler

    return register


def _is_component_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Component)


def scheme_for(world: World) -> Scheme | None:
    # Imported here, so that a game which declares its controls imports no other game.
    from ecs.play._shipped import SCHEMES

    schemes = (*reversed(_registered), *SCHEMES)
    return next((each for each in schemes if world.first(*each.components) != NO_ENTITY), None)
