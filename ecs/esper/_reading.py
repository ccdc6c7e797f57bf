"""Reading one field of one entity, which a game that draws does many times a frame."""

from collections.abc import Callable
from typing import Any

from ecs import Component, Position, Velocity, World
from ecs._limits import MAX_ENTITIES, SLOT_BITS
from ecs._state import POSITION, VELOCITY

_PAIRS: dict[type, tuple[str, int]] = {
    Position: ("position", POSITION),
    Velocity: ("velocity", VELOCITY),
}


def field_reader(component: type[Component], index: int) -> Callable[[Any], Any]:
    """Return a function from a view to the present value of that field."""

    def read(view: Any) -> Any:
        body = view._centitick_body
        return body.source.get(body.handle, component)[index]

    if component not in _PAIRS:
        return read
    column, flag = _PAIRS[component]

    # `World.get` for each coordinate of each sprite would cost more than compiled collision saves.
    def read_column(view: Any) -> Any:
        body = view._centitick_body
        if isinstance(body.source, World):
            # Asked for afresh, since a world replaces its columns when it grows or is restored.
            state, slot = body.source._state, body.handle & (MAX_ENTITIES - 1)
            if (
                slot < len(state.flags)
                and state.flags[slot] & flag
                and state.generation[slot] == body.handle >> SLOT_BITS
            ):
                return getattr(state, column)[slot, index]
        return read(view)

    return read_column
