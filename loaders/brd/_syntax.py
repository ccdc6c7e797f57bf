"""A whole board file: symbol tags, then one board block, with comments between."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from loaders._errors import LevelError, Location, Problem, quoted
from loaders._text import Locator, split_lines
from loaders.brd._arguments import read_arguments
from loaders.brd._tags import TAG_START, Tag, Value, read_tag

_BLOCK_END = re.compile(r"\[[^\S\r\n]*+/[^\S\r\n]*+board[^\S\r\n]*+\]", re.IGNORECASE)
_BLANK_TO_LINE_END = re.compile(r"[^\S\r\n]*+(?:\r\n|\r|\n|\Z)")
_LINE = re.compile(r"[^\r\n]+")


@dataclass(frozen=True, slots=True)
class Call:
    """A class name and its arguments, each an integer or "%board"."""

    class_name: str
    arguments: tuple[int | str, ...] = ()


class Definition(NamedTuple):
    """A call and the two values of a tag that spell it."""

    call: Call
    class_value: Value
    arguments_value: Value


@dataclass(frozen=True)
class Syntax:
    symbols: dict[str, Definition]
    board_tag: Tag
    ball: Definition
    paddle: Definition
    rows: tuple[Value, ...]
    block_end: int  # The offset of `[/board]`.
    warnings: tuple[Problem, ...]


def parse(text: str, file: str) -> Syntax:
    """Check the syntax of a board. Class names are not looked up."""
    return _Parser(text, file).parse()


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.locate = Locator(text, file)
        self.symbols: dict[str, Definition] = {}
        self.warnings: list[Problem] = []

    def parse(self) -> Syntax:
        tag = self.read_up_to_board_tag()
        ball = self.read_definition(tag, "ball", "ballargs")
        paddle = self.read_definition(tag, "paddle", "paddleargs")
        closing = _BLOCK_END.search(self.text, tag.end)
        if not closing:
            remedy = "add [/board] after the last brick"
            raise LevelError(self.locate(tag.start), "the board is never closed", remedy)
        rows = tuple(self.read_rows(tag.end, closing.start()))
        self.check_tail(closing.end())
        return Syntax(self.symbols, tag, ball, paddle, rows, closing.start(), tuple(self.warnings))

    def read_up_to_board_tag(self) -> Tag:
        offset = 0
        while opening := TAG_START.search(self.text, offset):
            tag = read_tag(opening, self.locate)
            if tag.name == "board":
                return tag
            self.add_symbol(tag)
            self.require_line_end(tag.end)
            offset = tag.end
        remedy = 'start a line with [board ball="..." ballargs="" paddle="..." paddleargs="%board"]'
        raise LevelError(Location(self.file), "there is no board tag", remedy)

    def add_symbol(self, tag: Tag) -> None:
        value = tag.values["char"]
        symbol = value.text.strip() or value.text
        if len(symbol) != 1:
            message = f"a symbol is one character, and {quoted(symbol)} has {len(symbol)}"
            raise LevelError(self.locate(value.offset), message, 'write it like char="b"')
        if symbol in self.symbols:
            first_line = self.locate(self.symbols[symbol].class_value.offset).line
            message = f"the symbol {symbol!r} is already defined on line {first_line}"
            raise LevelError(self.locate(value.offset), message, "pick another character")
        self.symbols[symbol] = self.read_definition(tag, "class", "args")

    def read_definition(self, tag: Tag, class_key: str, arguments_key: str) -> Definition:
        name, arguments = tag.values[class_key], tag.values[arguments_key]
        call = Call(name.text.strip(), read_arguments(arguments, self.locate, self.warnings))
        return Definition(call, name, arguments)

    def read_rows(self, start: int, end: int) -> Iterator[Value]:
        for line in _LINE.finditer(self.text, start, end):
            beside_a_tag = line.start() == start or line.end() == end
            if beside_a_tag and line.group().isspace():
                continue
            row = self.without_margins(Value(line.group(), line.start()))
            self.require_symbols(row)
            if row.text:
                yield row

    def without_margins(self, line: Value) -> Value:
        blanks = "".join(c for c in set(line.text) if c.isspace() and c not in self.symbols)
        indent = len(line.text) - len(line.text.lstrip(blanks))
        return Value(line.text.strip(blanks), line.offset + indent)

    def require_symbols(self, row: Value) -> None:
        for index, character in enumerate(row.text):
            if character not in self.symbols:
                message = f"{character!r} is not a symbol"
                raise LevelError(self.locate(row.offset + index), message, self.remedy(character))

    def remedy(self, character: str) -> str:
        if character.swapcase() in self.symbols:
            return f"did you mean {character.swapcase()!r}?"
        if character == "[":
            return "only bricks go between the board tags, so move tags and comments above them"
        return "remove it, or define it in a symbol tag above the board tag"

    def require_line_end(self, offset: int) -> None:
        if not _BLANK_TO_LINE_END.match(self.text, offset):
            remedy = "move it to a line of its own"
            raise LevelError(self.locate(offset), "there is text after the tag", remedy)

    def check_tail(self, offset: int) -> None:
        self.require_line_end(offset)
        if opening := TAG_START.search(self.text, offset):
            remedy = "a file has one board, and its symbols come before it"
            location = self.locate(opening.start("bracket"))
            raise LevelError(location, "there is a tag after [/board]", remedy)
        for line in split_lines(self.text[offset:]):
            if (word := line.strip()) and all(character in self.symbols for character in word):
                message = "this line looks like bricks, but after [/board] it is a comment"
                self.warnings.append(Problem(self.locate(offset), message))
                return
            offset += len(line)
