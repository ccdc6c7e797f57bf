"""Cutting a map's tiles from their images: keyed, flipped, tinted and animated."""

import bisect
import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageChops

from ecs.render import Theme, properties
from ecs.render.palette import Rgba

FLIP_X, _FLIP_Y, _SWAP_AXES = 1 << 31, 1 << 30, 1 << 29
# A gid's top bits, in the order in which Tiled applies them.
_FLIPS = (
    (_SWAP_AXES, Image.Transpose.TRANSPOSE),
    (_FLIP_Y, Image.Transpose.FLIP_TOP_BOTTOM),
    (FLIP_X, Image.Transpose.FLIP_LEFT_RIGHT),
)
_NUMBER_BITS = (1 << 28) - 1
_MOST_CUT_PIXELS = 1 << 27

UNTINTED = 255, 255, 255, 255

Rectangle = tuple[float, float, float, float]  # x, y, width, height


def tint_of(values: Mapping[str, Any]) -> Rgba:
    """Return the colour by which an entity's pixels are multiplied, with its opacity in it."""
    given = properties.integers(values.get("tint"), 4) or UNTINTED
    red, green, blue, alpha = (min(max(each, 0), 255) for each in given)
    opacity = min(max(properties.number(values, "opacity", 1), 0), 1)
    return red, green, blue, round(alpha * opacity)


def tinted(image: Image.Image, tint: Rgba, transparent: object = None) -> Image.Image:
    """Make one colour transparent, and then multiply by the tint."""
    if key := properties.integers(transparent, 3):
        pixels = np.array(image.convert("RGBA"))
        pixels[(pixels[..., :3] == key).all(axis=2)] = 0
        image = Image.fromarray(pixels)
    if tint != UNTINTED:
        image = ImageChops.multiply(image.convert("RGBA"), Image.new("RGBA", image.size, tint))
    return image


def mean_colour(image: Image.Image) -> Rgba:
    red, green, blue, alpha = image.convert("RGBA").resize((1, 1), Image.Resampling.BOX).tobytes()
    return red, green, blue, alpha


class Sprite(NamedTuple):
    image: Image.Image
    mean: Rgba


def _tile_number(value: object, default: int) -> int:
    """Tiles' numbers go higher than the coordinates that `properties.integer` takes."""
    return value if type(value) is int and 0 <= value <= _NUMBER_BITS else default


class _Tileset:
    def __init__(self, facts: Mapping[str, Any]) -> None:
        self.facts, self.first_gid = facts, _tile_number(facts.get("first_gid"), 1)
        self.singles, self.tiles = (
            {_tile_number(tile.get("id"), 0): tile for tile in properties.items(facts, name, dict)}
            for name in ("tile_images", "tiles")
        )

    def area_of(self, number: int, sheet: Image.Image) -> tuple[int, ...] | None:
        if number in self.singles:
            is_whole = self.tiles.get(number, {}).get("whole_image")
            area = self.singles[number].get("area")
            return (0, 0, *sheet.size) if is_whole else properties.integers(area, 4)
        names = "tile_width", "tile_height", "margin", "spacing", "columns"
        width, height, margin, gap, columns = (properties.integer(self.facts, n) for n in names)
        # A file need not say how large its image is.
        columns = columns or (sheet.width - margin + gap) // max(width + gap, 1)
        row, column = divmod(number, max(columns, 1))
        return margin + column * (width + gap), margin + row * (height + gap), width, height

    def frame_at(self, number: int, time_ms: int) -> int:
        """Return the number of the tile that an animated one shows."""
        listed = properties.items(self.tiles.get(number, {}), "animation", list)
        frames = [frame for each in listed if (frame := properties.integers(each, 2))]
        if not frames:
            return number
        ends = list(itertools.accumulate(max(duration, 0) for _, duration in frames))
        return frames[bisect.bisect_right(ends, time_ms % ends[-1]) if ends[-1] else 0][0]


class Tilesets:
    """Finds the picture for a gid, and keeps each one that it has cut."""

    def __init__(self, theme: Theme) -> None:
        self._theme = theme
        listed = map(_Tileset, properties.items(theme.metadata, "tilesets", dict))
        self._sets = sorted(listed, key=lambda each: each.first_gid)
        self._first_gids = [each.first_gid for each in self._sets]
        self._sprites: dict[tuple[int, Rgba], Sprite | None] = {}
        self._pixels_left = _MOST_CUT_PIXELS

    def sprite(
        self, gid: object, tint: Rgba = UNTINTED, time_ms: int | None = None
    ) -> Sprite | None:
        """With a time, an animated tile gives its frame. That has the flips of the gid."""
        if not isinstance(gid, int) or gid <= 0 or not (tileset := self._set_of(gid)):
            return None
        if time_ms is not None:
            number = (gid & _NUMBER_BITS) - tileset.first_gid
            gid += tileset.frame_at(number, time_ms) - number
        if (gid, tint) not in self._sprites:
            self._sprites[gid, tint] = self._cut(tileset, gid, tint)
        return self._sprites[gid, tint]

    def is_animated(self, gid: int) -> bool:
        tileset = self._set_of(gid)
        number = (gid & _NUMBER_BITS) - tileset.first_gid if tileset else 0
        return tileset is not None and "animation" in tileset.tiles.get(number, ())

    def box_in_cell(self, gid: int, image: Image.Image, width: int, height: int) -> Rectangle:
        """Return where a tile is drawn, from the upper-left corner of a cell of that size."""
        tileset = self._set_of(gid)
        assert tileset
        # The image is flipped already, but it is fitted to the cell as it was before that.
        order = -1 if gid & _SWAP_AXES else 1
        own = image.size[::order]
        frame = (width, height) if tileset.facts.get("fits_grid") else own
        scales = [frame[0] / own[0], frame[1] / own[1]]
        if tileset.facts.get("keeps_aspect"):
            scales = [min(scales)] * 2
        across, down = (own[0] * scales[0], own[1] * scales[1])[::order]
        frame, (x, y) = frame[::order], properties.pair(tileset.facts, "offset", (0, 0))
        # Tiled stands the frame on the cell's lower-left corner, with the picture in its middle.
        left, top = (frame[0] - across) / 2, height - (frame[1] + down) / 2
        return left + x * scales[0], top + y * scales[1], across, down

    def _set_of(self, gid: int) -> _Tileset | None:
        index = bisect.bisect_right(self._first_gids, gid & _NUMBER_BITS) - 1
        return self._sets[index] if index >= 0 else None

    def _cut(self, tileset: _Tileset, gid: int, tint: Rgba) -> Sprite | None:
        number = (gid & _NUMBER_BITS) - tileset.first_gid
        path = tileset.singles.get(number, tileset.facts).get("image")
        # Tiled projects commonly keep their art in a folder beside that of the maps.
        sheet = self._theme.image(path, may_leave=True)
        area = tileset.area_of(number, sheet) if sheet else None
        image = self._cropped(sheet, *area) if sheet and area else None
        if image is None:
            return None
        for bit, flip in _FLIPS:
            image = image.transpose(flip) if gid & bit else image
        transparent = tileset.tiles.get(number, {}).get("trans") or tileset.facts.get("trans")
        image = tinted(image, tint, transparent)
        return Sprite(image, mean_colour(image))

    def _cropped(
        self, sheet: Image.Image, x: int, y: int, width: int, height: int
    ) -> Image.Image | None:
        right, bottom = min(x + width, sheet.width), min(y + height, sheet.height)
        pixels = (right - x) * (bottom - y)
        if not (0 <= x < right and 0 <= y < bottom and pixels <= self._pixels_left):
            return None
        self._pixels_left -= pixels
        return sheet.crop((x, y, right, bottom))
