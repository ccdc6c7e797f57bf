"""Tables of columns, as compiled code sees them.

A table is one pointer to its block, so passing a whole world costs one word and counts no
references. A column is the same pointer, with a type that says which column is meant. Indexing it
is a bare load that widens to 64 bits, as Python's integers would; there is no wrap-around for
negative indices. Storing into a tracked column passes the write barrier, which `_data/table.py`
describes.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from ecs._compile.numba_internals import cgutils, config, from_dtype, raise_if, templates
from ecs._data.table import CHUNK_BITS

_WORD = ir.IntType(64)

# The kind of LLVM's metadata that holds a label.
LABEL = "centitick.label"


class TableType(types.Type):  # type: ignore[misc]
    """The type of an object whose class lists its columns in `COLUMNS`."""

    def __init__(self, table: Any) -> None:
        self.table, self.module = table, table.__module__
        super().__init__(table.__name__)

    @property
    def key(self) -> Any:
        return self.table


class ColumnType(types.Type):  # type: ignore[misc]
    """A row of integers, or of `width` integers each if that is not zero."""

    def __init__(self, column: Any) -> None:
        self.column = column
        self.item = from_dtype(column.dtype)
        self.width = column.width
        self.memory = (column.alias or column).name
        super().__init__(f"Column_{column.table.__name__}_{column.name}")


@register_model(TableType)
@register_model(ColumnType)
class TableModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(TableType)  # type: ignore[untyped-decorator]
def _unbox_table(kind: Any, address: Any, unboxing: Any) -> Any:
    pointer = unboxing.pyapi.long_as_voidptr(address)
    return NativeValue(unboxing.builder.bitcast(pointer, _WORD.as_pointer()))


@infer_getattr
class _TableAttributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = TableType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        column = kind.table.COLUMNS.get(name)
        if column is None:
            return None
        return types.int64 if column.scalar else ColumnType(column)


def _invariant(builder: Any, load: Any) -> Any:
    """Tell LLVM that this changes only between calls, so that it can stay in a register."""
    load.set_metadata("invariant.load", builder.module.add_metadata([]))
    return load


def label_of(column: Any, part: str) -> str:
    """Name a load of a column's "start", "rows" or "item", or the branch to its "next" row.

    A component's key names the load of that component's item.
    """
    return f"{column.table.__name__}.{column.name}.{part}"


def labelled(builder: Any, instruction: Any, label: str) -> Any:
    """Let specialising.py find an instruction. LLVM drops the label if it merges two."""
    instruction.set_metadata(LABEL, builder.module.add_metadata([label]))
    return instruction


def _layout_word(builder: Any, table: Any, word: int, kind: Any, label: str) -> Any:
    place = builder.bitcast(builder.gep(table, [_WORD(word)], inbounds=True), kind.as_pointer())
    return labelled(builder, _invariant(builder, builder.load(place)), label)


def first_item(builder: Any, kind: Any, table: Any) -> Any:
    """Return a pointer to where a column starts."""
    column, pointer = kind.column, ir.IntType(kind.item.bitwidth).as_pointer()
    if column.word:
        return builder.bitcast(builder.gep(table, [_WORD(column.word)]), pointer)
    return _layout_word(builder, table, column.address_word, pointer, label_of(column, "start"))


def _rows_in(builder: Any, kind: Any, table: Any) -> Any:
    column = kind.column
    if column.word:
        return _WORD(column.length(None))
    return _layout_word(builder, table, column.length_word, _WORD, label_of(column, "rows"))


def _widen(builder: Any, item: Any, value: Any) -> Any:
    if item.bitwidth == 64:
        return value
    return builder.sext(value, _WORD) if item.signed else builder.zext(value, _WORD)


@lower_getattr_generic(TableType)  # type: ignore[untyped-decorator]
def _get_attribute(context: Any, builder: Any, kind: Any, table: Any, name: str) -> Any:
    column = kind.table.COLUMNS[name]
    if column.scalar:
        return load_item(context, builder, ColumnType(column), table, _WORD(0))
    return table


def store_scalar(context: Any, builder: Any, table: Any, column: Any, value: Any) -> None:
    store_item(context, builder, ColumnType(column), table, _WORD(0), value)


@lower_setattr_generic(TableType)  # type: ignore[untyped-decorator]
def _set_scalar(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    value = context.cast(builder, values[1], call.args[1], types.int64)
    store_scalar(context, builder, values[0], call.args[0].table.COLUMNS[name], value)


def _index_type(column: Any) -> Any:
    return types.UniTuple(types.int64, 2) if column.width else types.int64


@templates.infer_global(operator.getitem)
class _GetItem(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        if isinstance(args[0], ColumnType):
            return templates.signature(types.int64, args[0], _index_type(args[0]))
        return None


@templates.infer_global(operator.setitem)
class _SetItem(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        if isinstance(args[0], ColumnType):
            return templates.signature(types.none, args[0], _index_type(args[0]), types.int64)
        return None


@templates.infer_global(len)
class _Length(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        return templates.signature(types.int64, *args) if isinstance(args[0], ColumnType) else None


def locate(context: Any, builder: Any, kind: Any, column: Any, index: Any, beyond: int = 0) -> Any:
    """The index may be in so many rows `beyond` the column's end."""
    indices = cgutils.unpack_tuple(builder, index) if kind.width else [index]
    if config.BOUNDSCHECK:
        lengths = [builder.add(_rows_in(builder, kind, column), _WORD(beyond)), _WORD(kind.width)]
        for each, length in zip(indices, lengths, strict=False):
            outside = builder.icmp_unsigned(">=", each, length)
            raise_if(context, builder, outside, IndexError, "column index out of range")
    if kind.width:
        row = builder.mul(indices[0], _WORD(kind.width), flags=["nsw"])
        index = builder.add(row, indices[1], flags=["nsw"])
    return builder.gep(first_item(builder, kind, column), [index], inbounds=True)


def tag(builder: Any, kind: Any, access: Any) -> Any:
    """Tell LLVM that different columns never overlap; without that it vectorises little."""
    node = builder.module.add_metadata
    memory = node([kind.memory, node(["centitick columns"]), _WORD(0)])
    access.set_metadata("tbaa", node([memory, memory, _WORD(0)]))
    return access


def load_item(
    context: Any, builder: Any, kind: Any, column: Any, index: Any, part: str = "item"
) -> Any:
    load = tag(builder, kind, builder.load(locate(context, builder, kind, column, index)))
    labelled(builder, load, label_of(kind.column, part))
    return _widen(builder, kind.item, _invariant(builder, load) if kind.column.fixed else load)


@lower_builtin(operator.getitem, ColumnType, types.Any)  # type: ignore[untyped-decorator]
def _get_item(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return load_item(context, builder, call.args[0], *values)


def _emit_barrier(context: Any, builder: Any, columns: Any, table: Any, place: Any) -> None:
    """Do as `Claims.add` does."""

    def named(name: str) -> tuple[Any, Any, Any, Any]:
        return context, builder, ColumnType(columns[name]), table

    with builder.if_then(cgutils.is_not_null(builder, load_item(*named("claim_mask"), _WORD(0)))):
        offset = builder.sub(builder.ptrtoint(place, _WORD), builder.ptrtoint(table, _WORD))
        chunk = builder.lshr(offset, _WORD(CHUNK_BITS))
        unclaimed = cgutils.is_null(builder, load_item(*named("claimed"), chunk))
        with builder.if_then(unclaimed, likely=False):
            count = load_item(*named("claim_count"), _WORD(0))
            store_item(*named("claims"), count, chunk)
            store_item(*named("claim_count"), _WORD(0), builder.add(count, _WORD(1)))
            store_item(*named("claimed"), chunk, _WORD(1))


def store_item(
    context: Any, builder: Any, kind: Any, column: Any, index: Any, value: Any, claims: bool = True
) -> None:
    """Without `claims`, another store must pass the barrier for the same chunk."""
    stored = context.cast(builder, value, types.int64, kind.item)
    if config.BOUNDSCHECK:
        wrapped = builder.icmp_signed("!=", _widen(builder, kind.item, stored), value)
        raise_if(context, builder, wrapped, OverflowError, "value does not fit its column")
    place = locate(context, builder, kind, column, index)
    if kind.column.tracked and claims:
        _emit_barrier(context, builder, kind.column.table.COLUMNS, column, place)
    tag(builder, kind, builder.store(stored, place))


@lower_builtin(operator.setitem, ColumnType, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _set_item(context: Any, builder: Any, call: Any, values: Any) -> Any:
    store_item(context, builder, call.args[0], *values)
    return context.get_dummy_value()


@lower_builtin(len, ColumnType)  # type: ignore[untyped-decorator]
def _length(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return _rows_in(builder, call.args[0], values[0])
