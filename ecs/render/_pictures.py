"""One picture, in memory."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

import ecs
from ecs.render._capture import capture
from ecs.render._frame import Frame
from ecs.render._painting import paint
from ecs.render._palette import rgba
from ecs.render._raster import Raster
from ecs.render._svg import Drawing
from loaders import Level, LevelError

Subject = ecs.World | Level | Frame


def to_image(subject: Subject, **options: Any) -> Image:
    """Draw a world, a level or a frame as an RGB Pillow image. `options` are `capture`'s."""
    frame = _frame_of(subject, options)
    paint(frame, raster := Raster(frame.camera.picture_size, rgba(frame._look.theme.background)))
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
    paint(frame, drawing := Drawing(frame.camera.picture_size, rgba(frame._look.theme.background)))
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
