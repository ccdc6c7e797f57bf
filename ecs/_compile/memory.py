"""Reaching worlds, observations and results by their addresses."""

import ctypes
import functools
import math
import struct
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from ecs._compile.callables import Unrestricted, compiled_as, is_integer
from ecs._compile.columns import TableType, first_item
from ecs._compile.numba_internals import cgutils, errors, from_dtype, imputils, populate_array
from ecs._data.schema import RESULT_HEADER, State
from ecs._data.table import Table

AnyTable = TypeVar("AnyTable", bound=Table)

_WORD = ir.IntType(64)
FLOAT_BYTES = 4

# Without the JIT a table is found here.
_tables: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _emit_items(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.ptrtoint(context.make_array(call.args[0])(context, builder, *values).data, _WORD)


@compiled_as(lambda array: (types.int64, _emit_items))
def address_in(array: Any) -> int:
    """Return the address of an array's items, if it has any. `array.ctypes` is slower."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array)) if array.size else 0


def reachable(table: Table) -> int:
    """Return the address at which a kernel finds a table, for as long as Python keeps it."""
    _tables[table.address] = table
    return table.address


def _emit_table(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.inttoptr(values[0], _WORD.as_pointer())


def finder_of(kind: type[AnyTable]) -> Callable[[int], AnyTable]:
    """Return a kernel that gives the table of this class at an address."""

    def table_at(address: int) -> AnyTable:
        table: AnyTable = _tables[address]
        return table

    table_at.__qualname__ += kind.__name__
    return compiled_as(lambda address: (TableType(kind), _emit_table))(table_at)


state_at = finder_of(State)


@compiled_as(
    lambda state: (types.int64, lambda _, builder, __, values: builder.ptrtoint(*values, _WORD))
)
def address_of(state: State) -> int:
    return state.address


def _define_load(kind: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        place = builder.inttoptr(values[0], context.get_data_type(kind).as_pointer())
        return context.cast(builder, builder.load(place), kind, types.int64)

    return lambda address: (types.int64, emit)


@compiled_as(_define_load(types.int64))
def load_word(address: int) -> int:
    return ctypes.c_int64.from_address(address).value


@compiled_as(_define_load(types.int32))
def load_half(address: int) -> int:
    return ctypes.c_int32.from_address(address).value


def _define_store(kind: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        value = context.cast(builder, values[1], call.args[1], kind)
        builder.store(value, builder.inttoptr(values[0], value.type.as_pointer()))
        return context.get_dummy_value()

    def define(address: Any, value: Any) -> tuple[Any, Any]:
        if not (is_integer(value) or isinstance(value, types.Boolean | types.Float)):
            raise errors.TypingError(f"it must return a number on every path, not {value}")
        return types.none, emit

    return define


@compiled_as(_define_store(types.int64))
def store_word(address: int, value: int) -> None:
    ctypes.c_int64.from_address(address).value = value


@compiled_as(_define_store(types.int32))
def store_half(address: int, value: int) -> None:
    ctypes.c_int32.from_address(address).value = value


@compiled_as(_define_store(types.float64), Unrestricted)
def store_double(address: int, value: float) -> None:
    ctypes.c_double.from_address(address).value = value


@compiled_as(_define_store(types.float32), Unrestricted)
def store_float(address: int, value: float) -> None:
    ctypes.c_float.from_address(address).value = value


def _emit_as_double(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.bitcast(values[0], ir.DoubleType())


@compiled_as(lambda word: (types.float64, _emit_as_double))
def as_double(word: int) -> float:
    """Return the float that has the same 64 bits."""
    number: float = struct.unpack("d", struct.pack("q", word))[0]
    return number


def _emit_fill(context: Any, builder: Any, call: Any, values: Any) -> Any:
    target = builder.inttoptr(values[0], cgutils.voidptr_t)
    cgutils.memset(builder, target, values[2], builder.trunc(values[1], ir.IntType(8)))
    return context.get_dummy_value()


@compiled_as(lambda *numbers: (types.none, _emit_fill))
def fill_bytes(target: int, byte: int, size: int) -> None:
    ctypes.memset(target, byte, size)


def _emit_copy(context: Any, builder: Any, call: Any, values: Any) -> Any:
    target, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in values[:2])
    cgutils.raw_memcpy(builder, target, source, values[2], 1)
    return context.get_dummy_value()


@compiled_as(lambda *numbers: (types.none, _emit_copy))
def copy_bytes(target: int, source: int, size: int) -> None:
    ctypes.memmove(target, source, size)


def _emit_all_zeros(context: Any, builder: Any, call: Any, values: Any) -> Any:
    # If the first byte is zero and each equals the next, all are. The C library compares quickly.
    start, size = builder.inttoptr(values[0], cgutils.voidptr_t), values[1]
    kind = ir.FunctionType(ir.IntType(32), [start.type, start.type, _WORD])
    compare = cgutils.get_or_insert_function(builder.module, kind, "memcmp")
    rest = [start, builder.gep(start, [_WORD(1)]), builder.sub(size, _WORD(1))]
    alike = cgutils.is_null(builder, builder.call(compare, rest))
    return builder.and_(cgutils.is_null(builder, builder.load(start)), alike)


@compiled_as(lambda *numbers: (types.boolean, _emit_all_zeros))
def is_all_zeros(address: int, size: int) -> bool:
    """The size must not be zero."""
    return ctypes.string_at(address, size) == bytes(size)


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


def _emit_row_address(context: Any, builder: Any, call: Any, values: Any) -> Any:
    kind, (column, row) = call.args[0], values
    start = builder.ptrtoint(first_item(builder, kind, column), _WORD)
    return builder.add(start, builder.mul(row, _WORD(kind.column.row_bytes)))


def _emit_column_address(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return _emit_row_address(context, builder, call, [values[0], _WORD(0)])


@compiled_as(lambda column: (types.int64, _emit_column_address))
def address_of_column(column: Any) -> int:
    return address_in(np.asarray(column))


def _emit_row_copy(context: Any, builder: Any, call: Any, values: Any) -> Any:
    target, source = (first_item(builder, call.args[n], values[n]) for n in (0, 1))
    size = call.args[1].column.row_bytes
    item = builder.mul(values[2], _WORD(call.args[1].width))
    cgutils.raw_memcpy(builder, target, builder.gep(source, [item]), _WORD(size), 1)
    return context.get_dummy_value()


@compiled_as(lambda target, source, row: (types.none, _emit_row_copy))
def copy_row(target: Any, source: Any, row: int) -> None:
    """Copy a row of one scratch column to the start of a flat one."""
    for index in range(source.shape[1]):
        target[index] = source[row, index]


def _emit_row_prefetch(context: Any, builder: Any, call: Any, values: Any) -> Any:
    address = _emit_row_address(context, builder, call, values)
    return _emit_prefetch(context, builder, call, [address])


@compiled_as(lambda column, row: (types.none, _emit_row_prefetch))
def prefetch_row(column: Any, row: int) -> None:
    """Likewise for a row of a column, which need not be in range."""


def _emit_bytes(context: Any, builder: Any, call: Any, values: Any) -> Any:
    address = _emit_row_address(context, builder, call, values)
    return builder.load(builder.inttoptr(address, _WORD.as_pointer()), align=1)


@compiled_as(lambda column, first: (types.int64, _emit_bytes))
def eight_bytes(column: Any, first: int) -> int:
    """Read a word from any place in a column of bytes."""
    return int.from_bytes(column[first : first + 8], "little", signed=True)


def _emit_as_rows(context: Any, builder: Any, call: Any, values: Any) -> Any:
    flat = context.make_array(call.args[0])(context, builder, values[0])
    array = context.make_array(call.return_type)(context, builder)
    strides = [builder.mul(values[2], flat.itemsize), flat.itemsize]
    populate_array(array, flat.data, values[1:], strides, flat.itemsize, flat.meminfo)
    return imputils.impl_ret_borrowed(context, builder, call.return_type, array._getvalue())


@compiled_as(lambda flat, *shape: (flat.copy(ndim=2), _emit_as_rows))
def as_rows(flat: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
    """Like `reshape`, which in numba calls a library."""
    return flat.reshape(rows, columns)


def _emit_shortened(context: Any, builder: Any, call: Any, values: Any) -> Any:
    whole = context.make_array(call.args[0])(context, builder, values[0])
    part = _array_at(
        context,
        builder,
        call.return_type,
        builder.ptrtoint(whole.data, _WORD),
        values[1],
        whole.meminfo,
    )
    return imputils.impl_ret_borrowed(context, builder, call.return_type, part)


@compiled_as(lambda flat, size: (flat, _emit_shortened))
def shortened(flat: NDArray[Any], size: int) -> NDArray[Any]:
    """Like a slice, for a size that is known to fit."""
    return flat[:size]


def _array_at(context: Any, builder: Any, kind: Any, address: Any, size: Any, owner: Any) -> Any:
    array, step = context.make_array(kind)(context, builder), _WORD(kind.dtype.bitwidth // 8)
    data = builder.inttoptr(address, array.data.type)
    populate_array(array, data=data, shape=[size], strides=[step], itemsize=step, meminfo=owner)
    return array._getvalue()


@functools.cache
def viewer_of(dtype: str, shape: tuple[int, ...]) -> Callable[[int], NDArray[Any]]:
    """Return a kernel that gives the array of this type and shape at an address."""
    item = np.dtype(dtype)
    kind = types.Array(from_dtype(item), len(shape), "C")
    strides = [item.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        data = builder.inttoptr(values[0], array.data.type)
        sides, steps = [*map(_WORD, shape)], [*map(_WORD, strides)]
        populate_array(array, data, sides, steps, _WORD(item.itemsize), None)
        return array._getvalue()

    def array_at(address: int) -> NDArray[Any]:
        memory = (ctypes.c_char * (item.itemsize * math.prod(shape))).from_address(address)
        return np.ndarray(shape, item, memoryview(memory))

    array_at.__qualname__ += f"{dtype}{shape}"
    return compiled_as(lambda address: (kind, emit))(array_at)


def _emit_counted_row(context: Any, builder: Any, call: Any, values: Any) -> Any:
    address = _emit_row_address(context, builder, call, values[:2])
    owner = builder.inttoptr(address, cgutils.voidptr_t)
    items = builder.add(address, _WORD(8 * RESULT_HEADER))
    return _array_at(context, builder, call.return_type, items, values[2], owner)


@compiled_as(lambda *arguments: (types.int64[::1], _emit_counted_row))
def counted_row(column: Any, first: int, size: int) -> NDArray[np.int64]:
    """Return an array over a column's words, whose references numba counts in item `first`.

    That item starts a record of the kind that numba keeps for each allocation, and the array's own
    words follow `RESULT_HEADER` later. The count must never fall to zero, or numba would free it.
    """
    return np.empty(size, np.int64)
