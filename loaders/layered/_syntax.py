"""The text of a map: its size, its ground and its content layers, each closed by `---`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeAlias

from loaders._errors import MAX_ENTITIES, LevelError, Location, Problem, check_limit, quoted
from loaders._files import Locator, split_lines

SEPARATOR = "---"
WORD = re.compile(r"\S+")
INTEGER = re.compile(r"[+-]?[0-9]{1,9}")


class Section(NamedTuple):
    """Lines `start` up to `stop`, counted from 0, without any blank ones at the end."""

    start: int
    stop: int
    separator: int | None  # The line that closes it.


def split_sections(lines: list[str], file: str, warnings: list[Problem]) -> Iterator[Section]:
    """Yield the size section, the ground and each content layer."""
    start = 0
    for number, line in enumerate(lines):
        if SEPARATOR in line:
            if _starts_with_integer(line.replace("-", " ")):
                message = f"numbers on a {SEPARATOR} line are not read; give them their own line"
                warnings.append(Problem(Location(file, number + 1), message))
            yield Section(start, _without_last_blanks(lines, start, number), number)
            start = number + 1
    yield from _unclosed_section(lines, start, file, warnings)


def first_text(lines: list[str], start: int, stop: int) -> int | None:
    """Return the first line in a range that is not blank."""
    return next((number for number in range(start, stop) if lines[number].strip()), None)


def _unclosed_section(
    lines: list[str], start: int, file: str, warnings: list[Problem]
) -> Iterator[Section]:
    first = first_text(lines, start, len(lines))
    if first is None:
        return
    if start == 0 or _starts_with_integer(lines[first]):
        message = f"this last section is read although no {SEPARATOR} closes it; add one"
        yield Section(start, _without_last_blanks(lines, start, len(lines)), None)
    else:
        message = f"the text after the last {SEPARATOR} is not a layer, and is not read"
    warnings.append(Problem(Location(file, first + 1), message))


def _starts_with_integer(line: str) -> bool:
    word = WORD.search(line)
    return bool(word and INTEGER.fullmatch(word.group()))


def _without_last_blanks(lines: list[str], start: int, stop: int) -> int:
    while stop > start and not lines[stop - 1].strip():
        stop -= 1
    return stop


MAX_CELLS = 250_000
MAX_LAYERS = 1_000

_EMPTY_SPREADSHEET_CELL = re.compile(r"\S\t\t++(?=\S)")

Cell: TypeAlias = tuple[int, int]  # Row, column.


class Entry(NamedTuple):
    """An index other than 0, and where the file has it."""

    value: int
    location: Location


Layer: TypeAlias = dict[Cell, Entry]


@dataclass
class Syntax:
    lines: list[str]
    size_location: Location
    rows: int
    columns: int
    sections: list[Section]  # The ground's, then each content layer's.
    warnings: list[Problem]
    ground: Layer = field(default_factory=dict)
    contents: list[Layer] = field(default_factory=list)

    def has_label(self, cell: Cell) -> bool:
        """Tell whether a cell is empty and in the last row or column, but not in both."""
        row, column = cell
        return cell not in self.ground and (row == self.rows - 1) != (column == self.columns - 1)

    def takes_content(self, cell: Cell) -> bool:
        return cell in self.ground or self.has_label(cell)


def parse(text: str, file: str) -> Syntax:
    """Check the syntax of a map. Indices are not looked up."""
    _check_word_count(text, file)
    lines = split_lines(text)
    warnings: list[Problem] = []
    # Read the size, the ground, the most content layers allowed, and one more to notice an excess.
    sections = list(islice(split_sections(lines, file, warnings), MAX_LAYERS + 3))
    location, rows, columns = _read_size(lines, sections, file, warnings)
    check_limit(len(sections) - 2, MAX_LAYERS, "content layers", location)
    if len(sections) < 2:
        remedy = f"follow the size with a {SEPARATOR} line, the ground, and another {SEPARATOR}"
        raise LevelError(location, "the map has no ground section", remedy)
    syntax = Syntax(lines, location, rows, columns, sections[1:], warnings)
    syntax.ground = _LayerReader(syntax, is_ground=True).read(sections[1])
    syntax.contents = [_LayerReader(syntax, is_ground=False).read(part) for part in sections[2:]]
    return syntax


def _check_word_count(text: str, file: str) -> None:
    # Nearly every word other than 0 becomes an entity, and counting is far quicker than reading.
    words = text.split()
    if (count := len(words) - words.count("0")) > MAX_ENTITIES:
        starts = (word.start() for word in WORD.finditer(text) if word[0] != "0")
        location = Locator(text, file)(next(islice(starts, MAX_ENTITIES, None)))
        check_limit(count, MAX_ENTITIES, "words other than 0", location)


def _read_size(
    lines: list[str], sections: list[Section], file: str, warnings: list[Problem]
) -> tuple[Location, int, int]:
    remedy = "start the file with the number of rows and of columns, like 8 12"
    stop = sections[0].stop if sections else 0
    number = first_text(lines, 0, stop)
    if number is None:
        raise LevelError(Location(file), "the map has no size", remedy)
    location, words = Location(file, number + 1), lines[number].split()
    if len(words) != 2 or not all(INTEGER.fullmatch(word) and int(word) > 0 for word in words):
        raise LevelError(location, f"{quoted(lines[number].strip())} is not a map size", remedy)
    rows, columns = map(int, words)
    check_limit(rows * columns, MAX_CELLS, "cells", location)
    if (extra := first_text(lines, number + 1, stop)) is not None:
        message = f"lines between the size and the first {SEPARATOR} are not read"
        warnings.append(Problem(Location(file, extra + 1), message))
    return location, rows, columns


class _LayerReader:
    def __init__(self, syntax: Syntax, is_ground: bool) -> None:
        self.syntax = syntax
        self.is_ground = is_ground
        self.layer: Layer = {}
        self.warned: set[str] = set()

    def read(self, section: Section) -> Layer:
        for row, number in enumerate(range(section.start, section.stop)):
            line = self.syntax.lines[number]
            if row < self.syntax.rows:
                self.check_row(row, line, number)
            for column, word in enumerate(WORD.finditer(line)):
                if word.group() != "0":
                    self.read_word((row, column), word, number)
        return self.layer

    def check_row(self, row: int, line: str, number: int) -> None:
        if gap := _EMPTY_SPREADSHEET_CELL.search(line):
            message = "two tabs in a row could be spacing or an empty cell"
            remedy = "write 0 for an empty cell, and put one space between cells"
            raise LevelError(self.locate(number, gap.start() + 1), message, remedy)
        if line.strip():
            return
        if self.is_read((row, 0)):
            message = "a blank line among the rows could be spacing or an empty row"
            raise LevelError(self.locate(number, 0), message, "delete it, or write 0 on it")
        self.warn_once("this blank line counts as a row; delete it, or write 0 on it", number, 0)

    def read_word(self, cell: Cell, word: re.Match[str], number: int) -> None:
        rows, columns = self.syntax.rows, self.syntax.columns
        if cell[0] >= rows or cell[1] >= columns:
            message = f"cells beyond the size ({rows} rows, {columns} columns) are not read"
            self.warn_once(message, number, word.start())
            return
        location = self.locate(number, word.start())
        if not self.is_read(cell):
            self.warn_once("contents where there is no ground are not read", number, word.start())
        elif not INTEGER.fullmatch(word.group()):
            remedy = f"write up to 9 digits a cell, spaces between, and {SEPARATOR} after a layer"
            raise LevelError(location, f"{quoted(word.group())} is not an index", remedy)
        elif index := int(word.group()):
            self.layer[cell] = Entry(index, location)

    def is_read(self, cell: Cell) -> bool:
        return self.is_ground or self.syntax.takes_content(cell)

    def warn_once(self, message: str, number: int, offset: int) -> None:
        if message not in self.warned:
            self.warned.add(message)
            self.syntax.warnings.append(Problem(self.locate(number, offset), message))

    def locate(self, number: int, offset: int) -> Location:
        return Location(self.syntax.size_location.file, number + 1, offset + 1)
