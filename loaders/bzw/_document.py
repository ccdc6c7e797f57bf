"""The world document."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from loaders._document import Document
from loaders._errors import LevelError, Location
from loaders._level import Level
from loaders.bzw._entities import compile_world
from loaders.bzw._entry import Entry, entry_for, with_line_ends
from loaders.bzw._options import Variables, read_options
from loaders.bzw._scene import BAD_BYTES
from loaders.bzw._syntax import MAX_BYTES, Block, Report, Syntax, is_number, parse, parse_block

# Where the shots of a grounded tank fly.
DEFAULT_HEIGHT = 1.57
DEFAULT_SCALE = 10
_SETS_VARIABLES = ("options", "world")


class WorldDocument(Document):
    """A `.bzw` file, as entries with the text between them.

    An edit parses only its own block again, so editing every entry of a large map stays linear.
    """

    format = "bzw"
    max_bytes = MAX_BYTES
    option_names = ("height", "scale", "allow")
    _bad_bytes = BAD_BYTES

    # Made when entries are first asked for.
    _pieces: list[Entry | str] | None = None
    _entries: tuple[Entry, ...] | None = None

    @property
    def entries(self) -> tuple[Entry, ...]:
        """The blocks in order, with those inside defines but not those of included files.

        They stay part of the document until `update` or `reload` replaces the whole text.
        """
        if self._entries is None:
            self._entries = tuple(piece for piece in self._split() if isinstance(piece, Entry))
        return self._entries

    def add(self, text: str) -> Entry:
        """Append a block, given as text, and return its entry."""
        pieces = self._split()
        ending = next((last for piece in reversed(pieces) if (last := str(piece))), "")
        gap = self._line_end if ending and not ending.endswith("\n") else ""
        entry = entry_for(parse_block(with_line_ends(text, self._line_end), self.location), self)
        self._rearrange([*pieces, gap, entry], entry)
        return entry

    def remove(self, entry: Entry) -> None:
        """Remove an entry's lines. Comments around it stay."""
        if entry._owner is not self:
            raise ValueError("the entry is not part of this document")
        self._rearrange([piece for piece in self._split() if piece is not entry], entry)
        entry._owner = None

    def to_text(self) -> str:
        """Return the file's text, with any edits of its entries."""
        if self._syntax is None:
            # The server refuses an empty file but accepts a blank line, so write one when no entry
            # is left.
            return "".join(map(str, self._split())) or self._line_end
        return self._text

    def parse(self, text: str) -> None:
        """Split the text into blocks. Earlier entries leave the document; includes are not read."""
        syntax = parse(text, self.location)
        for piece in self._pieces or ():
            if isinstance(piece, Entry):
                piece._owner = None
        # An edit of an entry sets this to None, and the text is then parsed again when needed.
        self._syntax: Syntax | None = syntax
        self._pieces = None
        self._entries = None
        self._lines: dict[int, int] | None = None
        self._known_variables: Variables | None = None
        self._line_end = "\r\n" if syntax.lines[0].endswith("\r\n") else "\n"
        self._has_problems = bool(syntax.problems)

    def build(self, options: Mapping[str, Any]) -> Level:
        """Read the includes, expand the groups and cut the world at the option `height`."""
        height = self._number(options, "height", DEFAULT_HEIGHT, -1_000_000, 1_000_000)
        scale = self._number(options, "scale", DEFAULT_SCALE, 0.001, 10_000)
        allowed = options.get("allow")
        if allowed is not None and not _is_folder(allowed):
            message = "the option 'allow' is not a folder"
            raise LevelError(self.location, message, "name the folder that holds the includes")
        syntax = self._syntax or parse(self.to_text(), self.location)
        return compile_world(syntax, self.path, height, scale, Path(allowed) if allowed else None)

    def _number(
        self, options: Mapping[str, Any], name: str, default: float, lowest: float, highest: float
    ) -> float:
        value = options.get(name, default)
        if not (is_number(value) and lowest <= value <= highest):
            remedy = f"give a number from {lowest:,} to {highest:,}"
            raise LevelError(self.location, f"the option {name!r} is out of range", remedy)
        number = float(value)
        return int(number) if number.is_integer() else number

    def _split(self) -> list[Entry | str]:
        if self._pieces is None:
            assert self._syntax
            lines, done = self._syntax.lines, 0
            self._pieces = []
            for block in self._syntax.items:
                if isinstance(block, Block):
                    start = block.location.line - 1
                    self._pieces += ["".join(lines[done:start]), entry_for(block, self)]
                    done = start + len(block.lines)
            self._pieces.append("".join(lines[done:]))
        return self._pieces

    def _rearrange(self, pieces: list[Entry | str], entry: Entry) -> None:
        self._check_whole(pieces, entry.header)
        self._pieces, self._entries = pieces, None
        self._changed(entry)

    def _check_header(self, entry: Entry, block: Block) -> None:
        pieces = ("".join(block.lines) if piece is entry else piece for piece in self._split())
        try:
            self._check_whole(pieces, block.type.header)
        except LevelError as error:
            raise LevelError(block.location, error.message, error.remedy) from None
        if entry.header in _SETS_VARIABLES:
            self._known_variables = None

    def _check_whole(self, pieces: Iterable[Entry | str], header: str) -> None:
        # A block that parses alone can break the file only as a second world, or next to stray or
        # unfinished lines. Otherwise the slow parse of the whole text is spared.
        if self._has_problems or header == "world":
            parse("".join(map(str, pieces)) or self._line_end, self.location)

    def _changed(self, entry: Entry) -> None:
        self._syntax = self._lines = None
        if entry.header in _SETS_VARIABLES:
            self._known_variables = None

    def _locate(self, entry: Entry) -> Location:
        if self._lines is None:
            self._lines, line = {}, 1
            for piece in self._split():
                self._lines[id(piece)] = line
                line += str(piece).count("\n")
        return replace(entry._block.location, line=self._lines[id(entry)])

    def _variables(self) -> Variables:
        if self._known_variables is None:
            blocks = (entry._block for entry in self.entries if entry.header == "options")
            self._known_variables = read_options(next(blocks, None), Report()).variables
            for entry in self.entries:
                if entry.header == "world":
                    self._known_variables.apply_world(entry._block)
        return self._known_variables


def _is_folder(path: object) -> bool:
    # Unlike Path.is_dir, this never raises for a malformed name, and does not take "" for the
    # current folder.
    return isinstance(path, str | os.PathLike) and os.path.isdir(path)  # noqa: PTH112
