"""What a game's function is made of, told alike in every process."""

import functools
from types import CodeType
from typing import Any

from ecs._jit.reach import Reach, names_in


class Code(Reach):
    """The `facts` of a callable's code, helpers and constants, and the `names` that they use.

    The digest of a `Reach` names machine code, so it changes with any release of the core or of
    numpy, and is random for what numba cannot freeze. Neither should part a sweep from its rows.
    """

    def __init__(self, function: Any) -> None:
        self.facts: list[str] = []
        self.names: set[str] = set()
        super().__init__(function)

    def _note(self, *facts: object) -> None:
        self.facts.append(repr(facts))

    def _visit_function(self, function: Any) -> None:
        if hasattr(function, "__code__"):
            super()._visit_function(function)
        else:
            self._visit_opaque(function)

    def _visit(self, value: Any, attributes: list[str]) -> None:
        if isinstance(value, CodeType):
            self.names.update(*names_in(value))
        super()._visit(value, attributes)

    def _visit_opaque(self, value: Any) -> None:
        self._note(getattr(value, "__name__", type(value).__name__))
        if self._first_visit(id(value)):
            for part in _parts_of(value):
                self._visit(part, [])


def _parts_of(value: Any) -> tuple[Any, ...]:
    match value:
        case functools.partial():
            return value.func, value.args, value.keywords
        case dict():
            return tuple(value.items())
        case list():
            return tuple(value)
        case set():
            return (frozenset(value),)
    return getattr(value, "__wrapped__", None), getattr(value, "__func__", None)
