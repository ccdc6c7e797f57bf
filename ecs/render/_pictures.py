"""From a frame to one picture in memory. The order of the layers is decided here."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

import ecs
from ecs.render._canvas import Camera, Canvas, Painter, Surface, Thing
from ecs.render._frame import Frame, capture
from ecs.render._markers import draw_markers
from ecs.render._overlays import draw_caption, draw_debug, draw_slide, draw_status
from ecs.render._surfaces import RasterSurface, SvgSurface
from ecs.render.palette import NIGHT, WHITE, faded, rgba
from loaders import Level, LevelError

_registered: dict[str, Painter] = {}


def register_painter(kind: str, painter: Painter | None) -> None:
    """Have all pictures draw a kind with `painter(canvas, thing)`. None brings ours back."""
    if painter is None:
        _registered.pop(kind, None)
    else:
        _registered[kind] = painter


def _paint(frame: Frame, surface: Surface) -> None:
    options = frame._options
    screen = Canvas(surface, Camera(0, 0, *frame.camera.picture_size))
    if options.slide:
        draw_slide(screen, options.slide)
    else:
        time_ms, debug = frame.tick * frame.tick_ms, options.contacts is not None
        _paint_world(frame, Canvas(surface, frame.camera, time_ms, debug))
    if options.markers:
        draw_markers(screen, frame.camera, options.markers)
    elif frame.caption and not options.heat:
        draw_caption(screen, frame.caption)
    if options.status:
        draw_status(screen, frame.tick, frame.score, frame.outcome)


def _paint_world(frame: Frame, canvas: Canvas) -> None:
    options = frame._options
    unseen = dict.fromkeys(options.theme.hidden, lambda canvas, thing: None)
    painters: dict[str, Painter] = {
        **options.theme.painters,
        **unseen,
        **_registered,
        **options.painters,
    }
    options.theme.paint_backdrop(canvas)
    for thing in frame:
        if thing.kind in painters or not options.sprites.paint(canvas, thing):
            painters.get(thing.kind, options.theme.paint)(canvas, thing)
        if thing.handle == options.followed:
            _point_at(canvas, thing)
    if options.heat or options.markers or options.contacts is not None:
        canvas.box(*frame.camera[:4], faded(NIGHT, 0.35))
    if options.heat:
        canvas.image(*options.heat.box, options.heat.image, smooth=True)
    if options.contacts is not None:
        draw_debug(canvas, frame, frame.tick_ms, options.contacts)


def _point_at(canvas: Canvas, thing: Thing) -> None:
    x, y, side = thing.center[0], thing.y - 12 * canvas.pixel, 6 * canvas.pixel
    canvas.polygon([(x, y), (x - side, y - 1.5 * side), (x + side, y - 1.5 * side)], WHITE)


Subject = ecs.World | Level | Frame


def to_image(subject: Subject, **options: Any) -> Image:
    """Draw a world, a level or a frame as an RGB Pillow image. `options` are `capture`'s."""
    frame = _frame_of(subject, options)
    _paint(
        frame,
        raster := RasterSurface(frame.camera.picture_size, rgba(frame._options.theme.background)),
    )
    return raster.picture


def to_array(subject: Subject, **options: Any) -> NDArray[np.uint8]:
    """Draw as an array of (height, width, 3). One level always gives one size."""
    return np.array(to_image(subject, **options))


def to_png(subject: Subject, **options: Any) -> bytes:
    """Draw as the bytes of a PNG file."""
    to_image(subject, **options).save(file := io.BytesIO(), "PNG", optimize=True)
    return file.getvalue()


def to_svg(subject: Subject, **options: Any) -> str:
    """Draw as the text of an SVG file, which needs no other file."""
    frame = _frame_of(subject, options)
    _paint(
        frame,
        drawing := SvgSurface(frame.camera.picture_size, rgba(frame._options.theme.background)),
    )
    return drawing.to_text()


def _frame_of(subject: Subject, options: dict[str, Any]) -> Frame:
    if isinstance(subject, ecs.World):
        return capture(subject, **options)
    if isinstance(subject, Level):
        return capture(_world_of(subject), **{"camera": "whole", "status": False, **options})
    if not isinstance(subject, Frame):
        raise TypeError(f"expected a World, a Level or a Frame, not {subject!r:.60}")
    if options:
        raise TypeError(f"a Frame is captured already, so it takes no {', '.join(options)}")
    return subject


def _world_of(level: Level) -> ecs.World:
    try:
        return ecs.load(level)
    except LevelError:
        # A level is worth seeing before its game exists, or accepts it.
        return ecs.load(level, game="sandbox")
