"""The level that a world was loaded from, and what its snapshots therefore leave out."""

import functools
import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._core.geometry import Geometry, size_of
from loaders import Box, Entity, Level, Polygon, TileGrid
from loaders._extras import EDITOR_FORMATS, metadata_without_extras, properties_without_extras


def _plain(value: object) -> Any:
    match value:
        case Box():
            return [value.width, value.height]
        case Polygon():
            return value.points
        case TileGrid():
            cells = hashlib.sha256(value.cells.data).hexdigest()
            return [value.width, value.tile_width, value.tile_height, value.tiles, cells]
    return repr(value)


@dataclass(frozen=True, eq=False)
class Setting:
    """What never changes in a world, and so is in no snapshot. Worlds of one level share it."""

    level: Level | None
    origins: tuple[Entity, ...]
    geometry: Geometry

    @functools.cached_property
    def fingerprint(self) -> str | None:
        """A hash of the level, which does not depend on how any file spells it."""
        if self.level is None:
            return None
        is_map = self.level.format in EDITOR_FORMATS
        hashed = properties_without_extras if is_map else dict[str, Any]
        entities = [(at.kind, at.x, at.y, at.shape, hashed(at.properties)) for at in self.origins]
        metadata = self.level.metadata
        facts = [
            self.level.game,
            metadata_without_extras(metadata) if is_map else dict(metadata),
            entities,
        ]
        return hashlib.sha256(
            json.dumps(facts, sort_keys=True, default=_plain).encode()
        ).hexdigest()

    @functools.cached_property
    def loaded_columns(self) -> dict[str, NDArray[np.int32]]:
        """The first slots' positions and sizes as the level has them, from hashed facts alone."""
        if not self.origins:
            return {}
        positions = [(entity.x, entity.y) for entity in self.origins]
        sizes = [size_of(entity.shape) if entity.shape else (0, 0) for entity in self.origins]
        return {"position": np.array(positions, np.int32), "size": np.array(sizes, np.int32)}

    @functools.cached_property
    def kinds(self) -> tuple[tuple[str, ...], NDArray[np.int32]]:
        """Each kind of the level's entities once, and for each entity an index into those."""
        numbers: dict[str, int] = {}
        indices = [numbers.setdefault(entity.kind, len(numbers)) for entity in self.origins]
        return tuple(numbers), np.array(indices, np.int32)
