"""A tile layer as one entity of grids, and its coins and the like as entities of their own."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from loaders._level import Entity
from loaders._shapes import Point
from loaders._tile_grid import Piece, TileGrid, cell_type
from loaders.tiled._entities import Entities, part, role_properties
from loaders.tiled._footprints import tile_footprint
from loaders.tiled._map import Layer, TiledMap
from loaders.tiled._numbering import UsedTile
from loaders.tiled._outlines import Outline, drawn
from loaders.tiled._patches import Patch
from loaders.tiled._pieces import pieces_of, whole_pixels
from loaders.tiled._roles import SINGLE_ROLES, Verdict

_PART_ROLES = ("one_way", "hazard", "ladder", "sensor")
# A shape that sticks out of its cell by this much, once rounded, is a slip of the hand.
_SLACK_PIXELS = 2.5


class _Stamp(NamedTuple):
    """What one entry of the palette puts down, measured from its cell's upper-left corner."""

    used: UsedTile
    role: str
    verdict: Verdict
    within: list[tuple[str, Piece]]
    # What no grid can hold: it sticks out of the cell, or it is an entity of its own.
    loose: list[tuple[str, Piece]]


def add_tile_layer(entities: Entities, layer: Layer) -> None:
    tiled_map = entities.map
    stamps = {index: _stamp(used, layer, entities) for index, used in enumerate(layer.palette, 1)}
    singles = {index: stamp for index, stamp in stamps.items() if stamp.role in SINGLE_ROLES}
    # A collected coin must not stay behind in the grid for a renderer to draw.
    kept = {index: stamp for index, stamp in stamps.items() if index not in singles}
    renumbered = np.zeros(len(stamps) + 1, cell_type(len(kept) + 1))
    renumbered[list(kept)] = np.arange(1, len(kept) + 1)
    bodies = [
        body
        for patch in layer.patches
        for body in _grids(patch, renumbered, list(kept.values()), layer, tiled_map)
    ]
    for stamp, corner in _placements(kept, layer, tiled_map):
        bodies += [part(role, piece, layer.location) for role, piece in _moved(stamp, corner)]
    first, *parts = bodies
    facts = entities.describe(layer.label, layer, layer.location) | dict(first.properties)
    facts["gids"] = [0, *(stamp.used.gid for stamp in kept.values())]
    entities.made.append(
        Entity("tiles", first.x, first.y, first.shape, facts, layer.location, parts=tuple(parts))
    )
    for stamp, corner in _placements(singles, layer, tiled_map):
        facts = entities.describe(stamp.used.tile.label, layer, layer.location)
        facts["gid"] = stamp.used.gid
        pieces = _moved(stamp, corner)
        entities.add(stamp.role, stamp.verdict, pieces, facts, layer, layer.location)


def _stamp(used: UsedTile, layer: Layer, entities: Entities) -> _Stamp:
    tiled_map, tile = entities.map, used.tile
    tiled_map.budget.points.spend(len(tile.shapes), layer.location)
    role, verdict, outlines = tile_footprint(tile, [], layer, entities.roles)
    stamp = _Stamp(used, role, verdict, [], [])
    width, height = tiled_map.tile_width, tiled_map.tile_height
    size = (width, height) if used.tileset.fits_grid else (tile.width, tile.height)
    for kind, outline in outlines:
        if kind == "scenery":
            continue
        outline = drawn(outline, used, size, snap=True).placed((0, height))
        clipped = None if role in SINGLE_ROLES else _clipped(outline, width, height)
        pieces = pieces_of(clipped or outline, tiled_map.budget, layer.location)
        (stamp.within if clipped else stamp.loose).extend((kind, piece) for piece in pieces)
    return stamp


def _clipped(outline: Outline, width: int, height: int) -> Outline | None:
    """Pull an outline into its cell, unless it is really larger."""
    if any(max(-x, -y, x - width, y - height) >= _SLACK_PIXELS for x, y in outline.points):
        return None
    return outline.mapped(lambda x, y: (min(max(x, 0), width), min(max(y, 0), height)))


def _grids(
    patch: Patch, renumbered: NDArray[Any], stamps: list[_Stamp], layer: Layer, tiled_map: TiledMap
) -> Iterator[Entity]:
    """Yield the solid grid, and one over the same cells for each other role that has pieces."""
    rows, columns = patch.cells.shape
    # The far corner too, so that the whole grid is known to be in range.
    _corner(patch.column + columns, patch.row + rows, layer, tiled_map)
    x, y = _corner(patch.column, patch.row, layer, tiled_map)
    cells = patch.cells if len(stamps) + 1 == len(renumbered) else renumbered[patch.cells]
    for role in ("solid", *_PART_ROLES):
        tiles = [[piece for kind, piece in stamp.within if kind == role] for stamp in stamps]
        if role == "solid" or any(tiles):
            tiled_map.budget.bodies.spend(1, layer.location)
            tiled_map.budget.points.spend(len(tiles) + sum(map(len, tiles)), layer.location)
            grid = TileGrid(cells, tiled_map.tile_width, tiled_map.tile_height, [[], *tiles])
            cells = grid.cells
            properties = role_properties(role if any(tiles) else "scenery")
            yield Entity(
                "tiles" if role == "solid" else role, x, y, grid, properties, layer.location
            )


def _placements(
    stamps: Mapping[int, _Stamp], layer: Layer, tiled_map: TiledMap
) -> Iterator[tuple[_Stamp, Point]]:
    """Yield each cell's corner, row by row, where one of these stamps has loose pieces."""
    is_loose = np.zeros(len(layer.palette) + 1, bool)
    is_loose[[index for index, stamp in stamps.items() if stamp.loose]] = True
    if not is_loose.any():
        return
    for left, top, cells in layer.patches:
        wanted = is_loose[cells]
        tiled_map.budget.bodies.foresee(int(np.count_nonzero(wanted)), layer.location)
        for row, column in np.argwhere(wanted).tolist():
            stamp = stamps[int(cells[row, column])]
            if stamp.role not in SINGLE_ROLES:
                tiled_map.budget.bodies.spend(len(stamp.loose), layer.location)
            tiled_map.budget.points.spend(len(stamp.loose), layer.location)
            yield stamp, _corner(left + column, top + row, layer, tiled_map)


def _corner(column: int, row: int, layer: Layer, tiled_map: TiledMap) -> Point:
    x, y = whole_pixels(*layer.setting.offset, layer.location)
    x, y = x + column * tiled_map.tile_width, y + row * tiled_map.tile_height
    return whole_pixels(x, y, layer.location)


def _moved(stamp: _Stamp, corner: Point) -> list[tuple[str, Piece]]:
    return [
        (role, Piece(corner[0] + x, corner[1] + y, shape)) for role, (x, y, shape) in stamp.loose
    ]
