"""One block of a world, to read and to edit."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from loaders._errors import LevelError, Location, Problem, quoted, suggest
from loaders._files import line_end_of
from loaders._level import Entity
from loaders.bzw._edits import Edit, Step, edited, spin_of, steps_of, with_values, without
from loaders.bzw._geometry import Vector
from loaders.bzw._keys import BLOCK_TYPES, FACE, RESERVED_WORDS, Key, custom_type
from loaders.bzw._obstacles import position_of, size_of
from loaders.bzw._options import Variables
from loaders.bzw._syntax import Block, Report, Statement, parse_block, word_list


class Owner(Protocol):
    """What an entry needs of its document."""

    def _locate(self, entry: "Entry") -> Location: ...
    def _variables(self) -> Variables: ...
    def _changed(self, entry: "Entry") -> None: ...
    def _check_header(self, entry: "Entry", block: Block) -> None: ...


class Entry:
    """A block from its header to its `end`. An edit changes only its own lines.

    An edit that cannot be made raises LevelError and changes nothing. For a type of your own,
    make a subclass that sets `header` and `keys`, and pass it to `register_entry`.

    Assigning to `header` rewrites the block's first word, and so changes its type. Assigning to
    `keys` changes which lines this entry reads and edits; the text stays as it is.
    """

    header: str
    """The type of the block, such as "box"."""
    keys: tuple[str, ...] = ()
    """The names of the supported keys."""

    def __init__(self, text: str) -> None:
        """Parse one block that belongs to no document."""
        self._bind(parse_block(text, Location("<text>")), None)

    def __setattr__(self, name: str, value: Any) -> None:
        # Not properties, because a subclass's own `header` and `keys` would hide them.
        if name == "header" and hasattr(self, "_block"):
            self._set_header(value)
        elif name == "keys" and hasattr(self, "_block"):
            self._set_keys(value)
        else:
            super().__setattr__(name, value)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.header} at {self.location}>"

    @property
    def argument(self) -> str | None:
        """The word after the header: a teleporter's name, or the define that a group places."""
        return self._block.argument or None

    @property
    def location(self) -> Location:
        """Where the header now is, after any edits above it."""
        return self._owner._locate(self) if self._owner else self._block.location

    @property
    def warnings(self) -> tuple[Problem, ...]:
        """What is doubtful in the lines of this block."""
        return tuple(
            replace(problem, location=self._current(problem.location))
            for problem in self._block.problems
        )

    @property
    def unused_text(self) -> str:
        """The lines whose key is not supported. They are saved with the rest."""
        return "".join(self._block.lines[index] for index in self._block.unused)

    @property
    def position(self) -> Vector:
        """The values of `position`, or their defaults."""
        return position_of(self._block)

    @property
    def spin(self) -> Vector:
        """The degrees about x, y and z, as `SetSpin` writes them."""
        return spin_of(self._block)

    @property
    def scale(self) -> Vector:
        """The values of `size`, or their defaults."""
        return size_of(self._block, self._variables())

    @property
    def transforms(self) -> tuple[Step, ...]:
        """The transform steps, in the order in which they apply."""
        return tuple(steps_of(self._block))

    def is_key(self, word: str) -> bool:
        """Tell whether a word spells a supported key."""
        return self._find(word) is not None

    def has_key(self, line: str) -> bool:
        """Tell whether a line begins with a supported key."""
        return any(map(self.is_key, line.split(None, 1)[:1]))

    def has_only_one(self, key: str) -> bool:
        """Tell whether a key is given once: neither missing nor repeated."""
        return len(self._lines_of(key)) == 1

    def has_values(self, key: str, count: int) -> bool:
        """Tell whether a key is given, with `count` words before any comment on each line."""
        return {len(word_list(line)) - 1 for line in self._lines_of(key)} == {count}

    def get(self, key: str) -> tuple[Any, ...] | None:
        """Return the values on the last line of a key: numbers if it takes them, else words."""
        return [None, *self.get_all(key)][-1]

    def get_all(self, key: str) -> list[tuple[Any, ...]]:
        """Return the values on each line of a key, such as `vertex`."""
        return [statement.values for statement in self._statements(key)]

    def set(self, key: str, *values: float | str) -> None:
        """Change the values on the last line of a key, or add a line."""
        self._change(lambda block: with_values(block, self._editable(key), values))

    def remove(self, key: str) -> None:
        """Remove every line of a key."""
        self._change(lambda block: without(block, self._editable(key)))

    def update(self, change: str | Edit) -> None:
        """Apply an edit message, or take new text for the whole block under the same header."""
        if isinstance(change, str):
            self._change(lambda block: _rewritten(block, change))
        else:
            self._change(lambda block: edited(block, change, self._variables()))

    def to_text(self) -> str:
        """Return the lines from the header to `end`, with any edits."""
        return "".join(self._block.lines)

    def to_entity(self, x: int, y: int, scale: float) -> Entity | None:
        """For a registered type, make the level's entity. `x`, `y` is its position in pixels.

        Unless overridden, a type with the key `position` gives an entity without a shape.
        """
        return Entity(self.header, x, y) if self.is_key("position") else None

    def _bind(self, block: Block, owner: Owner | None) -> None:
        self._block, self._owner = block, owner
        names = block.type.names
        if _has_faces(block):
            names = tuple(dict.fromkeys(names + FACE.names))
        vars(self).update(header=block.type.header, keys=names)

    def _set_header(self, header: str) -> None:
        _check_words([header])
        if header != self.header:
            self._change(lambda block: self._with_header(block, header))

    def _with_header(self, block: Block, header: str) -> Block:
        text = re.sub(r"[^\s\ufeff]+", lambda _: header, self.to_text(), count=1)
        new = parse_block(text, block.location)
        if self._owner:
            self._owner._check_header(self, new)
        if type(self) is _entry_type(block):
            self.__class__ = _entry_type(new)
        return new

    def _set_keys(self, keys: Iterable[str]) -> None:
        if isinstance(keys, str):
            raise TypeError(f"keys is a tuple of words, as in ({keys!r},)")
        names, old = list(keys), self._block.type
        _check_words(names)
        if _has_faces(self._block):
            names = [name for name in names if old.find(name) or not FACE.find(name)]
        own_type = custom_type(self.header, names, old)
        self._change(lambda block: parse_block(self.to_text(), block.location, own_type))

    def _change(self, change: Callable[[Block], Block]) -> None:
        try:
            block = change(self._block)
        except LevelError as error:
            raise LevelError(self._current(error.location), error.message, error.remedy) from None
        self._bind(block, self._owner)
        if self._owner:
            self._owner._changed(self)

    def _current(self, location: Location) -> Location:
        """Allow for the lines that edits have added or removed above this block."""
        return replace(
            location, line=location.line + self.location.line - self._block.location.line
        )

    def _variables(self) -> Variables:
        return self._owner._variables() if self._owner else Variables(Report())

    def _find(self, word: str) -> Key | None:
        return self._block.type.find(word) or (FACE.find(word) if _has_faces(self._block) else None)

    def _statements(self, word: str) -> list[Statement]:
        key = self._find(word)
        if key is None:
            return []
        scope = "" if self._block.type.find(word) else "face"
        statements = self._block.statements
        return [each for each in statements if each.key == key.name and each.scope == scope]

    def _lines_of(self, word: str) -> list[str]:
        """Also find lines that were skipped: those of unknown keys, and those without values."""
        block, key = self._block, self._find(word)
        firsts = ((line, line.split(None, 1)[:1]) for line in block.lines[1:-1])
        return [
            line
            for line, first in firsts
            if first and (self._find(first[0]) == key if key else first[0].lower() == word.lower())
        ]

    def _editable(self, word: str) -> Key:
        block = self._block
        key = block.type.find(word)
        if key is None:
            message = f"{quoted(self.header)} has no key {quoted(word)}"
            remedy = suggest(word, block.type.names) if block.type.names else "use 'update'"
            raise LevelError(block.location, message, remedy)
        if self.header == "mesh" and key.name in ("face", "drawInfo"):
            message = f"{key.name!r} opens a section of several lines"
            raise LevelError(block.location, message, "give 'update' the new text")
        return key


def _has_faces(block: Block) -> bool:
    return block.type.header == "mesh" and "face" in block.type.keys


def _check_words(words: Iterable[object]) -> None:
    for word in words:
        if not isinstance(word, str) or word_list(word) != (word,) or word.lower() == "end":
            raise ValueError(f"{word!r} cannot be a header or a key")


def with_line_ends(text: str, line_end: str) -> str:
    """Give a block's text a file's line ends, unless it has CRLF of its own, and a final one."""
    body = text if "\r" in text else text.replace("\n", line_end)
    return body if body.endswith("\n") else body + line_end


def _rewritten(block: Block, text: str) -> Block:
    if text == "".join(block.lines):
        return block
    own_type = block.type if block.known else None
    new = parse_block(with_line_ends(text, line_end_of(block.lines[0])), block.location, own_type)
    if new.type.header.lower() != block.type.header.lower():
        message = f"the text is a {quoted(new.type.header)}, not a {quoted(block.type.header)}"
        raise LevelError(block.location, message, "remove this entry, and add a new one")
    return new


_EntryType = TypeVar("_EntryType", bound=type[Entry])
_ENTRY_TYPES: dict[str, type[Entry]] = {}


def register_entry(entry_type: _EntryType) -> _EntryType:
    """Read the blocks under a subclass's `header` as that class from now on. Also a decorator."""
    header, keys = getattr(entry_type, "header", None), entry_type.keys
    if not issubclass(entry_type, Entry) or not isinstance(header, str) or isinstance(keys, str):
        raise TypeError(
            "an entry type is a subclass of Entry with a 'header' and a tuple of 'keys'"
        )
    _check_words([header, *keys])
    if header.lower() in RESERVED_WORDS:
        raise ValueError(f"{header!r} already has a meaning in BZW")
    BLOCK_TYPES[header.lower()] = custom_type(header, keys)
    _ENTRY_TYPES[header.lower()] = entry_type
    return entry_type


def _entry_type(block: Block) -> type[Entry]:
    return _ENTRY_TYPES.get(block.type.header.lower(), Entry) if block.known else Entry


def entry_for(block: Block, owner: Owner | None = None) -> Entry:
    entry_type = _entry_type(block)
    entry = entry_type.__new__(entry_type)
    entry._bind(block, owner)
    return entry
