"""Changing some statements of a block while every other line stays as it is."""

import re
from collections.abc import Sequence
from dataclasses import astuple
from difflib import SequenceMatcher
from itertools import zip_longest
from numbers import Integral

from loaders._errors import LevelError, quoted
from loaders._text import line_end_of
from loaders.bzw._block import Block, Statement
from loaders.bzw._edits import STEP_TYPES, Step
from loaders.bzw._keys import STEP_KEYS, Key, Takes
from loaders.bzw._numbers import is_number, scan, word_list
from loaders.bzw._syntax import parse_block

_STEP_NAMES = {step_type: name for name, step_type in STEP_TYPES.items()}
_LINE = re.compile(r"(\s*)(\S+)([^\S\r\n]*)(.*)", re.DOTALL)
_VALUE = r"(?:[^\S\r\n]*[^\s#]+)"


def spell(values: Sequence[float | str]) -> str:
    # Twelve digits are more than the server keeps, and hide the dust of 0.1 + 0.2.
    return " ".join(each if isinstance(each, str) else f"{float(each) + 0:.12g}" for each in values)


def steps_of(block: Block) -> list[Step]:
    # A textureMatrix has keys of the same names and another meaning.
    if block.type.header == "textureMatrix":
        return []
    steps = (each for each in block.all(*STEP_KEYS) if each.values)
    return [STEP_TYPES[statement.key](*statement.values) for statement in steps]


def with_values(block: Block, key: Key, values: Sequence[float | str]) -> Block:
    """Rewrite the statement of `key` that counts, or add one."""
    draft = _Draft(block)
    spelt = draft.checked(key, values)
    # On a sphere, these two set the same thing.
    rivals = ("size", "radius") if key.name == "size" and block.type.header == "sphere" else ()
    old = [None, *block.all(key.name, *rivals)][-1]
    if old is None:
        draft.insert(draft.usual_place(), key, spelt)
    elif (old.key, spell(old.values)) != (key.name, spelt):
        draft.replace(old, key, spelt)
    return draft.block()


def without(block: Block, key: Key) -> Block:
    draft = _Draft(block)
    for statement in block.statements:
        if statement.key == key.name and not statement.scope:
            draft.delete(statement)
    return draft.block()


def with_steps(block: Block, steps: Sequence[Step]) -> Block:
    draft, old = _Draft(block), list(block.all(*STEP_KEYS))
    keys = [block.type.keys[_STEP_NAMES[type(step)]] for step in steps]
    new = [(key, draft.checked(key, astuple(step))) for key, step in zip(keys, steps, strict=True)]
    before = [(block.type.keys[statement.key], spell(statement.values)) for statement in old]
    for action, start, stop, new_start, new_stop in SequenceMatcher(
        None, before, new
    ).get_opcodes():
        if action == "equal":
            continue
        place = old[stop - 1].last if stop else old[0].first - 1 if old else draft.usual_place()
        for statement, step in zip_longest(old[start:stop], new[new_start:new_stop]):
            if step is None:
                draft.delete(statement)
            elif statement is None:
                draft.insert(place, *step)
            else:
                draft.replace(statement, *step)
    return draft.block()


class _Draft:
    """The lines of a block. They keep their numbers: a new line is appended to an old one."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._lines = list(block.lines)
        self._line_end = line_end_of(block.lines[0])

    def block(self) -> Block:
        return parse_block("".join(self._lines), self._block.location)

    def checked(self, key: Key, values: Sequence[float | str]) -> str:
        """Spell values, if reading them back would give the same."""
        if not _fits(key, values):
            wants = f"{key.count} finite numbers" if key.count > 1 else _WANTS[key.takes]
            message = f"{key.name!r} cannot take {quoted(', '.join(map(repr, values)))}"
            raise LevelError(self._block.location, message, f"give it {wants}")
        return spell(values)

    def usual_place(self) -> int:
        """Return the line after which a new key goes: the last one before any face."""
        place = self._block.header_end
        for statement in self._block.statements:
            if statement.key == "face":
                break
            place = statement.last
        return place

    def insert(self, after: int, key: Key, values: str) -> None:
        lines, statements = self._block.lines, self._block.statements
        model = lines[statements[0].first] if statements else lines[0]
        indent = model[: len(model) - len(model.lstrip())] + ("" if statements else "  ")
        self._lines[after] += f"{indent}{key.name} {values}".rstrip() + self._line_end

    def delete(self, statement: Statement) -> None:
        for index in range(statement.first, statement.last + 1):
            self._lines[index] = ""

    def replace(self, statement: Statement, key: Key, values: str) -> None:
        """Keep the indent, the spelling of the key, and whatever follows the old values."""
        match = _LINE.match(self._block.lines[statement.first])
        assert match
        indent, word, gap, rest = match.groups()
        old_key = self._block.type.keys[statement.key]
        rest = self._line_end if statement.last > statement.first else _after_values(old_key, rest)
        if rest.startswith("#") and not key.count:
            rest = " " + rest
        self.delete(statement)
        word = word if old_key is key else key.name
        self._lines[statement.first] = f"{indent}{word}{gap or ' '}{values}{rest}"


def _after_values(key: Key, text: str) -> str:
    if key.takes is Takes.WORD:
        return text[len(text.split(None, 1)[0]) :]
    count = 1 if key.takes is Takes.INTEGER else key.count or len(word_list(text))
    numbers, rest = scan(text, count)
    # One word may hold several numbers, as in 1-2-3, or go on after one, as in 90f.
    if len(numbers) == count:
        return re.sub(r"^[^\s#]+", "", rest)
    return re.sub(rf"^{_VALUE}{{0,{count}}}", "", text)


_WANTS = {
    Takes.NOTHING: "no values",
    Takes.NUMBERS: "one finite number",
    Takes.INTEGER: "one integer",
    Takes.WORD: "one word",
    Takes.NUMBER_LIST: "finite numbers",
    Takes.INTEGER_LIST: "integers",
    Takes.WORD_LIST: "numbers, or text on one line",
    Takes.KEY: "numbers, or text on one line",
}


def _fits(key: Key, values: Sequence[object]) -> bool:
    match key.takes:
        case Takes.NOTHING:
            return not values
        case Takes.NUMBERS:
            return len(values) == key.count and all(map(is_number, values))
        case Takes.NUMBER_LIST:
            return all(map(is_number, values))
        case Takes.INTEGER:
            return len(values) == 1 and _is_integer(values[0])
        case Takes.INTEGER_LIST:
            return all(map(_is_integer, values))
        case Takes.WORD:
            return len(values) == 1 and (is_number(values[0]) or _is_word(values[0]))
    return all(is_number(each) or (isinstance(each, str) and "\n" not in each) for each in values)


def _is_integer(value: object) -> bool:
    return isinstance(value, Integral) and is_number(value) and abs(int(value)) < 10**9


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.split() == [value]
