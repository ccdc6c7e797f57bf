"""Argument lists: integers as Java's `Integer.decode` reads them, and `%board`."""

import re

from loaders._errors import LevelError, Problem, quoted
from loaders._text import Locator
from loaders.brd._tags import Value

BOARD = "%board"
MAX_ARGUMENTS = 100

_INTEGER = re.compile(
    r"(?P<sign>[+-]?)"
    r"(?:(?:0[xX]|#)(?P<hex>[0-9a-fA-F]+)|0(?P<octal>[0-7]+)|(?P<decimal>0|[1-9][0-9]*))"
)
_BASES = {"hex": 16, "octal": 8, "decimal": 10}
_MOST_DIGITS = 32


def read_arguments(value: Value, locate: Locator, warnings: list[Problem]) -> tuple[int | str, ...]:
    """Read a list with commas between its items, which may be empty."""
    if not value.text.strip():
        return ()
    if value.text.count(",") >= MAX_ARGUMENTS:
        message = f"too many arguments: the limit is {MAX_ARGUMENTS}"
        raise LevelError(locate(value.offset), message, "remove some")
    arguments = []
    offset = value.offset
    for item in value.text.split(","):
        word = Value(item.strip(), offset + len(item) - len(item.lstrip()))
        arguments.append(_read_argument(word, locate, warnings))
        offset += len(item) + 1
    return tuple(arguments)


def _read_argument(word: Value, locate: Locator, warnings: list[Problem]) -> int | str:
    if word.text.lower() == BOARD:
        return BOARD
    integer = _INTEGER.fullmatch(word.text)
    if not integer:
        message = f"the argument {quoted(word.text)} is neither an integer nor {BOARD}"
        raise LevelError(locate(word.offset), message, _remedy(word.text))
    base = next(name for name in _BASES if integer[name])
    digits = integer["sign"] + integer[base]
    if len(digits) > _MOST_DIGITS or not -(2**31) <= (number := int(digits, _BASES[base])) < 2**31:
        message = f"the argument {quoted(word.text)} does not fit in 32 bits"
        raise LevelError(locate(word.offset), message, "use a smaller number")
    if base == "octal" and number != int(digits):
        message = f"{word.text} is octal for {number}; drop the leading zero for {int(digits)}"
        warnings.append(Problem(locate(word.offset), message))
    return number


def _remedy(word: str) -> str:
    if not word:
        return "remove the spare comma"
    if re.fullmatch(r"[+-]?0[0-9]+", word):
        return "drop the leading zero, which means octal"
    return f"write whole numbers or {BOARD}, with commas between them"
