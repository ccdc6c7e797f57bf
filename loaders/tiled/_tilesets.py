"""Tilesets. Their images are never opened."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from loaders._limits import MAX_PIXELS
from loaders.tiled._externals import Externals
from loaders.tiled._figures import Vector
from loaders.tiled._labels import Label, read_label
from loaders.tiled._objects import MapObject, ObjectReader
from loaders.tiled._record import Record, make_record

MAX_TILE_ID = 2**28 - 1

# The point of a tile object that its position names, in widths and heights from its upper left.
_ANCHORS = {
    "unspecified": (0.0, 1.0),
    "topleft": (0.0, 0.0),
    "top": (0.5, 0.0),
    "topright": (1.0, 0.0),
    "left": (0.0, 0.5),
    "center": (0.5, 0.5),
    "right": (1.0, 0.5),
    "bottomleft": (0.0, 1.0),
    "bottom": (0.5, 1.0),
    "bottomright": (1.0, 1.0),
}
_UNLABELLED = Label()


class Tile(NamedTuple):
    label: Label
    width: int
    height: int
    shapes: tuple[MapObject, ...] = ()


@dataclass(frozen=True)
class Tileset:
    tile_width: int
    tile_height: int
    count: int  # 0 if the file does not tell.
    tiles: dict[int, Tile]  # Only those about which the file says something.
    offset: Vector
    anchor: Vector
    fits_grid: bool
    keeps_aspect: bool
    image_facts: dict[str, Any]

    def tile(self, number: int) -> Tile:
        return self.tiles.get(number) or Tile(_UNLABELLED, self.tile_width, self.tile_height)


def read_tileset(record: Record, externals: Externals, objects: ObjectReader) -> Tileset:
    facts = _image_facts(record, externals)
    size = facts["tile_width"], facts["tile_height"]
    tiles, images = {}, []
    for entry in _tile_entries(record):
        number = entry.integer("id", 0, MAX_TILE_ID)
        tiles[number] = tile = _tile(entry, size, objects)
        if image := externals.path_from_map(entry, "image"):
            area = [_pixels(entry, "x"), _pixels(entry, "y"), tile.width, tile.height]
            images.append({"id": number, "image": image, "area": area})
    offset = record.record("tileoffset")
    shift = offset.number("x"), offset.number("y")
    return Tileset(
        *size,
        count=max(facts["tile_count"], max(tiles) + 1 if images else 0),
        tiles=tiles,
        offset=shift,
        anchor=_ANCHORS[record.choice("objectalignment", _ANCHORS, "unspecified")],
        fits_grid=record.text("tilerendersize") == "grid",
        keeps_aspect=record.text("fillmode") == "preserve-aspect-fit",
        image_facts=facts | {"offset": list(shift), "tile_images": images},
    )


def _pixels(record: Record, name: str) -> int:
    return record.integer(name, 0, MAX_PIXELS, 0)


def _image_facts(record: Record, externals: Externals) -> dict[str, Any]:
    # Tiled writes 0 for a collection that is still empty.
    width, height = (
        max(record.integer(key, 0, MAX_PIXELS), 1) for key in ("tilewidth", "tileheight")
    )
    image_width, image_height = _pixels(record, "imagewidth"), _pixels(record, "imageheight")
    margin, spacing = _pixels(record, "margin"), _pixels(record, "spacing")
    # Old files state neither the columns nor the count.
    columns = max(image_width - margin + spacing, 0) // (width + spacing)
    rows = max(image_height - margin + spacing, 0) // (height + spacing)
    return {
        "name": record.text("name"),
        "image": externals.path_from_map(record, "image"),
        "image_width": image_width,
        "image_height": image_height,
        "tile_width": width,
        "tile_height": height,
        "margin": margin,
        "spacing": spacing,
        "columns": record.integer("columns", 0, MAX_TILE_ID, columns),
        "tile_count": record.integer("tilecount", 0, MAX_TILE_ID, columns * rows),
    }


def _tile_entries(record: Record) -> list[Record]:
    if not isinstance(record.get("tiles"), Record) and "tileproperties" not in record:
        return record.records("tiles")
    # Before Tiled 1.2, JSON spread a tile over three objects, each keyed by its id.
    tiles, values, types = map(record.record, ("tiles", "tileproperties", "tilepropertytypes"))
    entries = []
    for key in tiles | values:
        more = {"id": key, "properties": values.record(key), "propertytypes": types.record(key)}
        entries.append(make_record(tiles.record(key) | more, tiles.record(key).location))
    return entries


def _tile(entry: Record, usual_size: tuple[int, int], objects: ObjectReader) -> Tile:
    return Tile(
        read_label(entry, type_is_class=True),
        _pixels(entry, "width") or _pixels(entry, "imagewidth") or usual_size[0],
        _pixels(entry, "height") or _pixels(entry, "imageheight") or usual_size[1],
        objects.read(entry.record("objectgroup")),
    )
