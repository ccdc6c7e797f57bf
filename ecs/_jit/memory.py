"""Reaching a batch's worlds and observations by their addresses."""

import ctypes
import weakref
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

from ecs._jit.callables import compiled_as
from ecs._jit.columns import TableType
from ecs._state import State

_WORD = ir.IntType(64)
FLOAT_BYTES = 4

# Without the JIT a world is found here.
INTERPRETED_STATES: weakref.WeakValueDictionary[int, State] = weakref.WeakValueDictionary()


def address_in(array: Any) -> int:
    """Return the address of an array's items, or zero if it has none. `array.ctypes` is slower."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array)) if array.size else 0


def _emit_state(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.inttoptr(values[0], _WORD.as_pointer())


@compiled_as(lambda address: (TableType(State), _emit_state))
def state_at(address: int) -> State:
    return INTERPRETED_STATES[address]


def _emit_copy(context: Any, builder: Any, call: Any, values: Any) -> Any:
    target, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in values[:2])
    cgutils.raw_memcpy(builder, target, source, values[2], 1)
    return context.get_dummy_value()


@compiled_as(lambda *numbers: (types.none, _emit_copy))
def copy_bytes(target: int, source: int, size: int) -> None:
    ctypes.memmove(target, source, size)


def _emit_prefetch(context: Any, builder: Any, call: Any, values: Any) -> Any:
    half = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, half, half, half])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    # For writing, into the nearest cache, as data.
    builder.call(
        function, [builder.inttoptr(values[0], cgutils.voidptr_t), half(1), half(3), half(1)]
    )
    return context.get_dummy_value()


@compiled_as(lambda address: (types.none, _emit_prefetch))
def prefetch(address: int) -> None:
    """Hint that an address, which need not be valid, will be used soon."""


def _emit_row_prefetch(context: Any, builder: Any, call: Any, values: Any) -> Any:
    kind, (column, row) = call.args[0], values
    start = builder.ptrtoint(builder.extract_value(column, 0), _WORD)
    offset = builder.mul(row, _WORD(kind.item.bitwidth // 8 * max(kind.width, 1)))
    return _emit_prefetch(context, builder, call, [builder.add(start, offset)])


@compiled_as(lambda column, row: (types.none, _emit_row_prefetch))
def prefetch_row(column: Any, row: int) -> None:
    """Likewise for a row of a column, which need not be in range."""


def _emit_row(context: Any, builder: Any, call: Any, values: Any) -> Any:
    array, step = context.make_array(call.return_type)(context, builder), _WORD(FLOAT_BYTES)
    data = builder.inttoptr(values[0], array.data.type)
    populate_array(array, data=data, shape=[values[1]], strides=[step], itemsize=step, meminfo=None)
    return array._getvalue()


@compiled_as(lambda *numbers: (types.float32[::1], _emit_row))
def float_row(address: int, size: int) -> NDArray[np.float32]:
    return np.ctypeslib.as_array((ctypes.c_float * size).from_address(address))
