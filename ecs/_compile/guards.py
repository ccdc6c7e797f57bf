"""What is added to a user's function, so that it can be stopped and can say where it failed."""

import linecache
from collections.abc import Iterable
from types import FunctionType
from typing import Any

from llvmlite import ir

from ecs._compile import callbacks
from ecs._compile.calls import FacadeType
from ecs._compile.components import ComponentType
from ecs._compile.fingerprints import code_digest, instructions_of
from ecs._compile.numba_internals import cgutils
from ecs._compile.sources import digest_of
from ecs._compile.views import ViewType, objection_to_storing

_COUNTER = ir.IntType(32)


def _lines_of(function: FunctionType) -> list[int]:
    """Return the line of each instruction."""
    code = function.__code__
    return [(step.positions and step.positions.lineno) or 0 for step in instructions_of(code)]


def _status_of(function: FunctionType, instruction: int) -> int:
    """Name a place by its instruction, which stays the same when the function moves."""
    return 2 + int(digest_of(code_digest(function.__code__), instruction), 16) % (2**31 - 2)


def place_of(status: int, functions: Iterable[FunctionType]) -> tuple[FunctionType, int] | None:
    """Return the function and the line that a failure's status stands for."""
    for function in functions:
        for instruction, line in enumerate(_lines_of(function)):
            if _status_of(function, instruction) == status:
                return function, line
    return None


def quoted_line(function: FunctionType, line: int) -> str:
    """Return a line of source, indented and after a line break, or nothing if it is not known."""
    text = linecache.getline(function.__code__.co_filename, line, function.__globals__).strip()
    return text and f"\n    {text}"


class Guard:
    """Numba calls these methods as it lowers the function."""

    def __init__(self, function: FunctionType, *, recursive: bool) -> None:
        self._function, self._recursive = function, recursive
        self._lines = _lines_of(function)

    def status_at(self, line: int) -> int:
        """Return the status with which the function fails in this line, or zero."""
        return _status_of(self._function, self._lines.index(line)) if line in self._lines else 0

    def on_entry(self, builder: Any) -> None:
        if self._recursive:
            callbacks.emit_descent(builder)

    def on_loop(self, builder: Any) -> None:
        # All the loops of a function share a counter, so that nested short ones add up.
        if not hasattr(builder, "turns"):
            with builder.goto_entry_block():
                builder.turns = cgutils.alloca_once_value(builder, _COUNTER(0))
        turns = builder.add(builder.load(builder.turns), _COUNTER(1))
        builder.store(turns, builder.turns)
        phase = builder.urem(turns, _COUNTER(callbacks.TURNS_BETWEEN_POLLS))
        with builder.if_then(cgutils.is_null(builder, phase), likely=False):
            callbacks.emit_poll(builder)

    def objection(self, kind: Any, attribute: str, value: Any) -> str | None:
        """Return why this attribute of a type cannot be assigned, if there is a better way."""
        if isinstance(kind, ComponentType):
            return (
                f"a {kind.owner.__name__} is a copy and cannot be changed: "
                f"use world.set(entity, component.replace({attribute}=...)), or world.edit"
            )
        if isinstance(kind, ViewType):
            member = kind.owner._members[attribute]
            if member.shape:
                return f"{member.field.label} is an array: assign its items, or use its fill"
            return objection_to_storing(member.field.label, value)
        if isinstance(kind, FacadeType):
            return (
                f"world.{attribute} cannot be assigned: use world.add_score or world.finish, "
                "or keep the value in a component"
            )
        return None
