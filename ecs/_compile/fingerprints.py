"""Digests of all that numba freezes into machine code: functions, constants, classes and types.

Two things get the same digest only if they are known to compile alike. Whatever is not understood
here gets a digest that nothing else has, and code that uses it is not cached.
"""

import dis
import enum
import functools
import hashlib
import inspect
import os
import pkgutil
import secrets
import struct
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numpy as np
from numba import types

from ecs._compile.callables import Lowered, type_of
from ecs._compile.calls import FacadeType
from ecs._compile.columns import ColumnType, TableType
from ecs._compile.components import ConstructorType
from ecs._compile.numba_internals import Dispatcher
from ecs._compile.pairs import QuadType
from ecs._compile.sources import module_digest, module_of, toolchain
from ecs._compile.views import ArrayViewType, ResourceType, ViewType
from ecs._data.component import Component, Resource

# `repr` tells any two values of these types apart. A subclass could hide something from it.
_PLAIN = (bool, int, str, bytes, range, type(None), type(...))
_NAMED_TYPES = (types.Number, types.Boolean, types.NoneType, types.UnicodeType, QuadType)
_STANDARD_LIBRARY = os.path.dirname(os.__file__)  # noqa: PTH120


def instructions_of(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield a function's instructions, and then those of the functions within it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions_of(constant)


@functools.cache
def names_in(code: CodeType) -> tuple[list[str], list[str]]:
    """Return the globals that the code loads, and the attributes."""
    steps = list(instructions_of(code))
    return (
        sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"}),
        sorted({step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}),
    )


def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in ("numba", "numpy")
    # A user's file may have the name of a standard module, such as `code.py`.
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return not file.endswith(".py") or file.startswith(_STANDARD_LIBRARY)


def from_library(value: Any) -> bool:
    """Is this something that numba supplies itself, rather than compiles from the user's code?"""
    if isinstance(value, ModuleType):
        return _is_library(value.__name__)
    return _is_library(getattr(value, "__module__", None) or type(value).__module__)


def source_function(value: Any) -> FunctionType | None:
    """Return the Python function behind a user's helper, whether it is plain or `@njit`."""
    function = value.py_func if isinstance(value, Dispatcher) else value
    users = isinstance(function, FunctionType) and not (from_library(function) or type_of(function))
    return function if users else None


def _import_name(value: Any) -> str | None:
    """Return a name that leads back to this very object in any process, if there is one."""
    module = getattr(value, "__module__", None) or type(value).__module__
    name = f"{module}:{getattr(value, '__qualname__', getattr(value, '__name__', ''))}"
    try:
        found = module in sys.modules and pkgutil.resolve_name(name) is value
    except (AttributeError, ValueError):
        return None
    return name if found and module not in ("__main__", "__mp_main__") else None


def global_value(function: FunctionType, name: str, default: Any = None) -> Any:
    builtins: dict[str, Any] = cast(Any, function).__builtins__
    return function.__globals__.get(name, builtins.get(name, default))


@functools.cache
def code_digest(code: CodeType) -> str:
    """Digest what code does, but not where it stands or what its docstring says."""
    facts: list[Any] = [code.co_name, code.co_varnames, code.co_freevars, code.co_cellvars]
    facts += [code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount]
    starred = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR
    facts += [code.co_flags & starred, code.co_exceptiontable]
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasconst:
            facts += [step.opname, (code.co_consts[step.arg or 0],)]
        else:
            facts.append(f"{step.opname} {step.arg} {step.argval!r}")
    return Fingerprint(*facts).digest


class Fingerprint:
    """The digest of some values, and what was met on the way through them."""

    def __init__(self, *values: Any) -> None:
        self.classes: dict[type, None] = {}
        self.functions: list[FunctionType] = []
        self.cacheable = True
        self.uses_other_randomness = False
        # The first of the functions calls itself, directly or not.
        self.recursive = False
        self._visited: dict[Any, int] = {}
        self._hash = hashlib.sha256(toolchain().encode())
        for value in values:
            self._visit(value, [])
        self.digest = self._hash.hexdigest()[:32]

    @property
    def declarations(self) -> tuple[Any, ...]:
        """The classes of the components and of the resources."""
        declared = (kind for kind in self.classes if issubclass(kind, Component | Resource))
        return tuple(kind for kind in declared if kind not in (Component, Resource))

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _first_visit(self, key: Any) -> bool:
        first = key not in self._visited
        self._note(self._visited.setdefault(key, len(self._visited)))
        return first

    def _visit_all(self, values: Any, attributes: list[str]) -> None:
        self._note(len(values))
        for value in values:
            self._visit(value, attributes)

    def _visit(self, value: Any, attributes: list[str]) -> None:
        """`attributes` are those that the code may take from a module."""
        if type(value) in _PLAIN:
            # Python refuses to write a very large integer in decimal.
            self._note(type(value).__name__, hex(value) if type(value) is int else value)
        elif type(value) in (float, complex):
            self._note(type(value).__name__, struct.pack("dd", value.real, value.imag))
        elif isinstance(value, enum.Enum):
            self._visit_all((type(value), value.value), attributes)
        elif isinstance(value, tuple):
            self._visit_all((type(value), *value), attributes)
        elif type(value) is frozenset:
            self._visit_all((frozenset, *sorted(value, key=repr)), attributes)
        elif type(value) is slice:
            self._visit_all((slice, value.start, value.stop, value.step), attributes)
        elif isinstance(value, np.ndarray | np.generic | np.dtype):
            self._visit_numpy(value)
        else:
            self._visit_definition(value, attributes)

    def _visit_definition(self, value: Any, attributes: list[str]) -> None:
        if isinstance(value, CodeType):
            self._note("code", code_digest(value))
        elif isinstance(value, ModuleType):
            self._visit_module(value, attributes)
        elif isinstance(value, type):
            self._visit_class(value)
        elif isinstance(value, types.Type):
            self._visit_type(value)
        elif isinstance(value, FunctionType) and type_of(value):
            self._note("kernel", value.__qualname__, module_digest(module_of(value)))
        elif function := source_function(value):
            self._visit_function(function)
        else:
            self._visit_named(value)

    def _visit_numpy(self, value: Any) -> None:
        dtype = value if isinstance(value, np.dtype) else value.dtype
        if dtype.hasobject or not from_library(type(value)):
            self._visit_unknown()
            return
        self._note(type(value).__name__, dtype, dtype.str)
        if value is not dtype:
            layout = value.flags.c_contiguous, value.flags.f_contiguous
            self._note(value.shape, layout, hashlib.sha256(value.tobytes()).digest())

    def _visit_function(self, function: FunctionType) -> None:
        self._note("function")
        if not self._first_visit(function):
            self.recursive |= function is self.functions[0]
            return
        self.functions.append(function)
        loaded, attributes = names_in(function.__code__)
        self._note(code_digest(function.__code__))
        # A name that is not defined must not look like one that holds None.
        self._visit_all([global_value(function, name, NameError) for name in loaded], attributes)
        self._visit_all([cell.cell_contents for cell in function.__closure__ or ()], attributes)
        self._visit_all(function.__defaults__ or (), attributes)
        self._visit_all(tuple((function.__kwdefaults__ or {}).items()), attributes)

    def _visit_module(self, module: ModuleType, attributes: list[str]) -> None:
        library = from_library(module)
        self._note("module", module.__name__ if library else "")
        if module.__name__ in ("random", "numpy.random") or (
            module is np and "random" in attributes
        ):
            self.uses_other_randomness = True
        if self._first_visit((module, *attributes)):
            for name in attributes:
                # Asking numpy for a name that it lacks may bring a warning.
                if name in vars(module) or (not library and hasattr(module, name)):
                    self._note(name)
                    self._visit(getattr(module, name), attributes)

    def _visit_class(self, kind: type) -> None:
        self._note("class", kind.__name__)
        if not self._first_visit(kind):
            return
        self.classes[kind] = None
        if issubclass(kind, Component) and kind is not Component:
            # The tick treats its own components apart from any of the same name.
            self._note(kind.__module__ == "ecs" and module_digest("ecs._tick.builtins"))
            self._note(kind._positional, kind._identity)
            self._note([(field.low, field.high) for field in kind._declared])
            self._visit_all(tuple(kind._defaults.items()), [])
        elif issubclass(kind, Resource) and kind is not Resource:
            self._note(kind._identity)
            self._note([(each.field[:3], each.toggled) for each in kind._members.values()])
        elif issubclass(kind, enum.Enum):
            self._note([base.__name__ for base in kind.__mro__[1:]])
            self._visit_all([(name, each.value) for name, each in kind.__members__.items()], [])
        elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
            self._note(kind._fields)
            self._visit_all(kind.__new__.__defaults__ or (), [])
        elif issubclass(kind, BaseException) and (name := _import_name(kind)):
            # The machine code holds that name, and imports the class when it raises one.
            self._note(name)
        else:
            self._visit_named(kind)

    def _visit_type(self, kind: Any) -> None:
        """Visit one of numba's types."""
        self._note(type(kind).__name__)
        if isinstance(kind, TableType | FacadeType):
            self._note(kind.name, module_digest(kind.module))
        elif isinstance(kind, ColumnType):
            self._visit_all((kind.name, TableType(kind.column.table)), [])
        elif isinstance(kind, ConstructorType | ResourceType | ViewType | ArrayViewType):
            self._note(kind.name)
            self._visit_class(kind.owner)
        elif type(kind) is Lowered and _import_name(kind.owner):
            self._visit(kind.owner, [])
        elif isinstance(kind, types.BaseTuple):
            self._visit_all((getattr(kind, "instance_class", None), *kind.types), [])
        elif isinstance(kind, types.EnumMember | types.EnumClass):
            self._visit_class(kind.instance_class)
        elif isinstance(kind, types.Array):
            self._visit_all((kind.name, kind.dtype), [])
        elif isinstance(kind, types.Optional):
            self._visit_type(kind.type)
        elif isinstance(kind, _NAMED_TYPES):
            self._note(kind.name)
        else:
            self._visit_unknown()

    def _visit_named(self, value: Any) -> None:
        """Visit something of a library's, which its name stands for. A `partial` has none."""
        owner = type(getattr(value, "__self__", None)).__module__
        self.uses_other_randomness |= owner.startswith(("random", "numpy.random"))
        ours = getattr(value, "__module__", None) == "ecs"
        if (from_library(value) or ours) and (name := _import_name(value)):
            self._note(name)
        else:
            self._visit_unknown()

    def _visit_unknown(self) -> None:
        self.cacheable = False
        self._note(secrets.token_bytes(16))
