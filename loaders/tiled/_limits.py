"""Limits that keep a small file from costing much time or memory."""

from loaders._errors import Location
from loaders._limits import MAX_ENTITIES, MEBIBYTE, check_limit
from loaders._tile_grid import MAX_GRID_CELLS

MAX_FILE_BYTES = 64 * MEBIBYTE
MAX_ELEMENTS = 2_000_000
MAX_DEPTH = 32
MAX_LAYERS = 10_000
MAX_CHUNKS = 300_000
MAX_OUTLINE_POINTS = 2_000
MAX_SPLITTING_STEPS = 30_000_000
MAX_COPIED_VALUES = 5_000_000


class Allowance:
    """A count that one map must not take past its limit."""

    def __init__(self, limit: int, things: str) -> None:
        self._limit = limit
        self._things = things
        self._count = 0

    def spend(self, count: int, location: Location) -> None:
        self.foresee(count, location)
        self._count += count

    def foresee(self, count: int, location: Location) -> None:
        """Refuse now what would be refused after much work."""
        check_limit(self._count + count, self._limit, self._things, location)


class Budget:
    """All the allowances of one map. Each is spent before the work that it pays for."""

    def __init__(self) -> None:
        self.external_bytes = Allowance(MAX_FILE_BYTES, "bytes of tilesets and templates")
        self.layers = Allowance(MAX_LAYERS, "layers")
        self.objects = Allowance(MAX_ENTITIES, "objects")
        self.chunks = Allowance(MAX_CHUNKS, "chunks")
        self.cells_read = Allowance(MAX_GRID_CELLS, "cells in all layers")
        self.cells_kept = Allowance(MAX_GRID_CELLS, "cells in and between chunks")
        self.palette_entries = Allowance(MAX_ENTITIES, "kinds of tile, summed over the layers")
        self.bodies = Allowance(MAX_ENTITIES, "entities and parts")
        self.splitting_steps = Allowance(MAX_SPLITTING_STEPS, "steps to split concave polygons")
        # A template or a tile is written once, but is paid for wherever it is used.
        self.points = Allowance(MAX_COPIED_VALUES, "corners of shapes")
        self.properties = Allowance(MAX_COPIED_VALUES, "property values")
