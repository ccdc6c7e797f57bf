"""Large kernels that are compiled once and called by name, not once in each system."""

from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock

from ecs._jit.callables import Function, call_code, compiled_as
from ecs._jit.columns import TableType

# In the order of definition, which has callees first.
_declared: list[Any] = []
_linked: dict[Any, Any] = {}


def _symbol(function: Any) -> str:
    return f"centitick.{function.__module__}.{function.__name__}"


def _arguments(function: Any) -> tuple[Any, ...]:
    table, *numbers, _ = function.__annotations__.values()
    return TableType(table), *[types.int64] * len(numbers)


def subroutine(function: Function) -> Function:
    """Like `kernel`, for a function of a table and integers that returns nothing."""
    kinds = _arguments(function)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        kind = context.call_conv.get_function_type(types.none, kinds)
        code = cgutils.get_or_insert_function(builder.module, kind, _symbol(function))
        arguments = zip(values, call.args, kinds, strict=True)
        cast = [context.cast(builder, *each) for each in arguments]
        return call_code(context, builder, code, kinds, cast)

    _declared.append(function)
    return compiled_as(lambda *arguments: (types.none, emit))(function)


def link_subroutines(build: Callable[[Any, tuple[Any, ...]], tuple[Any, int]]) -> None:
    """Call before any code is loaded. `build` returns what keeps code alive, and its address."""
    with global_compiler_lock:
        for function in _declared:
            if function not in _linked:
                code, address = build(function, _arguments(function))
                binding.add_symbol(_symbol(function), address)
                _linked[function] = code
