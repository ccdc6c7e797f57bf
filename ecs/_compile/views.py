"""Views in compiled code: the fields and arrays of a resource or a component, in place.

A view is a world and a place in its `fields`. A component can be removed while a view of it is
held, so each use first looks at the one bit of `members` that says that it is still there.
"""

import functools
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
    typeof_impl,
)

from ecs._compile.callables import bind, compiled_as, is_integer, type_of
from ecs._compile.columns import ColumnType, load_item, store_item
from ecs._compile.components import ConstructorType, emit_checked_word
from ecs._compile.numba_internals import cgutils, errors, imputils, raise_if, templates
from ecs._data.component import ResourceClass
from ecs._data.errors import MissingComponentError
from ecs._data.schema import State

_WORD = ir.IntType(64)
_FIELDS, _MEMBERS = (ColumnType(State.COLUMNS[name]) for name in ("fields", "members"))

READ_ONLY = "observe cannot change the world; for random numbers use world.noise"


class ResourceType(types.Opaque):  # type: ignore[misc]
    """The type of a resource's class."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        super().__init__(f"type[{owner._identity}]")

    @property
    def key(self) -> Any:
        return self.owner


class ViewType(types.Type):  # type: ignore[misc]
    def __init__(self, owner: Any, writable: bool) -> None:
        self.owner, self.writable = owner, writable
        super().__init__(f"{'' if writable else 'read-only '}view of {owner._identity}")

    @property
    def key(self) -> Any:
        return self.owner, self.writable


class ArrayViewType(types.IterableType):  # type: ignore[misc]
    def __init__(self, view: ViewType, field: str) -> None:
        self.view, self.owner, self.field = view, view.owner, field
        super().__init__(f"{field} in {view.name}")

    @property
    def key(self) -> Any:
        return self.view, self.field

    @property
    def member(self) -> Any:
        return self.owner._members[self.field]

    @property
    def iterator_type(self) -> Any:
        if len(self.member.shape) > 1:
            raise errors.TypingError(f"loop over the indices of {self.member.field.label}")
        return _ItemsType(self)


class _ItemsType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, array: ArrayViewType) -> None:
        self.array = array
        super().__init__(f"items of {array.name}", types.int64)

    @property
    def key(self) -> Any:
        return self.array


@register_model(ViewType)
@register_model(ArrayViewType)
class _ViewModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        numbers = [(name, types.int64) for name in ("first", "guard_word", "guard_bit")]
        super().__init__(manager, kind, [("table", types.CPointer(types.int64)), *numbers])


@register_model(_ItemsType)
class _ItemsModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [("array", kind.array), ("next", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, members)


register_model(ResourceType)(models.OpaqueModel)
_resource_type = functools.cache(ResourceType)
typeof_impl.register(ResourceClass)(lambda value, context: _resource_type(value))
imputils.lower_constant(ResourceType)(lambda context, *rest: context.get_dummy_value())


def _define_key(kind: Any) -> tuple[Any, Any]:
    if not isinstance(kind, ResourceType):
        raise errors.TypingError(f"{kind} is not a resource; derive its class from ecs.Resource")
    return types.int64, lambda *emitting: _WORD(kind.owner._key)


@compiled_as(_define_key)
def key_of_resource(resource: Any) -> int:
    if not (isinstance(resource, ResourceClass) and hasattr(resource, "_key")):
        raise TypeError(f"{resource!r} is not a resource; derive its class from ecs.Resource")
    key: int = resource._key
    return key


def define_view(world: Any, owner: Any, entity: Any, place: Any) -> tuple[Any, Any]:
    """`place` is the first word, and the word and the bit of `members` that guard it."""
    if not isinstance(owner, ConstructorType | ResourceType):
        raise errors.TypingError(f"expected a class, not {owner}")

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return cgutils.pack_struct(builder, [values[0], *cgutils.unpack_tuple(builder, values[3])])

    return ViewType(owner.owner, world.facade._writable), emit


def _checked_place(context: Any, builder: Any, kind: ViewType, view: Any, offset: Any) -> Any:
    table, first, word, bit = (builder.extract_value(view, index) for index in range(4))
    if not isinstance(kind.owner, ResourceClass):
        gone = cgutils.is_null(
            builder, builder.and_(load_item(context, builder, _MEMBERS, table, word), bit)
        )
        message = f"the entity has no {kind.owner.__name__}; ask world.has first"
        raise_if(context, builder, gone, MissingComponentError, message)
    return table, builder.add(first, offset)


def _load(context: Any, builder: Any, kind: ViewType, view: Any, offset: Any) -> Any:
    return load_item(
        context, builder, _FIELDS, *_checked_place(context, builder, kind, view, offset)
    )


def _store(context: Any, builder: Any, kind: ViewType, view: Any, offset: Any, word: Any) -> None:
    raise_if(context, builder, cgutils.bool_t(not kind.writable), RuntimeError, READ_ONLY)
    table, place = _checked_place(context, builder, kind, view, offset)
    store_item(context, builder, _FIELDS, table, place, word)


def objection_to_storing(label: str, kind: Any) -> str | None:
    if is_integer(kind) or isinstance(kind, types.Boolean):
        return None
    return f"{label} must be an integer, not {kind} (divide with // rather than /)"


def _require_integer(label: str, kind: Any) -> None:
    if objection := objection_to_storing(label, kind):
        raise errors.TypingError(objection)


# ---- Fields


@infer_getattr
class _ViewAttributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = ViewType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        member = kind.owner._members.get(name)
        return member and (ArrayViewType(kind, name) if member.shape else types.int64)


@lower_getattr_generic(ViewType)  # type: ignore[untyped-decorator]
def _get_field(context: Any, builder: Any, kind: Any, view: Any, name: str) -> Any:
    member = kind.owner._members[name]
    if member.shape:
        return view
    word = _load(context, builder, kind, view, _WORD(member.start))
    return builder.xor(word, _WORD(member.toggled))


@lower_setattr_generic(ViewType)  # type: ignore[untyped-decorator]
def _set_field(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    member = call.args[0].owner._members[name]
    word = emit_checked_word(context, builder, member.field, call.args[1], values[1])
    word = builder.xor(word, _WORD(member.toggled))
    _store(context, builder, call.args[0], values[0], _WORD(member.start), word)


# ---- Arrays


def _index_type(array: Any, index: Any) -> Any:
    indices, sides = (
        index if isinstance(index, types.BaseTuple) else [index],
        len(array.member.shape),
    )
    if len(indices) != sides or not all(map(is_integer, indices)):
        label, wanted = (
            array.member.field.label,
            "an integer" if sides == 1 else f"{sides} integers",
        )
        raise errors.TypingError(f"{label} is indexed by {wanted} in a system, not by {index}")
    return types.UniTuple(types.int64, sides) if isinstance(index, types.BaseTuple) else types.int64


@templates.infer_global(operator.getitem)
class _GetItem(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        if not isinstance(args[0], ArrayViewType):
            return None
        return templates.signature(types.int64, args[0], _index_type(*args))


@templates.infer_global(operator.setitem)
class _SetItem(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        if not isinstance(args[0], ArrayViewType):
            return None
        _require_integer(f"an item of {args[0].member.field.label}", args[2])
        return templates.signature(types.none, args[0], _index_type(*args[:2]), types.int64)


@templates.infer_global(len)
class _Length(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        is_array = isinstance(args[0], ArrayViewType)
        return templates.signature(types.int64, *args) if is_array else None


def _offset_of(context: Any, builder: Any, call: Any, index: Any) -> Any:
    member, offset = call.args[0].member, _WORD(0)
    indices = cgutils.unpack_tuple(builder, index) if call.args[1] != types.int64 else [index]
    for each, side in zip(indices, member.shape, strict=True):
        message = f"an index of {member.field.label} must be from 0 to {side - 1:,}"
        raise_if(
            context, builder, builder.icmp_unsigned(">=", each, _WORD(side)), IndexError, message
        )
        offset = builder.add(builder.mul(offset, _WORD(side)), each)
    return builder.add(offset, _WORD(member.start))


@lower_builtin(operator.getitem, ArrayViewType, types.Any)  # type: ignore[untyped-decorator]
def _get_item(context: Any, builder: Any, call: Any, values: Any) -> Any:
    offset = _offset_of(context, builder, call, values[1])
    return _load(context, builder, call.args[0].view, values[0], offset)


@lower_builtin(operator.setitem, ArrayViewType, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _set_item(context: Any, builder: Any, call: Any, values: Any) -> Any:
    offset = _offset_of(context, builder, call, values[1])
    _store(context, builder, call.args[0].view, values[0], offset, values[2])
    return context.get_dummy_value()


@lower_builtin(len, ArrayViewType)  # type: ignore[untyped-decorator]
def _length(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return _WORD(call.args[0].member.shape[0])


@lower_builtin("getiter", ArrayViewType)  # type: ignore[untyped-decorator]
def _get_iterator(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return cgutils.pack_struct(builder, [values[0], cgutils.alloca_once_value(builder, _WORD(0))])


@lower_builtin("iternext", _ItemsType)  # type: ignore[untyped-decorator]
@imputils.iternext_impl(imputils.RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next_item(context: Any, builder: Any, call: Any, values: Any, result: Any) -> None:
    array, (view, counter) = call.args[0].array, cgutils.unpack_tuple(builder, values[0], 2)
    index = builder.load(counter)
    valid = builder.icmp_signed("<", index, _WORD(array.member.size))
    result.set_valid(valid)
    with builder.if_then(valid):
        offset = builder.add(index, _WORD(array.member.start))
        result.yield_(_load(context, builder, array.view, view, offset))
        builder.store(builder.add(index, _WORD(1)), counter)


@overload(sum)  # type: ignore[untyped-decorator]
def _sum_of(iterable: Any, start: Any = 0) -> Any:
    def add_up(iterable: Any, start: Any = 0) -> Any:
        for item in iterable:
            start += item
        return start

    return add_up if isinstance(iterable, ArrayViewType) else None


@overload(operator.contains)  # type: ignore[untyped-decorator]
def _contains(array: Any, value: Any) -> Any:
    def search(array: Any, value: Any) -> bool:
        found = False
        for item in array:
            found |= item == value
        return found

    return search if isinstance(array, ArrayViewType) else None


def _define_fill(array: Any, value: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        start, word = (
            _WORD(array.member.start),
            context.cast(builder, values[1], value, types.int64),
        )
        with cgutils.for_range(builder, _WORD(array.member.size)) as loop:
            _store(context, builder, array.view, values[0], builder.add(start, loop.index), word)
        return context.get_dummy_value()

    return types.none, emit


@compiled_as(_define_fill)
def fill(array: Any, value: int) -> None:
    array.fill(value)


@infer_getattr
class _ArrayAttributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = ArrayViewType

    def resolve_fill(self, kind: Any) -> Any:
        return bind(type_of(fill), kind)

    def resolve_shape(self, kind: Any) -> Any:
        return types.UniTuple(types.int64, len(kind.member.shape))


@lower_getattr_generic(ArrayViewType)  # type: ignore[untyped-decorator]
def _get_shape(context: Any, builder: Any, kind: Any, view: Any, name: str) -> Any:
    return ir.Constant.literal_array([_WORD(side) for side in kind.member.shape])
