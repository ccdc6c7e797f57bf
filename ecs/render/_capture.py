"""From a world to a frame. This only reads."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from ecs import (
    Acceleration,
    Collider,
    Component,
    Event,
    Period,
    Position,
    Transient,
    Velocity,
    World,
)
from ecs.render._art import Images
from ecs.render._cameras import View, camera_for
from ecs.render._canvas import Painter
from ecs.render._debug import contacts_of
from ecs.render._frame import Camera, Frame, Integers, Stored
from ecs.render._heatmap import Heatmap, stain_of
from ecs.render._painting import Look
from ecs.render._reading import holders, values_of
from ecs.render._scene import Scene, objects, scene_of
from loaders import Box

_BUILT_IN = Position, Velocity, Acceleration, Collider, Period, Transient
# Of the picture: how far a painter may stray from its thing, with a health bar or a trail.
_MARGIN_PX = 32


def capture(
    world: World,
    *,
    camera: View = None,
    follow: int | None = None,
    fit: tuple[int, int] | None = None,
    painters: Mapping[str, Painter] | None = None,
    images: Images = True,
    status: bool = True,
    debug: bool = False,
    events: Iterable[Event] | None = None,
    heatmap: Heatmap | None = None,
) -> Frame:
    """Copy what a camera sees of a world. docs/renderers.md describes the options."""
    scene = scene_of(world, images)
    theme = scene.theme
    lens = camera_for(world, theme, "whole" if heatmap and camera is None else camera, follow, fit)
    handles = _in_view(world, scene, lens)
    kinds = _kinds(world, scene, handles)
    solid = holders(world, handles, Collider)
    shown = theme.shows(kinds, solid) | (solid & debug)
    handles, kinds = handles[shown], kinds[shown]
    depths = theme.depths(world, handles, scene.depths[scene.origins.rows_of(handles)])
    # At one depth movers are in front, and then the higher slot is.
    order = np.lexsort((holders(world, handles, Velocity), depths))
    handles = handles[order]
    caption = theme.caption(world)
    return Frame(
        tick=world.tick,
        tick_ms=world.tick_ms,
        score=world.score,
        outcome=world.outcome,
        camera=lens,
        caption=caption.text,
        handles=handles,
        kinds=kinds[order],
        names=scene.names[scene.origins.rows_of(handles)],
        shapes=_shapes(world, scene, handles),
        positions=values_of(world, handles, Position),
        sizes=_sizes(world, scene, handles),
        depths=depths[order],
        _ancestry=scene.origins.ancestry,
        _stored={each._identity: _stored(world, handles, each) for each in _classes(world)},
        _look=Look(
            theme=theme,
            painters=dict(painters or {}),
            status=status,
            followed=follow,
            contacts=contacts_of(world, events) if debug else None,
            heat=stain_of(heatmap) if heatmap else None,
            slide=caption.slide if camera is None and heatmap is None else None,
        ),
    )


def _classes(world: World) -> tuple[type[Component], ...]:
    # `World.components` tells this for one entity at a time, which is too slow for a crowd.
    return *_BUILT_IN, *world._store.components


def _in_view(world: World, scene: Scene, camera: Camera) -> Integers:
    handles = world.query(Position)
    corners = values_of(world, handles, Position) - (camera.x, camera.y)
    spills = scene.spills[scene.origins.rows_of(handles), None] + _MARGIN_PX / camera.scale
    before_end = corners - spills < (camera.width, camera.height)
    past_start = corners + _sizes(world, scene, handles) + spills > 0
    seen: Integers = handles[(before_end & past_start).all(axis=1)]
    return seen


def _sizes(world: World, scene: Scene, handles: Integers) -> Integers:
    sizes = scene.sizes[scene.origins.rows_of(handles)]
    solid = holders(world, handles, Collider)
    sizes[solid] = values_of(world, handles[solid], Collider)[:, :2]
    return sizes


def _shapes(world: World, scene: Scene, handles: Integers) -> NDArray[np.object_]:
    """A collider's shape counts, since a system may have changed it; scenery has the level's."""
    shapes = scene.shapes[scene.origins.rows_of(handles)]
    solid = holders(world, handles, Collider)
    bodies = handles[solid]
    colliders = world.get_many(bodies, Collider)
    keys = np.where(colliders.shape, -colliders.shape, colliders.width << 32 | colliders.height)
    distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    found = [
        world.shape(body) if key < 0 else Box(*divmod(key, 1 << 32))
        for key, body in zip(distinct.tolist(), bodies[first].tolist(), strict=True)
    ]
    shapes[solid] = objects(found)[inverse]
    return shapes


def _kinds(world: World, scene: Scene, handles: Integers) -> NDArray[np.object_]:
    rows = scene.origins.rows_of(handles)
    kinds, unnamed = scene.kinds[rows], rows == len(scene.origins.rows)
    if not unnamed.any():
        return kinds
    for component, kind in _kinds_by_component(world, scene):
        named = unnamed & holders(world, handles, component)
        kinds[named] = kind
        unnamed &= ~named
    solid = unnamed & holders(world, handles, Collider)
    kinds[unnamed] = "marker"
    kinds[solid] = np.where(world.get_many(handles[solid], Collider).sensor, "sensor", "wall")
    return kinds


def _kinds_by_component(world: World, scene: Scene) -> list[tuple[type[Component], str]]:
    """List what may name a spawned entity, the most telling first."""
    # A tag says what a thing is, and a component with fields more often how it is.
    own = sorted(
        _classes(world)[len(_BUILT_IN) :],
        key=lambda each: (each.__name__.startswith("_"), bool(each._fields)),
    )
    named = [(each, _snake_case(each.__name__)) for each in own]
    return [*scene.theme.spawned.items(), *named, (Velocity, "body")]


def _snake_case(name: str) -> str:
    return re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).strip("_").lower()


def _stored(world: World, handles: Integers, component: type[Component]) -> Stored:
    has = holders(world, handles, component)
    return Stored(np.where(has, np.cumsum(has) - 1, -1), values_of(world, handles[has], component))
