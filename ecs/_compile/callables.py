"""A numba type for callables whose machine code we supply, and ways to call one."""

import inspect
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np
from numba import typeof, types
from numba.extending import models, register_model

from ecs._compile.numba_internals import call_type, define_lowering, errors, imputils, templates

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
            define_lowering(self, arguments, emit)
            folded = _Folding(self._parameters.parameters.values())
            signature = templates.signature(result, *arguments)
            self._signatures[arguments] = signature.replace(pysig=folded)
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


class _Folding(inspect.Signature):
    """How numba is to arrange a call's values. It mishandles keyword-only marks, so sees none."""

    def __init__(self, parameters: Iterable[inspect.Parameter]) -> None:
        self._true = inspect.Signature([*map(_with_plain_default, parameters)])
        # Past `*components` there is no valid kind but keyword-only, so the check is left out.
        super().__init__(
            [*map(_unmarked, self._true.parameters.values())], __validate_parameters__=False
        )

    def bind(self, /, *args: Any, **kwargs: Any) -> inspect.BoundArguments:
        return self._true.bind(*args, **kwargs)

    def without_receiver(self) -> "_Folding":
        return _Folding(list(self._true.parameters.values())[1:])


def _with_plain_default(parameter: inspect.Parameter) -> inspect.Parameter:
    is_member = isinstance(parameter.default, IntEnum)
    return parameter.replace(default=int(parameter.default)) if is_member else parameter


def _unmarked(parameter: inspect.Parameter) -> inspect.Parameter:
    is_marked = parameter.kind is parameter.KEYWORD_ONLY
    return parameter.replace(kind=parameter.POSITIONAL_OR_KEYWORD) if is_marked else parameter


class Unrestricted(Lowered):
    """The type of a user's helper, which may take floats and keeps its enums."""

    def _widen(self, name: str, kind: Any) -> Any:
        return types.unliteral(kind)


register_model(Lowered)(models.OpaqueModel)
register_model(Unrestricted)(models.OpaqueModel)


@imputils.lower_constant(Lowered)  # type: ignore[untyped-decorator]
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


def emit_call(context: Any, builder: Any, callee: Any, kinds: Any, values: Any) -> Any:
    return context.get_function(callee, call_type(callee, *kinds))(builder, values)


def bind(callee: Any, receiver: Any) -> Any:
    """Return the type of `callee` as a method of `receiver`."""

    class Method(templates.AbstractTemplate):  # type: ignore[misc]
        key = callee

        def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
            call = callee.get_call_type(self.context, (receiver, *args), kws)
            method = templates.signature(call.return_type, *call.args[1:], recvr=receiver)
            return method.replace(pysig=call.pysig.without_receiver())

    return types.BoundFunction(Method, receiver)


def by_nesting(number: Any, row: Any, pair: Any, pairs: Any) -> Callable[[Any, Any], int]:
    """Return a kernel that picks its body by what its second argument is.

    That may be a number, a list or an array of them, a tuple of them, or rows of them.
    """

    def define(first: Any, kind: Any) -> tuple[Any, Any]:
        is_tuple = isinstance(kind, types.BaseTuple)
        item = kind[0] if is_tuple and len(kind) else getattr(kind, "dtype", None)
        if is_integer(kind):
            body = number
        elif getattr(kind, "ndim", 1) == 2 or isinstance(item, types.BaseTuple):
            body = pairs
        else:
            body = pair if is_tuple else row

        def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
            return emit_call(context, builder, type_of(body), (first, kind), values)

        return call_type(type_of(body), first, kind).return_type, emit

    @compiled_as(define)
    def chosen(first: Any, value: Any) -> Any:
        return (number, pair if isinstance(value, tuple) else row, pairs)[min(np.ndim(value), 2)](
            first, value
        )

    return chosen
