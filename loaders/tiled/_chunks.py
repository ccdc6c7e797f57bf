"""The gids of a tile layer, in any encoding, as arrays."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from loaders._errors import LevelError, quoted
from loaders._limits import MAX_PIXELS
from loaders._packing import COMPRESSIONS, unpack
from loaders.tiled._limits import Budget
from loaders.tiled._objects import MAX_GID
from loaders.tiled._record import Record

_LEADING_CELLS = re.compile(r"(?:\s*+[0-9]{1,10}+\s*+(?:,|\Z))*+\s*+", re.ASCII)
_REMEDY = "save the map again from Tiled"


class Chunk(NamedTuple):
    """A rectangle of a layer, with its upper-left cell at `column`, `row`."""

    column: int
    row: int
    gids: NDArray[np.uint32]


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
