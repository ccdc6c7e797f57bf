"""A layer's chunks as a few dense arrays of small indices into one palette."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from loaders._errors import Location
from loaders._limits import check_limit
from loaders._tile_grid import MAX_TILES, cell_type
from loaders.tiled._chunks import Chunk
from loaders.tiled._limits import Budget
from loaders.tiled._numbering import TILE_BITS

# One patch may take this many cells for each that its chunks hold, and the spare ones besides.
_WASTE_FACTOR = 4
_SPARE_CELLS = 1 << 20
_CELLS_AT_A_TIME = 1 << 20


class Patch(NamedTuple):
    """Palette indices, with the upper-left cell at `column`, `row` of the layer."""

    column: int
    row: int
    cells: NDArray[Any]


def make_patches(
    chunks: list[Chunk], budget: Budget, location: Location
) -> tuple[list[int], list[Patch]]:
    """Return the gids in use, rising from the empty 0, and at least one patch."""
    chunks = chunks or [Chunk(0, 0, np.zeros((1, 1), np.uint32))]
    found = np.unique(np.concatenate([np.unique(chunk.gids) for chunk in chunks]))
    # A flag without a tile is an empty cell too.
    is_tile = found & TILE_BITS != 0
    tile_count = int(is_tile.sum())
    check_limit(tile_count, MAX_TILES - 1, "different tiles in one layer", location)
    budget.palette_entries.spend(tile_count, location)
    indices = (np.cumsum(is_tile) * is_tile).astype(cell_type(tile_count + 1))
    patches = []
    for group in _groups(chunks, _SPARE_CELLS):
        left, top, columns, rows = _extent(group)
        budget.cells_kept.spend(columns * rows, location)
        cells = np.zeros((rows, columns), indices.dtype)
        for chunk in group:
            _paste(chunk.gids, cells[chunk.row - top :, chunk.column - left :], found, indices)
        patches.append(Patch(left, top, cells))
    return [0, *found[is_tile].tolist()], patches


def _groups(chunks: list[Chunk], spare_cells: int) -> Iterator[list[Chunk]]:
    """Halve the chunks until no group spans much emptiness."""
    _, _, columns, rows = _extent(chunks)
    if columns * rows <= _WASTE_FACTOR * sum(chunk.gids.size for chunk in chunks) + spare_cells:
        yield chunks
        return
    ordered = sorted(chunks, key=lambda chunk: chunk.column if columns >= rows else chunk.row)
    half = len(ordered) // 2
    yield from _groups(ordered[:half], spare_cells // 2)
    yield from _groups(ordered[half:], spare_cells // 2)


def _extent(chunks: list[Chunk]) -> tuple[int, int, int, int]:
    left, top = min(chunk.column for chunk in chunks), min(chunk.row for chunk in chunks)
    right = max(chunk.column + chunk.gids.shape[1] for chunk in chunks)
    bottom = max(chunk.row + chunk.gids.shape[0] for chunk in chunks)
    return left, top, right - left, bottom - top


def _paste(
    gids: NDArray[Any], target: NDArray[Any], found: NDArray[Any], indices: NDArray[Any]
) -> None:
    # In bands, because the search takes eight bytes a cell.
    step = max(_CELLS_AT_A_TIME // gids.shape[1], 1)
    for row in range(0, len(gids), step):
        band = indices[np.searchsorted(found, gids[row : row + step])]
        target[row : row + len(band), : band.shape[1]] = band
