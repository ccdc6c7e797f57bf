"""Splitting a world file into blocks and statements."""

import io

from loaders._errors import LevelError, Location, quoted
from loaders.bzw._block import Block, Directive, Statement, Syntax
from loaders.bzw._cursor import Cursor
from loaders.bzw._keys import BLOCK_TYPES, FACE, SIDE, BlockType, Key, Takes
from loaders.bzw._numbers import PLAIN_NUMBERS

# The words that open a further level of a drawInfo, by the level that they stand in.
_DRAW_LEVELS = {1: ("lod", "radarlod"), 2: ("matref",)}
_NO_KEYS = BlockType("")


def parse(text: str, start: Location) -> Syntax:
    """Parse a file, or a part of one that begins at `start`."""
    _check_text(text, start)
    return _Parser(io.StringIO(text, newline="\n").readlines(), start).run()


def parse_block(text: str, start: Location) -> Block:
    """Parse text that is one block, with at most blank lines around it."""
    match parse(text, start):
        case Syntax(items=[Block() as block]) if "".join(block.lines).strip() == text.strip():
            return block
    remedy = "begin the text with a header, and finish it with the one 'end' of that block"
    raise LevelError(start, "an entry is exactly one block", remedy)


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
    def __init__(self, lines: list[str], start: Location) -> None:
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
        elif block_type := BLOCK_TYPES.get(folded):
            self._header(block_type, rest)
        elif folded in ("define", "enddef", "include"):
            self._directive(folded, rest)
        elif self._block:
            self._unknown_key(self._block, word)
        else:
            # Only an `end` further down tells a plug-in's block from a stray word.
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
        statement = Statement(key.name, values, first, cursor.index - self._start, scope)
        block.statements.append(statement)
        if not scope:
            block.latest[key.name] = statement
            if key.takes is Takes.KEY:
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
        self._abandon()
        block = self._open(block_type, known=True)
        if header == "group" or (header == "teleporter" and rest):
            block.argument = cursor.word(header, rest)
            block.header_end = cursor.index - self._start
        elif header == "world":
            if self._has_world:
                raise LevelError(block.location, "a second 'world' block", "merge the two")
            self._has_world = True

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
        argument = "" if word == "enddef" else cursor.word(word, rest)
        if word == "include" and self._block:
            cursor.warn(index, "an 'include' inside a block is skipped")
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
            raise LevelError(self._block.location, message, "add 'end' on a line of its own")
        self._abandon()
        if self._define:
            raise LevelError(self._define.location, "this 'define' has no 'enddef'", "add it")
