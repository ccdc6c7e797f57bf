"""Declaring systems: plain functions, and when they run."""

import inspect
import operator
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from ecs._compile import INTERPRETED
from ecs._compile.components import class_of
from ecs._compile.fingerprints import Fingerprint
from ecs._compile.user_code import (
    CompiledSystem,
    Loop,
    compile_system,
    has_breakpoint,
    leave_uncompiled,
)
from ecs._core.system_world import SystemWorld
from ecs._data.component import Component
from ecs._data.limits import MAX_DURATION
from ecs._data.records import Contact, EventKind
from ecs._tick.dispatch import (
    ON_ACT,
    ON_TICK,
    ON_TIMER,
    loop_over_acts,
    loop_over_events,
    loop_over_timers,
    portable,
    run_uncompiled,
)
from ecs._tick.storage import codes_and_flags

_EventSystem = Callable[[SystemWorld, int, Contact], None]

# The parameters after the world, unless the trigger is an event.
_PARAMETERS = {ON_TICK: (), ON_ACT: ("entity",), ON_TIMER: ("entity",)}


@dataclass(frozen=True, repr=False)
class System:
    """A function and its trigger. The decorators `every`, `on_act`, `on_hit`... make one."""

    function: FunctionType
    _trigger: int
    _required: tuple[type[Component], ...]
    _interval: int
    _uncompiled: bool = False

    def __repr__(self) -> str:
        return f"<system {self.function.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # As a decorator, it has taken its function's name.
        module, name = self.function.__module__, self.function.__qualname__
        if getattr(sys.modules.get(module), name, None) is self:
            return pkgutil.resolve_name, (f"{module}:{name}",)
        return System, (
            self.function,
            self._trigger,
            self._required,
            self._interval,
            self._uncompiled,
        )

    def _loop(self) -> Loop | None:
        if self._trigger == ON_TICK:
            return None
        selection = portable(codes_and_flags(*self._required))
        if self._trigger == ON_ACT:
            return Loop(loop_over_acts, (selection,))
        if self._trigger == ON_TIMER:
            return Loop(loop_over_timers, (selection,))
        return Loop(loop_over_events, (selection, int(self._trigger)))

    def _declarations(self) -> tuple[Any, ...]:
        """Return the classes of the components and resources that it names, compiling nothing."""
        return *self._required, *Fingerprint(self.function).declarations

    def _compile(self) -> CompiledSystem:
        if not INTERPRETED and (self._uncompiled or has_breakpoint(self.function)):
            return leave_uncompiled(self.function, self._loop(), run_uncompiled)
        return compile_system(self.function, SystemWorld, loop=self._loop())


def uncompiled(system: System) -> System:
    """Return the same system, to be run as plain Python while all else stays compiled.

    It is for debugging. A system that calls `breakpoint()` is run so without being asked.
    """
    if not isinstance(system, System):
        raise TypeError("uncompiled takes a system; put it above ecs.every, ecs.on_hit...")
    return replace(system, _uncompiled=True)


def _declare(trigger: int, required: tuple[Any, ...], interval: int = 1) -> Callable[[Any], System]:
    if any(isinstance(component, FunctionType) for component in required):
        raise TypeError("the decorator needs parentheses, as in @ecs.on_act() or @ecs.on_hit(Ball)")
    components = tuple(map(class_of, required))
    names = ["world", *_PARAMETERS.get(trigger, ("entity", "contact"))]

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


def on_timer(
    *components: type[Component],
) -> Callable[[Callable[[SystemWorld, int], None]], System]:
    """Run `system(world, entity)` when the `Timer` of an entity with these components runs out."""
    return _declare(ON_TIMER, components)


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
