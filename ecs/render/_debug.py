"""Colliders, velocities and contacts, drawn over a picture."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ecs import Collider, Event, EventKind, Period, Velocity, World
from ecs.render._canvas import Canvas
from ecs.render._figures import dot, outline
from ecs.render._frame import Frame, Thing
from ecs.render._grids import draw_shape
from ecs.render._palette import WHITE, faded
from loaders import TileGrid

_SOLID, _SENSOR, _ONE_WAY = "#39ff88", "#33e0ff", "#ffb030"
_VELOCITY, _CONTACT = "#ffff40", "#ff3366"
# A contact lasts a tick, which nobody would see.
CONTACT_MS = 300
_ARROW_MS = 150


class Touch(NamedTuple):
    """The middle of the side with which a mover hit something, and the normal."""

    x: float
    y: float
    normal_x: int
    normal_y: int


def contacts_of(world: World, events: Iterable[Event] | None) -> list[Touch]:
    since = world.tick - math.ceil(CONTACT_MS / world.tick_ms)
    # Only the latest of a pair, since a body that rests or slides hits in every tick.
    latest = {
        (event.entity, event.other, event.normal_x, event.normal_y): event
        for event in (_kept_events(world) if events is None else events)
        if event.kind in (EventKind.HIT, EventKind.CRUSH) and since <= event.tick <= world.tick
    }
    return [_touch(world, event) for event in latest.values()]


def _kept_events(world: World) -> list[Event]:
    try:
        return world.events()
    except RuntimeError:
        return []


def _touch(world: World, event: Event) -> Touch:
    has_body = world.alive(event.entity) and world.has(event.entity, Collider)
    width, height = world.bounds(event.entity)[2:] if has_body else (0, 0)
    x, y = event.x + width * _side(event.normal_x), event.y + height * _side(event.normal_y)
    return Touch(x, y, event.normal_x, event.normal_y)


def _side(normal: int) -> float:
    return 0 if normal > 0 else 1 if normal < 0 else 0.5


def draw_debug(canvas: Canvas, frame: Frame, contacts: list[Touch]) -> None:
    for thing in frame:
        if collider := thing.get(Collider):
            colour = _SENSOR if collider.sensor else _ONE_WAY if collider.one_way else _SOLID
            # Hundreds of tiles at full strength would drown all else.
            strength = 0.4 if isinstance(thing.shape, TileGrid) else 1
            draw_shape(canvas, thing, outline, faded(colour, strength))
        _draw_velocity(canvas, thing, frame.tick_ms)
    for x, y, normal_x, normal_y in contacts:
        stretch = 14 * canvas.pixel / (math.hypot(normal_x, normal_y) or 1)
        _arrow(canvas, x, y, normal_x * stretch, normal_y * stretch, _CONTACT)
        dot(canvas, x, y, 4 * canvas.pixel, WHITE)
        dot(canvas, x, y, 3 * canvas.pixel, _CONTACT)


def _draw_velocity(canvas: Canvas, thing: Thing, tick_ms: int) -> None:
    velocity, period = thing.get(Velocity), thing.get(Period) or Period(1)
    if velocity and (speed := math.hypot(*velocity)):
        way_px = speed / 100 * _ARROW_MS / (tick_ms * period.ticks)
        stretch = min(max(way_px, 10 * canvas.pixel), 120 * canvas.pixel) / speed
        _arrow(canvas, *thing.center, velocity.x * stretch, velocity.y * stretch, _VELOCITY)


def _arrow(canvas: Canvas, x: float, y: float, across: float, down: float, colour: str) -> None:
    head = 3 * canvas.pixel / (math.hypot(across, down) or 1)
    head_x, head_y, end_x, end_y = across * head, down * head, x + across, y + down
    canvas.line([(x, y), (end_x, end_y)], colour, 1.5 * canvas.pixel)
    tip = end_x + 2 * head_x, end_y + 2 * head_y
    canvas.polygon(
        [(end_x - head_y, end_y + head_x), tip, (end_x + head_y, end_y - head_x)], colour
    )
