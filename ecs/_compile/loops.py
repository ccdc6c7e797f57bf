"""Counted loops for the core's kernels, lighter than numba's own.

Most of the core's loops turn two or three times. LLVM would unroll and vectorise them all, which
costs compile time and makes short loops slower. So in a kernel `range` hides its counter from LLVM,
and a loop that does gain from that work says `wide_range`. In both, the step must be positive.
"""

from collections.abc import Iterable
from types import FunctionType
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import lower_builtin, models, register_model

from ecs._compile.callables import compiled_as, emit_call
from ecs._compile.columns import label_of, labelled
from ecs._compile.numba_internals import call_type, cgutils, imputils

_WORD = ir.IntType(64)

binding.initialize_native_asmparser()


class _CounterType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, hidden: bool) -> None:
        self.hidden = hidden
        super().__init__(f"counter({hidden=})", types.int64)


@register_model(_CounterType)
class _CounterModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        next_value = types.EphemeralPointer(types.int64)
        members = [("next", next_value), ("end", types.int64), ("step", types.int64)]
        super().__init__(manager, kind, members)


def hide(builder: Any, value: Any) -> Any:
    """Pass a value through an empty piece of assembly, which LLVM cannot see into."""
    hidden = builder.asm(ir.FunctionType(_WORD, [_WORD]), "", "=r,0", [value], side_effect=False)
    for attribute in ("readnone", "nounwind"):
        hidden.attributes.add(attribute)
    return hidden


@lower_builtin("iternext", _CounterType)  # type: ignore[untyped-decorator]
@imputils.iternext_impl(imputils.RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _count_on(context: Any, builder: Any, call: Any, values: Any, result: Any) -> None:
    place, end, step = (builder.extract_value(values[0], index) for index in range(3))
    value = builder.load(place)
    valid = builder.icmp_signed("<", value, end)
    result.set_valid(valid)
    result.yield_(value)
    following = builder.add(value, step, flags=["nsw"])
    if call.args[0].hidden:
        with builder.if_then(valid):
            builder.store(hide(builder, following), place)
    else:
        # Under a condition, this would become a select that each next turn has to wait for.
        builder.store(following, place)


def _define_counter(hidden: bool) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        given = cgutils.unpack_tuple(builder, values[0])
        first, end, step = [*([_WORD(0)] * (len(given) == 1)), *given, _WORD(1)][:3]
        return cgutils.pack_struct(builder, [cgutils.alloca_once_value(builder, first), end, step])

    return lambda bounds: (_CounterType(hidden), emit)


@compiled_as(_define_counter(hidden=True))
def short_range(*bounds: int) -> Iterable[int]:
    """Stands for `range` in the core's kernels."""
    return range(*bounds)


def with_short_ranges(function: Any) -> FunctionType:
    """Copy a function of the core for compiling. Numba lets no global be called `range`."""
    code = function.__code__
    names = tuple("short_range" if name == "range" else name for name in code.co_names)
    scope = {**function.__globals__, "short_range": short_range}
    copy = FunctionType(code.replace(co_names=names), scope, closure=function.__closure__)
    copy.__defaults__, copy.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    return copy


@compiled_as(_define_counter(hidden=False))
def wide_range(*bounds: int) -> Iterable[int]:
    """Like `range`, for a loop that is worth vectorising or unrolling."""
    return range(*bounds)


def _define_for_each_row(callee: Any, table: Any, column: Any) -> tuple[Any, Any]:
    call_type(callee, table, types.int64)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        rows = context.get_function(len, types.int64(column))(builder, values[2:])
        with cgutils.for_range(builder, rows) as loop:
            emit_call(context, builder, callee, (table, types.int64), [values[1], loop.index])
            end_of_turn = builder.block
        labelled(builder, end_of_turn.terminator, label_of(column.column, "next"))
        return context.get_dummy_value()

    return types.none, emit


@compiled_as(_define_for_each_row)
def for_each_row(function: Any, table: Any, column: Any) -> None:
    """Call `function(table, row)`. Specialised code that knows the rows unrolls the loop."""
    for row in range(len(column)):
        function(table, row)
