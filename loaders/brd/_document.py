"""The board document and its edits."""

from collections.abc import Iterable, Mapping
from typing import Any

from loaders._document import Document
from loaders._errors import LevelError
from loaders._level import Level
from loaders._limits import is_integer
from loaders._text import Locator, line_end_of
from loaders.brd._classes import Board
from loaders.brd._layout import lay_out
from loaders.brd._syntax import Call, Definition, parse

DEFAULT_SIZE = (320, 400)
MAX_SIDE_PX = 1_000_000


class BoardDocument(Document):
    """A `.brd` file. An edit that would break it raises LevelError and changes nothing."""

    format = "brd"
    _options = ("size",)

    @property
    def symbols(self) -> Mapping[str, Call]:
        """The brick that each symbol stands for. `define` changes it."""
        return {symbol: definition.call for symbol, definition in self._syntax.symbols.items()}

    def define(self, symbol: str, brick: Call) -> None:
        """Change what a symbol stands for, or add its tag above the board tag."""
        if symbol in self._syntax.symbols:
            self._redefine(self._syntax.symbols[symbol], brick)
            return
        tag = f'[symbol char="{symbol}" class="{brick.class_name}" args="{_spell(brick)}"]'
        start = self._syntax.board_tag.start
        self._replace((start, start, tag + line_end_of(self._text)))

    @property
    def ball(self) -> Call:
        return self._syntax.ball.call

    @ball.setter
    def ball(self, call: Call) -> None:
        self._redefine(self._syntax.ball, call)

    @property
    def paddle(self) -> Call:
        return self._syntax.paddle.call

    @paddle.setter
    def paddle(self, call: Call) -> None:
        self._redefine(self._syntax.paddle, call)

    @property
    def lines(self) -> tuple[str, ...]:
        """The lines of brick symbols. Where they break has no effect on the layout."""
        return tuple(row.text for row in self._syntax.rows)

    @lines.setter
    def lines(self, lines: Iterable[str]) -> None:
        block = line_end_of(self._text).join(["", *lines, ""])
        self._replace((self._syntax.board_tag.end, self._syntax.block_end, block))

    def _redefine(self, definition: Definition, call: Call) -> None:
        _, name, arguments = definition
        self._replace(
            (name.offset, name.offset + len(name.text), call.class_name),
            (arguments.offset, arguments.offset + len(arguments.text), _spell(call)),
        )

    def _replace(self, *spans: tuple[int, int, str]) -> None:
        text = self._text
        # From the back, so that the offsets still to be used do not move.
        for start, end, replacement in sorted(spans, reverse=True):
            text = text[:start] + replacement + text[end:]
        self.update(text)

    def _parse(self, text: str) -> None:
        self._syntax = parse(text, str(self.path))

    def _build(self, options: Mapping[str, Any]) -> Level:
        match options.get("size", DEFAULT_SIZE):
            case (width, height) if all(is_integer(n, 1, MAX_SIDE_PX) for n in (width, height)):
                locate = Locator(self._text, str(self.path))
                return lay_out(self._syntax, Board(width, height), locate)
        remedy = f"give a width and a height, each an integer from 1 to {MAX_SIDE_PX:,}"
        raise LevelError(self._location, "the option 'size' is not a board size", remedy)


def _spell(call: Call) -> str:
    return ", ".join(map(str, call.arguments))
