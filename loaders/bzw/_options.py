"""The server's command line, as an `options` block gives it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from loaders._errors import LevelError, Location, quoted
from loaders.bzw._block import Block
from loaders.bzw._keys import SERVER_OPTIONS
from loaders.bzw._numbers import integer_list
from loaders.bzw._report import Report
from loaders.bzw._variables import Variables

_WORD = re.compile(r'"([^"]*)"?|(\S+)')
_OPTION = re.compile(r"[-+][A-Za-z]")
_KNOWN = frozenset(key.name for key in SERVER_OPTIONS)


@dataclass(slots=True)
class Options:
    variables: Variables
    ricochet: bool = False
    max_shots: int = 1


def read_options(block: Block | None, report: Report) -> Options:
    options = Options(Variables(report))
    words = _words(block) if block else iter(())
    for word, is_option, location in words:
        if not is_option:
            continue
        if word in ("-set", "-setforced"):
            name = _argument(word, words, location)
            options.variables.set(name, _argument(word, words, location), location)
        elif word == "-worldsize":
            options.variables.set("_worldSize", str(2 * _count(word, words, location)), location)
        elif word == "-ms":
            options.max_shots = _count(word, words, location)
        elif word == "+r":
            options.ricochet = True
        elif word not in _KNOWN:
            report.warn(location, f"unknown option {quoted(word)} is skipped")
    return options


def _words(block: Block) -> Iterator[tuple[str, bool, Location]]:
    for number, line in enumerate(block.lines[1:-1], block.location.line + 1):
        for match in _WORD.finditer(line.rstrip()):
            in_quotes, bare = match.groups(default="")
            if bare.startswith("#"):
                break
            location = Location(block.location.file, number, match.start() + 1)
            yield in_quotes or bare, bool(_OPTION.match(bare)), location


def _argument(option: str, words: Iterator[tuple[str, bool, Location]], location: Location) -> str:
    for word, _, _ in words:
        return word
    raise LevelError(location, f"the option {option} lacks a value", "add it")


def _count(option: str, words: Iterator[tuple[str, bool, Location]], location: Location) -> int:
    word = _argument(option, words, location)
    match integer_list(word):
        case (count, *_) if count >= 0:
            return count
    message = f"the option {option} cannot take {quoted(word)}"
    raise LevelError(location, message, "give it a whole number")
