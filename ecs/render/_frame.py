"""Frames: a copy of all that a camera sees of a world at one tick. Capturing one only reads."""

import itertools
import math
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from ecs import (
    MAX_COORDINATE,
    MAX_SIZE,
    Bounds,
    Collider,
    Component,
    Event,
    Outcome,
    Position,
    Sprite,
    Velocity,
    World,
)
from ecs._core.bulk import placed_columns
from ecs.render._canvas import (
    Camera,
    ComponentColumns,
    FrameComponents,
    Integers,
    Painter,
    Shape,
    Thing,
)
from ecs.render._markers import Marker, checked_markers
from ecs.render._overlays import ContactMark, HeatImage, Heatmap, contacts_of, heat_image_of
from ecs.render._theme import (
    Appearance,
    Images,
    Slide,
    Sprites,
    Theme,
    appearance_of,
    distinct,
    objects,
)
from loaders import Box, Polygon


class DrawOptions(NamedTuple):
    """How the shipped renderers are to draw a frame. `contacts` is None unless debugging."""

    theme: Theme
    painters: Mapping[str, Painter]
    status: bool
    followed: int | None
    contacts: list[ContactMark] | None
    heat: HeatImage | None
    markers: list[Marker]
    slide: Slide | None
    sprites: Sprites


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Frame:
    """Read-only arrays with a row for each entity in view, from back to front.

    Iterating gives each row as a `Thing`. Nothing here leads back to the world.
    """

    tick: int
    """The world's tick."""
    tick_ms: int
    """The length of a tick."""
    score: int
    """The world's score."""
    outcome: Outcome
    """The world's outcome."""
    camera: Camera
    """The box of the world that is in view, and its scale."""
    caption: str
    """The theme's text for this tick, or the empty string."""
    handles: Integers
    """Each thing's handle."""
    kinds: NDArray[np.object_]
    """Each thing's kind, as a string."""
    names: NDArray[np.object_]
    """Each thing's `name` property, or the empty string."""
    shapes: NDArray[np.object_]
    """Each thing's `Box`, `Polygon` or `TileGrid`, or None."""
    positions: Integers
    """A row of `(x, y)` for each thing."""
    sizes: Integers
    """A row of `(width, height)` for each thing."""
    depths: Integers
    """Each thing's depth. A greater depth is in front."""
    sprites: Integers
    """A row of each thing's `Sprite`: its frame or else -1, `flip_x` and `flip_y`."""
    _origins: NDArray[np.object_]
    _parents: NDArray[np.object_]
    _stored: FrameComponents
    _options: DrawOptions

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __len__(self) -> int:
        return len(self.handles)

    def __iter__(self) -> Iterator[Thing]:
        columns = self.handles, self.kinds, self.names, self.shapes, *self.positions.T
        columns += *self.sizes.T, self.depths, self._origins, self._parents
        lists = (column.tolist() for column in columns)
        return map(Thing, *lists, range(len(self)), itertools.repeat(self._stored))

    def __repr__(self) -> str:
        return f"<Frame of tick {self.tick}, {len(self)} things>"


# Which box of a world is shown, and how large.

MAX_PICTURE_SIDE = 4096
"""The greatest width or height of a picture, in pixels."""

View = tuple[int, int, int, int] | Literal["whole"] | None

_USUAL_FIT = 960, 720
# Keeps the corners of the largest polygon within the 32 bits that Pillow draws with.
_GREATEST_SCALE = 64


def _camera_for(
    world: World, theme: Theme, view: View, follow: int | None, fit: tuple[int, int] | None
) -> Camera:
    if view is None:
        box = theme.view(world) if follow is None else theme.view_of(world, follow)
    else:
        box = theme.area if view == "whole" else _checked_box(view)
    width, height = _USUAL_FIT if fit is None else map(operator.index, fit)
    if not (1 <= width <= MAX_PICTURE_SIDE and 1 <= height <= MAX_PICTURE_SIDE):
        raise ValueError(
            f"a picture is 1 to {MAX_PICTURE_SIDE} pixels a side, not {width}x{height}"
        )
    scale = min(width / box.width, height / box.height, _GREATEST_SCALE)
    if fit is None and scale > 1:
        # Pixel art and thin gaps look even only at a round scale.
        scale = math.floor(scale) if scale >= 2 else math.floor(2 * scale) / 2
    return Camera(*box, float(scale))


def _checked_box(view: View) -> Bounds:
    if view is None or isinstance(view, str) or len(view) != 4:
        raise ValueError(f'a camera is (x, y, width, height) or "whole", not {view!r:.60}')
    box = Bounds(*map(operator.index, view))
    if max(abs(box.x), abs(box.y)) > MAX_COORDINATE:
        raise ValueError(f"a camera's corner must be within ±{MAX_COORDINATE:,}")
    if not (1 <= box.width <= MAX_SIZE and 1 <= box.height <= MAX_SIZE):
        raise ValueError(f"a camera's width and height must be from 1 to {MAX_SIZE:,}")
    return box


# From a world to a frame.

# How far a painter may draw outside its thing, as for a health bar, in the picture's pixels.
_MARGIN_PX = 32


def capture(
    world: World,
    *,
    camera: View = None,
    follow: int | None = None,
    fit: tuple[int, int] | None = None,
    painters: Mapping[str, Painter] | None = None,
    images: Images = True,
    sprites: Sequence[Image] | None = None,
    status: bool = True,
    debug: bool = False,
    events: Iterable[Event] | None = None,
    heatmap: Heatmap | None = None,
    markers: Iterable[tuple[int, int, str]] = (),
) -> Frame:
    """Copy what a camera sees of a world. docs/renderers.md describes the options."""
    appearance = appearance_of(world, images)
    theme = appearance.theme
    marked = checked_markers(markers)
    is_chart = bool(heatmap or marked)
    chosen = _camera_for(
        world, theme, "whole" if is_chart and camera is None else camera, follow, fit
    )
    pictures = Sprites(theme, sprites)
    things = _Things.of(world, appearance)
    things = things.only(_in_view(things, appearance, chosen, pictures))
    kinds = _kinds(things, appearance)
    solid = things.columns[Collider].held
    shown = np.flatnonzero(_is_shown(theme, kinds, solid) | (solid & debug))
    depths = theme.depths(world, things.handles[shown], appearance.depths[things.rows[shown]])
    # At one depth movers are in front, and then the higher slot is.
    order = np.lexsort((things.columns[Velocity].held[shown], depths))
    things, kinds = things.only(shown[order]), kinds[shown[order]]
    caption = theme.caption(world)
    return Frame(
        tick=world.tick,
        tick_ms=world.tick_ms,
        score=world.score,
        outcome=world.outcome,
        camera=chosen,
        caption=caption.text,
        handles=things.handles,
        kinds=kinds,
        names=appearance.names[things.rows],
        shapes=_shapes(world, things, appearance),
        positions=np.stack(things.columns[Position].fields, axis=1),
        sizes=np.stack(_sizes(things, appearance), axis=1),
        depths=depths[order],
        sprites=_sprite_rows(things),
        _origins=appearance.origins[things.rows],
        _parents=appearance.parents[things.rows],
        _stored=FrameComponents(
            {kind._identity: each for kind, each in things.columns.items()}, len(kinds)
        ),
        _options=DrawOptions(
            theme=theme,
            painters=dict(painters or {}),
            status=status,
            followed=follow,
            contacts=contacts_of(world, events) if debug else None,
            heat=heat_image_of(heatmap, faint=bool(marked)) if heatmap else None,
            markers=marked,
            slide=caption.slide if camera is None and not is_chart else None,
            sprites=pictures,
        ),
    )


def _is_shown(
    theme: Theme, kinds: NDArray[np.object_], solid: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    shown = np.ones(len(kinds), bool)
    for kind in theme.hidden:
        shown &= kinds != kind
    for kind in theme.hidden_without_collider:
        shown &= (kinds != kind) | solid
    return shown


class _Things(NamedTuple):
    """Some placed entities, their rows of the level's `Appearance`, and all their components."""

    handles: Integers
    rows: Integers
    columns: dict[type[Component], ComponentColumns]

    @staticmethod
    def of(world: World, appearance: Appearance) -> "_Things":
        # `World.components` tells this for one entity at a time, which is too slow for a crowd.
        with world._lock:
            handles, columns = placed_columns(world._state, world._store.components)
        named = {kind: ComponentColumns(*each) for kind, each in columns.items()}
        return _Things(handles, appearance.rows_of(handles), named)

    def only(self, chosen: Integers) -> "_Things":
        if len(chosen) == len(self.handles) and (chosen[1:] > chosen[:-1]).all():
            return self
        columns = {
            kind: ComponentColumns(each.held[chosen], [field[chosen] for field in each.fields])
            for kind, each in self.columns.items()
        }
        return _Things(self.handles[chosen], self.rows[chosen], columns)


def _in_view(things: _Things, appearance: Appearance, camera: Camera, sprites: Sprites) -> Integers:
    overhangs = appearance.overhangs[things.rows] + _MARGIN_PX / camera.scale
    if sprite := things.columns.get(Sprite):
        overhangs += sprite.held * sprites.longest_side(sprite.fields[0][sprite.held])
    seen = np.ones(len(overhangs), bool)
    places = things.columns[Position].fields
    for axis, size in enumerate(_sizes(things, appearance)):
        start = places[axis] - camera[axis]
        seen &= (start - overhangs < camera[2 + axis]) & (start + size + overhangs > 0)
    return np.flatnonzero(seen)


def _sprite_rows(things: _Things) -> Integers:
    # The fields of one that is absent are zeros.
    sprite, count = things.columns.get(Sprite), len(things.handles)
    columns = np.array(sprite.fields) if sprite else np.zeros((3, count), np.int64)
    columns[0] -= ~sprite.held if sprite else 1
    return columns.T


def _sizes(things: _Things, appearance: Appearance) -> list[Integers]:
    solid = things.columns[Collider]
    return [
        np.where(solid.held, solid.fields[axis], appearance.sizes[:, axis][things.rows])
        for axis in range(2)
    ]


def _shapes(world: World, things: _Things, appearance: Appearance) -> NDArray[np.object_]:
    """A collider's shape counts, since a system may have changed it; scenery has the level's."""
    shapes, colliders = appearance.shapes[things.rows], things.columns[Collider]
    width, height, *_, shape = colliders.fields
    boxes = np.flatnonzero(colliders.held & (shape == 0))
    keys = (width << 32 | height)[boxes]
    sizes = distinct(keys)
    made = objects([Box(*divmod(key, 1 << 32)) for key in sizes.tolist()])
    shapes[boxes] = made[np.searchsorted(sizes, keys)]
    polygons: dict[int, Shape] = {}
    for row in np.flatnonzero(shape).tolist():
        shapes[row] = polygons.get(shape[row]) or world.shape(things.handles[row])
        # Each tile grid may have changed cells of its own.
        if isinstance(shapes[row], Polygon):
            polygons[shape[row]] = shapes[row]
    return shapes


def _kinds(things: _Things, appearance: Appearance) -> NDArray[np.object_]:
    kinds, unnamed = appearance.kinds[things.rows], things.rows == len(appearance.theme.entities)
    colliders = things.columns[Collider]
    *_, sensors, _ = colliders.fields
    named = (
        (things.columns[each].held, kind) for each, kind in _kinds_by_component(things, appearance)
    )
    for has, kind in (*named, (sensors != 0, "sensor"), (colliders.held, "wall"), (True, "marker")):
        if not unnamed.any():
            break
        kinds[unnamed & has] = kind
        unnamed &= np.logical_not(has)
    return kinds


def _kinds_by_component(
    things: _Things, appearance: Appearance
) -> list[tuple[type[Component], str]]:
    """List what may name a spawned entity, the most telling first."""
    # Tags come first: a tag such as `Rock` says what a thing is, where `Health` would not.
    own = sorted(
        (each for each in things.columns if each.__module__ != "ecs"),
        key=lambda each: (each.__name__.startswith("_"), bool(each._fields)),
    )
    named = [(each, _snake_case(each.__name__)) for each in own]
    known = {each._identity: each for each in things.columns}
    spawned = appearance.theme.spawned_kinds.items()
    themed = [(known[each._identity], kind) for each, kind in spawned if each._identity in known]
    return [*themed, *named, (Velocity, "body")]


def _snake_case(name: str) -> str:
    return re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).strip("_").lower()
