"""What can be done with a world, from a system and from Python alike."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ecs._builtins import Position
from ecs._component import Component
from ecs._jit import inline_kernel, kernel
from ecs._jit.components import each
from ecs._jit.integers import integer
from ecs._limits import ALL_LAYERS, INT64_MAX, MAX_COORDINATE, MAX_SIZE, NO_ENTITY
from ecs._records import Bounds, EventKind, Outcome, Point, RayHit
from ecs._state import ALIVE, DYING, NEWBORN, State, X, Y
from ecs.systems import storage
from ecs.systems.events import report
from ecs.systems.handles import handle_of, is_alive, living_slot
from ecs.systems.lifecycle import despawn_slot, spawn_slot
from ecs.systems.queries import colliders_in_box, handles_near, is_grounded
from ecs.systems.random import random_between
from ecs.systems.rays import cast_ray

AnyComponent = TypeVar("AnyComponent", bound=Component)


@kernel
def _coordinate(value: int) -> int:
    if not -MAX_COORDINATE <= integer(value) <= MAX_COORDINATE:
        raise ValueError("a query's coordinates must be within ecs.MAX_COORDINATE of zero")
    return integer(value)


@kernel
def _mask(value: int) -> int:
    if not 0 <= integer(value) <= ALL_LAYERS:
        raise ValueError("a query's mask must be from 0 to ecs.ALL_LAYERS")
    return integer(value)


@inline_kernel
def _is_visible(state: State, slot: int) -> bool:
    return bool(state.flags[slot] & (ALIVE | NEWBORN) == ALIVE)


class SystemWorld:
    """The world as a system is given it. A `World` has all of these methods too."""

    def __init__(self, state: State) -> None:
        self._state = state

    @property
    @kernel
    def width(self) -> int:
        """The nominal width in pixels. It stops nothing."""
        return self._state.width

    @property
    @kernel
    def height(self) -> int:
        """The nominal height in pixels."""
        return self._state.height

    @property
    @kernel
    def tick_ms(self) -> int:
        """The length of a tick in milliseconds."""
        return self._state.tick_ms

    @property
    @kernel
    def tick(self) -> int:
        """The number of the tick under way, or else of the latest one. The first is 1."""
        return self._state.tick

    @property
    @kernel
    def score(self) -> int:
        """The sum of all that `add_score` was given."""
        return self._state.score

    @property
    @kernel
    def outcome(self) -> int:
        """How the game stands, as an `Outcome`."""
        return self._state.outcome

    @kernel
    def add_score(self, points: int) -> None:
        """Add to the score. The points may be negative."""
        score, added = self._state.score, integer(points)
        if score > INT64_MAX - added if added > 0 else score < -INT64_MAX - added:
            raise OverflowError("the score would not fit 64 bits")
        self._state.score = score + added

    @kernel
    def finish(self, outcome: Outcome) -> None:
        """End the game with this tick. The first outcome stands."""
        if outcome != Outcome.WON and outcome != Outcome.LOST:
            raise ValueError("a game finishes as Outcome.WON or Outcome.LOST")
        if self._state.outcome == Outcome.RUNNING:
            self._state.outcome = outcome

    @kernel
    def signal(self, entity: int, other: int = NO_ENTITY) -> None:
        """Raise a game's own event. The entities' components say what it means."""
        if not self._state.in_systems:
            raise RuntimeError("only a system can signal, since events belong to a tick")
        living_slot(self._state, entity)
        report(self._state, EventKind.SIGNAL, integer(entity), integer(other))

    @kernel
    def randint(self, low: int, high: int) -> int:
        """Return a number from `low` to `high`, both included, from the world's own generator."""
        return random_between(self._state, integer(low), integer(high))

    @kernel
    def spawn(self, *components: Component) -> int:
        """Create an entity and return its handle. Queries see a system's after the tick."""
        slot = spawn_slot(self._state)
        each(storage.write, components, self._state, slot)
        return handle_of(self._state, slot)

    @kernel
    def despawn(self, entity: int) -> None:
        """Remove an entity: at once from Python, and at the end of the tick from a system."""
        despawn_slot(self._state, living_slot(self._state, entity))

    @kernel
    def alive(self, entity: int) -> bool:
        """Does the handle still name an entity?"""
        return is_alive(self._state, entity)

    @kernel
    def dying(self, entity: int) -> bool:
        """Will the entity be gone when this tick ends?"""
        return bool(self._state.flags[living_slot(self._state, entity)] & DYING)

    @kernel
    def has(self, entity: int, component: type[Component]) -> bool:
        """Is the entity alive, with such a component?"""
        state = self._state
        return is_alive(state, entity) and storage.has(component, state, living_slot(state, entity))

    @kernel
    def get(self, entity: int, component: type[AnyComponent]) -> AnyComponent:
        """Return a copy of a component. Raises `DeadEntityError` or `MissingComponentError`."""
        found: AnyComponent = storage.read(component, self._state, living_slot(self._state, entity))
        return found

    @kernel
    def set(self, entity: int, *components: Component) -> None:
        """Add or replace components. Raises `DeadEntityError`."""
        each(storage.write, components, self._state, living_slot(self._state, entity))

    @kernel
    def remove(self, entity: int, component: type[Component]) -> None:
        """Take a component away, if the entity has it."""
        storage.erase(component, self._state, living_slot(self._state, entity))

    @kernel
    def bounds(self, entity: int) -> Bounds:
        """Return the box that the entity covers. Without a collider it has no size."""
        state, slot = self._state, living_slot(self._state, entity)
        x, y = storage.read(Position, state, slot)
        return Bounds(x, y, state.size[slot, X], state.size[slot, Y])

    @kernel
    def center(self, entity: int) -> Point:
        """Return the middle of the entity's box, rounded toward its upper left."""
        box = self.bounds(entity)
        return Point(box.x + box.width // 2, box.y + box.height // 2)

    @kernel
    def remainder(self, entity: int) -> Point:
        """Return the centi-pixels travelled that have not yet made a whole pixel."""
        slot = living_slot(self._state, entity)
        return Point(self._state.remainder[slot, X], self._state.remainder[slot, Y])

    @kernel
    def grounded(self, entity: int) -> bool:
        """Is the entity a solid whose next pixel downward is blocked?"""
        return is_grounded(self._state, living_slot(self._state, entity))

    @kernel
    def query(self, *components: type[Component]) -> NDArray[np.int64]:
        """Return the entities that have all of these components, in slot order."""
        state, count = self._state, 0
        for slot in range(state.used):
            state.near[count] = slot
            count += _is_visible(state, slot) & each(storage.has, components, state, slot)
        return handles_near(state, count)

    @kernel
    def first(self, *components: type[Component]) -> int:
        """Return the first entity that `query` would, or `NO_ENTITY`."""
        state = self._state
        for slot in range(state.used):
            if each(storage.has, components, state, slot) and _is_visible(state, slot):
                return handle_of(state, slot)
        return NO_ENTITY

    @kernel
    def at_point(self, x: int, y: int, *, mask: int = ALL_LAYERS) -> NDArray[np.int64]:
        """Return the colliders that cover a pixel, in slot order."""
        return self.in_box(x, y, 1, 1, mask=mask)

    @kernel
    def in_box(
        self, x: int, y: int, width: int, height: int, *, mask: int = ALL_LAYERS
    ) -> NDArray[np.int64]:
        """Return the colliders, sensors included, that overlap a half-open box, in slot order."""
        if not (0 < integer(width) <= 3 * MAX_SIZE and 0 < integer(height) <= 3 * MAX_SIZE):
            raise ValueError("a query's width and height must be from 1 to 3 * ecs.MAX_SIZE")
        left, top = _coordinate(x), _coordinate(y)
        return colliders_in_box(
            self._state, left, top, integer(width), integer(height), _mask(mask)
        )

    @kernel
    def raycast(
        self, x0: int, y0: int, x1: int, y1: int, *, mask: int = ALL_LAYERS, ignore: int = NO_ENTITY
    ) -> RayHit | None:
        """Return the nearest solid on a segment, or None. Boxes count as closed."""
        x, y = _coordinate(x0), _coordinate(y0)
        dx, dy = _coordinate(x1) - x, _coordinate(y1) - y
        hit = cast_ray(self._state, x, y, dx, dy, _mask(mask), ignore)
        return None if hit.entity == NO_ENTITY else hit
