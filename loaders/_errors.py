"""Places in files, what can be wrong there, and the limits that hold for every format."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

_LONGEST_QUOTE = 60
_MOST_NAMES_OFFERED = 12


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a file. Lines and columns count from 1; a whole file is at 1:1."""

    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, slots=True)
class Problem:
    """Something doubtful in a file that loads all the same."""

    location: Location
    message: str

    def __str__(self) -> str:
        return f"{self.location}: {self.message}"


class LevelError(ValueError):
    """A level cannot be read or written: where, why and, if known, what to do about it."""

    def __init__(self, location: Location, message: str, remedy: str | None = None) -> None:
        # Pickle rebuilds an exception from its `args`.
        super().__init__(location, message, remedy)
        self.location = location
        self.message = message
        self.remedy = remedy

    @property
    def file(self) -> str:
        """The name of the file that has the fault."""
        return self.location.file

    @property
    def line(self) -> int:
        """The fault's line, from 1."""
        return self.location.line

    @property
    def column(self) -> int:
        """The fault's column in characters, from 1."""
        return self.location.column

    def __str__(self) -> str:
        cause = f"{self.location}: {self.message}"
        return f"{cause}; {self.remedy}" if self.remedy else cause


def quoted(text: str) -> str:
    """Quote a file's text for a message: short, and with invisible characters spelt out."""
    return repr(text[:_LONGEST_QUOTE]) + ("..." if len(text) > _LONGEST_QUOTE else "")


def suggest(word: str, choices: Iterable[str]) -> str:
    """Word the remedy for an unknown name: the nearest choice, or else all of them."""
    by_folded_name = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word[:_LONGEST_QUOTE].casefold(), by_folded_name, n=1)
    if nearest:
        return f"did you mean {by_folded_name[nearest[0]]!r}?"
    return f"use one of: {', '.join(by_folded_name.values())}"


def listed(names: list[str]) -> str:
    """Quote some names for a message, but not a great many."""
    more = ", ..." * (len(names) > _MOST_NAMES_OFFERED)
    return ", ".join(map(quoted, names[:_MOST_NAMES_OFFERED])) + more


def suggest_among_many(word: str, choices: Iterable[str]) -> str:
    """Do as `suggest` does for names from a file, which may be many, long or unprintable."""
    by_folded_name = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word[:_LONGEST_QUOTE].casefold(), by_folded_name, n=1):
        return f"did you mean {quoted(by_folded_name[nearest[0]])}?"
    return f"use one of {listed(list(by_folded_name.values()))}"


MEBIBYTE = 1 << 20
MAX_ENTITIES = 500_000
# The core's range for a coordinate or a size.
MAX_PIXELS = 100_000_000


def check_limit(count: int, limit: int, things: str, location: Location) -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise LevelError(location, f"too many {things}: the limit is {limit:,}", "split the level")


def is_integer(value: object, lowest: int, highest: int) -> bool:
    """Tell whether a value is an integer in a closed range. True and False are not."""
    return type(value) is int and lowest <= value <= highest
