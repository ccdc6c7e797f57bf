"""A surface of pixels. Pillow does not smooth edges, so shapes go through masks drawn large."""

import functools
import math

from PIL import Image, ImageDraw

from ecs.render._canvas import Align, Edges, Point
from ecs.render._fonts import font_for
from ecs.render._palette import Rgba

_FINE, _COARSE = 4, 2
_MOST_CACHED_PIXELS = 128 * 128
# Pillow's time for a curve grows with its size, even where the curve is out of the picture.
_LONGEST_CURVE = 20_000

Outline = tuple[tuple[int, int], ...]  # in quarters of a pixel


class Raster:
    """Draws into `picture`."""

    def __init__(self, size: tuple[int, int], background: Rgba) -> None:
        self.picture = Image.new("RGB", size, background[:3])
        self._blending = ImageDraw.Draw(self.picture, "RGBA")
        # Each holds its source, so that the source's id is not used again.
        self._stretched: dict[tuple[object, ...], tuple[Image.Image, Image.Image]] = {}

    def box(self, edges: Edges, colour: Rgba, radius: float) -> None:
        if radius >= 1:
            self._curved("box", edges, colour, radius)
            return
        left, top, right, bottom = clipped = self._clipped(edges)
        if colour[3] == 255:
            self.picture.paste(colour[:3], clipped)
        else:
            self._blending.rectangle((left, top, right - 1, bottom - 1), colour)

    def ellipse(self, edges: Edges, colour: Rgba) -> None:
        self._curved("ellipse", edges, colour, 0)

    def polygon(self, points: list[Point], colour: Rgba) -> None:
        self._figure("polygon", points, colour, 0)

    def line(self, points: list[Point], colour: Rgba, width: float) -> None:
        self._figure("line", points, colour, width)

    def text(self, place: Point, text: str, colour: Rgba, size: int, align: Align) -> None:
        mask, left, top = _lettering(text, size, align, colour[3])
        x, y = round(place[0]) + left, round(place[1]) + top
        if -mask.width < x < self.picture.width and -mask.height < y < self.picture.height:
            self.picture.paste(colour[:3], (x, y), mask)

    def image(self, edges: Edges, image: Image.Image, smooth: bool) -> None:
        left, top, right, bottom = edges
        x0, y0, x1, y1 = self._clipped(edges)
        across, down = image.width / (right - left), image.height / (bottom - top)
        # Only the part in view is stretched, since the whole could be vast.
        far = min((x1 - left) * across, image.width), min((y1 - top) * down, image.height)
        source = (x0 - left) * across, (y0 - top) * down, *far
        key = id(image), x1 - x0, y1 - y0, source, smooth
        if key not in self._stretched:
            method = Image.Resampling.BOX if across > 1 else Image.Resampling.NEAREST
            method = Image.Resampling.BILINEAR if smooth else method
            whole = image if image.mode in ("RGB", "RGBA") else image.convert("RGBA")
            self._stretched[key] = whole.resize((x1 - x0, y1 - y0), method, source), image
        part = self._stretched[key][0]
        self.picture.paste(part, (x0, y0), part if part.mode == "RGBA" else None)
        if part.width * part.height > _MOST_CACHED_PIXELS:
            del self._stretched[key]

    def _clipped(self, edges: Edges) -> Edges:
        (left, top, right, bottom), (width, height) = edges, self.picture.size
        return max(left, 0), max(top, 0), min(right, width), min(bottom, height)

    def _curved(self, form: str, edges: Edges, colour: Rgba, radius: float) -> None:
        left, top, right, bottom = edges
        if 2 < max(right - left, bottom - top) <= _LONGEST_CURVE:
            self._figure(form, [(left, top), (right, bottom)], colour, radius)
        else:
            self.box(edges, colour, 0)

    def _figure(self, form: str, points: list[Point], colour: Rgba, measure: float) -> None:
        xs, ys = zip(*points, strict=True)
        margin = measure / 2 if form == "line" else 0
        least = math.floor(min(xs) - margin), math.floor(min(ys) - margin)
        most = math.ceil(max(xs) + margin), math.ceil(max(ys) + margin)
        left, top, right, bottom = self._clipped((*least, *most))
        if left < right and top < bottom:
            outline = tuple(
                (round((x - left) * _FINE), round((y - top) * _FINE)) for x, y in points
            )
            size = right - left, bottom - top
            make = _cached_mask if size[0] * size[1] <= _MOST_CACHED_PIXELS else _mask
            mask = make(form, outline, round(measure * _FINE), size, colour[3])
            self.picture.paste(colour[:3], (left, top), mask)


def _mask(
    form: str, outline: Outline, measure: int, size: tuple[int, int], opacity: int
) -> Image.Image:
    """`measure` is a line's width or a box's radius, in quarters of a pixel."""
    factor = _FINE if size[0] * size[1] <= _MOST_CACHED_PIXELS else _COARSE
    mask = Image.new("L", (size[0] * factor, size[1] * factor))
    draw, measure = ImageDraw.Draw(mask), measure * factor // _FINE
    points = [(x * factor // _FINE, y * factor // _FINE) for x, y in outline]
    corners = *points[0], points[-1][0] - 1, points[-1][1] - 1
    match form:
        case "box":
            draw.rounded_rectangle(corners, measure, opacity)
        case "ellipse":
            draw.ellipse(corners, opacity)
        case "polygon":
            draw.polygon(points, opacity)
        case "line":
            draw.line(points, opacity, measure, "curve" if measure > 2 * factor else None)
    return mask.reduce(factor)


_cached_mask = functools.lru_cache(maxsize=2048)(_mask)


@functools.lru_cache(maxsize=256)
def _lettering(text: str, size: int, align: Align, opacity: int) -> tuple[Image.Image, int, int]:
    """Return a line's mask, and where its corner is from the anchor."""
    font, anchor = font_for(text, size), "lm" if align == "left" else "mm"
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    mask = Image.new("L", (right - left + 1, bottom - top + 1))
    ImageDraw.Draw(mask).text((-left, -top), text, opacity, font, anchor)
    return mask, left, top
