"""Declaring systems: plain functions, and when they run."""

import inspect
import operator
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from ecs._component import Component
from ecs._jit.components import class_of
from ecs._jit.user_code import CompiledSystem, compile_system
from ecs._limits import MAX_DURATION
from ecs._records import Contact, EventKind
from ecs._system_world import SystemWorld
from ecs.systems.dispatch import ON_ACT, ON_TICK

_EventSystem = Callable[[SystemWorld, int, Contact], None]

# The parameters after the world, each with a value of its type.
_PARAMETERS: dict[int, dict[str, Any]] = {
    ON_TICK: {},
    ON_ACT: {"entity": 0},
    **{kind: {"entity": 0, "contact": Contact(0, 0, 0, 0, 0, False)} for kind in EventKind},
}


@dataclass(frozen=True, repr=False)
class System:
    """A function and its trigger. The decorators `every`, `on_act`, `on_hit`... make one."""

    function: FunctionType
    _trigger: int
    _required: tuple[type[Component], ...]
    _interval: int

    def __repr__(self) -> str:
        return f"<system {self.function.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # As a decorator, it has taken its function's name.
        module, name = self.function.__module__, self.function.__qualname__
        if getattr(sys.modules.get(module), name, None) is self:
            return pkgutil.resolve_name, (f"{module}:{name}",)
        return System, (self.function, self._trigger, self._required, self._interval)

    def _compile(self) -> CompiledSystem:
        examples = tuple(_PARAMETERS[self._trigger].values())
        return compile_system(self.function, SystemWorld, examples)


def _declare(trigger: int, required: tuple[Any, ...], interval: int = 1) -> Callable[[Any], System]:
    if any(isinstance(component, FunctionType) for component in required):
        raise TypeError("the decorator needs parentheses, as in @ecs.on_act() or @ecs.on_hit(Ball)")
    components = tuple(map(class_of, required))
    names = ["world", *_PARAMETERS[trigger]]

    def decorate(function: Any) -> System:
        if not isinstance(function, FunctionType):
            raise TypeError(f"a system is a plain function, not {function!r}")
        taken = len(inspect.signature(function).parameters)
        if not taken == function.__code__.co_argcount == len(names):
            raise TypeError(f"system {function.__name__} must take ({', '.join(names)})")
        return System(function, trigger, components, interval)

    return decorate


def every(ticks: int) -> Callable[[Callable[[SystemWorld], None]], System]:
    """Run `system(world)` in each tick whose number is a multiple of `ticks`."""
    if callable(ticks):
        raise TypeError("the decorator needs a number of ticks, as in @ecs.every(1)")
    if not 1 <= operator.index(ticks) <= MAX_DURATION:
        raise ValueError(f"ticks must be from 1 to {MAX_DURATION:,}, not {ticks:,}")
    return _declare(ON_TICK, (), ticks)


def on_act(*components: type[Component]) -> Callable[[Callable[[SystemWorld, int], None]], System]:
    """Run `system(world, entity)` for each entity with these components that was due this tick."""
    return _declare(ON_ACT, components)


def on_hit(*components: type[Component]) -> Callable[[_EventSystem], System]:
    """Run `system(world, entity, contact)` when such an entity hits or is hit."""
    return _declare(EventKind.HIT, components)


def on_enter(*components: type[Component]) -> Callable[[_EventSystem], System]:
    """Run `system(world, entity, contact)` when such a body or sensor comes into contact."""
    return _declare(EventKind.ENTER, components)


def on_exit(*components: type[Component]) -> Callable[[_EventSystem], System]:
    """Run `system(world, entity, contact)` when such a body's or sensor's contact ends."""
    return _declare(EventKind.EXIT, components)


def on_crush(*components: type[Component]) -> Callable[[_EventSystem], System]:
    """Run `system(world, entity, contact)` when such an entity crushes or is crushed."""
    return _declare(EventKind.CRUSH, components)


def on_escape(*components: type[Component]) -> Callable[[_EventSystem], System]:
    """Run `system(world, entity, contact)` when such an entity passes the coordinate limit."""
    return _declare(EventKind.ESCAPE, components)


def on_signal(*components: type[Component]) -> Callable[[_EventSystem], System]:
    """Run `system(world, entity, contact)` when an earlier system has signalled such an entity."""
    return _declare(EventKind.SIGNAL, components)
