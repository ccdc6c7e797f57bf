"""One LDtk level as a `TileMap`, so that it means and looks what a Tiled map of it would."""

import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from loaders._errors import MAX_ENTITIES, MAX_PIXELS, LevelError, Location, is_integer, quoted
from loaders._level import MAX_TILES, Point
from loaders._tilemap.geometry import nearest, whole_pixels
from loaders._tilemap.model import (
    FLIP_X,
    FLIP_Y,
    MAX_TILE_ID,
    TILE_BITS,
    Chunk,
    Figure,
    Label,
    Layer,
    LayerContext,
    MapObject,
    Tile,
    TileMap,
    Tileset,
    UsedTile,
    make_patches,
)
from loaders._tilemap.records import Budget, Record, path_within, read_opacity
from loaders.ldtk._definitions import (
    MAX_UID,
    Definitions,
    children,
    make_tileset,
    numbers,
    read_fields,
    tags_of,
    value_labels,
)

_LAYER_TYPES = ("IntGrid", "Entities", "Tiles", "AutoLayer")
_FLIPS = (0, FLIP_X, FLIP_Y, FLIP_X | FLIP_Y)
_USUAL_GRID = 16
# One for each entity that a level may have, and one for its background.
_ROOM_FOR_PICTURES = MAX_ENTITIES + 1
_REMEDY = "save the project again from LDtk"


def read_level(record: Record, definitions: Definitions) -> TileMap:
    size = record.integer("pxWid", 1, MAX_PIXELS // 2), record.integer("pxHei", 1, MAX_PIXELS // 2)
    if "layerInstances" not in record:
        raise record.wrong("layerInstances", "a list of layers, or an 'externalRelPath'")
    instances = children(record, "layerInstances")
    reader = _LevelReader(definitions)
    reader.add_background(record)
    # LDtk lists the top layer first.
    for instance in reversed(instances):
        reader.add(instance)
    cell = _cell_size(instances, definitions)
    fields = read_fields(record, lambda x, y: (x * cell + cell // 2, y * cell + cell // 2))
    drawing: dict[str, Any] = {}
    if background := record.text("__bgColor") or definitions.root.text("defaultLevelBgColor"):
        drawing["background"] = background
    drawing["world_position"] = [record.integer(f"world{at}", -MAX_UID, MAX_UID, 0) for at in "XY"]
    return TileMap(
        "ldtk",
        Label(record.text("identifier"), "", fields),
        record.location,
        size,
        cell,
        cell,
        drawing,
        reader.tilesets(),
        reader.layers,
        reader.budget,
        definitions.labels,
    )


def _cell_size(instances: list[Record], definitions: Definitions) -> int:
    """Return the grid that sets the game's scale. One for collisions is often finer than that."""
    sizes = [_grid_size(each) for each in instances if each.text("__type") != "Entities"]
    usual = definitions.root.integer("defaultGridSize", 1, MAX_PIXELS, _USUAL_GRID)
    return usual if usual in sizes or not sizes else statistics.mode(sizes)


def _grid_size(instance: Record) -> int:
    return instance.integer("__gridSize", 1, MAX_PIXELS)


def _grid_shape(instance: Record) -> tuple[int, int]:
    most = MAX_PIXELS // _grid_size(instance)
    return instance.integer("__cHei", 1, most), instance.integer("__cWid", 1, most)


class _Stack(NamedTuple):
    """One sheet of a layer whose tiles lie on one another, and the loose tiles just above it."""

    gids: NDArray[np.uint32]
    loose: list[MapObject]


class _LevelReader:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self.budget = Budget()
        self.layers: list[Layer] = []
        self._tilesets = dict(definitions.sheets.values())
        # An entity shows any rectangle of an image, so each such becomes a tile of a collection.
        self._first_picture = definitions.next_gid
        self._next_gid = definitions.next_gid + _ROOM_FOR_PICTURES
        self._pictures: dict[tuple[str, tuple[int, ...]], int] = {}

    def tilesets(self) -> dict[int, Tileset]:
        images = [
            {"id": number, "image": image, "area": list(area)}
            for (image, area), number in self._pictures.items()
        ]
        pictures = make_tileset("pictures", 1, {}, len(images), tile_images=images)
        return self._tilesets | ({self._first_picture: pictures} if images else {})

    def _picture_gid(self, image: str, area: Sequence[float]) -> int:
        key = image, tuple(map(nearest, area))
        return self._first_picture + self._pictures.setdefault(key, len(self._pictures))

    def _new_layer(self, context: LayerContext, location: Location, grid: int) -> Layer:
        self.budget.layers.spend(1, location)
        self.layers.append(
            Layer(context, len(self.layers), location, (grid, grid), keeps_order=True)
        )
        return self.layers[-1]

    def add_background(self, level: Record) -> None:
        image = path_within("", level.text("bgRelPath"))
        if not image or "__bgPos" not in level:
            return
        place = level.record("__bgPos")
        area, corner = numbers(place, "cropRect", [0] * 4), numbers(place, "topLeftPx", [0, 0])
        scales = numbers(place, "scale", [1, 1])
        box = [*corner, area[2] * scales[0], area[3] * scales[1]]
        layer = self._new_layer(LayerContext((Label("background image"),)), place.location, 1)
        picture = self._picture_gid(image, area), box
        figure = Figure("rectangle", box[0], box[1], box[2], box[3])
        layer.is_art = True
        layer.objects = [(MapObject(Label(), figure, place.location, picture=picture), None)]

    def add(self, instance: Record) -> None:
        definition = self._definitions.of(instance, "layerDefUid", self._definitions.layers)
        name, where = instance.text("__identifier"), instance.location
        context = LayerContext(
            (Label(name),),
            (instance.number("__pxTotalOffsetX"), instance.number("__pxTotalOffsetY")),
            instance.flag("visible", True),
            # LDtk tells how much a layer follows the camera, and Tiled how much it follows the map.
            (
                round(1 - definition.number("parallaxFactorX"), 6),
                round(1 - definition.number("parallaxFactorY"), 6),
            ),
            read_opacity(instance, name="__opacity"),
        )
        match instance.choice("__type", _LAYER_TYPES):
            case "Entities":
                layer = self._new_layer(context, where, _grid_size(instance))
                entities = children(instance, "entityInstances")
                self.budget.objects.spend(len(entities), where)
                layer.objects = [(self._entity(each, layer), None) for each in entities]
            case "IntGrid":
                # With rules, LDtk shows their tiles in place of the values.
                has_art = bool(instance.records("autoLayerTiles"))
                values = context._replace(visible=context.visible and not has_art)
                self._add_values(instance, definition, values)
                art = context._replace(labels=(Label(f"{name} tiles"),))
                self._add_tiles(instance, "autoLayerTiles", art, is_art=True)
            case "AutoLayer":
                self._add_tiles(instance, "autoLayerTiles", context, is_art=True)
            case "Tiles":
                self._add_tiles(instance, "gridTiles", context, is_art=False)
            case _:
                raise instance.wrong("__type", f"one of {', '.join(_LAYER_TYPES)}")

    def _add_values(self, instance: Record, definition: Record, context: LayerContext) -> None:
        name, grid, where = instance.text("__identifier"), _grid_size(instance), instance.location
        rows, columns = _grid_shape(instance)
        self.budget.cells_read.spend(rows * columns, where)
        cells = _values(instance, rows * columns).reshape(rows, columns)
        layer = self._new_layer(context, where, grid)
        values, layer.patches = make_patches([Chunk(0, 0, cells)], self.budget, where)
        labels = value_labels(definition, name)
        tiles = {
            number: Tile(
                labels.get(value, Label(f"{name}:{value}", "", {"value": value})), grid, grid
            )
            for number, value in enumerate(values[1:])
        }
        tileset, first = make_tileset(name, grid, tiles, len(tiles)), self._next_gid
        if tiles:
            self._tilesets[first] = tileset
            self._next_gid += len(tiles)
        layer.palette = [UsedTile(first + number, tile, tileset) for number, tile in tiles.items()]
        layer.is_int_grid = True

    def _add_tiles(self, instance: Record, key: str, context: LayerContext, is_art: bool) -> None:
        if not instance.records(key):
            return
        uses = "overrideTilesetUid" if "overrideTilesetUid" in instance else "__tilesetDefUid"
        first, tileset = self._definitions.sheet(instance, uses)

        def used(gid: int) -> UsedTile:
            return UsedTile(gid, tileset.tile((gid & TILE_BITS) - first), tileset)

        for gids, loose in self._stacks(instance, key, first, tileset):
            layer = self._new_layer(context, instance.location, _grid_size(instance))
            in_use, layer.patches = make_patches([Chunk(0, 0, gids)], self.budget, layer.location)
            layer.palette = [used(gid) for gid in in_use[1:]]
            layer.objects = [(thing, used(thing.gid)) for thing in loose]
            layer.is_art = is_art

    def _stacks(self, instance: Record, key: str, first: int, tileset: Tileset) -> list[_Stack]:
        """Deal a layer's tiles into as many grids as it takes to keep their order in each cell.

        A tile that is off the grid, of another size or translucent cannot be a cell, and is loose.
        """
        (rows, columns), grid, size = (
            _grid_shape(instance),
            _grid_size(instance),
            tileset.tile_width,
        )
        self.budget.cells_read.check_ahead(rows * columns, instance.location)
        heights, stacks = np.zeros((rows, columns), np.uint16), list[_Stack]()
        for tile in instance.records(key):
            x, y = map(nearest, numbers(tile, "px", [None, None]))
            gid = first + _tile_number(tile, tileset) | _FLIPS[tile.integer("f", 0, 3, 0)]
            opacity, (row, down), (column, across) = (
                read_opacity(tile, name="a"),
                divmod(y, grid),
                divmod(x, grid),
            )
            is_inside = 0 <= row < rows and 0 <= column < columns
            is_cell = is_inside and not (across or down) and size == grid and opacity == 1
            if is_cell:
                height = heights[row, column] = int(heights[row, column]) + 1
            else:
                below, beside = (
                    slice(max(at // grid, 0), max(-(-(at + size) // grid), 0)) for at in (y, x)
                )
                self.budget.cells_read.spend(heights[below, beside].size, tile.location)
                height = heights[below, beside] = max(int(heights[below, beside].max(initial=0)), 1)
            if height > len(stacks):
                self.budget.layers.check_ahead(height, tile.location)
                self.budget.cells_read.spend(rows * columns, tile.location)
                stacks.append(_Stack(np.zeros((rows, columns), np.uint32), []))
            if is_cell:
                stacks[height - 1].gids[row, column] = gid
            else:
                self.budget.objects.spend(1, tile.location)
                figure = Figure("rectangle", x, y, size, size)
                thing = MapObject(_PLAIN, figure, tile.location, gid=gid, opacity=opacity)
                stacks[height - 1].loose.append(thing)
        return stacks

    def _entity(self, record: Record, layer: Layer) -> MapObject:
        definition = self._definitions.of(record, "defUid", self._definitions.entities)
        grid, (left, top) = layer.cell[0], layer.context.offset
        # Before LDtk 0.8 only the definition had a size and a pivot.
        width, height = (
            record.number(at, definition.number(at, grid)) for at in ("width", "height")
        )
        pivot = numbers(record, "__pivot", [definition.number(f"pivot{axis}") for axis in "XY"])
        x, y = numbers(record, "px", [None, None])
        box = [x - pivot[0] * width, y - pivot[1] * height, width, height]

        def centre_in(column: int, row: int) -> Point:
            """Return where the entity's centre would be, had it been put in another cell."""
            across = (column + pivot[0]) * grid - pivot[0] * width
            down = (row + pivot[1]) * grid - pivot[1] * height
            x, y = whole_pixels(left + across, top + down, record.location)
            return x + nearest(width) // 2, y + nearest(height) // 2

        tags = tags_of(record, "__tags") or tags_of(definition, "tags")
        label = Label("", record.text("__identifier"), read_fields(record, centre_in), tags)
        form = "ellipse" if definition.text("renderMode") == "Ellipse" else "rectangle"
        picture = self._picture(record, definition.text("tileRenderMode"), box, pivot)
        opacity = read_opacity(definition, name="tileOpacity") if picture else 1.0
        thing = MapObject(
            label, Figure(form, box[0], box[1], width, height), record.location, record.text("iid")
        )
        return thing._replace(picture=picture, opacity=opacity)

    def _picture(
        self, entity: Record, mode: str, box: list[float], pivot: list[float]
    ) -> tuple[int, list[float]] | None:
        if "__tile" not in entity:
            return None
        tile = entity.record("__tile")
        image = self._definitions.sheet(tile, "tilesetUid")[1].image_facts["image"]
        # Before LDtk 1.0 the rectangle was a list.
        area = numbers(tile, "srcRect", [tile.number(name) for name in "xywh"])
        if not image or min(*area[2:], *box[2:]) < 1:
            return None
        area, box = _fitted(mode, area, box, pivot)
        return self._picture_gid(image, area), box


_PLAIN = Label()


def _fitted(
    mode: str, area: list[float], box: list[float], pivot: list[float]
) -> tuple[list[float], list[float]]:
    """Return the part of an image that an entity shows, and the box that it is drawn in."""
    scales = [box[2] / area[2], box[3] / area[3]]
    scale = {"FitInside": min(scales), "Cover": max(scales)}.get(mode, 1.0)
    if mode not in ("FitInside", "Cover", "FullSizeCropped", "FullSizeUncropped"):
        return area, box
    area, drawn = list(area), list(box)
    for axis in (0, 1):
        size = area[axis + 2] * scale
        if mode in ("Cover", "FullSizeCropped") and size > box[axis + 2]:
            area[axis] += (size - box[axis + 2]) / scale * pivot[axis] * (mode == "Cover")
            size, area[axis + 2] = box[axis + 2], box[axis + 2] / scale
        drawn[axis], drawn[axis + 2] = box[axis] + (box[axis + 2] - size) * pivot[axis], size
    return area, drawn


def _tile_number(tile: Record, tileset: Tileset) -> int:
    """Number a tile by its place in the image, which every version of LDtk gives."""
    if "src" not in tile:
        return tile.integer("t", 0, tileset.count - 1)
    facts = tileset.image_facts
    step, columns = tileset.tile_width + facts["spacing"], facts["columns"]
    column, row = (int((at - facts["margin"]) // step) for at in numbers(tile, "src", [0, 0]))
    if not (0 <= column < columns and 0 <= row * columns < tileset.count):
        message = f"this tile lies outside the image of the tileset {quoted(facts['name'])}"
        raise LevelError(tile.location, message, _REMEDY)
    return int(row * columns + column)


def _values(instance: Record, count: int) -> NDArray[np.uint32]:
    """Return an IntGrid's cells, row after row."""
    if "intGridCsv" not in instance and "intGrid" in instance:
        # Before LDtk 0.8 only the filled cells were listed, and their values began at 0.
        cells = np.zeros(count, np.uint32)
        for cell in instance.records("intGrid"):
            cells[cell.integer("coordId", 0, count - 1)] = cell.integer("v", -1, MAX_TILES) + 1
        return cells
    values = instance.get("intGridCsv")
    if not isinstance(values, list):
        raise instance.wrong("intGridCsv", f"a list of {count:,} integers")
    if len(values) != count:
        rows, columns = _grid_shape(instance)
        message = f"there are {len(values):,} cells, but {columns} by {rows} needs {count:,}"
        raise LevelError(instance.location, message, _REMEDY)
    if set(map(type, values)) != {int} or not 0 <= min(values) <= max(values) <= MAX_TILE_ID:
        place = next(at for at, value in enumerate(values) if not is_integer(value, 0, MAX_TILE_ID))
        row, column = divmod(place, _grid_shape(instance)[1])
        message = (
            f"{quoted(str(values[place]))} in row {row + 1}, column {column + 1} is not a value"
        )
        raise LevelError(instance.location, message, _REMEDY)
    return np.array(values, np.uint32)
