"""The linked pair: both roles' maps side by side in one level."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from loaders._errors import Location, Problem
from loaders._files import reporting
from loaders._level import Level
from loaders._limits import MAX_ENTITIES, check_limit
from loaders.layered._document import MapDocument
from loaders.layered._entities import CELL_PX, count_entities
from loaders.layered._roles import ROLES, maps_in_folder
from loaders.layered._table import Table


def link(detective: MapDocument, ghost: MapDocument, *, table: Table | None = None) -> Level:
    """Compile two maps into one level, with the ghost's grid east of the detective's."""
    return _side_by_side(detective, ghost, {"table": table})


def load_folder(first: MapDocument, options: Mapping[str, Any]) -> Level:
    """Compile the whole folder that `first` is the first map of."""
    folder = first.path.parent
    with reporting("read", folder):
        maps = maps_in_folder(folder)
    missing = [role for role in ROLES if role not in maps]
    if not missing:
        return _side_by_side(first, MapDocument._open(maps["ghost"]), options)
    level = first.to_level(**options)
    message = f"this level has no map.{missing[0]}, so its one map is played alone"
    return replace(level, warnings=(Problem(Location(str(folder)), message), *level.warnings))


def _side_by_side(detective: MapDocument, ghost: MapDocument, options: Mapping[str, Any]) -> Level:
    count = count_entities(detective._syntax) + count_entities(ghost._syntax)
    check_limit(count, MAX_ENTITIES, "entities in the two maps", ghost._syntax.size_location)
    west = detective.to_level(**{**options, "role": "detective"})
    east = ghost.to_level(**{**options, "role": "ghost"})
    # Room for the wider map and a gap, so that no cell's counterpart falls in its own grid.
    shift = max(west.width, east.width) + CELL_PX
    sizes = {name: max(west.metadata[name], east.metadata[name]) for name in ("rows", "columns")}
    return replace(
        west,
        width=shift + east.width,
        height=max(west.height, east.height),
        entities=(*west.entities, *(replace(each, x=each.x + shift) for each in east.entities)),
        metadata={**west.metadata, **sizes, "role": "both"},
        warnings=west.warnings + east.warnings,
    )
