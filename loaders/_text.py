"""Lines and columns of text, whichever line ends it has."""

import io
import re

from loaders._errors import Location

_LINE_END = re.compile(r"\r\n|\r|\n")


def split_lines(text: str) -> list[str]:
    """Split as an editor does, keeping the ends. `str.splitlines` also splits at form feeds."""
    return io.StringIO(text, newline="").readlines()


def line_end_of(text: str) -> str:
    """Return the line end that new lines in this text should have."""
    first = _LINE_END.search(text)
    return first.group() if first else "\n"


class Locator:
    """Turns offsets into locations. A run of rising offsets costs one pass over the text."""

    _offset: int
    _line: int
    _line_start: int

    def __init__(self, text: str, file: str) -> None:
        # Both replacements keep every offset.
        self._text = text.replace("\r\n", " \n").replace("\r", "\n")
        self._file = file
        self._rewind()

    def __call__(self, offset: int) -> Location:
        if offset < self._offset:
            self._rewind()
        if line_ends := self._text.count("\n", self._offset, offset):
            self._line += line_ends
            self._line_start = self._text.rindex("\n", self._offset, offset) + 1
        self._offset = offset
        return Location(self._file, self._line, offset - self._line_start + 1)

    def _rewind(self) -> None:
        self._offset = 0
        self._line = 1
        self._line_start = 0
