"""Kernels: functions that are optimised only as part of whatever finally calls them.

Numba optimises every function, and emits machine code for it, together with everything it calls.
For a tick of many short functions that repeats most of the work at each level of the call tree.
"""

from typing import Any

from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target

from ecs._jit.callables import Function, Unrestricted, compiled_as


class _Fragment(JITCodeLibrary):  # type: ignore[misc]
    """LLVM IR that is never run by itself, and is linked only into a finished function."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Relinked:
    """A library that numba links even if it has done so before.

    The linker skips a function that nothing refers to yet, as when its only caller so far was dead
    code. So each call must offer all that it needs again, and callers before their callees.
    """

    def __init__(self, library: Any) -> None:
        self._library = library

    def __getattr__(self, name: str) -> Any:
        return getattr(self._library, name)


def _callees_first(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    if library not in found:
        if isinstance(library, _Fragment):
            for callee in library._linking_libraries:
                _callees_first(callee, found)
        found[library] = None
    return found


def _link(context: Any, fragment: _Fragment) -> None:
    if isinstance(context.active_code_library, _Fragment):
        context.add_linking_libs([fragment])
    else:
        context.add_linking_libs(map(_Relinked, reversed(_callees_first(fragment, {}))))


def _define(function: Any, arguments: tuple[Any, ...], **options: Any) -> tuple[Any, Any]:
    flags = compiler.Flags()
    # No kernel divides by zero, and the test for it would cost a branch at each division.
    flags.error_model = "numpy"
    for name, value in options.items():
        setattr(flags, name, value)
    flags.nrt = flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    target = cpu_target.target_context
    fragment = _Fragment(target.codegen(), function.__qualname__)
    compiled = compiler.compile_extra(
        cpu_target.typing_context, target, function, arguments, None, flags, {}, library=fragment
    )

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        _link(context, fragment)
        return context.call_internal(builder, compiled.fndesc, compiled.signature, values)

    return compiled.signature.return_type, emit


def kernel(function: Function) -> Function:
    """Let compiled code call this function. Python still runs it as it is."""
    return compiled_as(lambda *arguments: _define(function, arguments))(function)


def inline_kernel(function: Function) -> Function:
    """Like `kernel`, but always inlined: for what the hottest loops call."""
    return compiled_as(lambda *arguments: _define(function, arguments, forceinline=True))(function)


def checked_kernel(function: Function) -> Function:
    """Like `kernel`, for a user's function: indices and divisors are checked."""
    checks = {"boundscheck": True, "error_model": "python"}
    define = compiled_as(lambda *arguments: _define(function, arguments, **checks), Unrestricted)
    return define(function)
