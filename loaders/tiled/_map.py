"""A whole map as Tiled sees it: its layers decoded, its groups flattened, its other files read."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loaders._encodings import COMPRESSIONS, unpack
from loaders._errors import MAX_PIXELS, LevelError, quoted
from loaders._level import Point
from loaders._tilemap.model import (
    MAX_GID,
    WHITE,
    Chunk,
    Layer,
    LayerContext,
    Patch,
    TileMap,
    make_patches,
)
from loaders._tilemap.records import MAX_DEPTH, Budget, Record, read_opacity
from loaders.tiled._labels import LabelReader, ProjectClasses
from loaders.tiled._syntax import Externals
from loaders.tiled._tilesets import GidTable, ObjectReader, read_colour_key

_LEADING_CELLS = re.compile(r"(?:\s*+[0-9]{1,10}+\s*+(?:,|\Z))*+\s*+", re.ASCII)
_REMEDY = "save the map again from Tiled"


def read_chunks(layer: Record, map_size: tuple[int, int] | None, budget: Budget) -> list[Chunk]:
    """Decode a layer. A finite one is one chunk, and an infinite map has no `map_size`."""
    encoding = layer.choice("encoding", ("csv", "base64"), "csv")
    compression = layer.choice("compression", COMPRESSIONS) if encoding == "base64" else None
    if "chunks" in layer:
        budget.chunks.spend(len(layer.records("chunks")), layer.location)
        return [
            Chunk(*_corner(chunk), _gids(chunk, (None, None), compression, budget))
            for chunk in layer.records("chunks")
        ]
    if map_size is None and not str(layer.get("data") or "").strip():
        return []
    return [Chunk(0, 0, _gids(layer, map_size or (None, None), compression, budget))]


def _corner(chunk: Record) -> tuple[int, int]:
    return chunk.integer("x", -MAX_PIXELS, MAX_PIXELS), chunk.integer("y", -MAX_PIXELS, MAX_PIXELS)


def _gids(
    owner: Record,
    usual_size: tuple[int | None, int | None],
    compression: str | None,
    budget: Budget,
) -> NDArray[np.uint32]:
    """Decode the `data` of a layer or a chunk. It is CSV if `compression` is None."""
    columns = owner.integer("width", 1, MAX_PIXELS, usual_size[0])
    rows = owner.integer("height", 1, MAX_PIXELS, usual_size[1])
    budget.cells_read.spend(columns * rows, owner.location)
    if not isinstance(text := owner.get("data"), str):
        raise owner.wrong("data", f"{columns * rows:,} integers from 0 to {MAX_GID:,}")
    try:
        if compression is None:
            gids = _from_csv(text, columns, rows)
        else:
            gids = np.frombuffer(unpack(text, compression, 4 * columns * rows), "<u4")
    except ValueError as error:
        raise LevelError(owner.location, str(error), _REMEDY) from None
    return gids.reshape(rows, columns)


def _from_csv(text: str, columns: int, rows: int) -> NDArray[np.uint32]:
    # numpy would stop at a bad cell, or wrap it, without saying where.
    good = _LEADING_CELLS.match(text)
    if good and good.end() < len(text):
        row, column = divmod(text.count(",", 0, good.end()), columns)
        found = text[good.end() :].partition(",")[0].strip()
        raise ValueError(f"{quoted(found)} in row {row + 1}, column {column + 1} is not a tile")
    text = text.strip().removesuffix(",")
    count = text.count(",") + bool(text)
    if count != columns * rows:
        raise ValueError(
            f"there are {count:,} cells, but {columns} by {rows} needs {columns * rows:,}"
        )
    gids = np.fromstring(text, np.int64, sep=",")
    if gids.max() > MAX_GID:
        raise ValueError(f"{gids.max()} is not a tile: it does not fit in 32 bits")
    return gids.astype(np.uint32)


_LAYER_TYPES = ("tilelayer", "objectgroup", "imagelayer", "group")
_RENDER_ORDERS = ("right-down", "right-up", "left-down", "left-up")
# Nested groups multiply their factors, and this keeps the product a finite number.
_MOST_PARALLAX = 1_000_000


def read_map(root: Record, path: Path) -> TileMap:
    _check_orientation(root)
    tile_width, tile_height = (
        root.integer(key, 1, MAX_PIXELS) for key in ("tilewidth", "tileheight")
    )
    size = None
    if not root.flag("infinite"):
        columns = root.integer("width", 1, MAX_PIXELS // tile_width)
        size = columns, root.integer("height", 1, MAX_PIXELS // tile_height)
    reader = _LayerReader(root, path, size, (tile_width, tile_height))
    flattened = enumerate(_flatten(root, LayerContext(), reader.labels))
    layers = [reader.read(record, context, depth) for depth, (record, context) in flattened]
    return TileMap(
        "tiled",
        reader.labels.read(root),
        root.location,
        size and (size[0] * tile_width, size[1] * tile_height),
        tile_width,
        tile_height,
        _drawing(root),
        reader.numbering.tilesets,
        layers,
        reader.budget,
        warnings=tuple(reader.classes.warnings),
    )


def _drawing(root: Record) -> dict[str, Any]:
    origin = [root.number(f"parallaxorigin{axis}") for axis in "xy"]
    order = root.text("renderorder")
    facts = {
        "background": root.text("backgroundcolor"),
        "parallax_origin": any(origin) and origin,
        "render_order": order in _RENDER_ORDERS[1:] and order,
    }
    return {key: value for key, value in facts.items() if value}


def _check_orientation(root: Record) -> None:
    orientation = root.text("orientation")
    if orientation not in ("", "orthogonal"):
        message = (
            f"this map's orientation is {quoted(orientation)}, so its cells are not the upright "
            "rectangles that bodies collide with here"
        )
        raise LevelError(root.location, message, "use an orthogonal map")


def _flatten(
    parent: Record, around: LayerContext, labels: LabelReader
) -> Iterator[tuple[Record, LayerContext]]:
    if len(around.labels) > MAX_DEPTH:
        message = f"groups are nested more than {MAX_DEPTH} deep"
        raise LevelError(parent.location, message, "flatten them")
    for record in parent.records("layers"):
        tint = zip(around.tint, record.colour("tintcolor") or WHITE, strict=True)
        context = LayerContext(
            (labels.read(record), *around.labels),
            (
                around.offset[0] + record.number("offsetx"),
                around.offset[1] + record.number("offsety"),
            ),
            around.visible and record.flag("visible", True),
            (
                around.parallax[0] * record.number("parallaxx", 1, _MOST_PARALLAX),
                around.parallax[1] * record.number("parallaxy", 1, _MOST_PARALLAX),
            ),
            around.opacity * read_opacity(record),
            tuple(round(outer * inner / 255) for outer, inner in tint),
        )
        if record.text("type") == "group":
            yield from _flatten(record, context, labels)
        else:
            yield record, context


class _LayerReader:
    def __init__(self, root: Record, path: Path, size: Point | None, cell: Point) -> None:
        self._size, self._cell = size, cell
        self.budget = Budget()
        self._externals = Externals(path, self.budget)
        self.classes = ProjectClasses(path)
        self.labels = LabelReader(self._externals, self.classes, self.budget)
        self._objects = ObjectReader(self._externals, self.labels, self.budget)
        self.numbering = GidTable(root.records("tilesets"), self._externals, self._objects)

    def read(self, record: Record, context: LayerContext, depth: int) -> Layer:
        self.budget.layers.spend(1, record.location)
        layer = Layer(context, depth, record.location, self._cell)
        match record.choice("type", _LAYER_TYPES):
            case "tilelayer":
                self._read_tiles(record, layer)
            case "objectgroup":
                objects = self._objects.read(record)
                layer.objects = [(thing, self.numbering.tile_of(thing)) for thing in objects]
                layer.keeps_order = record.text("draworder") == "index"
            case "imagelayer":
                self._read_image(record, layer)
            case _:
                raise record.wrong("type", f"one of {', '.join(_LAYER_TYPES)}")
        return layer

    def _read_image(self, record: Record, layer: Layer) -> None:
        if path := self._externals.path_from_map(record, "image"):
            repeat = [record.flag(f"repeat{axis}") for axis in "xy"]
            layer.image = {"image": path, **read_colour_key(record)}
            layer.image |= {"repeat": repeat} if any(repeat) else {}
        # Before Tiled 0.15 an image layer had a position in pixels, and no offset.
        if not record.keys() & {"offsetx", "offsety"}:
            left, top = layer.context.offset
            offset = left + record.number("x"), top + record.number("y")
            layer.context = layer.context._replace(offset=offset)

    def _read_tiles(self, record: Record, layer: Layer) -> None:
        chunks = read_chunks(record, self._size, self.budget)
        gids, patches = make_patches(chunks, self.budget, record.location)
        layer.palette = [self.numbering.look_up(gid, record.location) for gid in gids[1:]]
        # Old versions could shift a layer by whole cells.
        across, down = (record.integer(axis, -MAX_PIXELS, MAX_PIXELS, 0) for axis in "xy")
        layer.patches = [Patch(x + across, y + down, cells) for x, y, cells in patches]
