"""The picture of each of a Tiled map's tiles, where its file is there."""

import bisect
from collections.abc import Mapping
from typing import Any, NamedTuple

from PIL import Image

from ecs.render import _values
from ecs.render._art import Art
from ecs.render._palette import Rgba

# A gid's top bits, in the order in which Tiled applies them.
_FLIPS = (
    (1 << 29, Image.Transpose.TRANSPOSE),
    (1 << 30, Image.Transpose.FLIP_TOP_BOTTOM),
    (1 << 31, Image.Transpose.FLIP_LEFT_RIGHT),
)
_NUMBER_BITS = (1 << 28) - 1
_MOST_CUT_PIXELS = 1 << 27


class Sprite(NamedTuple):
    image: Image.Image
    offset: tuple[int, int]
    mean: Rgba


class Tilesets:
    def __init__(self, metadata: Mapping[str, Any], art: Art) -> None:
        self._art = art
        self._sets = sorted(_values.items(metadata, "tilesets", dict), key=_first_gid)
        self._singles = [
            {_values.integer(tile, "id"): tile for tile in _values.items(each, "tile_images", dict)}
            for each in self._sets
        ]
        self._sprites: dict[int, Sprite | None] = {}
        self._pixels_left = _MOST_CUT_PIXELS

    def sprite(self, gid: object) -> Sprite | None:
        if not isinstance(gid, int) or gid <= 0:
            return None
        if gid not in self._sprites:
            self._sprites[gid] = self._cut(gid)
        return self._sprites[gid]

    def _cut(self, gid: int) -> Sprite | None:
        index = bisect.bisect_right(self._sets, gid & _NUMBER_BITS, key=_first_gid) - 1
        if index < 0:
            return None
        tileset = self._sets[index]
        number = (gid & _NUMBER_BITS) - _first_gid(tileset)
        single = self._singles[index].get(number)
        # Tiled projects commonly keep their art in a folder beside that of the maps.
        sheet = self._art.image((single or tileset).get("image"), may_leave=True)
        area = _values.integers(single.get("area"), 4) if single else _area(tileset, number)
        image = self._cropped(sheet, *area) if sheet and area else None
        if image is None:
            return None
        for bit, flip in _FLIPS:
            image = image.transpose(flip) if gid & bit else image
        red, green, blue, alpha = (
            image.convert("RGBA").resize((1, 1), Image.Resampling.BOX).tobytes()
        )
        return Sprite(image, _values.pair(tileset, "offset", (0, 0)), (red, green, blue, alpha))

    def _cropped(
        self, sheet: Image.Image, x: int, y: int, width: int, height: int
    ) -> Image.Image | None:
        right, bottom = min(x + width, sheet.width), min(y + height, sheet.height)
        pixels = (right - x) * (bottom - y)
        if not (0 <= x < right and 0 <= y < bottom and pixels <= self._pixels_left):
            return None
        self._pixels_left -= pixels
        return sheet.crop((x, y, right, bottom))


def _first_gid(tileset: Mapping[str, Any]) -> int:
    return _values.integer(tileset, "first_gid", 1)


def _area(tileset: Mapping[str, Any], number: int) -> tuple[int, ...]:
    names = "tile_width", "tile_height", "margin", "spacing", "columns"
    width, height, margin, spacing, columns = (_values.integer(tileset, name) for name in names)
    row, column = divmod(number, max(columns, 1))
    return margin + column * (width + spacing), margin + row * (height + spacing), width, height
