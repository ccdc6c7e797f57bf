"""Places in files, and what can be wrong there."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

_LONGEST_QUOTE = 60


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
        return self.location.file

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def column(self) -> int:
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
