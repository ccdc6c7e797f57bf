"""Kernels: plain functions of the core that compiled code can call too."""

import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from ecs._compile.callables import Function, compiled_as, type_of
from ecs._compile.fingerprints import Fingerprint
from ecs._compile.loops import with_short_ranges
from ecs._compile.sources import family_of, module_digest, module_of
from ecs._compile.units import Options, Unit, call_of, unit_of


def core_fingerprint(function: Any, arguments: tuple[Any, ...]) -> tuple[str, Fingerprint]:
    """Return the family and the fingerprint of a function of the core."""
    module, name = module_of(function), function.__qualname__
    fingerprint = Fingerprint(module, name, module_digest(module), arguments)
    return family_of(module, name, repr(arguments)), fingerprint


def core_unit(function: Any, arguments: tuple[Any, ...], options: Options) -> tuple[Unit, Any]:
    copy = functools.partial(with_short_ranges, function)
    return unit_of(*core_fingerprint(function, arguments), copy, arguments, options)


def _kernel(function: Any, inlining: str) -> Any:
    def define(*arguments: Any) -> tuple[Any, Any]:
        return call_of(*core_unit(function, arguments, Options(inlining=inlining)), arguments)

    return compiled_as(define)(function)


def kernel(function: Function) -> Function:
    """Let compiled code call this function. Python still runs it as it is."""
    return cast(Function, _kernel(function, ""))


def inline_kernel(function: Function) -> Function:
    """Like `kernel`, but always inlined: for what the hottest loops call."""
    return cast(Function, _kernel(function, "alwaysinline"))


def outlined_kernel(function: Function) -> Function:
    """Like `kernel`, but never inlined: for what would crowd a hot loop's registers."""
    return cast(Function, _kernel(function, "noinline"))


def for_arrays(form: Callable[..., Any]) -> Callable[[Function], Function]:
    """Give a kernel a second body, for when Python passes an array as the last argument."""

    def attach(function: Any) -> Any:
        @functools.wraps(function)
        def choose(*arguments: Any) -> Any:
            return (form if isinstance(arguments[-1], np.ndarray) else function)(*arguments)

        vars(choose)["_numba_type_"] = type_of(function)
        return choose

    return cast(Callable[[Function], Function], attach)
