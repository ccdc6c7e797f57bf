"""Compiling a user's plain Python function, and the plain functions that it calls."""

import inspect
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
from numba.core import types

from ecs._component import Component
from ecs._errors import SystemCompileError
from ecs._jit.cache import INTERPRETED, compile_cached, pointer_to, renamed
from ecs._jit.calls import INTERPRETED_SYSTEMS, FacadeType
from ecs._jit.kernels import checked_kernel
from ecs._jit.reach import Reach, from_library, names_in, source_function


class CompiledSystem(NamedTuple):
    address: int
    components: tuple[type[Component], ...]


# By digest and argument types. Also keeps the machine code alive while any world may call it.
_compiled: dict[tuple[str, Any], Any] = {}


# Helpers' copies by their own digests, so that systems which share one analyse it once.
_helpers: dict[str, Any] = {}


class _Copier:
    """Copies functions with their helpers swapped for compiled ones, leaving the user's alone."""

    def __init__(self) -> None:
        self._copies: dict[Any, Any] = {}

    def dispatcher(self, function: FunctionType, digest: str) -> Any:
        return self._copy(function, digest, numba.njit(boundscheck=True, no_cfunc_wrapper=True))

    def _helper(self, function: FunctionType) -> Any:
        if function in self._copies:
            return self._copies[function]
        reach = Reach(function)
        if reach.recursive or not _has_simple_calls(function):
            return self.dispatcher(function, reach.digest)
        if reach.digest not in _helpers:
            _helpers[reach.digest] = self._copy(function, reach.digest, checked_kernel)
        return _helpers[reach.digest]

    def _copy(self, function: FunctionType, digest: str, compiled: Callable[[Any], Any]) -> Any:
        scope = {"__name__": function.__module__}
        cells = tuple(CellType() for _ in function.__closure__ or ())
        # Entered before its helpers are, since they may call it in turn.
        self._copies[function] = compiled(renamed(function, digest, scope, cells or None))
        loaded, attributes = names_in(function.__code__)
        for name in set(loaded) & function.__globals__.keys():
            scope[name] = self._value(function.__globals__[name], attributes)
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self._value(original.cell_contents, attributes)
        return self._copies[function]

    def _value(self, value: Any, attributes: list[str]) -> Any:
        if function := source_function(value):
            return self._helper(function)
        if not isinstance(value, ModuleType) or from_library(value):
            return value
        key = (value, *attributes)
        if key not in self._copies:
            module = self._copies[key] = ModuleType(value.__name__)
            for name in attributes:
                if hasattr(value, name):
                    setattr(module, name, self._value(getattr(value, name), attributes))
        return self._copies[key]


def _has_simple_calls(function: FunctionType) -> bool:
    """Can it be a kernel, which compiles several times sooner than a function of numba's own?"""
    defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    plain_defaults = all(type(value) in (int, bool, float) for value in defaults)
    return plain_defaults and not inspect.isgeneratorfunction(function)


def _refusal(function: FunctionType, cause: object) -> SystemCompileError:
    place = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
    return SystemCompileError(f"{place}: system {function.__name__} cannot be compiled: {cause}")


def _compile(function: FunctionType, reach: Reach, arguments: tuple[Any, ...]) -> Any:
    dispatcher = _Copier().dispatcher(function, reach.digest)
    # Only the tick calls it, so it needs no way in from Python.
    dispatcher.targetoptions["no_cpython_wrapper"] = True
    try:
        signature = types.none(*arguments)
        return compile_cached(dispatcher, signature, function.__name__, save=reach.cacheable)
    except Exception as error:
        # Numba's failures have no common base class.
        raise _refusal(function, error) from None


def compile_system(
    function: FunctionType, facade: type, examples: tuple[Any, ...]
) -> CompiledSystem:
    """Compile a function that takes a `facade`, and then values of the types of `examples`."""
    reach = Reach(function)
    if reach.uses_other_randomness:
        raise _refusal(
            function, "its random numbers would not repeat; use world.randint(low, high)"
        )
    if INTERPRETED:
        address = id(function)
        INTERPRETED_SYSTEMS[address] = lambda state, *rest: function(facade(state), *rest)
    else:
        arguments = (FacadeType(facade), *map(numba.typeof, examples))
        key = reach.digest, arguments
        if key not in _compiled:
            _compiled.setdefault(key, _compile(function, reach, arguments))
        address = pointer_to(_compiled[key])
    return CompiledSystem(address, tuple(reach.components))
