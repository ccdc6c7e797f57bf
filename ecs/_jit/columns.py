"""Tables of columns, as compiled code sees them.

A table is one pointer to its block, so passing a whole world costs one word and counts no
references. Indexing a column is a bare load that widens to 64 bits, as Python's
integers would; there is no wrap-around for negative indices.
"""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
    signature,
)
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.numpy_support import from_dtype

_WORD = ir.IntType(64)


class TableType(types.Type):  # type: ignore[misc]
    """The type of an object whose class lists its columns in `COLUMNS`."""

    def __init__(self, table: Any) -> None:
        self.table = table
        super().__init__(table.__name__)

    @property
    def key(self) -> Any:
        return self.table


class ColumnType(types.Type):  # type: ignore[misc]
    """A row of integers, or of `width` integers each if that is not zero."""

    def __init__(self, column: Any) -> None:
        self.item = from_dtype(column.dtype)
        self.width = column.width
        self.memory = (column.alias or column).name
        super().__init__(f"Column_{column.name}")


@register_model(TableType)
class TableModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@register_model(ColumnType)
class _ColumnModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(
            manager, kind, [("items", types.CPointer(kind.item)), ("length", types.int64)]
        )


@unbox(TableType)  # type: ignore[untyped-decorator]
def _unbox_table(kind: Any, address: Any, unboxing: Any) -> Any:
    pointer = unboxing.pyapi.long_as_voidptr(address)
    return NativeValue(unboxing.builder.bitcast(pointer, _WORD.as_pointer()))


@infer_getattr
class _TableAttributes(AttributeTemplate):  # type: ignore[misc]
    key = TableType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        column = kind.table.COLUMNS.get(name)
        if column is None:
            return None
        return types.int64 if column.scalar else ColumnType(column)


def _load_column(context: Any, builder: Any, table: Any, column: Any) -> Any:
    def load(words: Any, index: int) -> Any:
        word = builder.load(builder.gep(words, [_WORD(index)], inbounds=True))
        # Buffers move only between calls. Saying so lets LLVM keep their addresses in registers.
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    items = context.get_data_type(ColumnType(column).item).as_pointer()
    if column.word:
        start = builder.bitcast(builder.gep(table, [_WORD(column.word)]), items)
        return cgutils.pack_struct(builder, [start, _WORD(column.length(None))])
    directory = builder.inttoptr(load(table, 0), _WORD.as_pointer())
    place, length = load(directory, 2 * column.index), load(directory, 2 * column.index + 1)
    if column.shared:
        return cgutils.pack_struct(builder, [builder.inttoptr(place, items), length])
    start = builder.gep(builder.bitcast(table, cgutils.voidptr_t), [place], inbounds=True)
    return cgutils.pack_struct(builder, [builder.bitcast(start, items), length])


def _widen(builder: Any, item: Any, value: Any) -> Any:
    if item.bitwidth == 64:
        return value
    return builder.sext(value, _WORD) if item.signed else builder.zext(value, _WORD)


@lower_getattr_generic(TableType)  # type: ignore[untyped-decorator]
def _get_attribute(context: Any, builder: Any, kind: Any, table: Any, name: str) -> Any:
    column = kind.table.COLUMNS[name]
    loaded = _load_column(context, builder, table, column)
    if column.scalar:
        return load_item(context, builder, ColumnType(column), loaded, _WORD(0))
    return loaded


@lower_setattr_generic(TableType)  # type: ignore[untyped-decorator]
def _set_scalar(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    column = call.args[0].table.COLUMNS[name]
    loaded = _load_column(context, builder, values[0], column)
    value = context.cast(builder, values[1], call.args[1], types.int64)
    store_item(context, builder, ColumnType(column), loaded, _WORD(0), value)


def _index_type(column: Any) -> Any:
    return types.UniTuple(types.int64, 2) if column.width else types.int64


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        if isinstance(args[0], ColumnType):
            return signature(types.int64, args[0], _index_type(args[0]))
        return None


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        if isinstance(args[0], ColumnType):
            return signature(types.none, args[0], _index_type(args[0]), types.int64)
        return None


@infer_global(len)
class _Length(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        return signature(types.int64, *args) if isinstance(args[0], ColumnType) else None


def raise_if(context: Any, builder: Any, failed: Any, error: type, message: str) -> None:
    with builder.if_then(failed, likely=False):
        context.call_conv.return_user_exc(builder, error, (message,))


def _locate(context: Any, builder: Any, kind: Any, column: Any, index: Any) -> Any:
    indices = cgutils.unpack_tuple(builder, index) if kind.width else [index]
    if config.BOUNDSCHECK:
        lengths = [builder.extract_value(column, 1), _WORD(kind.width)]
        for each, length in zip(indices, lengths, strict=False):
            outside = builder.icmp_unsigned(">=", each, length)
            raise_if(context, builder, outside, IndexError, "column index out of range")
    if kind.width:
        row = builder.mul(indices[0], _WORD(kind.width), flags=["nsw"])
        index = builder.add(row, indices[1], flags=["nsw"])
    return builder.gep(builder.extract_value(column, 0), [index], inbounds=True)


def _tag(builder: Any, kind: Any, access: Any) -> Any:
    """Tell LLVM that different columns never overlap; without that it vectorises little."""
    node = builder.module.add_metadata
    memory = node([kind.memory, node(["centitick columns"]), _WORD(0)])
    access.set_metadata("tbaa", node([memory, memory, _WORD(0)]))
    return access


def load_item(context: Any, builder: Any, kind: Any, column: Any, index: Any) -> Any:
    place = _locate(context, builder, kind, column, index)
    return _widen(builder, kind.item, _tag(builder, kind, builder.load(place)))


@lower_builtin(operator.getitem, ColumnType, types.Any)  # type: ignore[untyped-decorator]
def _get_item(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return load_item(context, builder, call.args[0], *values)


def store_item(context: Any, builder: Any, kind: Any, column: Any, index: Any, value: Any) -> None:
    stored = context.cast(builder, value, types.int64, kind.item)
    if config.BOUNDSCHECK:
        wrapped = builder.icmp_signed("!=", _widen(builder, kind.item, stored), value)
        raise_if(context, builder, wrapped, OverflowError, "value does not fit its column")
    _tag(builder, kind, builder.store(stored, _locate(context, builder, kind, column, index)))


@lower_builtin(operator.setitem, ColumnType, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _set_item(context: Any, builder: Any, call: Any, values: Any) -> Any:
    store_item(context, builder, call.args[0], *values)
    return context.get_dummy_value()


@lower_builtin(len, ColumnType)  # type: ignore[untyped-decorator]
def _length(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)
