"""Applying the edit messages to a block.

BZW turns an object in place only about z. Turns about x and y are written as its first steps:
shift to the origin, spin, and shift back. That run of steps is the object's tilt.
"""

from dataclasses import astuple

from loaders._errors import LevelError
from loaders.bzw._block import Block
from loaders.bzw._edits import (
    ChangeSpin,
    Edit,
    MovePosition,
    MultiplyScale,
    ReplaceTransforms,
    SetPosition,
    SetScale,
    SetSpin,
    Shift,
    Spin,
    Step,
)
from loaders.bzw._frame import position_of, size_of
from loaders.bzw._keys import STEP_KEYS, Key
from loaders.bzw._matrix import Vector
from loaders.bzw._rewrite import spell, steps_of, with_steps, with_values
from loaders.bzw._variables import Variables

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
    if _obeys_steps(block) and _spelt(steps[: len(tilt)]) == _spelt(tilt):
        return degrees[0], degrees[1], steps[len(tilt) :]
    return 0.0, 0.0, steps


def _spelt(steps: list[Step]) -> list[tuple[type[Step], str]]:
    return [(type(step), spell(astuple(step))) for step in steps]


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
