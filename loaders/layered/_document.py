"""The map document, its recovery from a level, and the pair of maps in a level folder."""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import Any, Self

from loaders._document import Document
from loaders._errors import (
    MAX_ENTITIES,
    LevelError,
    Location,
    Problem,
    check_limit,
    is_integer,
    quoted,
    suggest,
)
from loaders._files import AnyPath, line_end_of, reporting
from loaders._level import Box, Entity, Level
from loaders.layered._entities import CELL_PX, Table, build_level, count_entities
from loaders.layered._syntax import (
    MAX_CELLS,
    MAX_LAYERS,
    SEPARATOR,
    WORD,
    Cell,
    Layer,
    Section,
    parse,
)
from loaders.level_json import LevelDocument

ROLES = ("detective", "ghost")


def role_of(path: Path, wanted: str | None) -> str:
    """Return the role that a map's name gives it, which must agree with any that is `wanted`."""
    named = path.suffix.lower().removeprefix(".")
    if wanted is None:
        return named if named in ROLES else ROLES[0]
    if wanted not in ROLES:
        message = f"unknown role {quoted(str(wanted))}"
        raise LevelError(Location(str(path)), message, suggest(str(wanted), ROLES))
    if named in ROLES and named != wanted:
        remedy = "name the other file, or give the role when reading the level's folder"
        raise LevelError(Location(str(path)), f"this map is for the {named}, not {wanted}", remedy)
    return wanted


def maps_in_folder(folder: Path) -> dict[str, Path]:
    """Return the folder's map for each role that has one."""
    files = {file.name.lower(): file for file in sorted(folder.iterdir())}
    return {role: files[f"map.{role}"] for role in ROLES if f"map.{role}" in files}


def map_in_folder(folder: Path, wanted: str | None) -> Path | None:
    """Return the map for a role, by default the first, or None if the folder has no map."""
    maps = maps_in_folder(folder)
    if wanted is None or not maps:
        return next(iter(maps.values()), None)
    # Check the role against a name without an extension, so that a folder called "a.ghost" has no
    # say.
    role = role_of(folder / "map", wanted)
    if role not in maps:
        remedy = f"add it, or choose the role {next(iter(maps))!r}"
        raise LevelError(Location(str(folder)), f"this level has no map.{role}", remedy)
    return maps[role]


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


class MapDocument(Document):
    """One role's map. Rows, columns and content layers count from 0; others raise IndexError.

    Two documents are equal when they have the same size and indices, however these are spelt.
    """

    format = "layered"
    option_names = ("role", "table")

    @classmethod
    def from_level(
        cls, level: Level, *, role: str | None = None, table: Table | None = None
    ) -> Self:
        """Recover the map that `level` was compiled from. Of a linked pair, `role` picks one."""
        role, entities = entities_of(level, role)
        document = cls("".join(map_lines(entities, cls.max_bytes)), f"map.{role}")
        check_same(entities, document, table)
        return document

    def __eq__(self, other: object) -> bool:
        return self._cells() == other._cells() if isinstance(other, MapDocument) else NotImplemented

    def save(self, path: AnyPath, *, table: Table | None = None) -> None:
        """Write the text, or Level JSON if the name ends in .json, for which `table` is used."""
        if Path(path).suffix.lower() == ".json":
            LevelDocument.from_level(self.to_level(table=table), path).save(path)
        else:
            super().save(path)

    @property
    def rows(self) -> int:
        """The number of rows that the map declares."""
        return self._syntax.rows

    @property
    def columns(self) -> int:
        """The number of columns that the map declares."""
        return self._syntax.columns

    @property
    def layers(self) -> int:
        """The number of content layers."""
        return len(self._syntax.contents)

    def ground(self, row: int, column: int) -> int:
        """Return a cell's ground index, which is 0 where the file gives none."""
        return self._index_at(self._syntax.ground, row, column)

    def content(self, row: int, column: int, layer: int = 0) -> int:
        """Return a cell's content index, which is 0 where none is read."""
        self._check_layer(layer)
        return self._index_at(self._syntax.contents[layer], row, column)

    def set_ground(self, row: int, column: int, index: int) -> None:
        """Write a cell's ground index, padding the text with 0 up to it."""
        self._write(self._syntax.sections[0], row, column, index)

    def set_content(self, row: int, column: int, index: int, layer: int = 0) -> None:
        """Write a cell's content index in one layer, padding the text with 0 up to it."""
        self._check_layer(layer)
        self._write(self._syntax.sections[1 + layer], row, column, index)

    def resize(self, rows: int, columns: int) -> None:
        """Declare another size. Cells beyond it stay in the text, unread."""
        lines, number = self._whole_lines(), self._syntax.size_location.line - 1
        lines[number] = _with_word(_with_word(lines[number], 0, rows), 1, columns)
        self.update("".join(lines))

    def add_layer(self) -> None:
        """Put an empty content layer on top."""
        lines, last = self._whole_lines(), self._syntax.sections[-1]
        separator = SEPARATOR + line_end_of(self._text)
        if last.separator is None:
            lines += [separator, separator]
        else:
            lines.insert(last.separator + 1, separator)
        self.update("".join(lines))

    def _cells(self) -> tuple[int, int, list[dict[Cell, int]]]:
        layers = [self._syntax.ground, *self._syntax.contents]
        indices = [{cell: entry.value for cell, entry in layer.items()} for layer in layers]
        return self.rows, self.columns, indices

    def _index_at(self, layer: Layer, row: int, column: int) -> int:
        self._check_cell(row, column)
        entry = layer.get((row, column))
        return entry.value if entry else 0

    def _write(self, section: Section, row: int, column: int, index: int) -> None:
        self._check_cell(row, column)
        lines, number = self._whole_lines(), section.start + row
        missing_rows = ["0" + line_end_of(self._text)] * (number + 1 - section.stop)
        lines[section.stop : section.stop] = missing_rows
        lines[number] = _with_word(lines[number], column, index)
        self.update("".join(lines))

    def _whole_lines(self) -> list[str]:
        """Copy the lines, ending the last one so that another can follow it."""
        *lines, last = self._syntax.lines
        return [*lines, last if last.endswith(("\r", "\n")) else last + line_end_of(self._text)]

    def _check_cell(self, row: int, column: int) -> None:
        if not (0 <= row < self.rows and 0 <= column < self.columns):
            size = f"{self.rows} rows and {self.columns} columns"
            raise IndexError(f"row {row}, column {column} is outside a map of {size}")

    def _check_layer(self, layer: int) -> None:
        if not 0 <= layer < self.layers:
            raise IndexError(f"there is no content layer {layer}: the map has {self.layers}")

    def parse(self, text: str) -> None:
        """Check the syntax. Indices are looked up only by `to_level`."""
        self._syntax = parse(text, str(self.path))

    def build(self, options: Mapping[str, Any]) -> Level:
        """Make the level of this one map, with the options `role` and `table`."""
        table = options.get("table", Table())
        if not isinstance(table, Table):
            message = f"the option 'table' cannot be a {type(table).__name__}"
            raise LevelError(self.location, message, "give a loaders.layered.Table")
        return build_level(self._syntax, table, role_of(self.path, options.get("role")))


def _with_word(line: str, position: int, number: int) -> str:
    """Put a number at a position in a line, filling a short line with zeros."""
    words, spelling = list(WORD.finditer(line)), str(operator.index(number))
    if position < len(words):
        start, end = words[position].span()
        return line[:start] + spelling + line[end:]
    end = words[-1].end() if words else 0
    added = " 0" * (position - len(words)) + " " + spelling
    return (line[:end] + added if words else added.lstrip()) + line[end:]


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
    # Rules find a cell's counterpart by adding or subtracting this shift. It exceeds both widths,
    # so the result never falls in the cell's own grid.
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
