"""A numba type for callables whose machine code we supply, and ways to call one."""

import inspect
from collections.abc import Callable
from enum import IntEnum
from typing import Any, TypeVar

from numba.core import errors, types
from numba.core.imputils import lower_constant
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, signature
from numba.core.typing.typeof import typeof
from numba.extending import models, register_model

Function = TypeVar("Function", bound=Callable[..., Any])

# Takes the argument types; returns the result type and a function that emits the LLVM IR.
Definition = Callable[..., tuple[Any, Callable[..., Any]]]


def is_integer(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.IntEnumMember)


class Lowered(types.Callable, types.Opaque):  # type: ignore[misc]
    """The type of a callable that is defined once for each list of argument types."""

    def __init__(self, owner: Any, name: str, parameters: inspect.Signature, define: Definition):
        self.owner = owner
        self._parameters = parameters
        self._define = define
        self._signatures: dict[tuple[Any, ...], Any] = {}
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.owner

    def get_call_type(self, context: Any, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        arguments = self._arrange(args, dict(kws))
        if arguments not in self._signatures:
            result, emit = self._define(*arguments)
            cpu_target.target_context.insert_func_defn([(emit, self, arguments)])
            folded = inspect.Signature([*map(_for_lowering, self._parameters.parameters.values())])
            self._signatures[arguments] = signature(result, *arguments).replace(pysig=folded)
        return self._signatures[arguments]

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), True

    def get_impl_key(self, sig: Any) -> Any:
        return self

    def _arrange(self, args: tuple[Any, ...], kws: dict[str, Any]) -> tuple[Any, ...]:
        """Return one type for each parameter, with defaults filled in."""
        try:
            bound = self._parameters.bind(*args, **kws)
        except TypeError as error:
            raise errors.TypingError(f"{self.owner.__name__}(): {error}") from None
        arranged = []
        for name, parameter in self._parameters.parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                rest = [self._widen(name, kind) for kind in bound.arguments.get(name, ())]
                arranged.append(types.Tuple(rest))
            elif name in bound.arguments:
                arranged.append(self._widen(name, bound.arguments[name]))
            else:
                arranged.append(self._widen(name, typeof(parameter.default)))
        return tuple(arranged)

    def _widen(self, name: str, kind: Any) -> Any:
        # One integer type means one compilation of each kernel, whatever literals it is given.
        if is_integer(kind):
            return types.int64
        if isinstance(kind, types.Float):
            raise errors.TypingError(
                f"{self.owner.__name__}(): {name} is a float, but must be an integer "
                "(divide with // rather than /)"
            )
        return types.unliteral(kind)


def _for_lowering(parameter: inspect.Parameter) -> inspect.Parameter:
    # Numba mishandles keyword-only marks, and `_arrange` has enforced them.
    if parameter.kind is parameter.KEYWORD_ONLY:
        parameter = parameter.replace(kind=parameter.POSITIONAL_OR_KEYWORD)
    if isinstance(parameter.default, IntEnum):
        parameter = parameter.replace(default=int(parameter.default))
    return parameter


class Unrestricted(Lowered):
    """The type of a user's helper, which may take floats and keeps its enums."""

    def _widen(self, name: str, kind: Any) -> Any:
        return types.unliteral(kind)


register_model(Lowered)(models.OpaqueModel)
register_model(Unrestricted)(models.OpaqueModel)


@lower_constant(Lowered)  # type: ignore[untyped-decorator]
def _lower_callable(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    return context.get_dummy_value()


def compiled_as(
    define: Definition, kind: type[Lowered] = Lowered
) -> Callable[[Function], Function]:
    """Give a Python function the compiled meaning that `define` describes."""

    def attach(function: Any) -> Any:
        name = f"{function.__module__}.{function.__qualname__}"
        function._numba_type_ = kind(function, name, inspect.signature(function), define)
        return function

    return attach


def type_of(function: Any) -> Any:
    """Return the `Lowered` type of a function, or None if it has no compiled meaning."""
    return getattr(function, "_numba_type_", None)


def call_type(callee: Any, *arguments: Any) -> Any:
    return callee.get_call_type(cpu_target.typing_context, arguments, {})


def emit_call(context: Any, builder: Any, callee: Any, kinds: Any, values: Any) -> Any:
    return context.get_function(callee, call_type(callee, *kinds))(builder, values)


def call_code(context: Any, builder: Any, code: Any, kinds: Any, values: Any) -> Any:
    """Call machine code that was compiled apart and returns nothing."""
    # Numba's own convention, unlike C's, lets exceptions through.
    status, _ = context.call_conv.call_function(builder, code, types.none, kinds, values)
    with builder.if_then(status.is_error, likely=False):
        context.call_conv.return_status_propagate(builder, status)
    return context.get_dummy_value()


def bind(callee: Any, receiver: Any) -> Any:
    """Return the type of `callee` as a method of `receiver`."""

    class Method(AbstractTemplate):  # type: ignore[misc]
        key = callee

        def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
            return callee.get_call_type(self.context, (receiver, *args), kws).as_method()

    return types.BoundFunction(Method, receiver)
