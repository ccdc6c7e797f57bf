"""A frame onto a surface. The order of the layers is decided here."""

from collections.abc import Mapping
from typing import NamedTuple

from ecs.render._canvas import Canvas, Painter, Surface
from ecs.render._debug import Touch, draw_debug
from ecs.render._frame import Camera, Frame, Thing
from ecs.render._heatmap import Stain
from ecs.render._lettering import draw_caption, draw_slide, draw_status
from ecs.render._palette import NIGHT, WHITE, faded
from ecs.render._themes import Slide, Theme

_registered: dict[str, Painter] = {}


class Look(NamedTuple):
    """How the shipped renderers are to draw a frame. `contacts` is None unless debugging."""

    theme: Theme
    painters: Mapping[str, Painter]
    status: bool
    followed: int | None
    contacts: list[Touch] | None
    heat: Stain | None
    slide: Slide | None


def register_painter(kind: str, painter: Painter | None) -> None:
    """Have all pictures draw a kind with `painter(canvas, thing)`. None brings ours back."""
    if painter is None:
        _registered.pop(kind, None)
    else:
        _registered[kind] = painter


def paint(frame: Frame, surface: Surface) -> None:
    look = frame._look
    screen = Canvas(surface, Camera(0, 0, *frame.camera.picture_size))
    if look.slide:
        draw_slide(screen, look.slide)
    else:
        _paint_world(frame, Canvas(surface, frame.camera))
    if frame.caption and not look.heat:
        draw_caption(screen, frame.caption)
    if look.status:
        draw_status(screen, frame)


def _paint_world(frame: Frame, canvas: Canvas) -> None:
    look = frame._look
    unseen = dict.fromkeys(look.theme.hidden, lambda canvas, thing: None)
    painters: dict[str, Painter] = {**look.theme.painters, **unseen, **_registered, **look.painters}
    look.theme.paint_backdrop(canvas)
    for thing in frame:
        painters.get(thing.kind, look.theme.paint)(canvas, thing)
        if thing.handle == look.followed:
            _point_at(canvas, thing)
    if look.heat or look.contacts is not None:
        canvas.box(*frame.camera[:4], faded(NIGHT, 0.35))
    if look.heat:
        canvas.image(*look.heat.box, look.heat.image, smooth=True)
    if look.contacts is not None:
        draw_debug(canvas, frame, look.contacts)


def _point_at(canvas: Canvas, thing: Thing) -> None:
    x, y, side = thing.center[0], thing.y - 12 * canvas.pixel, 6 * canvas.pixel
    canvas.polygon([(x, y), (x - side, y - 1.5 * side), (x + side, y - 1.5 * side)], WHITE)
