"""The lines of a map file, cut into sections at each `---`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loaders._errors import Location, Problem

SEPARATOR = "---"
WORD = re.compile(r"\S+")
INTEGER = re.compile(r"[+-]?[0-9]{1,9}")


class Section(NamedTuple):
    """Lines `start` up to `stop`, counted from 0, without any blank ones at the end."""

    start: int
    stop: int
    separator: int | None  # The line that closes it.


def split_sections(lines: list[str], file: str, warnings: list[Problem]) -> Iterator[Section]:
    """Yield the size section, the ground and each content layer."""
    start = 0
    for number, line in enumerate(lines):
        if SEPARATOR in line:
            if _starts_with_integer(line.replace("-", " ")):
                message = f"numbers on a {SEPARATOR} line are not read; give them their own line"
                warnings.append(Problem(Location(file, number + 1), message))
            yield Section(start, _without_last_blanks(lines, start, number), number)
            start = number + 1
    yield from _unclosed_section(lines, start, file, warnings)


def first_text(lines: list[str], start: int, stop: int) -> int | None:
    """Return the first line in a range that is not blank."""
    return next((number for number in range(start, stop) if lines[number].strip()), None)


def _unclosed_section(
    lines: list[str], start: int, file: str, warnings: list[Problem]
) -> Iterator[Section]:
    first = first_text(lines, start, len(lines))
    if first is None:
        return
    if start == 0 or _starts_with_integer(lines[first]):
        message = f"this last section is read although no {SEPARATOR} closes it; add one"
        yield Section(start, _without_last_blanks(lines, start, len(lines)), None)
    else:
        message = f"the text after the last {SEPARATOR} is not a layer, and is not read"
    warnings.append(Problem(Location(file, first + 1), message))


def _starts_with_integer(line: str) -> bool:
    word = WORD.search(line)
    return bool(word and INTEGER.fullmatch(word.group()))


def _without_last_blanks(lines: list[str], start: int, stop: int) -> int:
    while stop > start and not lines[stop - 1].strip():
        stop -= 1
    return stop
