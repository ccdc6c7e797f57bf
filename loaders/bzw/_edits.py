"""The edit messages, and how they change some lines of a block and leave the others alone.

BZW turns an object in place only about z. Turns about x and y are written as its first transform
steps: shift to the origin, spin, and shift back. That run of steps is called its tilt here.
"""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from numbers import Integral
from typing import TypeAlias

from loaders._errors import LevelError, quoted
from loaders._files import line_end_of
from loaders.bzw._geometry import Vector
from loaders.bzw._keys import STEP_KEYS, Key, ValueKind
from loaders.bzw._obstacles import position_of, size_of
from loaders.bzw._options import Variables
from loaders.bzw._syntax import Block, Statement, is_number, parse_block, scan, word_list


@dataclass(frozen=True, slots=True)
class _Triple:
    x: float
    y: float
    z: float


class Shift(_Triple):
    """The step that moves."""


class Scale(_Triple):
    """The step that stretches, about the origin."""


class Shear(_Triple):
    """The step that adds `x` times z to x, `y` times z to y, and `z` times x to z."""


@dataclass(frozen=True, slots=True)
class Spin:
    """The step that turns, right-handedly about an axis through the origin."""

    degrees: float
    x: float
    y: float
    z: float


@dataclass(frozen=True, slots=True)
class Xform:
    """The steps of the `transform` block of this name."""

    name: str


Step: TypeAlias = Shift | Scale | Shear | Spin | Xform
"""Any transform step."""
STEP_TYPES: dict[str, type[Step]] = {
    "shift": Shift,
    "scale": Scale,
    "shear": Shear,
    "spin": Spin,
    "xform": Xform,
}


class SetPosition(_Triple):
    """Set `position`."""


class MovePosition(_Triple):
    """Add to `position`."""


class SetSpin(_Triple):
    """Set the degrees that the object is turned about each axis, around its own position."""


class ChangeSpin(_Triple):
    """Add to the degrees about each axis."""


class SetScale(_Triple):
    """Set `size`: the extents of a solid, or the scale factors of a mesh or a group."""


class MultiplyScale(_Triple):
    """Multiply `size`."""


@dataclass(frozen=True, slots=True)
class ReplaceTransforms:
    """Put these steps in the place of all that the object has."""

    steps: Sequence[Step]

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", tuple(self.steps))
        if not all(isinstance(step, Step) for step in self.steps):
            raise TypeError("a step is a Shift, Scale, Shear, Spin or Xform")


Edit: TypeAlias = (
    SetPosition | MovePosition | SetSpin | ChangeSpin | SetScale | MultiplyScale | ReplaceTransforms
)
"""Any edit message that `Entry.update` takes."""


_STEP_NAMES = {step_type: name for name, step_type in STEP_TYPES.items()}
_LINE = re.compile(r"(\s*)(\S+)([^\S\r\n]*)(.*)", re.DOTALL)
_VALUE = r"(?:[^\S\r\n]*[^\s#]+)"


def format_values(values: Sequence[float | str]) -> str:
    # Twelve digits are more than the server keeps, and few enough to print 0.1 + 0.2 as 0.3.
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
    formatted = draft.checked(key, values)
    # On a sphere, these two set the same thing.
    synonyms = ("size", "radius") if key.name == "size" and block.type.header == "sphere" else ()
    old = [None, *block.all(key.name, *synonyms)][-1]
    if old is None:
        draft.insert(draft.usual_place(), key, formatted)
    elif (old.key, format_values(old.values)) != (key.name, formatted):
        draft.replace(old, key, formatted)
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
    before = [
        (block.type.keys[statement.key], format_values(statement.values)) for statement in old
    ]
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
    """A block's lines during an edit. Inserted text joins an old line, so indices stay valid."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._lines = list(block.lines)
        self._line_end = line_end_of(block.lines[0])

    def block(self) -> Block:
        return parse_block("".join(self._lines), self._block.location, self._block.type)

    def checked(self, key: Key, values: Sequence[float | str]) -> str:
        """Spell values, if reading them back would give the same."""
        if not _fits(key, values):
            wants = f"{key.count} finite numbers" if key.count > 1 else _WANTS[key.takes]
            message = f"{key.name!r} cannot take {quoted(', '.join(map(repr, values)))}"
            raise LevelError(self._block.location, message, f"give it {wants}")
        return format_values(values)

    def usual_place(self) -> int:
        """Return the line after which a new key goes: the last one before any face."""
        place = 0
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
    if key.takes is ValueKind.WORD:
        return text[len(text.split(None, 1)[0]) :]
    count = 1 if key.takes is ValueKind.INTEGER else key.count or len(word_list(text))
    numbers, rest = scan(text, count)
    # One word may hold several numbers, as in 1-2-3, or go on after one, as in 90f.
    if len(numbers) == count:
        return re.sub(r"^[^\s#]+", "", rest)
    return re.sub(rf"^{_VALUE}{{0,{count}}}", "", text)


_WANTS = {
    ValueKind.NOTHING: "no values",
    ValueKind.NUMBERS: "one finite number",
    ValueKind.INTEGER: "one integer",
    ValueKind.WORD: "one word",
    ValueKind.NUMBER_LIST: "finite numbers",
    ValueKind.INTEGER_LIST: "integers",
    ValueKind.WORD_LIST: "numbers, or text on one line",
    ValueKind.KEY: "numbers, or text on one line",
}


def _fits(key: Key, values: Sequence[object]) -> bool:
    match key.takes:
        case ValueKind.NOTHING:
            return not values
        case ValueKind.NUMBERS:
            return len(values) == key.count and all(map(is_number, values))
        case ValueKind.NUMBER_LIST:
            return all(map(is_number, values))
        case ValueKind.INTEGER:
            return len(values) == 1 and _is_integer(values[0])
        case ValueKind.INTEGER_LIST:
            return all(map(_is_integer, values))
        case ValueKind.WORD:
            return len(values) == 1 and (is_number(values[0]) or _is_word(values[0]))
    return all(is_number(each) or (isinstance(each, str) and "\n" not in each) for each in values)


def _is_integer(value: object) -> bool:
    return isinstance(value, Integral) and is_number(value) and abs(int(value)) < 10**9


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.split() == [value]


_IGNORES_STEPS = ("base", "teleporter", "zone", "weapon", "textureMatrix")


def spin_of(block: Block) -> Vector:
    about_x, about_y, _ = _split_tilt(block)
    return (about_x, about_y, block.value("rotation", 0.0))


def edited(block: Block, edit: Edit, variables: Variables) -> Block:
    match edit:
        case SetPosition(x, y, z):
            return _with_position(block, (x, y, z))
        case MovePosition(x, y, z):
            old = position_of(block)
            return _with_position(block, (old[0] + x, old[1] + y, old[2] + z))
        case SetSpin(x, y, z):
            return _with_spin(block, (x, y, z))
        case ChangeSpin(x, y, z):
            old = spin_of(block)
            return _with_spin(block, (old[0] + x, old[1] + y, old[2] + z))
        case SetScale(x, y, z):
            return with_values(block, _key(block, "size"), (x, y, z))
        case MultiplyScale(x, y, z):
            key, old = _key(block, "size"), size_of(block, variables)
            return with_values(block, key, (old[0] * x, old[1] * y, old[2] * z))
        case ReplaceTransforms(steps):
            _require_steps(block)
            return with_steps(block, steps)
    raise TypeError(f"an entry is updated from text or from an edit message, not from {edit!r}")


def _with_position(block: Block, position: Vector) -> Block:
    about_x, about_y, others = _split_tilt(block)
    block = with_values(block, _key(block, "position"), position)
    if about_x or about_y:
        return with_steps(block, [*_tilt(position_of(block), about_x, about_y), *others])
    return block


def _with_spin(block: Block, spin: Vector) -> Block:
    key = _key(block, "rotation")
    about_x, about_y, others = _split_tilt(block)
    if spin[2] != block.value("rotation", 0.0):
        block = with_values(block, key, spin[2:])
    if spin[:2] == (about_x, about_y):
        return block
    _require_steps(block)
    return with_steps(block, [*_tilt(position_of(block), *spin[:2]), *others])


def _tilt(position: Vector, about_x: float, about_y: float) -> list[Step]:
    spins: list[Step] = [
        step for step in (Spin(about_x, 1, 0, 0), Spin(about_y, 0, 1, 0)) if step.degrees
    ]
    x, y, z = position
    return [Shift(-x, -y, -z), *spins, Shift(x, y, z)] if spins and any(position) else spins


def _split_tilt(block: Block) -> tuple[float, float, list[Step]]:
    """Return the degrees about x and y, and the steps after the tilt."""
    steps, position = steps_of(block), position_of(block)
    degrees = [0.0, 0.0]
    index = 1 if any(position) else 0
    for slot, axis in enumerate(((1, 0, 0), (0, 1, 0))):
        step = steps[index] if index < len(steps) else None
        if isinstance(step, Spin) and (step.x, step.y, step.z) == axis:
            degrees[slot] = step.degrees
            index += 1
    tilt = _tilt(position, *degrees)
    if _obeys_steps(block) and _formatted(steps[: len(tilt)]) == _formatted(tilt):
        return degrees[0], degrees[1], steps[len(tilt) :]
    return 0.0, 0.0, steps


def _formatted(steps: list[Step]) -> list[tuple[type[Step], str]]:
    return [(type(step), format_values(astuple(step))) for step in steps]


def _key(block: Block, name: str) -> Key:
    header = block.type.header
    if header == "tetra":
        raise LevelError(block.location, f"a tetra ignores {name!r}", "use ReplaceTransforms")
    if header == "world" or name not in block.type.keys:
        message = f"this edit changes {name!r}, which does not place a {header} block"
        raise LevelError(block.location, message, "change its keys with 'set'")
    return block.type.keys[name]


def _obeys_steps(block: Block) -> bool:
    return block.type.header not in _IGNORES_STEPS and STEP_KEYS.issubset(block.type.keys)


def _require_steps(block: Block) -> None:
    if not _obeys_steps(block):
        message = f"a {block.type.header} block takes no notice of transform steps"
        raise LevelError(block.location, message, "change only its position, size and z spin")
