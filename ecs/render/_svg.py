"""A surface of SVG elements. It is built as a tree, so a level's text cannot become markup."""

import base64
import hashlib
import io
from xml.etree import ElementTree

from PIL.Image import Image

from ecs.render._canvas import Align, Edges, Point
from ecs.render._palette import Rgba

_ANCHORS = {"left": "start", "center": "middle"}
# From the middle of a line down to its baseline. Few viewers know `dominant-baseline`.
_BASELINE_EM = 0.35


class Drawing:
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
        # Each holds its source, so that the source's id is not used again.
        self._embedded: dict[tuple[int, bool], tuple[str, Image]] = {}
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

    def image(self, edges: Edges, image: Image, smooth: bool) -> None:
        left, top, right, bottom = edges
        if (id(image), smooth) not in self._embedded:
            self._embedded[id(image), smooth] = self._embed(image, smooth), image
        across, down = (right - left) / image.width, (bottom - top) / image.height
        transform = f"matrix({across:.6g} 0 0 {down:.6g} {left} {top})"
        self._add("use", href=f"#{self._embedded[id(image), smooth][0]}", transform=transform)

    def _embed(self, image: Image, smooth: bool) -> str:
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
