"""Splitting a world file into blocks and statements, as the server does."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from loaders._errors import MEBIBYTE, LevelError, Location, Problem, check_limit, quoted
from loaders._level import MAX_POLYGON_PIXELS
from loaders.bzw._geometry import Vector
from loaders.bzw._keys import BLOCK_TYPES, FACE, SIDE, BlockType, Key, ValueKind

# The map and all that it includes.
MAX_BYTES = 64 * MEBIBYTE
MAX_INCLUDES = 1_000
MAX_INCLUDE_DEPTH = 32
MAX_NAME_LENGTH = 1_000
MAX_WARNINGS = 1_000

MAX_GROUP_DEPTH = 64
MAX_OBJECTS = 500_000
MAX_EDGES = 20_000_000
MAX_ARC_DIVISIONS = 10_000
MAX_SPHERE_DIVISIONS = 128

MAX_TELEPORTERS = 2_000
MAX_LINK_PATTERNS = 2_000
MAX_LINKED_PAIRS = 1_000_000

# Shapes are clipped at this distance from the world's centre, so that none is too wide for a
# Polygon.
REACH_PX = MAX_POLYGON_PIXELS // 2


class Report:
    """Keeps each warning once, however often groups and includes repeat its cause."""

    def __init__(self) -> None:
        self._problems: dict[Problem, None] = {}

    def warn(self, location: Location, message: str) -> None:
        if len(self._problems) <= MAX_WARNINGS:
            self._problems[Problem(location, message)] = None

    def problems(self) -> tuple[Problem, ...]:
        found = list(self._problems)
        shown = sorted(found[:MAX_WARNINGS], key=lambda p: (p.location.file, p.location.line))
        message = f"there are more than {MAX_WARNINGS:,} warnings, and the rest are not shown"
        return (*shown, *(Problem(extra.location, message) for extra in found[MAX_WARNINGS:]))


# The server keeps numbers in 32-bit floats.
LARGEST = 3.4028234663852886e38
_LARGEST_INTEGER = 2**31 - 1

# As in C++ streams, an "e" with no digits after it makes the whole number invalid.
DECIMAL = r"(?>[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]++|(?![eE]))"
_NUMBER = re.compile(rf"\s*+([-+]?{DECIMAL})")
_INTEGER = re.compile(r"\s*+([-+]?0{0,99}[0-9]{1,10}+)(?![0-9])")
_INTEGERS = re.compile(rf"(?:{_INTEGER.pattern})*+")

# A fast path: nearly every line has plain numbers with spaces between, and needs no `scan`.
_PLAIN = r"([-+]?[0-9]{1,20}+(?:\.[0-9]*+)?+(?:[eE]-[0-9]++)?+)"
PLAIN_NUMBERS = tuple(re.compile(r"\s++".join([_PLAIN] * n) + r"(?!\S)").match for n in range(5))
_PLAIN_INTEGERS = re.compile(r"(?:[0-9]{1,10}+[ \t\r\n]++)++").fullmatch
# Looking up an enum's member takes as long as reading a number.
_INTEGER_LIST, _NOTHING, _KEY = ValueKind.INTEGER_LIST, ValueKind.NOTHING, ValueKind.KEY


def scan(text: str, most: int, *, integers: bool = False) -> tuple[list[float], str]:
    """Read up to `most` numbers from the start of `text`, and return them and what is left."""
    pattern, convert = (_INTEGER, int) if integers else (_NUMBER, float)
    numbers: list[float] = []
    offset = 0
    while len(numbers) < most and (match := pattern.match(text, offset)):
        number = convert(match[1])
        if abs(number) > (_LARGEST_INTEGER if integers else LARGEST):
            break
        numbers.append(number)
        offset = match.end()
    return numbers, text[offset:]


def fallback_number(text: str) -> float:
    """Return what a box gets for the number that `scan` could not read at the start of `text`."""
    match = _NUMBER.match(text)
    return max(-LARGEST, min(float(match[1]), LARGEST)) if match else 0.0


def integer_list(text: str) -> tuple[int, ...]:
    if _PLAIN_INTEGERS(text):
        return tuple(map(int, text.split()))
    match = _INTEGERS.match(text)
    assert match
    return tuple(map(int, _INTEGER.findall(text, 0, match.end())))


def word_list(text: str) -> tuple[str, ...]:
    """Split the part of a line that comes before a comment."""
    return tuple(takewhile(lambda word: word[0] != "#", text.split()))


def is_number(value: Any) -> bool:
    """Tell whether a caller's value is a number that a file can hold."""
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    return is_real and bool(abs(value) <= LARGEST)


# A named tuple's own constructor is written in Python, and takes twice as long.
_new = tuple.__new__

_Value = TypeVar("_Value")


class Statement(NamedTuple):
    """A key and its values, on lines `first` to `last` of a block, whose header is line 0."""

    key: str
    values: tuple[Any, ...]
    first: int
    last: int
    # "face" inside a face of a mesh, or the word such as "top" that comes before the key.
    scope: str = ""


@dataclass(slots=True)
class Block:
    """The lines from a header to its `end`."""

    type: BlockType
    location: Location
    known: bool = True
    argument: str = ""
    # Always 0, and kept only because pickled documents have it.
    header_end: int = 0
    lines: list[str] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    unused: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # The last statement of each key that has no scope.
    latest: dict[str, Statement] = field(default_factory=dict)

    def locate(self, statement: Statement) -> Location:
        return Location(self.location.file, self.location.line + statement.first)

    def all(self, *keys: str) -> Iterator[Statement]:
        return (each for each in self.statements if each.key in keys and not each.scope)

    def value(self, key: str, default: _Value) -> _Value:
        """Return the one value of a key, of which the last statement counts."""
        statement = self.latest.get(key)
        return statement.values[0] if statement else default

    def vector(self, key: str, default: Vector) -> Vector:
        """Return the three values of a key. A line with fewer leaves the rest as they were."""
        statement = self.latest.get(key)
        if statement is None:
            return default
        if len(statement.values) == 3:
            return statement.values
        for statement in self.all(key):
            x, y, z = statement.values + default[len(statement.values) :]
            default = (x, y, z)
        return default


class Directive(NamedTuple):
    """A `define`, `enddef` or `include` line."""

    word: str
    argument: str
    location: Location


@dataclass(slots=True)
class Syntax:
    """One file. `problems` has those of its blocks too."""

    lines: list[str]
    items: list[Block | Directive] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


class Cursor:
    """The place in the file. A key's values may run on to later lines, so the parser shares it."""

    def __init__(self, lines: list[str], start: Location) -> None:
        self.rows = enumerate(lines)
        self.index = 0
        self.problems: list[Problem] = []
        self._lines = lines
        self._start = start

    def locate(self, index: int) -> Location:
        """Return where the first word of a line is."""
        line = self._lines[index]
        column = len(line) - len(line.lstrip()) + 1
        return Location(self._start.file, self._start.line + index, column)

    def warn(self, index: int, message: str) -> None:
        if len(self.problems) <= MAX_WARNINGS:
            self.problems.append(Problem(self.locate(index), message))

    def next_line(self) -> str | None:
        """Move to the next line that is not blank."""
        for index, line in self.rows:
            if not line.isspace():
                self.index = index
                return line
        return None

    def values(self, key: Key, rest: str, line_bound: bool) -> tuple[Any, ...] | None:
        """Read a key's values from the rest of its line. None means that the line is skipped."""
        if key.takes is _INTEGER_LIST:
            return integer_list(rest)
        if key.takes is _NOTHING:
            return ()
        match key.takes:
            case ValueKind.WORD if line_bound and not rest:
                return None
            case ValueKind.WORD:
                return (self.word(key.name, rest),)
            case ValueKind.NUMBERS if line_bound:
                return self._numbers_on_line(key, rest)
            case ValueKind.NUMBERS | ValueKind.INTEGER:
                return self._numbers(key, rest)
            case ValueKind.NUMBER_LIST:
                return tuple(scan(rest, len(rest))[0])
        return word_list(rest)

    def word(self, owner: str, rest: str) -> str:
        """Read the one word that `owner` needs, from a later line if this one has none."""
        first = self.index
        line = rest or self.next_line()
        if line is None:
            raise LevelError(self.locate(first), f"{owner!r} needs a word after it", "add one")
        word = line.split(None, 1)[0]
        if len(word) > MAX_NAME_LENGTH:
            message = f"the word after {owner!r} is longer than {MAX_NAME_LENGTH:,} characters"
            raise LevelError(self.locate(first), message, "shorten it")
        if not rest:
            self.warn(first, f"{owner!r} has no word after it, so it takes {quoted(word)} below")
        return word

    def _numbers_on_line(self, key: Key, rest: str) -> tuple[float, ...] | None:
        numbers, rest = scan(rest, key.count)
        if len(numbers) == key.count:
            self._warn_of_comma(rest)
            return tuple(numbers)
        self.warn(self.index, _shortage(key, rest))
        if rest.strip():
            numbers.append(fallback_number(rest))
        keeps_part = key.name in ("position", "size", "rotation")
        return tuple(numbers) if numbers and keeps_part else None

    def _numbers(self, key: Key, rest: str) -> tuple[float, ...]:
        first, count, integers = self.index, key.count or 1, key.takes is ValueKind.INTEGER
        numbers, rest = scan(rest, count, integers=integers)
        while len(numbers) < count:
            line = None if rest.strip() else self.next_line()
            if line is None:
                remedy = "write decimal numbers such as 1.5, with spaces between them"
                raise LevelError(self.locate(first), _shortage(key, rest), remedy)
            more, rest = scan(line, count - len(numbers), integers=integers)
            numbers += more
        self._warn_of_comma(rest)
        return tuple(numbers)

    def _warn_of_comma(self, rest: str) -> None:
        if rest[:1] == "," and rest[1:2].isdigit():
            self.warn(self.index, "the digits after the comma are dropped: write a decimal point")


def _shortage(key: Key, rest: str) -> str:
    needs = f"{key.count} numbers" if key.count > 1 else "a number"
    found = quoted(rest.split(None, 1)[0]) if rest.strip() else "nothing more"
    return f"{key.name!r} needs {needs}, but finds {found}"


# The words that open a further level of a drawInfo, by the level that they stand in.
_DRAW_LEVELS = {1: ("lod", "radarlod"), 2: ("matref",)}
_NO_KEYS = BlockType("")
# Followed by numbers, `sphere` is a key of a drawInfo.
_OBJECT_HEADER = re.compile(
    r"\n[ \t]*+(?:box|pyramid|base|mesh(?:box|pyr)?|arc|cone|tetra|group|zone|weapon"
    r"|sphere(?![ \t]+[-+.0-9])|(?P<teleporter>teleporter)|(?P<define>define)|(?P<enddef>enddef))"
    r"(?=\s)",
    re.IGNORECASE | re.ASCII,
)


def parse(text: str, start: Location, own_type: BlockType | None = None) -> Syntax:
    """Parse a file, or a part of one that begins at `start`. `own_type` overrides its namesake."""
    _check_text(text, start)
    count_objects(text, start.file)
    types = BLOCK_TYPES | ({own_type.header.lower(): own_type} if own_type else {})
    return _Parser(io.StringIO(text, newline="\n").readlines(), start, types).run()


def parse_block(text: str, start: Location, own_type: BlockType | None = None) -> Block:
    """Parse text that is one block, with at most blank lines around it."""
    match parse(text, start, own_type):
        case Syntax(items=[Block() as block]) if "".join(block.lines).strip() == text.strip():
            return block
    remedy = "begin the text with a header, and finish it with the one 'end' of that block"
    raise LevelError(start, "an entry is exactly one block", remedy)


def count_objects(text: str, file: str, earlier: int = 0) -> int:
    """Add the objects in a text to an earlier count, and refuse the one that passes a limit.

    Only the headers are looked for, which is far quicker than parsing a file that is too large.
    """
    count, teleporters, in_define = earlier, 0, False
    for header in _OBJECT_HEADER.finditer("\n" + text):
        if header.lastgroup in ("define", "enddef"):
            in_define = header.lastgroup == "define"
            continue
        count += 1
        teleporters += header.lastgroup == "teleporter" and not in_define
        if count > MAX_OBJECTS or teleporters > MAX_TELEPORTERS:
            location = Location(file, text.count("\n", 0, header.start()) + 1)
            check_limit(count, MAX_OBJECTS, "objects", location)
            check_limit(teleporters, MAX_TELEPORTERS, "teleporters", location)
    return count


def _check_text(text: str, start: Location) -> None:
    if not text:
        raise LevelError(start, "the file is empty", "write a block or a comment in it")
    if "\0" in text[:4]:
        message = "the file is UTF-16, or is not text"
        raise LevelError(start, message, "save it with the UTF-8 encoding")
    if "\r" in (body := text.strip()) and "\n" not in body:
        message = "the lines end in CR alone, which BZFlag does not read"
        raise LevelError(start, message, "save the file with LF or CRLF line ends")


class _Parser:
    def __init__(self, lines: list[str], start: Location, types: dict[str, BlockType]) -> None:
        self._types = types
        self._syntax = Syntax(lines)
        # Text that a caller decoded may still have its byte-order mark.
        self._cursor = Cursor([lines[0].removeprefix("\ufeff"), *lines[1:]], start)
        self._block: Block | None = None
        self._start = 0
        self._earlier_problems = 0
        self._scope = _NO_KEYS
        self._define: Directive | None = None
        self._has_world = False

    def run(self) -> Syntax:
        cursor = self._cursor
        for index, line in cursor.rows:
            if words := line.split(None, 1):
                cursor.index = index
                rest = words[1] if len(words) > 1 else ""
                if key := self._scope.keys.get(words[0]):
                    self._statement(key, rest)
                elif words[0][0] != "#":
                    self._other_line(words[0], rest)
        self._finish()
        self._syntax.problems = cursor.problems
        return self._syntax

    def _other_line(self, word: str, rest: str) -> None:
        folded = word.lower()
        if folded == "end":
            self._close()
        elif key := self._scope.find(word):
            self._statement(key, rest)
        elif block_type := self._types.get(folded):
            self._header(block_type, rest)
        elif folded in ("define", "enddef", "include"):
            self._directive(folded, rest)
        elif self._block:
            self._unknown_key(self._block, word)
        else:
            # This may be a plug-in's block or a stray word. It is a block only if an `end` follows.
            self._open(BlockType(word), known=False)

    def _statement(self, key: Key, rest: str, scope: str = "") -> None:
        block, cursor = self._block, self._cursor
        assert block
        first = cursor.index - self._start
        if key.count and (match := PLAIN_NUMBERS[key.count](rest)):
            values = tuple(map(float, match.groups()))
        elif (read := cursor.values(key, rest, block.type.line_bound)) is not None:
            values = read
        else:
            return
        if self._scope is FACE:
            scope = "face"
            if key.name == "endface":
                self._scope = block.type
        elif block.type.header == "mesh" and not key.count:
            self._enter(key)
        statement = _new(Statement, (key.name, values, first, cursor.index - self._start, scope))
        block.statements.append(statement)
        if not scope:
            block.latest[key.name] = statement
            if key.takes is _KEY:
                self._side_statement(block, key.name, rest)

    def _enter(self, key: Key) -> None:
        if key.name == "face":
            self._scope = FACE
        elif key.name == "drawInfo":
            self._skip_draw_info()

    def _side_statement(self, block: Block, side: str, rest: str) -> None:
        if rest and rest[0] != "#":
            word = rest.split(None, 1)[0]
            if key := SIDE.find(word):
                self._statement(key, rest[len(word) :].lstrip(), side)
            else:
                self._unknown_key(block, word)

    def _skip_draw_info(self) -> None:
        first, level = self._cursor.index, 1
        while level:
            line = self._cursor.next_line()
            if line is None:
                raise LevelError(self._cursor.locate(first), "'drawInfo' has no 'end'", "add it")
            word = line.split(None, 1)[0].lower()
            level += (word in _DRAW_LEVELS.get(level, ())) - (word == "end")

    def _unknown_key(self, block: Block, word: str) -> None:
        block.unused.append(self._cursor.index - self._start)
        # Options may run over lines, so they are checked word by word when they are applied.
        if block.known and block.type.header != "options":
            hint = ": write it in lower case" if word.lower() in self._scope.keys else ""
            message = f"{self._scope.header} has no key {quoted(word)}, so the line is skipped"
            self._cursor.warn(self._cursor.index, message + hint)

    def _header(self, block_type: BlockType, rest: str) -> None:
        cursor, header = self._cursor, block_type.header
        if not self._syntax.lines[cursor.index].endswith("\n"):
            cursor.warn(cursor.index, f"the {header} on the last line has no 'end', and is skipped")
            return
        if header == "world" and self._has_world:
            self._second_world()
            return
        self._has_world |= header == "world"
        self._abandon()
        block = self._open(block_type, known=True)
        if header in ("group", "teleporter") and rest:
            block.argument = cursor.word(header, rest)

    def _second_world(self) -> None:
        """The server skips this header, and so fails only if an `end` then closes nothing."""
        if self._block and self._block.known:
            self._cursor.warn(self._cursor.index, "a second 'world' is skipped")
        else:
            self._abandon()
            self._open(BlockType("world"), known=False)

    def _open(self, block_type: BlockType, known: bool) -> Block:
        self._start = self._cursor.index
        self._earlier_problems = len(self._cursor.problems)
        self._block = Block(block_type, self._cursor.locate(self._start), known)
        self._scope = block_type
        return self._block

    def _close(self) -> None:
        block, cursor = self._block, self._cursor
        if block is None:
            remedy = "remove it, or add the header of its block"
            raise LevelError(cursor.locate(cursor.index), "this 'end' closes nothing", remedy)
        if not block.known and block.type.header == "world":
            raise LevelError(block.location, "a second 'world' block", "merge the two")
        if not block.known:
            message = f"unknown block {quoted(block.type.header)} is kept, but has no effect"
            cursor.warn(self._start, message)
        block.lines = self._syntax.lines[self._start : cursor.index + 1]
        block.problems = cursor.problems[self._earlier_problems :]
        self._syntax.items.append(block)
        self._block, self._scope = None, _NO_KEYS

    def _abandon(self) -> None:
        block = self._block
        if block and block.known:
            message = f"this {block.type.header} has no 'end' before the next block, and is dropped"
            self._cursor.warn(self._start, message)
        elif block:
            for index in (self._start + offset for offset in (0, *block.unused)):
                word = quoted(self._syntax.lines[index].split(None, 1)[0])
                self._cursor.warn(index, f"{word} is not a header, so the line is skipped")
        self._block, self._scope = None, _NO_KEYS

    def _directive(self, word: str, rest: str) -> None:
        cursor, index = self._cursor, self._cursor.index
        if self._block and not self._block.known:
            self._abandon()
        argument = cursor.word(word, rest) if rest and word != "enddef" else ""
        if word == "include" and self._block:
            cursor.warn(index, "an 'include' inside a block is skipped")
        elif word == "include" and not argument:
            raise LevelError(cursor.locate(index), "'include' needs a word after it", "add one")
        elif word == "define" and not argument:
            cursor.warn(index, "a 'define' without a name is skipped")
        elif word == "define" and self._define:
            cursor.warn(index, "a 'define' inside another is skipped")
        elif word == "enddef" and not self._define:
            cursor.warn(index, "an 'enddef' without a 'define' is skipped")
        else:
            if self._block:
                cursor.warn(index, f"{word!r} stands inside a block: is an 'end' missing?")
            directive = Directive(word, argument, cursor.locate(index))
            self._syntax.items.append(directive)
            if word != "include":
                self._define = directive if word == "define" else None

    def _finish(self) -> None:
        if self._block and self._block.known:
            message = f"this {self._block.type.header} has no 'end'"
            if self._block.type.header == "group" and not self._block.argument:
                message += ", and needs a word after its header"
            raise LevelError(self._block.location, message, "add 'end' on a line of its own")
        self._abandon()
        if self._define:
            raise LevelError(self._define.location, "this 'define' has no 'enddef'", "add it")
