"""What a project defines for all its levels: layers, entities, tilesets and typed fields."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from loaders._errors import MAX_ENTITIES, MAX_PIXELS, LevelError, check_limit, is_integer
from loaders._level import Point
from loaders._tilemap.model import MAX_GID, MAX_TILE_ID, Label, Tile, Tileset
from loaders._tilemap.records import MAX_DEPTH, MAX_TILESETS, Record, make_record, path_within

MAX_UID = 2**53
_MAX_TILES_IN_ALL = 50_000_000
_POINT_KEYS = {"cx", "cy"}


def without_nulls(record: Record) -> Record:
    """LDtk writes null for what is not set, which is the same as leaving it out."""
    return make_record({key: at for key, at in record.items() if at is not None}, record.location)


def children(record: Record, name: str) -> list[Record]:
    return [without_nulls(child) for child in record.records(name)]


def numbers(record: Record, name: str, default: Sequence[float | None]) -> list[float]:
    """Return a list of as many numbers as the default has. One of Nones makes it required."""
    values = record.get(name, default)
    if isinstance(values, list | tuple) and len(values) == len(default):
        found = [at for at in values if type(at) in (int, float) and abs(at) <= MAX_PIXELS]
        if len(found) == len(default):
            return found
    raise record.wrong(name, f"a list of {len(default)} numbers within ±{MAX_PIXELS:,}")


class Definitions:
    """A project's definitions, by their uid. Its tilesets are numbered as Tiled's are, by gid."""

    def __init__(self, root: Record) -> None:
        self.root = without_nulls(root)
        definitions = without_nulls(self.root.record("defs"))
        self.layers, self.entities, sheets = (
            {each.integer("uid", 0, MAX_UID): each for each in children(definitions, name)}
            for name in ("layers", "entities", "tilesets")
        )
        check_limit(len(sheets), MAX_TILESETS, "tilesets", definitions.location)
        self.sheets: dict[int, tuple[int, Tileset]] = {}
        """Each tileset, with its first gid."""
        self.next_gid = 1
        for uid, record in sheets.items():
            self.sheets[uid] = self.next_gid, (tileset := _read_tileset(record))
            self.next_gid += tileset.count
            check_limit(
                self.next_gid - 1, _MAX_TILES_IN_ALL, "tiles in all tilesets", record.location
            )

    def sheet(self, referrer: Record, key: str) -> tuple[int, Tileset]:
        uid = referrer.integer(key, 0, MAX_UID)
        if uid not in self.sheets:
            message = f"{key!r} is {uid}, but the project has no tileset of that uid"
            raise LevelError(referrer.location, message, "save the project again from LDtk")
        return self.sheets[uid]

    def of(self, instance: Record, key: str, among: Mapping[int, Record]) -> Record:
        """Return an instance's definition. An instance repeats enough to do without one."""
        return among.get(instance.integer(key, -1, MAX_UID, -1)) or make_record(
            {}, instance.location
        )

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """All the names that a level of this project could have."""
        found = [Label(layer.text("identifier")) for layer in self.layers.values()]
        for layer in self.layers.values():
            found += value_labels(layer, layer.text("identifier")).values()
        for entity in self.entities.values():
            found.append(Label("", entity.text("identifier"), {}, tags_of(entity, "tags")))
            found += [Label(each.text("identifier")) for each in children(entity, "fieldDefs")]
        return tuple(found)


def tags_of(record: Record, name: str) -> tuple[str, ...]:
    tags = record.get(name, [])
    if not isinstance(tags, list):
        raise record.wrong(name, "a list of names")
    return tuple(make_record({name: tag}, record.location).text(name) for tag in tags)


def value_labels(definition: Record, layer_name: str) -> dict[int, Label]:
    """Return the label of each value that an IntGrid layer defines."""
    groups = {
        group.integer("uid", 0, MAX_UID): group.text("identifier")
        for group in children(definition, "intGridValuesGroups")
    }
    labels = {}
    for place, record in enumerate(children(definition, "intGridValues"), 1):
        # Before LDtk 0.8 a value was its place in the list.
        value = record.integer("value", 0, MAX_GID, place)
        group = groups.get(record.integer("groupUid", 0, MAX_UID, 0))
        properties = {"value": value, "color": record.text("color")}
        tags = (group,) if group else ()
        labels[value] = Label(f"{layer_name}:{value}", record.text("identifier"), properties, tags)
    return labels


def make_tileset(name: str, size: int, tiles: dict[int, Tile], count: int, **facts: Any) -> Tileset:
    """Return a tileset with the metadata of one of Tiled's. `facts` replace the blank ones."""
    blank = dict.fromkeys(("image_width", "image_height", "margin", "spacing", "columns"), 0)
    sizes = {"tile_width": size, "tile_height": size, "tile_count": count, "offset": [0, 0]}
    facts = {"name": name, "image": "", **blank, **sizes, "tile_images": [], **facts}
    if tiles:
        facts["tiles"] = [{"id": each, **tiles[each].label.describe()} for each in sorted(tiles)]
    return Tileset(size, size, count, tiles, (0.0, 0.0), (0.0, 0.0), False, False, facts)


def _read_tileset(record: Record) -> Tileset:
    size = record.integer("tileGridSize", 1, MAX_PIXELS)
    width, height, margin, spacing = (
        record.integer(name, 0, MAX_PIXELS, 0) for name in ("pxWid", "pxHei", "padding", "spacing")
    )
    # Unlike Tiled, LDtk counts a tile that the image's edge cuts short.
    columns, rows = (max(-((2 * margin - at) // (size + spacing)), 1) for at in (width, height))
    columns = record.integer("__cWid", 0, MAX_TILE_ID, columns) or columns
    rows = record.integer("__cHei", 0, MAX_TILE_ID, rows) or rows
    return make_tileset(
        record.text("identifier"),
        size,
        {number: Tile(label, size, size) for number, label in _tile_labels(record).items()},
        columns * rows,
        image=path_within("", record.text("relPath")),
        image_width=width,
        image_height=height,
        margin=margin,
        spacing=spacing,
        columns=columns,
    )


def _tile_labels(tileset: Record) -> dict[int, Label]:
    tags: dict[int, dict[str, None]] = {}
    for tag in children(tileset, "enumTags"):
        ids = tag.get("tileIds", [])
        if not isinstance(ids, list) or not all(is_integer(each, 0, MAX_TILE_ID) for each in ids):
            raise tag.wrong("tileIds", "a list of tile numbers")
        check_limit(len(ids) + len(tags), MAX_ENTITIES, "tagged tiles", tag.location)
        for number in ids:
            tags.setdefault(number, {})[tag.text("enumValueId")] = None
    data = {
        each.integer("tileId", 0, MAX_TILE_ID): {"data": each.text("data")}
        for each in children(tileset, "customData")
    }
    return {
        number: Label("", "", data.get(number, {}), tuple(tags.get(number, ())))
        for number in sorted(tags.keys() | data.keys())
    }


def read_fields(owner: Record, pixels_of: Callable[[int, int], Point]) -> dict[str, Any]:
    """Return the fields of a level or an entity. `pixels_of` places the cell that a point names."""
    return {
        each.text("__identifier"): _plain(each.get("__value"), each, pixels_of, 0)
        for each in owner.records("fieldInstances")
    }


def _plain(value: Any, owner: Record, pixels_of: Callable[[int, int], Point], depth: int) -> Any:
    """Return a field's value as one that Level JSON can hold."""
    if depth > MAX_DEPTH:
        message = f"this field is nested more than {MAX_DEPTH} deep"
        raise LevelError(owner.location, message, "save the project again from LDtk")
    alone = make_record({"__value": value}, owner.location)
    match value:
        case Record() if value.keys() == _POINT_KEYS:
            column, row = (value.integer(key, -MAX_PIXELS, MAX_PIXELS) for key in ("cx", "cy"))
            x, y = pixels_of(column, row)
            return {"cx": column, "cy": row, "x": x, "y": y}
        case Record() if "entityIid" in value:
            return value.text("entityIid")
        case Record():
            return {
                _plain(key, owner, pixels_of, depth): _plain(item, owner, pixels_of, depth + 1)
                for key, item in value.items()
            }
        case list():
            return [_plain(item, owner, pixels_of, depth + 1) for item in value]
        case None | bool():
            return value
        case int():
            return alone.integer("__value", -(2**63), 2**63 - 1)
        case float():
            return alone.number("__value", most=sys.float_info.max)
    return alone.text("__value")
