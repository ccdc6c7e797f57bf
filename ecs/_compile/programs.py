"""Programs: machine code for a unit and all that it calls, optimised as a whole.

A program is a user's system or one of the core's entry points. Programs call entry points through
pointers, so each of those is compiled once for all its callers, and only if a world needs it.
"""

import contextlib
import ctypes
import functools
import inspect
import logging
import operator
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types

from ecs._compile import cache, callbacks, numba_internals
from ecs._compile.cache import Name
from ecs._compile.callables import Function, compiled_as
from ecs._compile.columns import TableType
from ecs._compile.components import define_codes
from ecs._compile.kernels import core_fingerprint, core_unit
from ecs._compile.numba_internals import cgutils, config, global_compiler_lock, templates
from ecs._compile.sources import digest_of, family_of
from ecs._compile.units import Options, Unit, keep_environments, link, with_callees
from ecs._data.table import CACHE_LINE
from loaders._collection import collector_paused

INTERPRETED: bool = bool(config.DISABLE_JIT)

# Numba counts an array's references atomically, at ten times the cost of this. No array that a
# system or a kernel makes is ever seen by two threads.
_PLAIN_COUNTING = """
declare void @NRT_MemInfo_call_dtor(ptr)

define void @NRT_incref(ptr %record) alwaysinline {
  %none = icmp eq ptr %record, null
  br i1 %none, label %end, label %count
count:
  %old = load i64, ptr %record
  %new = add i64 %old, 1
  store i64 %new, ptr %record
  br label %end
end:
  ret void
}

define void @NRT_decref(ptr %record) alwaysinline {
  %none = icmp eq ptr %record, null
  br i1 %none, label %end, label %count
count:
  %old = load i64, ptr %record
  %new = sub i64 %old, 1
  store i64 %new, ptr %record
  %last = icmp eq i64 %new, 0
  br i1 %last, label %free, label %end, !prof !0
free:
  call void @NRT_MemInfo_call_dtor(ptr %record)
  br label %end
end:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 1000}
"""


# ---- Saying that a compile is under way

# A wait that is shorter than this needs no explanation.
_QUIET_SECONDS = 2.0

_listeners: list[Callable[[str], None]] = []


@contextlib.contextmanager
def announce_compiles(listener: Callable[[str], None]) -> Iterator[None]:
    """Within this block, call `listener` with a function's name before it is compiled.

    Without a listener, a long compile is mentioned once in the log.
    """
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def compile_notice() -> str:
    """Return what a user is told when a compile begins."""
    if cache.writable_folder():
        return "Compiling. This can take half a minute, and is then cached."
    return "Compiling, which can take half a minute. To cache it, set NUMBA_CACHE_DIR to a folder."


class _Log:
    seconds = 0.0
    mentioned = False


@contextlib.contextmanager
def _compiling(label: str, *, long: bool) -> Iterator[None]:
    for listener in _listeners:
        listener(label)
    if not _Log.mentioned and (long or _Log.seconds > _QUIET_SECONDS):
        _Log.mentioned = True
        if not _listeners:
            logging.getLogger("centitick").warning("centitick: %s", compile_notice())
    started = time.perf_counter()
    try:
        with collector_paused():
            yield
    finally:
        _Log.seconds += time.perf_counter() - started


def _on_a_roomy_stack(function: Callable[[], Any]) -> Any:
    """Call a function that recurses deeply.

    Python keeps its frames in chunks of 16 KB, and asks the system for memory each time that a call
    passes the end of one. A huge frame gets a chunk with as much room again for those below it.
    """
    return function()


_on_a_roomy_stack.__code__ = _on_a_roomy_stack.__code__.replace(co_stacksize=1 << 17)


# ---- Making and loading programs


class _Program(NamedTuple):
    symbol: str
    code: bytes
    imports: list[str]
    constants: dict[str, list[Any]]


_PAGE = 4096

# The symbols of the programs that are loaded, by key. Nothing is ever unloaded.
_loaded: dict[str, str] = {}
_environments: list[Any] = []


def _staggered(module: Any, symbol: str) -> Any:
    """Put padding before a program's code, of a length that differs from program to program.

    Each is loaded at the start of a page. A game's dozen would otherwise all want the same few sets
    of the processor's instruction cache, which has room for eight.
    """
    length = int(digest_of(symbol), 16) % (_PAGE // CACHE_LINE) * CACHE_LINE
    padded = numba_internals.parse_module(
        f'define void @"{symbol}.padding"() prefix [{length} x i8] zeroinitializer {{ ret void }}'
    )
    padded.link_in(module)
    return padded


def _build(unit: Unit) -> _Program:
    module = link(unit)
    module.link_in(numba_internals.reference_counting())
    numba_internals.optimise(module)
    # Only now, since numba's pass that removes needless counting must not see into these.
    module.link_in(numba_internals.parse_module(_PLAIN_COUNTING))
    for function in module.functions:
        if function.name.startswith("NRT_") and not function.is_declaration:
            function.linkage = binding.Linkage.internal
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.run(module, numba_internals.pass_builder())
    known = {name: each for part in with_callees(unit) for name, each in part.constants.items()}
    constants = keep_environments(module, f"{unit.symbol}.program", known)
    symbols = (*module.functions, *module.global_variables)
    imports = [each.name for each in symbols if each.is_declaration and each.name[:5] != "llvm."]
    code = numba_internals.emit_object(_staggered(module, unit.symbol))
    return _Program(unit.symbol, code, imports, constants)


def _install(key: str, program: _Program) -> None:
    numba_internals.load_object(program.code)
    for symbol, constants in program.constants.items():
        _environments.append(numba_internals.new_environment(symbol, constants))
    _loaded[key] = program.symbol


def load_program(name: Name, label: str, unit: Callable[[], Unit], *, long: bool = False) -> str:
    """Load or compile the program of a unit with this name, and return the unit's symbol."""
    name = Name(family_of("program", name.family), digest_of("program", name.key))
    with global_compiler_lock:
        if name.key not in _loaded:
            callbacks.load_runtime()
            define_codes()
            program = cache.read(name)
            if program is None or not numba_internals.define_symbols(program.imports):
                with _compiling(label, long=long):
                    program = _build(root := _on_a_roomy_stack(unit))
                if root.cacheable:
                    cache.write(name, program)
            _install(name.key, program)
            for entry in list(entry_points):
                if entry.pointer_symbol in program.imports and not entry.optional:
                    entry.load()
        return _loaded[name.key]


def wrapper_of(symbol: str, label: str) -> Any:
    """Return the function through which Python calls a program that is loaded."""
    wrapper = numba_internals.address_of_symbol(f"{symbol}.python")
    return numba_internals.python_function(label, wrapper)


# ---- Entry points


def _type_of_result(annotation: Any) -> Any:
    if hasattr(annotation, "_fields"):
        return numba.typeof(annotation(*[0] * len(annotation._fields)))
    return {None: types.none, int: types.int64, bool: types.boolean}.get(
        annotation, types.int64[::1]
    )


class EntryPoint:
    """A function of the core that is a program of its own."""

    def __init__(self, function: Any, *, optional: bool, nogil: bool, wrapper: bool) -> None:
        self.function, self.optional = function, optional
        self._nogil, self._wrapper = nogil, wrapper
        self.pointer_symbol = f"centitick.pointer.{function.__module__}.{function.__name__}"
        self.from_python: Callable[..., Any] = self._load_and_call
        self._pointer = ctypes.c_void_p()
        binding.add_symbol(self.pointer_symbol, ctypes.addressof(self._pointer))

    @functools.cached_property
    def _signature(self) -> Any:
        declared = inspect.signature(self.function)
        table, *numbers = declared.parameters.values()
        arguments = TableType(table.annotation), *[types.int64] * len(numbers)
        return templates.signature(_type_of_result(declared.return_annotation), *arguments)

    @functools.cached_property
    def name(self) -> Name:
        family, fingerprint = core_fingerprint(self.function, self._signature.args)
        return Name(family, fingerprint.digest)

    def unit(self) -> Unit:
        options = Options(self._signature.return_type, wrapper=self._wrapper, nogil=self._nogil)
        return core_unit(self.function, self._signature.args, options)[0]

    def load(self) -> int:
        """Load or compile it, unless that is done; return its address."""
        if not self._pointer.value:
            symbol = load_program(self.name, self.function.__name__, self.unit, long=self._nogil)
            if self._wrapper:
                self.from_python = wrapper_of(symbol, self.function.__name__)
            self._pointer.value = numba_internals.address_of_symbol(symbol)
        return self._pointer.value or 0

    def _load_and_call(self, *arguments: int) -> Any:
        self.load()
        return self.from_python(*arguments)

    def emit_address(self, builder: Any) -> Any:
        """Emit what finds its machine code, and has Python supply that if there is none yet."""
        pointer = _external(builder, self.pointer_symbol, cgutils.voidptr_t)
        with builder.if_then(cgutils.is_null(builder, builder.load(pointer)), likely=False):
            loader = _external(builder, "centitick.load_entry_point", ir.IntType(8))
            callbacks.emit_python_call(builder, loader, builder.ptrtoint(pointer, ir.IntType(64)))
        return builder.load(pointer)

    def define_call(self, *given: Any) -> tuple[Any, Any]:
        signature = self._signature

        def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
            kind = numba_internals.code_type(context, signature).as_pointer()
            code = builder.bitcast(self.emit_address(builder), kind)
            arguments = zip(values, call.args, signature.args, strict=True)
            converted = [context.cast(builder, *each) for each in arguments]
            return numba_internals.call_code(context, builder, code, signature, converted)

        return signature.return_type, emit


def _external(builder: Any, name: str, kind: Any) -> Any:
    return builder.module.globals.get(name) or ir.GlobalVariable(builder.module, kind, name)


entry_points: list[EntryPoint] = []


def _load_entry_point(pointer: int) -> None:
    next(entry for entry in entry_points if ctypes.addressof(entry._pointer) == pointer).load()


callbacks.name_function("centitick.load_entry_point", _load_entry_point)


def _declare(
    function: Any, *, optional: bool = False, nogil: bool = True, wrapper: bool = True
) -> Any:
    if INTERPRETED:
        return function
    entry = EntryPoint(function, optional=optional, nogil=nogil, wrapper=wrapper)
    entry_points.append(entry)

    @functools.wraps(function)
    def call(table: Any, *numbers: int) -> Any:
        result = entry.from_python(table.address, *map(operator.index, numbers))
        # An array may lie in the table's scratch.
        return result.copy() if isinstance(result, np.ndarray) else result

    declared = call if wrapper else function
    vars(declared)["entry"] = entry
    return compiled_as(entry.define_call)(declared)


def entry_point(function: Function) -> Function:
    """Compile a large kernel once, not into each caller. Python too calls it so, without the GIL.

    Its first argument is a `Table`, and the others are integers. It is annotated to return None, an
    int, a bool, a named tuple of integers or a row of them.
    """
    return cast(Function, _declare(function))


def optional_entry_point(function: Function) -> Function:
    """Like `entry_point`, but not compiled along with its callers: for what few worlds need.

    Python runs it as it is.
    """
    return cast(Function, _declare(function, optional=True, wrapper=False))


def rare_entry_point(function: Function) -> Function:
    """Like `optional_entry_point`, but Python too runs it compiled, so Ctrl-C cannot split it."""
    return cast(Function, _declare(function, optional=True, nogil=False))


def brief_entry_point(function: Function) -> Function:
    """Like `entry_point`, for what is over too soon to be worth giving up the GIL for."""
    return cast(Function, _declare(function, nogil=False))


def direct_call(function: Any) -> Callable[..., Any]:
    """Load an entry point, and return a quicker way to call it: with its table's address."""
    function.entry.load()
    return cast(Callable[..., Any], function.entry.from_python)


def _define_need(callee: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        callee.owner.entry.emit_address(builder)
        return context.get_dummy_value()

    return types.none, emit


@compiled_as(_define_need)
def will_need(function: Any) -> None:
    """Load an optional entry point now, rather than at a moment when Ctrl-C would do harm."""
