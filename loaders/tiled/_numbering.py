"""Global tile ids: how one map numbers the tiles of its tilesets, and flags their flips."""

from bisect import bisect_right, insort
from typing import NamedTuple

from loaders._errors import LevelError, Location
from loaders._limits import check_limit
from loaders.tiled._externals import Externals
from loaders.tiled._objects import MapObject, ObjectReader
from loaders.tiled._record import Record
from loaders.tiled._tilesets import MAX_TILE_ID, Tile, Tileset, read_tileset

FLIP_X, FLIP_Y, SWAP_AXES = 1 << 31, 1 << 30, 1 << 29
# The fourth flag turns hexagons. Tiled leaves it set when a map changes its orientation.
TILE_BITS = MAX_TILE_ID
MAX_TILESETS = 10_000

_ROOM_FOR_UNKNOWN_COUNT = 1 << 16


class UsedTile(NamedTuple):
    """A tile, with the flips in its gid."""

    gid: int
    tile: Tile
    tileset: Tileset


class Numbering:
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
