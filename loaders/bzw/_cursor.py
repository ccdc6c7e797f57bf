"""Walking through the lines of a file, and reading the values after a key."""

from typing import Any

from loaders._errors import LevelError, Location, Problem, quoted
from loaders.bzw._keys import Key, Takes
from loaders.bzw._limits import MAX_NAME_LENGTH, MAX_WARNINGS
from loaders.bzw._numbers import integer_list, scan, stand_in, word_list


class Cursor:
    """The reader of values may move on to later lines, so it shares `rows` with the parser."""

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
        match key.takes:
            case Takes.INTEGER_LIST:
                return integer_list(rest)
            case Takes.NOTHING:
                return ()
            case Takes.WORD if line_bound and not rest:
                return None
            case Takes.WORD:
                return (self.word(key.name, rest),)
            case Takes.NUMBERS if line_bound:
                return self._numbers_on_line(key, rest)
            case Takes.NUMBERS | Takes.INTEGER:
                return self._numbers(key, rest)
            case Takes.NUMBER_LIST:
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
            numbers.append(stand_in(rest))
        keeps_part = key.name in ("position", "size", "rotation")
        return tuple(numbers) if numbers and keeps_part else None

    def _numbers(self, key: Key, rest: str) -> tuple[float, ...]:
        first, count, integers = self.index, key.count or 1, key.takes is Takes.INTEGER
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
