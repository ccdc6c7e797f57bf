"""Compiling a user's plain Python function, and the plain functions that it calls."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types

from ecs._compile import numba_internals
from ecs._compile.cache import Name
from ecs._compile.callables import Unrestricted, compiled_as
from ecs._compile.calls import INTERPRETED_SYSTEMS, FacadeType
from ecs._compile.fingerprints import Fingerprint, from_library, names_in, source_function
from ecs._compile.guards import Guard, place_of, quoted_line
from ecs._compile.loops import with_short_ranges
from ecs._compile.messages import refusal
from ecs._compile.programs import INTERPRETED, load_program
from ecs._compile.sources import family_of, module_digest, module_of
from ecs._compile.substitutes import SUBSTITUTES
from ecs._compile.units import Options, Unit, call_of, unit_of


class CompiledSystem(NamedTuple):
    address: int
    declarations: tuple[Any, ...]  # The classes of the components and resources that it names.
    functions: list[FunctionType]  # The system's own, and then its helpers.
    in_python: Callable[[Any], None] | None = None  # What the machine code calls, if uncompiled.

    def failure(self, status: int, circumstances: str) -> str:
        """Describe where it failed with this status."""
        own = self.functions[0]
        function, line = place_of(status, self.functions) or (own, own.__code__.co_firstlineno)
        helper = "" if function is own else f", in its helper {function.__name__}"
        quoted = quoted_line(function, line) if status > 1 else ""
        return f"{function.__code__.co_filename}:{line}: {circumstances}{helper}{quoted}"


class Loop(NamedTuple):
    """`around(function, *constants)` returns a function of the core that calls a user's."""

    around: Callable[..., Any]
    constants: tuple[int | str | tuple[int, ...], ...] = ()
    returns: bool = False  # The user's function has a result.


class LoadedSystem(NamedTuple):
    name: Name
    unit: Callable[[], Unit | None]


# By the addresses of their machine code.
loaded_systems: dict[int, LoadedSystem] = {}


def _call_once(function: Any) -> Any:
    def run(*arguments: Any) -> None:
        function(*arguments)

    return run


# Machine code points to a large array rather than holding a copy, so the array must stay.
_arrays: list[Any] = []


def _family(function: FunctionType, *facts: object) -> str:
    """All edits of a function are one family. Closures that hold other values are not."""
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    held = [value for value in cells if type(value) in (bool, int, float, str)]
    # With its folder, since every game may have an `observe` in a `task.py`.
    file = Path(function.__code__.co_filename).parts[-2:]
    return family_of(file, function.__qualname__, held, facts)


def _fingerprint(function: FunctionType, *facts: Any) -> Fingerprint:
    return Fingerprint(function, module_digest(__name__), facts)


def _has_simple_calls(function: FunctionType) -> bool:
    """Can it be a unit, which compiles several times sooner than a function of numba's own?"""
    defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    plain_defaults = all(type(value) in (int, bool, float) for value in defaults)
    return plain_defaults and not inspect.isgeneratorfunction(function)


class _Copier:
    """Copies functions with their helpers swapped for compiled ones, leaving the user's alone."""

    def __init__(self) -> None:
        self._copies: dict[Any, Any] = {}

    def compiled(self, function: FunctionType, options: Options) -> Any:
        """Return what compiled code calls in place of a user's function."""
        if function not in self._copies:
            recursive = Fingerprint(function).recursive
            copy = self._blank_copy(function, Guard(function, recursive=recursive))
            # Entered before its helpers are, since they may call it in turn.
            if recursive or not _has_simple_calls(function):
                self._copies[function] = numba_internals.user_dispatcher(copy)
            else:
                define = functools.partial(self._define, function, copy, options)
                self._copies[function] = compiled_as(define, Unrestricted)(copy)
            self._fill(copy, function)
        return self._copies[function]

    @staticmethod
    def _define(
        function: FunctionType, copy: FunctionType, options: Options, *arguments: Any
    ) -> tuple[Any, Any]:
        how = options.inlining, options.returned is None
        family = _family(function, repr(arguments), how)
        fingerprint = _fingerprint(function, arguments, how)
        return call_of(*unit_of(family, fingerprint, lambda: copy, arguments, options), arguments)

    @staticmethod
    def _blank_copy(function: FunctionType, guard: Guard) -> FunctionType:
        scope = {"__name__": __name__, numba_internals.GUARD: guard}
        cells = tuple(CellType() for _ in function.__closure__ or ())
        copy = FunctionType(function.__code__, scope, None, function.__defaults__, cells or None)
        copy.__kwdefaults__ = function.__kwdefaults__
        return copy

    def _fill(self, copy: FunctionType, function: FunctionType) -> None:
        loaded, attributes = names_in(function.__code__)
        for name in set(loaded) & function.__globals__.keys():
            copy.__globals__[name] = self._value(function.__globals__[name], attributes)
        for cell, original in zip(copy.__closure__ or (), function.__closure__ or (), strict=True):
            cell.cell_contents = self._value(original.cell_contents, attributes)

    def _value(self, value: Any, attributes: list[str]) -> Any:
        if inspect.isbuiltin(value):
            value = SUBSTITUTES.get(value, value)
        if function := source_function(value):
            return self.compiled(function, Options())
        if isinstance(value, np.ndarray):
            _arrays.append(value.copy("K"))
            return _arrays[-1]
        if isinstance(value, tuple):
            return tuple.__new__(type(value), [self._value(item, attributes) for item in value])
        if isinstance(value, ModuleType) and (not from_library(value) or value.__name__ == "math"):
            return self._module(value, attributes)
        return value

    def _module(self, original: ModuleType, attributes: list[str]) -> Any:
        key = (original, *attributes)
        if key not in self._copies:
            module = self._copies[key] = ModuleType(original.__name__)
            for name in attributes:
                if hasattr(original, name):
                    setattr(module, name, self._value(getattr(original, name), attributes))
        return self._copies[key]


def _load(function: FunctionType, arguments: tuple[Any, ...], loop: Loop) -> int:
    around = loop.around.__name__, module_digest(module_of(loop.around)), loop.constants
    fingerprint = _fingerprint(function, arguments, around)
    name = Name(_family(function, repr(arguments), around[0], around[2]), fingerprint.digest)

    def looped() -> Any:
        options = Options(None if loop.returns else types.none, "alwaysinline")
        system = _Copier().compiled(function, options)
        return with_short_ranges(loop.around(system, *loop.constants))

    def unit() -> Unit:
        # Machine code takes a tuple's items one by one, so both kinds are called alike.
        kinds = (types.Tuple(arguments),) if loop.around is _call_once else arguments
        return unit_of(name.family, fingerprint, looped, kinds, Options(types.none))[0]

    def unit_if_unchanged() -> Unit | None:
        # A global that it reads may have been assigned since, and the old unit be gone.
        return unit() if _fingerprint(function, arguments, around).digest == name.key else None

    symbol = load_program(name, function.__name__, unit)
    address = numba_internals.address_of_symbol(symbol)
    loaded_systems[address] = LoadedSystem(name, unit_if_unchanged)
    return address


def _reach_of(function: FunctionType) -> Fingerprint:
    reach = Fingerprint(function)
    if reach.uses_other_randomness:
        cause = "its random numbers would not repeat; use world.randint(low, high)"
        raise refusal(cause, reach.functions)
    return reach


def has_breakpoint(function: FunctionType) -> bool:
    """Does it call `breakpoint()` or `pdb.set_trace()`, or does any of its helpers?"""
    used = (names_in(each.__code__) for each in Fingerprint(function).functions)
    return any("breakpoint" in names or "set_trace" in members for names, members in used)


def leave_uncompiled(function: FunctionType, loop: Loop | None, stand_in: Any) -> CompiledSystem:
    """Like `compile_system`, but the address is that of an entry point that calls Python."""
    reach = _reach_of(function)
    run = loop.around(function, *loop.constants) if loop else function
    return CompiledSystem(stand_in.entry.load(), reach.declarations, reach.functions, run)


def compile_system(
    function: FunctionType, facade: type, examples: tuple[Any, ...] = (), loop: Loop | None = None
) -> CompiledSystem:
    """Compile a function, or a loop around it, that takes a `facade` and values like `examples`."""
    reach, loop = _reach_of(function), loop or Loop(_call_once)
    if INTERPRETED:
        run = loop.around(function, *loop.constants)
        address = id(run)
        INTERPRETED_SYSTEMS[address] = lambda state, *rest: run(facade(state), *rest)
    else:
        try:
            address = _load(function, (FacadeType(facade), *map(numba.typeof, examples)), loop)
        except Exception as error:
            # Numba's failures have no common base class.
            raise refusal(error, reach.functions) from None
    return CompiledSystem(address, reach.declarations, reach.functions)
