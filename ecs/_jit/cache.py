"""Machine code that is kept on disk, and is never stale."""

import contextlib
import functools
import hashlib
import inspect
import operator
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
from numba.core import caching, config, event, types

from ecs._jit.callables import Function, type_of
from ecs._jit.columns import TableType
from ecs._jit.kernels import kernel
from ecs._jit.subroutines import link_subroutines

INTERPRETED: bool = bool(config.DISABLE_JIT)

_listeners: list[Callable[[str], None]] = []


@contextlib.contextmanager
def announce_compiles(listener: Callable[[str], None]) -> Iterator[None]:
    """Within this block, call `listener` with a function's name before it is compiled."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@functools.cache
def core_digest() -> str:
    """Digest all that the core's machine code depends on; numba watches only one file of it."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(repr((config.BOUNDSCHECK, config.OPT)).encode())
    for pattern in ("_*.py", "_jit/*.py", "systems/*.py"):
        for source in sorted(package.glob(pattern)):
            digest.update(source.read_bytes())
    return digest.hexdigest()


# Now, while the files are still those that were imported.
core_digest()


class _DigestCache(caching.FunctionCache):  # type: ignore[misc]
    """A cache for a function whose name holds the digest of all it depends on."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba's own key pickles the closure, which differs from one process to the next.
        return signature, codegen.magic_tuple()

    def save_overload(self, signature: Any, data: Any) -> None:
        # A full disk costs the next start a compile; it should not cost this one its run.
        with contextlib.suppress(OSError):
            super().save_overload(signature, data)


def renamed(function: FunctionType, digest: str, scope: dict[str, Any], cells: Any) -> FunctionType:
    """Copy a function under a name of its own, for its cache file and its linker symbol."""
    copy = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    copy.__module__ = function.__module__
    copy.__qualname__ = f"{function.__name__}_{digest[:20]}"
    return copy


def compile_cached(dispatcher: Any, signature: Any, name: str, *, save: bool = True) -> Any:
    """Load or compile one signature of a dispatcher whose function came from `renamed`."""
    link_subroutines(_compile_subroutine)
    return _load_or_compile(dispatcher, signature, name, save)


def _load_or_compile(dispatcher: Any, signature: Any, name: str, save: bool) -> Any:
    # With nowhere to write, or no source file, the function is compiled on every start.
    with contextlib.suppress(RuntimeError):
        if save:
            dispatcher._cache = _DigestCache(dispatcher.py_func)
    with event.install_listener("numba:compile", _Announcer(dispatcher, name)):
        dispatcher.compile(signature)
    (result,) = dispatcher.overloads.values()
    return result


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, dispatcher: Any, name: str) -> None:
        self._dispatcher = dispatcher
        self._name = name

    def on_start(self, compile_event: Any) -> None:
        if compile_event.data["dispatcher"] is self._dispatcher:
            for listener in _listeners:
                listener(self._name)

    def on_end(self, compile_event: Any) -> None:
        pass


def entry_point(function: Function) -> Function:
    """Make a kernel run compiled, without the GIL, even when Python calls it.

    Its first argument is a `Table`, and the others are integers.
    """
    if INTERPRETED:
        return function
    machine_code: list[Any] = []
    compiling = threading.Lock()

    def compiled(table: type) -> Any:
        if not machine_code:
            with compiling:
                if not machine_code:
                    machine_code.append(_compile_entry(function, table))
        return machine_code[0]

    @functools.wraps(function)
    def call(table: Any, *numbers: int) -> Any:
        return compiled(type(table)).entry_point(table.address, *map(operator.index, numbers))

    vars(call).update(_numba_type_=type_of(kernel(function)), compiled=compiled)
    return cast(Function, call)


def pointer_to(result: Any) -> int:
    """Return the address of a compiled function, for `call_system`."""
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _dispatcher(function: Any) -> Any:
    copy = renamed(function, core_digest(), function.__globals__, None)
    return numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")(copy)


def _compile_entry(function: Any, table: type) -> Any:
    numbers = len(inspect.signature(function).parameters) - 1
    arguments = (TableType(table), *[types.int64] * numbers)
    return compile_cached(_dispatcher(function), arguments, function.__name__)


def _compile_subroutine(function: Any, arguments: tuple[Any, ...]) -> tuple[Any, int]:
    result = _load_or_compile(_dispatcher(function), arguments, function.__name__, save=True)
    return result, pointer_to(result)
