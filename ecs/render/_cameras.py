"""Which box of a world is shown, and how large."""

import math
import operator
from typing import Literal

from ecs import MAX_COORDINATE, MAX_SIZE, Bounds, World
from ecs.render._frame import Camera
from ecs.render._themes import Theme

MAX_PICTURE_SIDE = 4096

View = tuple[int, int, int, int] | Literal["whole"] | None

_USUAL_FIT = 960, 720
# Keeps the corners of the largest polygon within the 32 bits that Pillow draws with.
_GREATEST_SCALE = 64


def camera_for(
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
