"""What parsing a world file gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from loaders._errors import Location, Problem
from loaders.bzw._keys import BlockType
from loaders.bzw._matrix import Vector

_Value = TypeVar("_Value")


class Statement(NamedTuple):
    """A key and its values, on lines `first` to `last` of a block, whose header is line 0."""

    key: str
    values: tuple[Any, ...]
    first: int
    last: int
    # "face" inside a face of a mesh, or the word such as "top" that comes before the key.
    scope: str = ""


@dataclass(slots=True)
class Block:
    """The lines from a header to its `end`."""

    type: BlockType
    location: Location
    known: bool = True
    argument: str = ""
    # The last line of the header, whose argument may stand on a line of its own.
    header_end: int = 0
    lines: list[str] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    unused: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # The last statement of each key that has no scope.
    latest: dict[str, Statement] = field(default_factory=dict)

    def locate(self, statement: Statement) -> Location:
        return Location(self.location.file, self.location.line + statement.first)

    def all(self, *keys: str) -> Iterator[Statement]:
        return (each for each in self.statements if each.key in keys and not each.scope)

    def value(self, key: str, default: _Value) -> _Value:
        """Return the one value of a key, of which the last statement counts."""
        statement = self.latest.get(key)
        return statement.values[0] if statement else default

    def vector(self, key: str, default: Vector) -> Vector:
        """Return the three values of a key. A line with fewer leaves the rest as they were."""
        statement = self.latest.get(key)
        if statement is None:
            return default
        if len(statement.values) == 3:
            return statement.values
        for statement in self.all(key):
            x, y, z = statement.values + default[len(statement.values) :]
            default = (x, y, z)
        return default


class Directive(NamedTuple):
    """A `define`, `enddef` or `include` line."""

    word: str
    argument: str
    location: Location


@dataclass(slots=True)
class Syntax:
    """One file. `problems` has those of its blocks too."""

    lines: list[str]
    items: list[Block | Directive] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
