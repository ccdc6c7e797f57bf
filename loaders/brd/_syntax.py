"""The text of a board: symbol tags, then one board block, with comments between."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from loaders._errors import LevelError, Location, Problem, quoted, suggest
from loaders._files import Locator, split_lines

_KEYS_BY_TAG = {
    "symbol": ("char", "class", "args"),
    "board": ("ball", "ballargs", "paddle", "paddleargs"),
}
# Word processors curl quotes, and not always the right way round.
_DOUBLE_QUOTES = '"\u201c\u201d\u201e'
_SINGLE_QUOTES = "'\u2018\u2019"

# A line that opens with a bracket is still a comment, unless it has a tag's name or a value.
TAG_START = re.compile(
    r"(?<![^\r\n])[^\S\r\n]*+(?P<bracket>\[)[^\S\r\n]*+"
    r"(?P<name>(?:/[^\S\r\n]*+)?(?:symbol|board)\b"
    rf"|\w++(?=[^\r\n=\]]*+=\s*+[{_DOUBLE_QUOTES}]))",
    re.IGNORECASE,
)
_KEY = re.compile(r"\s*+(?P<key>\w[\w \t]*+)\s*+=\s*+")
_VALUE = re.compile(
    "|".join(
        f"[{quotes}][^{quotes}\r\n]*+[{quotes}]" for quotes in (_DOUBLE_QUOTES, _SINGLE_QUOTES)
    )
)
_TAG_END = re.compile(r"\s*+\]")


class Value(NamedTuple):
    """The text between a pair of quotes, and the offset at which it starts."""

    text: str
    offset: int


@dataclass(frozen=True)
class Tag:
    name: str
    values: dict[str, Value]
    start: int
    end: int


def read_tag(opening: re.Match[str], locate: Locator) -> Tag:
    """Read the tag that TAG_START found, and demand exactly the values that belong in it."""
    name, start = opening["name"].lower(), opening.start("bracket")
    if name.startswith("/"):
        raise LevelError(locate(start), "this closing tag has nothing to close", "remove it")
    if name not in _KEYS_BY_TAG:
        raise LevelError(locate(start), f"unknown tag {quoted(name)}", suggest(name, _KEYS_BY_TAG))
    values, end = _read_values(opening.string, opening.end(), name, locate)
    for key in _KEYS_BY_TAG[name]:
        if key not in values:
            raise LevelError(locate(start), f"the {name} tag has no {key!r}", f'add {key}="..."')
    return Tag(name, values, start, end)


def _read_values(text: str, offset: int, tag: str, locate: Locator) -> tuple[dict[str, Value], int]:
    values: dict[str, Value] = {}
    while not (closing := _TAG_END.match(text, offset)):
        assignment = _KEY.match(text, offset)
        if not assignment:
            remedy = 'close each quote and the tag, and write every value as name="value"'
            raise LevelError(locate(offset), f"expected a value or ] in the {tag} tag", remedy)
        key = "".join(assignment["key"].lower().split())
        if key in values:
            raise LevelError(locate(assignment.start("key")), f"{key!r} is given twice", "keep one")
        if key not in _KEYS_BY_TAG[tag]:
            message, remedy = f"a {tag} tag has no {quoted(key)}", suggest(key, _KEYS_BY_TAG[tag])
            raise LevelError(locate(assignment.start("key")), message, remedy)
        values[key], offset = _read_value(text, assignment.end(), key, locate)
    return values, closing.end()


def _read_value(text: str, offset: int, key: str, locate: Locator) -> tuple[Value, int]:
    if key == "char" and text.startswith(('"""', "'\"'", '"\\""'), offset):
        message = "a double quote cannot be a symbol"
        raise LevelError(locate(offset + 1), message, "pick another character")
    value = _VALUE.match(text, offset)
    if not value:
        message = f"the value of {key!r} is not between quotes"
        raise LevelError(locate(offset), message, f'write {key}="..." on one line')
    return Value(value.group()[1:-1], offset + 1), value.end()


BOARD = "%board"
MAX_ARGUMENTS = 100

_INTEGER = re.compile(
    r"(?P<sign>[+-]?)"
    r"(?:(?:0[xX]|#)(?P<hex>[0-9a-fA-F]+)|0(?P<octal>[0-7]+)|(?P<decimal>0|[1-9][0-9]*))"
)
_BASES = {"hex": 16, "octal": 8, "decimal": 10}
_MOST_DIGITS = 32


def read_arguments(value: Value, locate: Locator, warnings: list[Problem]) -> tuple[int | str, ...]:
    """Read a list with commas between its items, which may be empty."""
    if not value.text.strip():
        return ()
    if value.text.count(",") >= MAX_ARGUMENTS:
        message = f"too many arguments: the limit is {MAX_ARGUMENTS}"
        raise LevelError(locate(value.offset), message, "remove some")
    arguments = []
    offset = value.offset
    for item in value.text.split(","):
        word = Value(item.strip(), offset + len(item) - len(item.lstrip()))
        arguments.append(_read_argument(word, locate, warnings))
        offset += len(item) + 1
    return tuple(arguments)


def _read_argument(word: Value, locate: Locator, warnings: list[Problem]) -> int | str:
    if word.text.lower() == BOARD:
        return BOARD
    integer = _INTEGER.fullmatch(word.text)
    if not integer:
        message = f"the argument {quoted(word.text)} is neither an integer nor {BOARD}"
        raise LevelError(locate(word.offset), message, _remedy(word.text))
    base = next(name for name in _BASES if integer[name])
    digits = integer["sign"] + integer[base]
    if len(digits) > _MOST_DIGITS or not -(2**31) <= (number := int(digits, _BASES[base])) < 2**31:
        message = f"the argument {quoted(word.text)} does not fit in 32 bits"
        raise LevelError(locate(word.offset), message, "use a smaller number")
    if base == "octal" and number != int(digits):
        message = f"{word.text} is octal for {number}; drop the leading zero for {int(digits)}"
        warnings.append(Problem(locate(word.offset), message))
    return number


def _remedy(word: str) -> str:
    if not word:
        return "remove the spare comma"
    if re.fullmatch(r"[+-]?0[0-9]+", word):
        return "drop the leading zero, which means octal"
    return f"write whole numbers or {BOARD}, with commas between them"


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
