"""Components in compiled code: the same constructors, checks and methods as in Python."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model, typeof_impl

from ecs._component import Component, ComponentClass
from ecs._jit.callables import Function, Lowered, bind, call_type, compiled_as, emit_call, type_of
from ecs._jit.columns import load_item, raise_if, store_item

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


def _define_constructor(component: type[Component], *arguments: Any) -> tuple[Any, Any]:
    _require_integers(component, arguments)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _emit_checked(context, builder, component, call.args, values)

    return ComponentType(component), emit


@functools.cache
def _replacer(component: type[Component]) -> Lowered:
    def replace() -> None:
        """Stands for `Component.replace` of this one class."""

    def define(original: Any, *changes: Any) -> tuple[Any, Any]:
        kinds = [types.int64 if kind == types.none else kind for kind in changes]
        _require_integers(component, kinds)

        def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
            merged = [
                builder.extract_value(values[0], index) if kind == types.none else values[index + 1]
                for index, kind in enumerate(changes)
            ]
            return _emit_checked(context, builder, component, kinds, merged)

        return original, emit

    parameter = inspect.Parameter
    parameters = [parameter("_original", parameter.POSITIONAL_OR_KEYWORD)]
    parameters += [
        parameter(name, parameter.KEYWORD_ONLY, default=None) for name in component._fields
    ]
    return Lowered(replace, "replace", inspect.Signature(parameters), define)


def _require_integers(component: type[Component], kinds: Any) -> None:
    for field, kind in zip(component._declared, kinds, strict=True):
        if kind not in (types.int64, types.boolean):
            raise errors.TypingError(f"{field.label} must be an integer, not {kind}")


def _emit_checked(context: Any, builder: Any, component: Any, kinds: Any, values: Any) -> Any:
    words = []
    for field, kind, value in zip(component._declared, kinds, values, strict=True):
        word = context.cast(builder, value, kind, types.int64)
        outside = builder.or_(
            builder.icmp_signed("<", word, _WORD(field.low)),
            builder.icmp_signed(">", word, _WORD(field.high)),
        )
        raise_if(context, builder, outside, ValueError, field.requirement)
        words.append(word)
    return cgutils.pack_array(builder, words, _WORD)


@infer_getattr
class _ComponentAttributes(AttributeTemplate):  # type: ignore[misc]
    key = ComponentType

    def resolve_replace(self, kind: Any) -> Any:
        return bind(_replacer(kind.owner), kind)


@infer_getattr
class _ConstructorAttributes(AttributeTemplate):  # type: ignore[misc]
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


def constant_of(describe: Callable[[type[Component]], int]) -> Callable[[Any], int]:
    """Return a kernel that gives a number known from a component's class alone."""

    def define(kind: Any) -> tuple[Any, Any]:
        number = describe(_owner(kind))
        return types.int64, lambda *emitting: _WORD(number)

    @compiled_as(define)
    def constant(component: Any) -> int:
        return describe(class_of(component))

    return constant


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
    results = [call_type(callee, kind, *rest).return_type for kind in components]

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        passed = cgutils.true_bit
        for index, (kind, result) in enumerate(zip(components, results, strict=True)):
            arguments = [builder.extract_value(values[1], index), *values[2:]]
            answer = emit_call(context, builder, callee, (kind, *rest), arguments)
            if result == types.boolean:
                passed = builder.and_(passed, answer)
        return passed

    return types.boolean, emit


@compiled_as(_define_each)
def each(function: Any, components: tuple[Any, ...], state: Any, slot: int) -> bool:
    """Call a kernel for every one of the components; return whether none answered False."""
    return False not in [function(component, state, slot) for component in components]


def _places(builder: Any, first: Any, step: Any, count: int) -> list[Any]:
    return [builder.add(first, builder.mul(step, _WORD(index))) for index in range(count)]


def _define_gather(constructor: Any, column: Any, first: Any, step: Any) -> tuple[Any, Any]:
    kind = ComponentType(constructor.owner)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        places = _places(builder, values[2], values[3], len(kind))
        words = [load_item(context, builder, column, values[1], place) for place in places]
        return cgutils.pack_array(builder, words, _WORD)

    return kind, emit


@compiled_as(_define_gather)
def gather(component: type[AnyComponent], column: Any, first: int, step: int) -> AnyComponent:
    """Build a component, unchecked, from evenly spaced items of a column."""
    fields = enumerate(component._declared)
    return tuple.__new__(
        component, [field.convert(column[first + n * step]) for n, field in fields]
    )


def _define_scatter(kind: Any, column: Any, first: Any, step: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        for index, place in enumerate(_places(builder, values[2], values[3], len(kind))):
            word = builder.extract_value(values[0], index)
            store_item(context, builder, column, values[1], place, word)
        return context.get_dummy_value()

    return types.none, emit


@compiled_as(_define_scatter)
def scatter(component: Component, column: Any, first: int, step: int) -> None:
    """Store a component's fields where `gather` finds them."""
    for index, value in enumerate(component):
        column[first + index * step] = value
