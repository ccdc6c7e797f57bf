"""From a level back to the text of its map, so that Level JSON is a map's JSON form too."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile, zip_longest

from loaders._document import Document
from loaders._errors import LevelError, quoted
from loaders._level import Entity, Level
from loaders._limits import check_limit, is_integer
from loaders._shapes import Box
from loaders.layered._entities import CELL_PX
from loaders.layered._roles import ROLES
from loaders.layered._sections import SEPARATOR
from loaders.layered._syntax import MAX_CELLS, MAX_LAYERS, Cell
from loaders.layered._table import Table

_MAX_INDEX = 999_999_999


def entities_of(level: Level, role: str | None) -> tuple[str, list[Entity]]:
    """Return a role, by default the first, and its entities: the grid, moved to x = 0, leads."""
    starts = {
        entity.properties["role"]: number
        for number, entity in enumerate(level.entities)
        if entity.kind == "grid" and entity.properties.get("role") in ROLES
    }
    if not starts:
        remedy = "give a level that was compiled from a layered map"
        raise LevelError(level.location, "this level has no grid", remedy)
    first = next(iter(starts))
    role = first if role is None else role
    if role not in starts:
        message = f"this level has no map for the role {quoted(str(role))}"
        raise LevelError(level.location, message, f"choose the role {first!r}")
    if starts[first] != 0:
        raise _no_map_gives(level.entities[0])
    grid, *later = level.entities[starts[role] :]
    own = [grid, *takewhile(lambda entity: entity.kind != "grid", later)]
    return role, [replace(entity, x=entity.x - grid.x) for entity in own]


def map_lines(entities: list[Entity], max_bytes: int) -> Iterator[str]:
    """Spell out the entities' indices. What no map can hold is left for `check_same` to find."""
    grid = entities[0]
    rows, columns, sections = _measure(grid)
    layers: list[dict[Cell, int]] = [{} for _ in range(1 + sections)]
    for entity in entities[1:]:
        index, section = entity.properties.get("index"), entity.properties.get("section", -1)
        row, column = entity.y // CELL_PX, entity.x // CELL_PX
        fits = 0 <= row < rows and 0 <= column < columns and is_integer(section, -1, sections - 1)
        if fits and index and is_integer(index, -_MAX_INDEX, _MAX_INDEX):
            layers[1 + section][row, column] = index
    yield f"{rows} {columns}\n{SEPARATOR}\n"
    length = 0
    for text in map(_layer_text, layers):
        length += len(text)
        check_limit(length, max_bytes, "bytes in the map's text", grid.location)
        yield text


def check_same(entities: list[Entity], document: Document, table: Table | None) -> None:
    """Refuse entities that the document does not compile to, since their edits would be lost."""
    try:
        compiled = document.to_level(table=table).entities
    except LevelError as error:
        # The recovered text is in no file, so its own line numbers would mislead.
        raise LevelError(entities[0].location, error.message, error.remedy) from None
    for given, made in zip_longest(entities, compiled):
        if given != made:
            raise _no_map_gives(given or entities[-1])


def _measure(grid: Entity) -> tuple[int, int, int]:
    area, sections = grid.shape, grid.properties.get("sections", -1)
    has_cells = isinstance(area, Box) and min(area.width, area.height) >= CELL_PX
    if not (area and has_cells and is_integer(sections, 0, MAX_LAYERS)):
        raise _no_map_gives(grid)
    rows, columns = area.height // CELL_PX, area.width // CELL_PX
    check_limit(rows * columns, MAX_CELLS, "cells", grid.location)
    return rows, columns, sections


def _layer_text(layer: dict[Cell, int]) -> str:
    rows = range(max((row + 1 for row, _ in layer), default=0))
    columns = range(max((column + 1 for _, column in layer), default=0))
    lines = (" ".join(str(layer.get((row, column), 0)) for column in columns) for row in rows)
    return "\n".join([*lines, SEPARATOR, ""])


def _no_map_gives(entity: Entity) -> LevelError:
    message = f"from this {quoted(entity.kind)} on, the level is not what any map compiles to"
    remedy = "make edits in the map's text, or give the table that the level was compiled with"
    return LevelError(entity.location, message, remedy)
