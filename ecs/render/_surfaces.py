"""The two surfaces that a canvas draws on: pixels and SVG."""

import base64
import contextlib
import functools
import hashlib
import io
import itertools
import math
from xml.etree import ElementTree

from PIL import Image, ImageDraw, ImageFont

from ecs.render._canvas import Affine, Align, Edges, Point
from ecs.render.palette import Rgba

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow's own font looks the same everywhere, but has little beyond ASCII.
_WIDER_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")
_OWN_PUNCTUATION = dict.fromkeys(map(ord, "\u2018\u2019\u201c\u201d\u2026"))


def font_for(text: str, size: int) -> Font:
    return _font(size, text.translate(_OWN_PUNCTUATION).isascii())


@functools.lru_cache(maxsize=64)
def _font(size: int, plain: bool) -> Font:
    for name in () if plain else _WIDER_FONTS:
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


@functools.lru_cache(maxsize=256)
def width_of(text: str, size: int) -> float:
    return font_for(text, size).getlength(text)


# Pixels. Pillow does not smooth edges, so a shape is drawn into a large mask, which is reduced.

# How many times larger than the picture a small mask and a large mask are drawn.
_FINE, _COARSE = 4, 2
_MOST_CACHED_PIXELS = 128 * 128
# Pillow's time for a curve grows with its size, even where the curve is out of the picture.
_LONGEST_CURVE = 20_000

Outline = tuple[tuple[int, int], ...]  # in quarters of a pixel


class RasterSurface:
    """Draws into `picture`."""

    def __init__(self, size: tuple[int, int], background: Rgba) -> None:
        self.picture = Image.new("RGB", size, background[:3])
        self._blending = ImageDraw.Draw(self.picture, "RGBA")
        # The keys hold the ids of images, so each value keeps its image alive.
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
        mask, left, top = _text_mask(text, size, align, colour[3])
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

    def turned_image(self, place: Affine, image: Image.Image, smooth: bool) -> None:
        a, b, c, d, e, f = place
        corners = list(itertools.product((0, image.width), (0, image.height)))
        xs, ys = [a * u + c * v + e for u, v in corners], [b * u + d * v + f for u, v in corners]
        around = math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))
        left, top, right, bottom = self._clipped(around)
        if left >= right or top >= bottom or not (area := a * d - b * c):
            return
        # Pillow asks, for each pixel of the result, where in the image it comes from.
        e, f, source = e - left, f - top, image.convert("RGBA")
        to_u, to_v = (d, -c, c * f - d * e), (-b, a, b * e - a * f)
        # It reads only the nearest pixels there, so an image that shrinks is reduced beforehand.
        across, down = (min(math.hypot(*axis), 1) for axis in ((a, b), (c, d)))
        size = math.ceil(image.width * across), math.ceil(image.height * down)
        if size != image.size:
            source, smooth = source.resize(size, Image.Resampling.BOX), True
        inverse = [each / area * size[0] / image.width for each in to_u]
        inverse += [each / area * size[1] / image.height for each in to_v]
        method = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
        part = source.transform(
            (right - left, bottom - top), Image.Transform.AFFINE, inverse, method
        )
        self.picture.paste(part, (left, top), part)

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
def _text_mask(text: str, size: int, align: Align, opacity: int) -> tuple[Image.Image, int, int]:
    """Return a line's mask, and where its corner is from the anchor."""
    font, anchor = font_for(text, size), "lm" if align == "left" else "mm"
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    mask = Image.new("L", (right - left + 1, bottom - top + 1))
    ImageDraw.Draw(mask).text((-left, -top), text, opacity, font, anchor)
    return mask, left, top


# SVG. It is built as a tree of elements, so a level's text cannot become markup.

_ANCHORS = {"left": "start", "center": "middle"}
# From the middle of a line down to its baseline. Few viewers know `dominant-baseline`.
_BASELINE_EM = 0.35


class SvgSurface:
    """Collects elements for `to_text`."""

    def __init__(self, size: tuple[int, int], background: Rgba) -> None:
        width, height = size
        self._root = _element(
            "svg",
            xmlns="http://www.w3.org/2000/svg",
            width=width,
            height=height,
            viewBox=f"0 0 {width} {height}",
            font_family="Helvetica, Arial, sans-serif",
            stroke_linejoin="round",
        )
        self._definitions = self._add("defs")
        # The keys hold the ids of images, so each value keeps its image alive.
        self._embedded: dict[tuple[int, bool], tuple[str, Image.Image]] = {}
        self.box((0, 0, width, height), background, 0)

    def to_text(self) -> str:
        return ElementTree.tostring(self._root, "unicode") + "\n"

    def box(self, edges: Edges, colour: Rgba, radius: float) -> None:
        left, top, right, bottom = edges
        size = {"width": right - left, "height": bottom - top} | ({"rx": radius} if radius else {})
        self._add("rect", x=left, y=top, **size, **_ink("fill", colour))

    def ellipse(self, edges: Edges, colour: Rgba) -> None:
        left, top, right, bottom = edges
        rx, ry = (right - left) / 2, (bottom - top) / 2
        self._add("ellipse", cx=left + rx, cy=top + ry, rx=rx, ry=ry, **_ink("fill", colour))

    def polygon(self, points: list[Point], colour: Rgba) -> None:
        self._add("polygon", points=_listed(points), **_ink("fill", colour))

    def line(self, points: list[Point], colour: Rgba, width: float) -> None:
        ink = _ink("stroke", colour)
        self._add("polyline", points=_listed(points), fill="none", stroke_width=width, **ink)

    def text(self, place: Point, text: str, colour: Rgba, size: int, align: Align) -> None:
        x, y, ink = place[0], place[1] + _BASELINE_EM * size, _ink("fill", colour)
        self._add("text", x=x, y=y, font_size=size, text_anchor=_ANCHORS[align], **ink).text = text

    def image(self, edges: Edges, image: Image.Image, smooth: bool) -> None:
        left, top, right, bottom = edges
        across, down = (right - left) / image.width, (bottom - top) / image.height
        self.turned_image((across, 0, 0, down, left, top), image, smooth)

    def turned_image(self, place: Affine, image: Image.Image, smooth: bool) -> None:
        if (id(image), smooth) not in self._embedded:
            self._embedded[id(image), smooth] = self._embed(image, smooth), image
        numbers = *(f"{each:.6g}" for each in place[:4]), *map(_written, place[4:])
        transform = f"matrix({' '.join(numbers)})"
        self._add("use", href=f"#{self._embedded[id(image), smooth][0]}", transform=transform)

    def _embed(self, image: Image.Image, smooth: bool) -> str:
        image.save(file := io.BytesIO(), "PNG")
        # Named by its contents, since all the pictures in a notebook share one page.
        name = f"image-{hashlib.sha256(file.getvalue()).hexdigest()[:12]}-{smooth:d}"
        link = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
        element = _element("image", id=name, width=image.width, height=image.height, href=link)
        if not smooth:
            element.set("image-rendering", "optimizeSpeed")
            element.set("style", "image-rendering:pixelated")
        self._definitions.append(element)
        return name

    def _add(self, tag: str, **attributes: str | float) -> ElementTree.Element:
        self._root.append(element := _element(tag, **attributes))
        return element


def _element(tag: str, **attributes: str | float) -> ElementTree.Element:
    written = {name.replace("_", "-"): _written(value) for name, value in attributes.items()}
    element = ElementTree.Element(tag, written)
    element.tail = None if tag == "svg" else "\n"
    return element


def _written(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.2f}".rstrip("0").rstrip(".")


def _listed(points: list[Point]) -> str:
    return " ".join(f"{_written(x)},{_written(y)}" for x, y in points)


def _ink(role: str, colour: Rgba) -> dict[str, str | float]:
    ink: dict[str, str | float] = {role: f"#{bytes(colour[:3]).hex()}"}
    return ink if colour[3] == 255 else ink | {f"{role}_opacity": colour[3] / 255}
