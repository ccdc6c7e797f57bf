"""The boundary between the tick and a user's system: the world it is given, and the call."""

from collections.abc import Callable
from typing import Any

from numba.core import types
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import register_model

from ecs._jit.cache import INTERPRETED, pointer_to
from ecs._jit.callables import bind, call_code, call_type, compiled_as, emit_call, type_of
from ecs._jit.columns import TableModel, TableType
from ecs._state import State

# Without the JIT an "address" is a key of this table.
INTERPRETED_SYSTEMS: dict[int, Callable[..., None]] = {}


class FacadeType(types.Type):  # type: ignore[misc]
    """The type of an object that holds only a `_state`, and whose methods are kernels."""

    def __init__(self, facade: type) -> None:
        self.facade = facade
        super().__init__(facade.__name__)

    @property
    def key(self) -> Any:
        return self.facade


register_model(FacadeType)(TableModel)


@infer_getattr
class _FacadeAttributes(AttributeTemplate):  # type: ignore[misc]
    key = FacadeType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        if name == "_state":
            return TableType(State)
        member = getattr(kind.facade, name, None)
        if isinstance(member, property):
            return call_type(type_of(member.fget), kind).return_type
        return type_of(member) and bind(type_of(member), kind)


@lower_getattr_generic(FacadeType)  # type: ignore[untyped-decorator]
def _get_attribute(context: Any, builder: Any, kind: Any, value: Any, name: str) -> Any:
    if name == "_state":
        return value
    return emit_call(context, builder, type_of(getattr(kind.facade, name).fget), [kind], [value])


def address_of(entry: Any) -> int:
    """Let `call_system` call an entry point, rather than have it compiled into its caller again."""
    if INTERPRETED:
        INTERPRETED_SYSTEMS[id(entry)] = entry
        return id(entry)
    return pointer_to(entry.compiled(State))


def _define_call(address: Any, state: Any, rest: Any) -> tuple[Any, Any]:
    kinds = [state, *rest]

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        pointer = context.call_conv.get_function_type(types.none, kinds).as_pointer()
        arguments = [values[1], *(builder.extract_value(values[2], n) for n in range(len(rest)))]
        return call_code(context, builder, builder.inttoptr(values[0], pointer), kinds, arguments)

    return types.none, emit


@compiled_as(_define_call)
def call_system(address: int, state: State, *rest: Any) -> None:
    INTERPRETED_SYSTEMS[address](state, *rest)
