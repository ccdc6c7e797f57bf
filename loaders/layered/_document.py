"""The map document and its edits."""

import operator
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from loaders._document import Document
from loaders._errors import LevelError
from loaders._files import AnyPath
from loaders._level import Level
from loaders._text import line_end_of
from loaders.layered._entities import build_level
from loaders.layered._recovery import check_same, entities_of, map_lines
from loaders.layered._roles import role_of
from loaders.layered._sections import SEPARATOR, WORD, Section
from loaders.layered._syntax import Cell, Layer, parse
from loaders.layered._table import Table
from loaders.level_json import LevelDocument


class MapDocument(Document):
    """One role's map. Rows, columns and content layers count from 0; others raise IndexError.

    Two documents are equal when they have the same size and indices, however these are spelt.
    """

    format = "layered"
    _options = ("role", "table")

    @classmethod
    def from_level(
        cls, level: Level, *, role: str | None = None, table: Table | None = None
    ) -> Self:
        """Recover the map that `level` was compiled from. Of a linked pair, `role` picks one."""
        role, entities = entities_of(level, role)
        document = cls("".join(map_lines(entities, cls._max_bytes)), f"map.{role}")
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
        return self._syntax.rows

    @property
    def columns(self) -> int:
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
        self._write(self._syntax.sections[0], row, column, index)

    def set_content(self, row: int, column: int, index: int, layer: int = 0) -> None:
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

    def _parse(self, text: str) -> None:
        self._syntax = parse(text, str(self.path))

    def _build(self, options: Mapping[str, Any]) -> Level:
        table = options.get("table", Table())
        if not isinstance(table, Table):
            message = f"the option 'table' cannot be a {type(table).__name__}"
            raise LevelError(self._location, message, "give a loaders.layered.Table")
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
