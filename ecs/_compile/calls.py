"""The boundary between the tick and a user's system: the world it is given, and the call."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import lower_getattr_generic, register_model

from ecs._compile.callables import bind, compiled_as, emit_call, type_of
from ecs._compile.columns import TableModel, TableType, labelled, store_scalar
from ecs._compile.numba_internals import call_code, call_type, code_type, templates
from ecs._data.schema import State

# The label of the instruction that makes a system's address into something to call.
CALLEE = "callee"

# Without the JIT an "address" is a key of this table.
INTERPRETED_SYSTEMS: dict[int, Callable[..., None]] = {}


class FacadeType(types.Type):  # type: ignore[misc]
    """The type of an object that holds only a `_state`, and whose methods are kernels."""

    def __init__(self, facade: type) -> None:
        self.facade, self.module = facade, facade.__init__.__globals__["__name__"]  # type: ignore[misc]
        super().__init__(facade.__name__)

    @property
    def key(self) -> Any:
        return self.facade


register_model(FacadeType)(TableModel)


@templates.infer_getattr
class _FacadeAttributes(templates.AttributeTemplate):  # type: ignore[misc]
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


def _define_call(address: Any, state: Any, rest: Any) -> tuple[Any, Any]:
    kinds = [state, *rest]

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        def note_failure(status: Any) -> None:
            word = builder.sext(status, context.get_value_type(types.int64))
            store_scalar(context, builder, values[1], State.COLUMNS["failure"], word)
            store_scalar(context, builder, values[1], State.COLUMNS["failed_code"], values[0])

        signature = types.none(*kinds)
        arguments = [values[1], *(builder.extract_value(values[2], n) for n in range(len(rest)))]
        code = builder.inttoptr(values[0], code_type(context, signature).as_pointer())
        labelled(builder, code, CALLEE)
        return call_code(context, builder, code, signature, arguments, note_failure)

    return types.none, emit


@compiled_as(_define_call)
def call_system(address: int, state: State, *rest: Any) -> None:
    INTERPRETED_SYSTEMS[address](state, *rest)
