"""A whole map as Tiled sees it, with its groups flattened and its other files read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from loaders._errors import LevelError, Location, quoted
from loaders._limits import MAX_PIXELS
from loaders.tiled._chunks import read_chunks
from loaders.tiled._externals import Externals
from loaders.tiled._figures import Vector
from loaders.tiled._labels import Label, read_label
from loaders.tiled._limits import MAX_DEPTH, Budget
from loaders.tiled._numbering import Numbering, UsedTile
from loaders.tiled._objects import MapObject, ObjectReader
from loaders.tiled._patches import Patch, make_patches
from loaders.tiled._record import Record
from loaders.tiled._tilesets import Tileset

_LAYER_TYPES = ("tilelayer", "objectgroup", "imagelayer", "group")


class Setting(NamedTuple):
    """What a layer has from itself and from the groups around it."""

    labels: tuple[Label, ...] = ()  # Its own, and then outwards.
    offset: Vector = (0.0, 0.0)
    visible: bool = True
    has_parallax: bool = False


@dataclass(eq=False)
class Layer:
    """Tiles, objects or an image."""

    setting: Setting
    depth: int
    location: Location
    palette: list[UsedTile] = field(default_factory=list)  # For cells that hold 1, 2 and so on.
    patches: list[Patch] = field(default_factory=list)
    objects: list[tuple[MapObject, UsedTile | None]] = field(default_factory=list)
    image: str = ""

    @property
    def label(self) -> Label:
        return self.setting.labels[0]


@dataclass(frozen=True)
class TiledMap:
    label: Label
    location: Location
    size: tuple[int, int] | None  # In cells; None if the map is infinite.
    tile_width: int
    tile_height: int
    background: str
    tilesets: dict[int, Tileset]
    layers: list[Layer]
    budget: Budget


def read_map(root: Record, path: Path) -> TiledMap:
    _check_orientation(root)
    tile_width, tile_height = (
        root.integer(key, 1, MAX_PIXELS) for key in ("tilewidth", "tileheight")
    )
    size = None
    if not root.flag("infinite"):
        columns = root.integer("width", 1, MAX_PIXELS // tile_width)
        size = columns, root.integer("height", 1, MAX_PIXELS // tile_height)
    reader = _LayerReader(root, path, size)
    flattened = enumerate(_flatten(root, Setting()))
    layers = [reader.read(record, setting, depth) for depth, (record, setting) in flattened]
    return TiledMap(
        read_label(root),
        root.location,
        size,
        tile_width,
        tile_height,
        root.text("backgroundcolor"),
        reader.numbering.tilesets,
        layers,
        reader.budget,
    )


def _check_orientation(root: Record) -> None:
    orientation = root.text("orientation")
    if orientation not in ("", "orthogonal"):
        message = (
            f"this map's orientation is {quoted(orientation)}, so its cells are not the upright "
            "rectangles that bodies collide with here"
        )
        raise LevelError(root.location, message, "use an orthogonal map")


def _flatten(parent: Record, around: Setting) -> Iterator[tuple[Record, Setting]]:
    if len(around.labels) > MAX_DEPTH:
        message = f"groups are nested more than {MAX_DEPTH} deep"
        raise LevelError(parent.location, message, "flatten them")
    for record in parent.records("layers"):
        setting = Setting(
            (read_label(record), *around.labels),
            (
                around.offset[0] + record.number("offsetx"),
                around.offset[1] + record.number("offsety"),
            ),
            around.visible and record.flag("visible", True),
            around.has_parallax or any(record.number(f"parallax{axis}", 1) != 1 for axis in "xy"),
        )
        if record.text("type") == "group":
            yield from _flatten(record, setting)
        else:
            yield record, setting


class _LayerReader:
    def __init__(self, root: Record, path: Path, size: tuple[int, int] | None) -> None:
        self._size = size
        self.budget = Budget()
        self._externals = Externals(path, self.budget)
        self._objects = ObjectReader(self._externals, self.budget)
        self.numbering = Numbering(root.records("tilesets"), self._externals, self._objects)

    def read(self, record: Record, setting: Setting, depth: int) -> Layer:
        self.budget.layers.spend(1, record.location)
        layer = Layer(setting, depth, record.location)
        match record.choice("type", _LAYER_TYPES):
            case "tilelayer":
                self._read_tiles(record, layer)
            case "objectgroup":
                objects = self._objects.read(record)
                layer.objects = [(thing, self.numbering.tile_of(thing)) for thing in objects]
            case "imagelayer":
                layer.image = self._externals.path_from_map(record, "image")
            case _:
                raise record.wrong("type", f"one of {', '.join(_LAYER_TYPES)}")
        return layer

    def _read_tiles(self, record: Record, layer: Layer) -> None:
        chunks = read_chunks(record, self._size, self.budget)
        gids, patches = make_patches(chunks, self.budget, record.location)
        layer.palette = [self.numbering.look_up(gid, record.location) for gid in gids[1:]]
        # Old versions could shift a layer by whole cells.
        across, down = (record.integer(axis, -MAX_PIXELS, MAX_PIXELS, 0) for axis in "xy")
        layer.patches = [Patch(x + across, y + down, cells) for x, y, cells in patches]
