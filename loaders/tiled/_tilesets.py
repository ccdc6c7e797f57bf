"""Objects and tilesets, and the global ids (gids) by which a map names its tiles.

They share a file because a tile's collision shapes are objects, and an object may show a tile.
"""

from bisect import bisect_right, insort
from typing import Any

from loaders._errors import MAX_PIXELS, LevelError, Location, check_limit, quoted
from loaders._tilemap.model import (
    MAX_GID,
    MAX_TILE_ID,
    TILE_BITS,
    Figure,
    Label,
    MapObject,
    Tile,
    Tileset,
    UsedTile,
    Vector,
)
from loaders._tilemap.records import (
    MAX_OUTLINE_POINTS,
    MAX_TILESETS,
    Budget,
    Record,
    as_number,
    make_record,
    read_opacity,
)
from loaders.tiled._labels import LabelReader
from loaders.tiled._syntax import Externals


def read_figure(record: Record, template: Figure) -> Figure:
    """Read an object's figure. All but its position defaults to the template's."""
    form, points = template.form, template.points
    for name in ("ellipse", "capsule", "point"):
        if record.flag(name):
            form = name
    for name in ("polygon", "polyline"):
        if name in record:
            form, points = name, _points(record, name)
    return Figure(
        form,
        record.number("x"),
        record.number("y"),
        record.number("width", template.width),
        record.number("height", template.height),
        record.number("rotation", template.rotation),
        points,
    )


def _points(record: Record, name: str) -> tuple[Vector, ...]:
    items = record[name].split() if isinstance(record[name], str) else record.records(name)
    check_limit(len(items), MAX_OUTLINE_POINTS, f"points in a {name}", record.location)
    return tuple(
        _parse_point(item, record)
        if isinstance(item, str)
        else (item.number("x"), item.number("y"))
        for item in items
    )


def _parse_point(text: str, record: Record) -> Vector:
    x, y = map(as_number, text.partition(",")[::2])
    if x is None or y is None or not max(abs(x), abs(y)) <= MAX_PIXELS:
        remedy = f"write two numbers within ±{MAX_PIXELS:,}, as in 16,-0.5"
        raise LevelError(record.location, f"{quoted(text)} is not a point", remedy)
    return float(x), float(y)


_BLANK = MapObject(Label(), Figure(), Location(""))


class ObjectReader:
    """Reads the objects of one map and of its tilesets."""

    def __init__(self, externals: Externals, labels: LabelReader, budget: Budget) -> None:
        self.labels = labels
        self._externals = externals
        self._budget = budget
        self._templates: dict[str, MapObject] = {}

    def read(self, group: Record) -> tuple[MapObject, ...]:
        """Read the objects of a layer, or of a tile's collision group."""
        records = group.records("objects")
        self._budget.objects.spend(len(records), group.location)
        return tuple(map(self._read_one, records))

    def _read_one(self, record: Record) -> MapObject:
        template = self._template(record) if record.text("template") else _BLANK
        self._budget.properties.spend(len(template.label.properties), record.location)
        return self._object(record, template)

    def _template(self, referrer: Record) -> MapObject:
        root = self._externals.read(referrer, "template", "template")
        if root.location.file not in self._templates:
            template = self._object(root.record("object"), _BLANK)
            numbering = root.record("tileset") if template.gid else None
            self._templates[root.location.file] = template._replace(numbering=numbering)
        return self._templates[root.location.file]

    def _object(self, record: Record, template: MapObject) -> MapObject:
        return MapObject(
            self.labels.read(record, type_is_class=True).over(template.label),
            read_figure(record, template.figure),
            record.location,
            record.integer("id", 0, MAX_GID, 0),
            record.flag("visible", template.visible),
            record.record("text").text("text") if "text" in record else template.text,
            record.integer("gid", 0, MAX_GID, template.gid),
            None if "gid" in record else template.numbering,
            read_opacity(record, template.opacity),
        )


def read_colour_key(record: Record) -> dict[str, Any]:
    """Return the colour that stands for transparency in a record's image, if one does."""
    colour = record.colour("transparentcolor")
    return {"trans": colour[:3]} if colour else {}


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
_LONGEST_FRAME_MS = 2**31 - 1


def read_tileset(record: Record, externals: Externals, objects: ObjectReader) -> Tileset:
    facts = _image_facts(record, externals)
    size = facts["tile_width"], facts["tile_height"]
    tiles, images, described = {}, [], {}
    for entry in _tile_entries(record):
        number = entry.integer("id", 0, MAX_TILE_ID)
        tiles[number] = tile = _tile(entry, size, objects)
        if image := externals.path_from_map(entry, "image"):
            area = [_pixels(entry, "x"), _pixels(entry, "y"), tile.width, tile.height]
            images.append({"id": number, "image": image, "area": area})
        if more := tile.label.describe() | _tile_facts(entry):
            described[number] = {"id": number, **more}
    fits_grid = record.text("tilerendersize") == "grid"
    keeps_aspect = record.text("fillmode") == "preserve-aspect-fit"
    drawing = {
        "tiles": [described[number] for number in sorted(described)],
        "fits_grid": fits_grid,
        "keeps_aspect": keeps_aspect,
    }
    facts |= {key: value for key, value in drawing.items() if value} | read_colour_key(record)
    offset = record.record("tileoffset")
    shift = offset.number("x"), offset.number("y")
    return Tileset(
        *size,
        count=max(facts["tile_count"], max(tiles) + 1 if images else 0),
        tiles=tiles,
        offset=shift,
        anchor=_ANCHORS[record.choice("objectalignment", _ANCHORS, "unspecified")],
        fits_grid=fits_grid,
        keeps_aspect=keeps_aspect,
        image_facts=facts | {"offset": list(shift), "tile_images": images},
    )


def _tile_facts(entry: Record) -> dict[str, Any]:
    """Return how a tile is drawn, where that is not as its tileset says."""
    frames = [
        [frame.integer("tileid", 0, MAX_TILE_ID), frame.integer("duration", 0, _LONGEST_FRAME_MS)]
        for frame in entry.records("animation")
    ]
    has_size = _pixels(entry, "width") or _pixels(entry, "imagewidth")
    facts = {"animation": frames, "whole_image": bool(entry.text("image")) and not has_size}
    return {key: value for key, value in facts.items() if value} | read_colour_key(entry)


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
        objects.labels.read(entry, type_is_class=True),
        _pixels(entry, "width") or _pixels(entry, "imagewidth") or usual_size[0],
        _pixels(entry, "height") or _pixels(entry, "imageheight") or usual_size[1],
        objects.read(entry.record("objectgroup")),
    )


_ROOM_FOR_UNKNOWN_COUNT = 1 << 16


class GidTable:
    """The tilesets of one map, by their first gid."""

    def __init__(
        self, references: list[Record], externals: Externals, objects: ObjectReader
    ) -> None:
        self._externals = externals
        self._objects = objects
        self._first_gids: list[int] = []
        self._first_gid_by_file: dict[str, int] = {}
        self.tilesets: dict[int, Tileset] = {}
        for reference in references:
            self._add(reference, reference.integer("firstgid", 1, MAX_TILE_ID))

    def look_up(self, gid: int, location: Location) -> UsedTile:
        number = gid & TILE_BITS
        position = bisect_right(self._first_gids, number)
        if not position:
            raise LevelError(location, f"tile {number} is in no tileset", "add its tileset")
        first_gid = self._first_gids[position - 1]
        tileset = self.tilesets[first_gid]
        return UsedTile(gid, tileset.tile(number - first_gid), tileset)

    def tile_of(self, thing: MapObject) -> UsedTile | None:
        """Return the tile that an object shows, renumbered if its template chose it."""
        gid, reference = thing.gid, thing.numbering
        if not gid & TILE_BITS:
            return None
        if reference is not None:
            within_tileset = (gid & TILE_BITS) - reference.integer("firstgid", 1, gid & TILE_BITS)
            number = self._first_gid_of(reference) + within_tileset
            check_limit(number, MAX_TILE_ID, "tiles in all tilesets", thing.location)
            gid = gid & ~TILE_BITS | number
        return self.look_up(gid, thing.location)

    def _first_gid_of(self, reference: Record) -> int:
        file = self._externals.read(reference, "source", "tileset").location.file
        if file not in self._first_gid_by_file:
            # A map need not list a tileset that only its templates use.
            self._add(reference, self._next_free_gid())
        return self._first_gid_by_file[file]

    def _next_free_gid(self) -> int:
        if not self._first_gids:
            return 1
        last = self._first_gids[-1]
        return last + (self.tilesets[last].count or _ROOM_FOR_UNKNOWN_COUNT)

    def _add(self, reference: Record, first_gid: int) -> None:
        check_limit(len(self._first_gids) + 1, MAX_TILESETS, "tilesets", reference.location)
        if "source" in reference:
            record = self._externals.read(reference, "source", "tileset")
            earlier = self._first_gid_by_file.get(record.location.file)
            self._first_gid_by_file.setdefault(record.location.file, first_gid)
        else:
            record, earlier = reference, None
        # Tiled gives an empty tileset the same number as the next, which then takes its place.
        self.tilesets[first_gid] = (
            self.tilesets[earlier]
            if earlier
            else read_tileset(record, self._externals, self._objects)
        )
        insort(self._first_gids, first_gid)
