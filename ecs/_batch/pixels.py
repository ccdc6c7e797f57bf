"""Drawing a world's colliders as an agent's observation, in integers alone.

A pixel shows the front-most thing that overlaps its part of the world, so nothing is too small to
be seen. Sensors are at the back, then come the static solids and then the movers, each in slot
order.
"""

import pkgutil
from typing import Any

import numpy as np

from ecs._compile import inline_kernel, kernel, optional_entry_point
from ecs._compile.integers import greatest, least, lowest_bit, select
from ecs._compile.memory import address_of_column, copy_bytes, finder_of, state_at
from ecs._core.spaces import Pixels
from ecs._core.world import World
from ecs._data.component import Component
from ecs._data.limits import MAX_ENTITIES
from ecs._data.schema import POSITION, SENSOR, SHAPED, VELOCITY, State, X, Y
from ecs._data.table import Scalar, Shared, Table
from ecs._tick.arithmetic import sort_slots
from ecs._tick.boxes import corner
from ecs._tick.entities import is_alive, slot_of
from ecs._tick.queries import find_boxes
from ecs._tick.shapes import (
    BOTTOM,
    CELL_SIZE,
    CELLS_A_WORD,
    END_OF_EDGES,
    END_OF_PIECES,
    FIRST_EDGE,
    FIRST_PIECE,
    FULL,
    LEFT,
    RIGHT,
    TOP,
    Lines,
    cells_under,
    is_grid,
    kinds_along,
    overlaps_piece,
    shifted,
    tile_at,
)
from ecs._tick.storage import FLAGS, code_of, holds

# A paint is the address of a whole row of pixels in one colour, or one of these.
_HIDDEN, _UNSET = 0, -1
# The fields of a row of `class_paints`.
_FLAG, _CODE, _PAINT = range(3)
# From back to front, each with the kind whose colour it has if nothing else gives it one.
_LAYERS = "sensor", "wall", "ball"
_SENSORS, _STATICS, _MOVERS = range(3)


class Picture(Table):
    """How the worlds of one template are drawn. It has no room of its own."""

    pixels = Shared(np.int64)  # The picture's width and height.
    extents = Shared(np.int64)  # The same in the world's pixels.
    channels = Scalar(fixed=True)
    follows = Scalar(fixed=True)
    background = Shared(np.uint8)  # A whole picture.
    strips = Shared(np.uint8)  # What the paints point into.

    # In the order in which they are asked: the agent, the classes that the user gave colours, the
    # level's entities, the other classes, and the layers.
    own_paint = Scalar(fixed=True)
    given_classes = Scalar(fixed=True)
    class_paints = Shared(np.int64, width=3)
    level_paints = Shared(np.int64)
    layer_paints = Shared(np.int64)


picture_at = finder_of(Picture)


def _channels_of(colour: str, grey: bool) -> list[int]:
    # Looked up only now, so that training without pictures loads no graphics library.
    try:
        red, green, blue, _ = pkgutil.resolve_name("ecs.render.palette:rgba")(colour)
    except (AttributeError, TypeError, ValueError):
        raise ValueError(f"a colour is written like '#ff8800', not {colour!r:.60}") from None
    return [(299 * red + 587 * green + 114 * blue + 500) // 1000] if grey else [red, green, blue]


def picture_of(pixels: Pixels, world: World) -> Picture:
    usual = pkgutil.resolve_name("ecs.render.palette:colour_of")
    kinds, kind_of_slot = world._setting.kinds
    given = {key: each for key, each in pixels.colours.items() if not isinstance(key, str)}
    named = sorted(world._store.components, key=lambda each: each._identity)
    others = [each for each in named if not each._identity.startswith("ecs.")]
    by_class = [*given.items(), *((each, usual(each.__name__.lower())) for each in others)]
    by_kind = [pixels.colours.get(kind, usual(kind)) for kind in kinds]
    by_layer = [usual(kind) for kind in _LAYERS]

    used = pixels.own, *by_kind, *by_layer, *(colour for _, colour in by_class)
    colours = [colour for colour in dict.fromkeys(used) if colour is not None]
    strips = np.array([_channels_of(c, pixels.grey) * pixels.width for c in colours], np.uint8)
    paints: dict[str | None, int] = {None: _HIDDEN}
    paints |= {colour: strip.ctypes.data for colour, strip in zip(colours, strips, strict=True)}

    def class_row(component: type[Component], colour: str | None) -> tuple[int, ...]:
        return FLAGS.get(component, 0), code_of(component), paints[colour]

    columns: dict[str, Any] = {
        "pixels": [pixels.width, pixels.height],
        "extents": pixels.view or [world.width, world.height],
        "class_paints": [class_row(*each) for each in by_class],
        "level_paints": np.array([paints[colour] for colour in by_kind], np.int64)[kind_of_slot],
        "layer_paints": [paints[colour] for colour in by_layer],
    }
    ground = np.array(_channels_of(pixels.background, pixels.grey), np.uint8)
    picture = Picture(None)
    picture.share({name: np.array(values, np.int64) for name, values in columns.items()})
    picture.share({"class_paints": picture.array("class_paints").reshape(-1, 3)})
    picture.share({"strips": strips.ravel(), "background": np.resize(ground, pixels.shape).ravel()})
    picture.channels, picture.follows = pixels.shape[2], pixels.view is not None
    picture.own_paint = _UNSET if pixels.own is None else paints[pixels.own]
    picture.given_classes = len(given)
    return picture


# ---- Choosing colours


@inline_kernel
def _layer_of(state: State, slot: int) -> int:
    flags = state.flags[slot]
    return select(flags & VELOCITY, _MOVERS, select(flags & SENSOR, _SENSORS, _STATICS))


@kernel
def _paint_by_class(picture: Picture, state: State, slot: int, first: int, end: int) -> int:
    rows = picture.class_paints
    for row in range(first, end):
        if holds(state, slot, rows[row, _FLAG], rows[row, _CODE]):
            paint: int = rows[row, _PAINT]
            return paint
    return _UNSET


@inline_kernel
def _paint_of(picture: Picture, state: State, slot: int, own: int) -> int:
    paint = picture.own_paint if slot == own else _UNSET
    if paint == _UNSET:
        paint = _paint_by_class(picture, state, slot, 0, picture.given_classes)
    # Loading fills the first slots in order, and each one's first generation.
    if paint == _UNSET and slot < len(picture.level_paints) and state.generation[slot] == 1:
        paint = picture.level_paints[slot]
    if paint == _UNSET:
        classes = len(picture.class_paints)
        paint = _paint_by_class(picture, state, slot, picture.given_classes, classes)
    return select(paint == _UNSET, picture.layer_paints[_layer_of(state, slot)], paint)


# ---- Drawing. Boxes are in the world's pixels, from the corner of the view.


@inline_kernel
def _pixels_under(picture: Picture, axis: int, start: int, end: int) -> tuple[int, int]:
    """Return the range of the pixels that have something strictly between two lines."""
    pixels, extent = np.uint64(picture.pixels[axis]), picture.extents[axis]
    first = np.uint64(least(greatest(start, 0), extent)) * pixels
    last = np.uint64(least(greatest(end, 0), extent)) * pixels + np.uint64(extent - 1)
    return int(np.int64(first // np.uint64(extent))), int(np.int64(last // np.uint64(extent)))


@inline_kernel
def _lines_of(picture: Picture, axis: int, pixel: int) -> tuple[int, int]:
    pixels, extent = picture.pixels[axis], picture.extents[axis]
    return pixel * extent // pixels, ((pixel + 1) * extent + pixels - 1) // pixels


@inline_kernel
def _address_of(picture: Picture, target: int, column: int, row: int) -> int:
    address: int = target + (row * picture.pixels[X] + column) * picture.channels
    return address


@kernel
def _draw_box(picture: Picture, target: int, box: Lines, paint: int) -> None:
    column, end_of_columns = _pixels_under(picture, X, box[LEFT], box[RIGHT])
    first_row, end_of_rows = _pixels_under(picture, Y, box[TOP], box[BOTTOM])
    size = (end_of_columns - column) * picture.channels
    for row in range(first_row, end_of_rows):
        copy_bytes(_address_of(picture, target, column, row), paint, size)


@kernel
def _draw_slanted(
    picture: Picture, state: State, target: int, piece: int, box: Lines, paint: int
) -> None:
    x, y = box[LEFT] - state.pieces[piece, LEFT], box[TOP] - state.pieces[piece, TOP]
    first_column, end_of_columns = _pixels_under(picture, X, box[LEFT], box[RIGHT])
    first_row, end_of_rows = _pixels_under(picture, Y, box[TOP], box[BOTTOM])
    for row in range(first_row, end_of_rows):
        top, bottom = _lines_of(picture, Y, row)
        for column in range(first_column, end_of_columns):
            left, right = _lines_of(picture, X, column)
            if overlaps_piece(state, piece, shifted((left, top, right, bottom), x, y)):
                copy_bytes(_address_of(picture, target, column, row), paint, picture.channels)


@kernel
def _draw_tile(
    picture: Picture, state: State, target: int, tile: int, x: int, y: int, paint: int
) -> None:
    pieces = state.pieces
    for piece in range(state.tiles[tile, FIRST_PIECE], state.tiles[tile, END_OF_PIECES]):
        left, top = x + pieces[piece, LEFT], y + pieces[piece, TOP]
        box = left, top, x + pieces[piece, RIGHT], y + pieces[piece, BOTTOM]
        if pieces[piece, FIRST_EDGE] == pieces[piece, END_OF_EDGES]:
            _draw_box(picture, target, box, paint)
        else:
            _draw_slanted(picture, state, target, piece, box, paint)


@kernel
def _draw_grid(
    picture: Picture, state: State, target: int, slot: int, x: int, y: int, paint: int
) -> None:
    shape = state.shape[slot]
    width, height = state.shapes[shape, CELL_SIZE + X], state.shapes[shape, CELL_SIZE + Y]
    columns = cells_under(state, shape, X, -x, picture.extents[X] - 1 - x)
    rows = cells_under(state, shape, Y, -y, picture.extents[Y] - 1 - y)
    for row in range(rows[0], rows[1]):
        top = y + row * height
        for column in range(columns[0], columns[1], CELLS_A_WORD):
            kinds = kinds_along(state, slot, row, column, columns[1])
            while kinds:
                skipped = lowest_bit(kinds) >> 2
                full = lowest_bit(~(kinds >> 4 * skipped) & (FULL << 4 | 1)) >> 2
                left = x + (column + skipped) * width
                if full:
                    _draw_box(
                        picture, target, (left, top, left + full * width, top + height), paint
                    )
                else:
                    tile = tile_at(state, slot, column + skipped, row)
                    _draw_tile(picture, state, target, tile, left, top, paint)
                kinds &= -1 << 4 * (skipped + greatest(full, 1))


@inline_kernel
def _draw_collider(
    picture: Picture, state: State, target: int, slot: int, x: int, y: int, paint: int
) -> None:
    if not state.flags[slot] & SHAPED:
        _draw_box(picture, target, (x, y, x + state.size[slot, X], y + state.size[slot, Y]), paint)
    elif is_grid(state, slot):
        _draw_grid(picture, state, target, slot, x, y, paint)
    else:
        _draw_tile(picture, state, target, tile_at(state, slot, 0, 0), x, y, paint)


@inline_kernel
def _edge_of_view(picture: Picture, state: State, own: int, axis: int) -> int:
    if not picture.follows:
        return 0
    edge: int = state.position[own, axis] + (state.size[own, axis] - picture.extents[axis] >> 1)
    return edge


@optional_entry_point
def draw(picture: Picture, workspace: int, agent: int, target: int) -> None:
    """A view that follows an agent who is nowhere shows only the background."""
    state = state_at(workspace)
    copy_bytes(target, address_of_column(picture.background), len(picture.background))
    own = slot_of(agent) if is_alive(state, agent) else MAX_ENTITIES
    if picture.follows and (own == MAX_ENTITIES or not state.flags[own] & POSITION):
        return
    left, top = _edge_of_view(picture, state, own, X), _edge_of_view(picture, state, own, Y)
    right, bottom = left + picture.extents[X] - 1, top + picture.extents[Y] - 1
    count = find_boxes(state, corner(left, top), corner(right, bottom))
    sort_slots(state.near, count)
    for layer in range(_MOVERS + 1):
        for index in range(count):
            slot = state.near[index]
            paint = _paint_of(picture, state, slot, own) if _layer_of(state, slot) == layer else 0
            if paint != _HIDDEN:
                x, y = state.position[slot, X] - left, state.position[slot, Y] - top
                _draw_collider(picture, state, target, slot, x, y, paint)
