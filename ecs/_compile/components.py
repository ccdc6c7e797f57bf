"""Components in compiled code: the same constructors, checks and methods as in Python."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import (
    infer_getattr,
    lower_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
)

from ecs._compile.callables import (
    Function,
    Lowered,
    bind,
    compiled_as,
    emit_call,
    is_integer,
    type_of,
)
from ecs._compile.columns import load_item, store_item
from ecs._compile.numba_internals import call_type, cgutils, errors, imputils, raise_if, templates
from ecs._data.component import Code, Component, ComponentClass, Field, Member, codes
from ecs._data.records import Contact
from ecs._data.table import CHUNK_BYTES

AnyComponent = TypeVar("AnyComponent", bound=Component)

_WORD = ir.IntType(64)


class ComponentType(types.NamedUniTuple):  # type: ignore[misc]
    """The type of a component's value."""

    def __init__(self, component: type[Component]) -> None:
        super().__init__(types.int64, len(component._fields), component)
        self.owner = component
        self.name = component._identity


class ConstructorType(Lowered):
    """The type of a component's class."""

    def __init__(self, component: type[Component]) -> None:
        define = functools.partial(_define_constructor, component)
        super().__init__(component, f"type[{component._identity}]", component.__signature__, define)


register_model(ComponentType)(models.UniTupleModel)
register_model(ConstructorType)(models.OpaqueModel)
typeof_impl.register(Component)(lambda value, context: ComponentType(type(value)))
# Cached because numba keeps types only weakly, and these hold what was defined for them.
_constructor = functools.cache(ConstructorType)
typeof_impl.register(ComponentClass)(lambda value, context: _constructor(value))


@imputils.lower_constant(ComponentType)  # type: ignore[untyped-decorator]
def _lower_value(context: Any, builder: Any, kind: Any, value: Component) -> Any:
    # Numba would write a field that holds a truth as LLVM's `true`, which is no word.
    return ir.Constant(ir.ArrayType(_WORD, len(value)), [_WORD(int(each)) for each in value])


def _define_constructor(component: type[Component], *arguments: Any) -> tuple[Any, Any]:
    _require_integers(component, arguments)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _emit_checked(context, builder, component, call.args, values, None)

    return ComponentType(component), emit


@functools.cache
def _replacer(component: type[Component]) -> Lowered:
    def replace() -> None:
        """Stands for `Component.replace` of this one class."""

    def define(original: Any, *changes: Any) -> tuple[Any, Any]:
        _require_integers(component, [types.int64 if n == types.none else n for n in changes])

        def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
            return _emit_checked(context, builder, component, changes, values[1:], values[0])

        return original, emit

    parameter = inspect.Parameter
    parameters = [parameter("_original", parameter.POSITIONAL_OR_KEYWORD)]
    parameters += [
        parameter(name, parameter.KEYWORD_ONLY, default=None) for name in component._members
    ]
    return Lowered(replace, "replace", inspect.Signature(parameters), define)


def _require_integers(component: type[Component], kinds: Any) -> None:
    for member, kind in zip(component._members.values(), kinds, strict=True):
        is_row = member.shape and isinstance(kind, types.BaseTuple) and len(kind) == member.size
        if not all(
            is_integer(each) or each == types.boolean for each in (kind if is_row else [kind])
        ):
            wanted = f"a tuple of {member.size} integers" if member.shape else "an integer"
            raise errors.TypingError(f"{member.field.label} must be {wanted}, not {kind}")


def emit_checked_word(context: Any, builder: Any, field: Field, kind: Any, value: Any) -> Any:
    word = context.cast(builder, value, kind, types.int64)
    outside = builder.or_(
        builder.icmp_signed("<", word, _WORD(field.low)),
        builder.icmp_signed(">", word, _WORD(field.high)),
    )
    raise_if(context, builder, outside, ValueError, field.requirement)
    return word


def _emit_checked(
    context: Any, builder: Any, component: Any, kinds: Any, values: Any, original: Any
) -> Any:
    """A field that is given as None keeps the original's value."""
    words = []
    for member, kind, value in zip(component._members.values(), kinds, values, strict=True):
        if kind == types.none:
            items = [(types.int64, word) for word in _words_of(builder, original, member)]
        elif isinstance(kind, types.BaseTuple):
            items = list(zip(kind, cgutils.unpack_tuple(builder, value), strict=True))
        else:
            items = [(kind, value)] * member.size
        words += [emit_checked_word(context, builder, member.field, *item) for item in items]
    return cgutils.pack_array(builder, words, _WORD)


def _words_of(builder: Any, component: Any, member: Member) -> list[Any]:
    return [builder.extract_value(component, member.start + n) for n in range(member.size)]


@infer_getattr
class _ComponentAttributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = ComponentType

    def resolve_replace(self, kind: Any) -> Any:
        return bind(_replacer(kind.owner), kind)

    def generic_resolve(self, kind: Any, name: str) -> Any:
        member = kind.owner._members.get(name)
        return types.UniTuple(types.int64, member.size) if member and member.shape else None


@lower_getattr_generic(ComponentType)  # type: ignore[untyped-decorator]
def _get_field(context: Any, builder: Any, kind: Any, value: Any, name: str) -> Any:
    member = kind.owner._members[name]
    words = _words_of(builder, value, member)
    return cgutils.pack_array(builder, words, _WORD) if member.shape else words[0]


@infer_getattr
class _ContactAttributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = types.NamedTuple

    def generic_resolve(self, kind: Any, name: str) -> Any:
        is_payload = name == "payload" and kind.instance_class is Contact
        return types.UniTuple(types.int64, 2) if is_payload else None


@lower_getattr(types.NamedTuple, "payload")  # type: ignore[untyped-decorator]
def _get_payload(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    items = dict(zip(kind.fields, cgutils.unpack_tuple(builder, value), strict=True))
    if kind.instance_class is Contact:
        return cgutils.pack_array(builder, [items["normal_x"], items["normal_y"]])
    # Numba comes here for any named tuple that has a field of this name.
    field = kind[kind.fields.index("payload")]
    return imputils.impl_ret_borrowed(context, builder, field, items["payload"])


@infer_getattr
class _ConstructorAttributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = ConstructorType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        return type_of(getattr(kind.owner, name, None))


@lower_getattr_generic(ConstructorType)  # type: ignore[untyped-decorator]
def _get_static_method(context: Any, builder: Any, kind: Any, value: Any, name: str) -> Any:
    return context.get_dummy_value()


def class_of(component: object) -> type[Component]:
    """Return the class of a component, or the class itself."""
    found = component if isinstance(component, type) else type(component)
    if found is Component or not issubclass(found, Component):
        raise TypeError(f"{component!r} is not a component; derive its class from ecs.Component")
    return found


def _owner(kind: Any) -> type[Component]:
    if not isinstance(kind, ComponentType | ConstructorType):
        raise errors.TypingError(f"{kind} is not a component; derive its class from ecs.Component")
    return cast(type[Component], kind.owner)


# ---- Numbers that are known when a system is compiled

# A `Code` differs from run to run, and cached machine code must not. So it is the address of a
# symbol, which is filled in when the code is loaded, and costs no more than any other constant.
_CODE_SYMBOL = "centitick.code.{}"
_defined_codes: set[int] = set()


def define_codes() -> None:
    """Let machine code that is loaded from now on name any component that there now is."""
    for key in codes.copy().keys() - _defined_codes:
        binding.add_symbol(_CODE_SYMBOL.format(key), codes[key])
        _defined_codes.add(key)


def _emit_number(builder: Any, number: int) -> Any:
    if not isinstance(number, Code):
        return _WORD(number)
    name = _CODE_SYMBOL.format(number.key)
    symbol = builder.module.globals.get(name) or ir.GlobalVariable(
        builder.module, ir.IntType(8), name
    )
    return builder.ptrtoint(symbol, _WORD)


def _define_numbers(numbers: tuple[int, ...]) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, [_emit_number(builder, each) for each in numbers])

    return types.UniTuple(types.int64, len(numbers)), emit


def giver_of(numbers: tuple[int, ...]) -> Callable[[], tuple[int, ...]]:
    """Return a kernel that gives these numbers, of which some may be codes."""

    def give() -> tuple[int, ...]:
        return numbers

    give.__qualname__ += repr(numbers)
    return compiled_as(lambda: _define_numbers(numbers))(give)


@compiled_as(lambda *arguments: (types.int64, lambda _, __, ___, values: values[1]))
def covered(column: Any, code: int, otherwise: int) -> int:
    """Return a code, if a column has a row for it. Machine code is only run where all have one."""
    return code if code < len(column) else otherwise


def _define_item_for(column: Any, kind: Any, row: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return load_item(context, builder, column, values[0], values[2], str(_owner(kind)._key))

    return types.int64, emit


@compiled_as(_define_item_for)
def item_for(column: Any, component: Any, row: int) -> int:
    """Return the item of a column by codes that is this component's, and label its load so."""
    item: int = column[row]
    return item


def constant_of(describe: Callable[[type[Component]], int]) -> Callable[[Any], int]:
    """Return a kernel that gives a number known from a component's class alone."""

    def define(kind: Any) -> tuple[Any, Any]:
        number = describe(_owner(kind))
        return types.int64, lambda context, builder, *rest: _emit_number(builder, number)

    @compiled_as(define)
    def constant(component: Any) -> int:
        return describe(class_of(component))

    return constant


def constants_of(describe: Callable[..., tuple[int, ...]]) -> Callable[[Any], tuple[int, ...]]:
    """Return a kernel that gives some numbers known from a component class or a tuple of them."""

    def define(kinds: Any) -> tuple[Any, Any]:
        listed = kinds if isinstance(kinds, types.BaseTuple) else [kinds]
        return _define_numbers(describe(*map(_owner, listed)))

    @compiled_as(define)
    def constants(components: Any) -> tuple[int, ...]:
        listed = components if type(components) in (tuple, list) else [components]
        return describe(*map(class_of, listed))

    return constants


def raiser_of(error: type[Exception], template: str) -> Callable[[Any], None]:
    """Return a kernel that raises `error`, with a component's name put into the message."""

    def define(kind: Any) -> tuple[Any, Any]:
        message = template.format(_owner(kind).__name__)

        def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
            raise_if(context, builder, cgutils.true_bit, error, message)
            return context.get_dummy_value()

        return types.none, emit

    @compiled_as(define)
    def fail(component: Any) -> None:
        raise error(template.format(class_of(component).__name__))

    return fail


def by_component(default: Function, special: Mapping[type, Any], *, values: bool) -> Function:
    """Return a kernel that picks its body by its first argument: a component, or a class of one."""
    wanted = "a component, such as {0}(...)" if values else "a component class, such as {0}"

    def choose(component: type[Component], is_value: bool, error: type[Exception]) -> Any:
        if is_value != values:
            raise error(f"expected {wanted.format(component.__name__)}")
        return special.get(component, default)

    def define(*kinds: Any) -> tuple[Any, Any]:
        is_value = isinstance(kinds[0], ComponentType)
        callee = type_of(choose(_owner(kinds[0]), is_value, errors.TypingError))

        def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
            return emit_call(context, builder, callee, kinds, arguments)

        return call_type(callee, *kinds).return_type, emit

    @compiled_as(define)
    def chosen(component: Any, state: Any, slot: int) -> Any:
        body = choose(class_of(component), isinstance(component, Component), TypeError)
        return body(component, state, slot)

    return cast(Function, chosen)


def _define_each(callee: Any, components: Any, *rest: Any) -> tuple[Any, Any]:
    for kind in components:
        call_type(callee, kind, *rest)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        for index, kind in enumerate(components):
            arguments = [builder.extract_value(values[1], index), *values[2:]]
            emit_call(context, builder, callee, (kind, *rest), arguments)
        return context.get_dummy_value()

    return types.none, emit


@compiled_as(_define_each)
def each(function: Any, components: tuple[Any, ...], state: Any, slot: Any) -> None:
    """Call a kernel for every one of the components."""
    for component in components:
        function(component, state, slot)


def _define_unchecked(constructor: Any, fields: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        given = zip(cgutils.unpack_tuple(builder, values[1]), fields, strict=True)
        words = [context.cast(builder, value, kind, types.int64) for value, kind in given]
        return cgutils.pack_array(builder, words, _WORD)

    return ComponentType(constructor.owner), emit


@compiled_as(_define_unchecked)
def unchecked(component: type[AnyComponent], *fields: Any) -> AnyComponent:
    """Build a component from numbers, or arrays, that were checked when they were stored."""
    if fields and isinstance(fields[0], np.ndarray):
        # Widened, so that the caller's arithmetic does not wrap.
        return tuple.__new__(component, [field.astype(np.int64) for field in fields])
    declared = zip(component._declared, fields, strict=True)
    return tuple.__new__(component, [field.convert(value) for field, value in declared])


def _places(builder: Any, first: Any, count: int) -> list[Any]:
    return [builder.add(first, _WORD(index)) for index in range(count)]


def _define_gather(constructor: Any, column: Any, first: Any) -> tuple[Any, Any]:
    kind = ComponentType(constructor.owner)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        places = _places(builder, values[2], len(kind))
        words = [load_item(context, builder, column, values[1], place) for place in places]
        return cgutils.pack_array(builder, words, _WORD)

    return kind, emit


@compiled_as(_define_gather)
def gather(component: type[AnyComponent], column: Any, first: Any) -> AnyComponent:
    """Build a component, unchecked, from neighbouring items of a column."""
    return unchecked(component, *(column[first + n] for n in range(len(component._fields))))


def _define_scatter(kind: Any, column: Any, first: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        per_chunk = CHUNK_BYTES // 8
        for index, place in enumerate(_places(builder, values[2], len(kind))):
            word = builder.extract_value(values[0], index)
            # Each chunk has one of those that claim. A tracked column's first row starts a chunk,
            # so rows of some lengths never reach into one more.
            may_reach = per_chunk % len(kind) != 0 and len(kind) % per_chunk != 0
            claims = index % per_chunk == 0 or (index == len(kind) - 1 and may_reach)
            store_item(context, builder, column, values[1], place, word, claims)
        return context.get_dummy_value()

    return types.none, emit


@compiled_as(_define_scatter)
def scatter(component: Component, column: Any, first: Any) -> None:
    """Store a component's fields where `gather` finds them."""
    for index, value in enumerate(component):
        column[first + index] = value
