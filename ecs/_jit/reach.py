"""Everything that a user's function reaches: helpers, constants, components and modules.

Numba freezes all of these into the machine code, so all of them go into the digest that names it.
"""

import dis
import enum
import functools
import hashlib
import secrets
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from ecs._component import Component
from ecs._jit.cache import core_digest
from ecs._jit.callables import type_of

_LIBRARIES = sys.stdlib_module_names | {"numba", "numpy"}
_PLAIN = (int, float, complex, str, bytes, np.generic, np.dtype, type(None), type(...))


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


@functools.cache
def names_in(code: CodeType) -> tuple[list[str], list[str]]:
    """Return the globals that the code loads, and the attributes."""
    steps = [step for inner in _nested_code(code) for step in dis.get_instructions(inner)]
    return (
        sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"}),
        sorted({step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}),
    )


def from_library(value: Any) -> bool:
    """Is this something that numba supplies itself, rather than compiles from the user's code?"""
    if isinstance(value, ModuleType):
        module = value.__name__
    else:
        module = getattr(value, "__module__", None) or type(value).__module__
    return module.partition(".")[0] in _LIBRARIES or type_of(value) is not None


def source_function(value: Any) -> FunctionType | None:
    """Return the Python function behind a user's helper, whether it is plain or `@njit`."""
    function = value.py_func if isinstance(value, Dispatcher) else value
    return function if isinstance(function, FunctionType) and not from_library(function) else None


class Reach:
    """What one function depends on."""

    def __init__(self, function: FunctionType) -> None:
        self.components: dict[type[Component], None] = {}
        self.uses_other_randomness = False
        self.cacheable = True
        self.recursive = False
        self._root = function
        self._visited: dict[Any, int] = {}
        self._hash = hashlib.sha256((core_digest() + np.__version__).encode())
        self._visit_function(function)
        self.digest = self._hash.hexdigest()

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _first_visit(self, key: Any) -> bool:
        first = key not in self._visited
        self._note(self._visited.setdefault(key, len(self._visited)))
        return first

    def _visit_function(self, function: FunctionType) -> None:
        if not self._first_visit(function):
            self.recursive |= function is self._root
            return
        self._visit(function.__code__, [])
        loaded, attributes = names_in(function.__code__)
        for name in loaded:
            self._note(name, name in function.__globals__)
            self._visit(function.__globals__.get(name), attributes)
        for cell in function.__closure__ or ():
            self._visit(cell.cell_contents, attributes)
        self._visit(function.__defaults__, attributes)
        self._visit(tuple((function.__kwdefaults__ or {}).items()), attributes)

    def _visit(self, value: Any, attributes: list[str]) -> None:
        if isinstance(value, enum.Enum):
            self._note(value.name)
            self._visit_class(type(value))
        elif isinstance(value, _PLAIN):
            self._note(value)
        elif isinstance(value, tuple | frozenset):
            items = value if isinstance(value, tuple) else sorted(value, key=repr)
            self._note(len(value))
            for item in (type(value), *items):
                self._visit(item, attributes)
        elif isinstance(value, np.ndarray):
            self._note(value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest())
        elif isinstance(value, CodeType):
            self._note(value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable)
            self._note(value.co_argcount, value.co_kwonlyargcount, value.co_flags)
            self._visit(value.co_consts, [])
        elif isinstance(value, ModuleType):
            self._visit_module(value, attributes)
        elif isinstance(value, type):
            self._visit_class(value)
        elif function := source_function(value):
            self._visit_function(function)
        else:
            self._visit_opaque(value)

    def _visit_module(self, module: ModuleType, attributes: list[str]) -> None:
        self._note(module.__name__)
        if module.__name__ in ("random", "numpy.random") or (
            module is np and "random" in attributes
        ):
            self.uses_other_randomness = True
        if not from_library(module) and self._first_visit((module, *attributes)):
            for name in attributes:
                self._visit(getattr(module, name, None), attributes)

    def _visit_class(self, kind: type) -> None:
        self._note(kind.__name__)
        if issubclass(kind, Component):
            self.components[kind] = None
            self._note([(field.label, field.low, field.high) for field in kind._declared])
            self._note([each.default for each in kind.__signature__.parameters.values()])
        elif issubclass(kind, enum.Enum):
            self._note(
                kind.__bases__, [(name, each.value) for name, each in kind.__members__.items()]
            )
        elif issubclass(kind, tuple):
            self._note(getattr(kind, "_fields", ()), getattr(kind, "_field_defaults", {}))
        elif issubclass(kind, BaseException) or from_library(kind):
            self._note(kind.__module__)
        else:
            self._visit_opaque(kind)

    def _visit_opaque(self, value: Any) -> None:
        owner = type(getattr(value, "__self__", None)).__module__
        self.uses_other_randomness |= owner.startswith(("random", "numpy.random"))
        if from_library(value) and not type(value).__module__.startswith("numba"):
            self._note(getattr(value, "__module__", None), getattr(value, "__name__", None))
        else:
            # A jitclass or a ufunc could change unseen, so it is safest to compile every time.
            self.cacheable = False
            self._note(secrets.token_bytes(16))
