"""The board document and its edits."""

from collections.abc import Iterable, Mapping
from typing import Any

from loaders._document import Document
from loaders._errors import LevelError, is_integer
from loaders._files import Locator, line_end_of
from loaders._level import Level
from loaders.brd._layout import Board, lay_out
from loaders.brd._syntax import Call, Definition, parse

DEFAULT_SIZE = (320, 400)
MAX_SIDE_PX = 1_000_000


class BoardDocument(Document):
    """A `.brd` file. An edit that would break it raises LevelError and changes nothing."""

    format = "brd"
    option_names = ("size",)

    @property
    def symbols(self) -> Mapping[str, Call]:
        """The brick that each symbol stands for. `define` changes it."""
        return {symbol: definition.call for symbol, definition in self._syntax.symbols.items()}

    def define(self, symbol: str, brick: Call) -> None:
        """Change what a symbol stands for, or add its tag above the board tag."""
        if symbol in self._syntax.symbols:
            self._redefine(self._syntax.symbols[symbol], brick)
            return
        tag = (
            f'[symbol char="{symbol}" class="{brick.class_name}" args="{_format_arguments(brick)}"]'
        )
        start = self._syntax.board_tag.start
        self._replace((start, start, tag + line_end_of(self._text)))

    @property
    def ball(self) -> Call:
        """The ball's class and arguments. Assigning rewrites them in the board tag."""
        return self._syntax.ball.call

    @ball.setter
    def ball(self, call: Call) -> None:
        self._redefine(self._syntax.ball, call)

    @property
    def paddle(self) -> Call:
        """The paddle's class and arguments. Assigning rewrites them in the board tag."""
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
            (arguments.offset, arguments.offset + len(arguments.text), _format_arguments(call)),
        )

    def _replace(self, *spans: tuple[int, int, str]) -> None:
        text = self._text
        # From the back, so that the offsets still to be used do not move.
        for start, end, replacement in sorted(spans, reverse=True):
            text = text[:start] + replacement + text[end:]
        self.update(text)

    def parse(self, text: str) -> None:
        """Check the syntax. Class names are looked up only by `to_level`."""
        self._syntax = parse(text, str(self.path))

    def build(self, options: Mapping[str, Any]) -> Level:
        """Lay the board out, at the size that the option `size` gives."""
        match options.get("size", DEFAULT_SIZE):
            case (width, height) if all(is_integer(n, 1, MAX_SIDE_PX) for n in (width, height)):
                locate = Locator(self._text, str(self.path))
                return lay_out(self._syntax, Board(width, height), locate)
        remedy = f"give a width and a height, each an integer from 1 to {MAX_SIDE_PX:,}"
        raise LevelError(self.location, "the option 'size' is not a board size", remedy)


def _format_arguments(call: Call) -> str:
    return ", ".join(map(str, call.arguments))
