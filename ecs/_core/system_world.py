"""What can be done with a world, from a system and from Python alike."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ecs._compile import inline_kernel, kernel
from ecs._compile.components import each
from ecs._compile.integers import integer, not_negative
from ecs._compile.memory import address_in, as_rows
from ecs._compile.views import READ_ONLY, key_of_resource
from ecs._core.views import view_at
from ecs._data.component import Component, Resource, ResourceClass
from ecs._data.limits import (
    ALL_LAYERS,
    CENTIPIXELS,
    INT64_MAX,
    MAX_COORDINATE,
    MAX_SENSOR_ITEMS,
    MAX_SIZE,
    MAX_SPEED,
    NO_ENTITY,
    SLOT_BITS,
)
from ecs._data.records import (
    Bounds,
    Contact,
    Outcome,
    Point,
    RayHit,
    Scan,
    Trial,
    Waypoint,
)
from ecs._data.schema import DYING, State, X, Y
from ecs._tick import paths, storage, tiles
from ecs._tick.builtins import Navigator, Position
from ecs._tick.characters import faces_squarely, find_free_offset, try_move
from ecs._tick.entities import handle_of, is_alive, living_slot, slot_of
from ecs._tick.events import report_signal
from ecs._tick.lifecycle import despawn_slot, spawn_slot
from ecs._tick.members import break_loop
from ecs._tick.perception import (
    find_around,
    find_nearest,
    paint_by_components,
    paint_view,
)
from ecs._tick.queries import colliders_in_box, is_grounded
from ecs._tick.random import noise_between, random_between
from ecs._tick.rays import cast_fan, cast_ray
from ecs._tick.selections import (
    blank_result,
    first_selected,
    selected_handles,
)

AnyComponent = TypeVar("AnyComponent", bound=Component)

Classes = type[Component] | tuple[type[Component], ...]

_PAINT_BITS = 32
_LONGEST_TRIAL, _FURTHEST_UNSTICKING = MAX_SPEED // CENTIPIXELS, 1024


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


@kernel
def _placed_slot(state: State, entity: int) -> int:
    return storage.slot_with(Position, state, entity)


@kernel
def _check_side(cells: int, size: int) -> None:
    within = 0 < integer(cells) <= MAX_SENSOR_ITEMS and 0 < integer(size) <= 3 * MAX_SIZE
    if not within or integer(cells) * integer(size) > 3 * MAX_SIZE:
        raise ValueError("a grid needs 1 to 2**20 cells, and sides of 1 to 3 * ecs.MAX_SIZE pixels")


class SystemWorld:
    """The world as a system is given it. A `World` has all of these methods too."""

    _writable = True

    def __init__(self, state: State) -> None:
        self._state = state

    def _first_word(self, owner: Any, entity: int) -> int:
        state = self._state
        if isinstance(owner, ResourceClass):
            return storage.place_of_resource(state, key_of_resource(owner))[0]
        return storage.place_of_fields(owner, state, living_slot(state, entity))[0]

    def _read_words(self, owner: Any, entity: int, places: Any) -> Any:
        """Serve a view, as Python has it. `places` is a number or an array of them."""
        first = self._first_word(owner, entity)
        return self._state.array("fields")[first + places]

    def _write_words(self, owner: Any, entity: int, places: Any, words: Any) -> None:
        if not self._writable:
            raise RuntimeError(READ_ONLY)
        first = self._first_word(owner, entity)
        state = self._state.with_arrays() if np.ndim(places) else self._state
        state.fields[first + places] = words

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

    @inline_kernel
    def signal(self, entity: int, other: int = NO_ENTITY, first: int = 0, second: int = 0) -> None:
        """Raise a game's own event. It carries two integers, as its `payload`."""
        if not self._state.in_systems:
            raise RuntimeError("only a system can signal, since events belong to a tick")
        living_slot(self._state, entity)
        report_signal(self._state, integer(entity), integer(other), integer(first), integer(second))
        break_loop(self._state)

    @kernel
    def randint(self, low: int, high: int) -> int:
        """Return a number from `low` to `high`, both included, from the world's own generator."""
        return random_between(self._state, integer(low), integer(high))

    @kernel
    def noise(self, low: int, high: int, key: int = 0) -> int:
        """Like `randint`, but the world stays as it is, so `observe` may use it.

        The number depends on the seed, the tick and the key. Use another key for each one.
        """
        return noise_between(self._state, integer(low), integer(high), integer(key))

    @inline_kernel
    def spawn(self, *components: Component) -> int:
        """Create an entity and return its handle. Queries see a system's after the tick."""
        slot = spawn_slot(self._state)
        each(storage.write, components, self._state, slot)
        break_loop(self._state)
        return handle_of(self._state, slot)

    @inline_kernel
    def despawn(self, entity: int) -> None:
        """Remove an entity: at once from Python, and at the end of the tick from a system."""
        despawn_slot(self._state, living_slot(self._state, entity))
        break_loop(self._state)

    @kernel
    def alive(self, entity: int) -> bool:
        """Does the handle still name an entity?"""
        return is_alive(self._state, entity)

    @kernel
    def dying(self, entity: int) -> bool:
        """Will the entity be gone when this tick ends?"""
        return bool(self._state.flags[living_slot(self._state, entity)] & DYING)

    @inline_kernel
    def has(self, entity: int, component: type[Component]) -> bool:
        """Is the entity alive, with such a component?"""
        state, slot = self._state, slot_of(entity)
        if slot >= len(state.flags):
            return False
        # A free slot has no components. Asking both at once leaves no branch to mispredict.
        same = state.generation[slot] == integer(entity) >> SLOT_BITS
        return bool(same & storage.has(component, state, slot))

    @inline_kernel
    def get(self, entity: int, component: type[AnyComponent]) -> AnyComponent:
        """Return a copy of a component. Raises `DeadEntityError` or `MissingComponentError`."""
        slot = storage.slot_with(component, self._state, entity)
        found: AnyComponent = storage.read_unchecked(component, self._state, slot)
        return found

    @inline_kernel
    def set(self, entity: int, *components: Component) -> None:
        """Add or replace components. Raises `DeadEntityError`."""
        each(storage.write, components, self._state, living_slot(self._state, entity))

    @inline_kernel
    def remove(self, entity: int, component: type[Component]) -> None:
        """Take a component away, if the entity has it."""
        storage.erase(component, self._state, living_slot(self._state, entity))
        break_loop(self._state)

    @inline_kernel
    def edit(self, entity: int, component: type[Component]) -> Any:
        """Return an entity's component of your own, to read and assign in place."""
        slot = living_slot(self._state, entity)
        return view_at(
            self, component, entity, storage.place_of_fields(component, self._state, slot)
        )

    @inline_kernel
    def resource(self, resource: type[Resource]) -> Any:
        """Return the world's values and arrays of that class, to read and assign in place."""
        place = storage.place_of_resource(self._state, key_of_resource(resource))
        return view_at(self, resource, NO_ENTITY, place)

    @inline_kernel
    def bounds(self, entity: int) -> Bounds:
        """Return the box that the entity covers. Without a collider it has no size."""
        state, slot = self._state, storage.slot_with(Position, self._state, entity)
        x, y = storage.read_unchecked(Position, state, slot)
        return Bounds(x, y, not_negative(state.size[slot, X]), not_negative(state.size[slot, Y]))

    @inline_kernel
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
    def on_wall(self, entity: int, side: int = 0) -> bool:
        """Does a face steeper than 45 degrees block it on that side: -1 left, 1 right, 0 either?"""
        if not -1 <= integer(side) <= 1:
            raise ValueError("side must be -1, 0 or 1")
        state, slot = self._state, living_slot(self._state, entity)
        left = side <= 0 and faces_squarely(state, slot, X, -1)
        return bool(left or (side >= 0 and faces_squarely(state, slot, X, 1)))

    @kernel
    def on_ceiling(self, entity: int) -> bool:
        """Does a face of at most 45 degrees block its next pixel upward?"""
        return faces_squarely(self._state, living_slot(self._state, entity), Y, -1)

    @kernel
    def trial_move(self, entity: int, x: int, y: int) -> Trial:
        """Tell how far a walk of so many pixels would get before one is blocked. Nothing moves."""
        if abs(integer(x)) > _LONGEST_TRIAL or abs(integer(y)) > _LONGEST_TRIAL:
            raise ValueError("a trial's x and y must be from -10,000 to 10,000")
        return try_move(self._state, _placed_slot(self._state, entity), x, y)

    @kernel
    def unstick(self, entity: int, reach: int = 64) -> bool:
        """Move a body out of any solids by the shortest way; return whether it is then free.

        It looks up to `reach` pixels away on each axis, and leaves the body if there is no room.
        """
        if not 0 <= integer(reach) <= _FURTHEST_UNSTICKING:
            raise ValueError("reach must be from 0 to 1,024")
        state, slot = self._state, _placed_slot(self._state, entity)
        x, y, squared = find_free_offset(state, slot, reach)
        if x | y:
            self.set(entity, Position(state.position[slot, X] + x, state.position[slot, Y] + y))
        return squared != INT64_MAX

    @kernel
    def query(self, *components: type[Component], without: Classes = ()) -> NDArray[np.int64]:
        """Return the entities with all of these components and none `without`, in slot order."""
        return selected_handles(
            self._state, storage.selection_of(components), storage.flags_and_codes_of(without)
        )

    @inline_kernel
    def first(self, *components: type[Component], without: Classes = ()) -> int:
        """Return the first entity that `query` would, or `NO_ENTITY`."""
        return first_selected(
            self._state, storage.selection_of(components), storage.flags_and_codes_of(without)
        )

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
        hit = cast_ray(self._state, x, y, dx, dy, _mask(mask), ignore, False)
        return None if hit.entity == NO_ENTITY else hit

    @kernel
    def lidar(
        self,
        entity: int,
        rays: int,
        reach: int,
        *,
        heading: int = 0,
        spread: int = 360,
        mask: int = ALL_LAYERS,
        sensors: bool = False,
    ) -> Scan:
        """Cast rays of `reach` pixels from an entity's centre. They pass through the entity.

        Angles are in degrees, clockwise from the x axis. A full circle starts at `heading`; a
        narrower fan is centred on it, and its outer rays are `spread` apart.
        """
        if not (0 < integer(rays) <= MAX_SENSOR_ITEMS and 0 < integer(reach) <= MAX_SIZE):
            raise ValueError("a lidar needs 1 to 2**20 rays, and a reach of 1 to ecs.MAX_SIZE")
        if not 0 <= integer(spread) <= 360:
            raise ValueError("a lidar's spread must be from 0 to 360 degrees")
        state, slot = self._state, _placed_slot(self._state, entity)
        found = cast_fan(state, slot, rays, reach, heading, spread, _mask(mask), bool(sensors))
        return Scan(found[:rays], found[rays : 2 * rays])

    @inline_kernel
    def grid_around(
        self,
        entity: int,
        columns: int,
        rows: int,
        cell_width: int,
        cell_height: int,
        *,
        components: tuple[type[Component], ...] = (),
        mask: int = ALL_LAYERS,
        sensors: bool = True,
    ) -> NDArray[np.int64]:
        """Return rows of cells centred on an entity, each with what other colliders overlap it.

        A cell is the bitwise or of their layers. With `components`, its bit n says instead whether
        one of them has the nth of those.
        """
        _check_side(columns, cell_width)
        _check_side(rows, cell_height)
        _check_side(integer(columns) * integer(rows), 1)
        if len(components) > _PAINT_BITS:
            raise ValueError("a grid tells at most 32 components apart")
        state, slot = self._state, _placed_slot(self._state, entity)
        width, height = integer(columns) * integer(cell_width), integer(rows) * integer(cell_height)
        count = find_around(state, slot, width, height, _mask(mask), bool(sensors))
        if len(components):
            count = paint_by_components(state, count, storage.flags_and_codes_of(components))
        cells = blank_result(state, integer(columns) * integer(rows))
        if count:
            address = address_in(cells)
            paint_view(state, slot, count, address, columns, rows, cell_width, cell_height)
        return as_rows(cells, rows, columns)

    @inline_kernel
    def nearest(
        self, entity: int, component: type[Component], count: int = 1, *, manhattan: bool = False
    ) -> NDArray[np.int64]:
        """Return up to `count` other entities with a component, by the distance between centres.

        The nearest comes first, and of two as near the one in the lower slot.
        """
        if integer(count) < 1:
            raise ValueError("nearest needs a count of 1 or more")
        state, slot = self._state, _placed_slot(self._state, entity)
        flags, code = storage.selection_of((component,))
        return find_nearest(state, slot, flags, code, count, bool(manhattan))

    @kernel
    def tile(self, grid: int, column: int, row: int) -> int:
        """Return what a cell of an entity's tile grid holds: an index into its `tiles`."""
        slot = tiles.grid_slot(self._state, grid)
        return tiles.read_tile(self._state, slot, integer(column), integer(row))

    @kernel
    def set_tile(self, grid: int, column: int, row: int, tile: int) -> None:
        """Change one cell, of this entity alone. Others that share its shape do not change."""
        state, slot = self._state, tiles.grid_slot(self._state, grid)
        tiles.check_cell(state, slot, integer(column), integer(row))
        tiles.check_tile(state, slot, integer(tile))
        tiles.write_tile(state, slot, column, row, tile)

    @kernel
    def cell_at(self, grid: int, x: int, y: int) -> Point | None:
        """Return the column and the row of a grid's cell that holds a pixel, or None outside it."""
        cell = tiles.cell_under(
            self._state, tiles.grid_slot(self._state, grid), integer(x), integer(y)
        )
        return None if cell.x < 0 else cell

    @kernel
    def cell_hit(self, entity: int, contact: Contact) -> Point | None:
        """Return the column and the row of the cell that a hit or an entry was at.

        Of several, it is the one nearest to the body's middle. It is None if neither party is a
        tile grid, or the cell has been emptied since.
        """
        state = self._state
        if not (is_alive(state, entity) and is_alive(state, contact.other)):
            return None
        body, grid, facing = slot_of(entity), slot_of(contact.other), 1
        if tiles.has_grid(state, body):
            body, grid, facing = grid, body, -1
        if not tiles.has_grid(state, grid):
            return None
        normal_x, normal_y = facing * contact.normal_x, facing * contact.normal_y
        cell = tiles.find_cell_hit(state, grid, body, contact.x, contact.y, normal_x, normal_y)
        return None if cell.x < 0 else cell

    @inline_kernel
    def waypoint(self, navigator: Navigator, start: Point, targets: Any) -> Waypoint:
        """Return the next place on a shortest way from `start` to the nearest target.

        The targets are an entity, an array of entities, a place, or rows of places. The flow field
        toward them is kept, so that each of a crowd can ask in every tick.
        """
        x, y = paths.place_of(start)
        return paths.next_waypoint(
            self._state, paths.flow_toward(self._state, navigator, targets), x, y
        )

    @kernel
    def path(self, navigator: Navigator, start: Point, targets: Any) -> NDArray[np.int64]:
        """Return a row of x and y for each place on that way, or no rows if there is none."""
        x, y = paths.place_of(start)
        points = paths.trace_path(
            self._state, paths.flow_toward(self._state, navigator, targets), x, y
        )
        return as_rows(points, len(points) >> 1, 2)

    @kernel
    def flow_field(self, navigator: Navigator, targets: Any) -> NDArray[np.int64]:
        """Return rows of cells, each with its pixels from the nearest target, or -1 for no way."""
        flow = paths.flow_toward(self._state, navigator, targets)
        rows, columns = paths.shape_of_flow(self._state, flow)
        return as_rows(paths.list_distances(self._state, flow), rows, columns)


@kernel
def _refuse_change() -> None:
    raise RuntimeError(READ_ONLY)


class ObservedWorld(SystemWorld):
    """The world as a task's `observe` is given it. A world must not depend on being observed."""

    _writable = False

    @kernel
    def set_tile(self, grid: int, column: int, row: int, tile: int) -> None:
        _refuse_change()

    @kernel
    def add_score(self, points: int) -> None:
        _refuse_change()

    @kernel
    def finish(self, outcome: Outcome) -> None:
        _refuse_change()

    @kernel
    def signal(self, entity: int, other: int = NO_ENTITY, first: int = 0, second: int = 0) -> None:
        _refuse_change()

    @kernel
    def randint(self, low: int, high: int) -> int:
        _refuse_change()
        return 0

    @kernel
    def spawn(self, *components: Component) -> int:
        _refuse_change()
        return NO_ENTITY

    @kernel
    def despawn(self, entity: int) -> None:
        _refuse_change()

    @kernel
    def set(self, entity: int, *components: Component) -> None:
        _refuse_change()

    @kernel
    def remove(self, entity: int, component: type[Component]) -> None:
        _refuse_change()
