"""A task as a batch runs it: its functions compiled, its actions checked, its arrays laid out."""

import math
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs._batch.orders import FIRST_PART, OUTPUT_BYTES, Orders
from ecs._compile.components import class_of
from ecs._compile.memory import (
    FLOAT_BYTES,
    fill_bytes,
    load_word,
    store_double,
    store_word,
    viewer_of,
)
from ecs._compile.user_code import CompiledSystem, Loop, compile_system
from ecs._core.game import Game
from ecs._core.spaces import (
    Continuous,
    Observation,
    Observations,
    Pixels,
    choices_of,
    shape_of_action,
)
from ecs._core.system_world import ObservedWorld, SystemWorld
from ecs._core.task import Task
from ecs._data.component import Member, plain_fields
from ecs._data.limits import MAX_ENTITIES, within
from ecs._data.records import Outcome
from ecs._tick.storage import FLAGS, code_of, codes_and_flags

INFO_KEYS = "outcome", "seed", "level", "playing", "action_mask"
_RESERVED = *INFO_KEYS, "final_obs", "final_info", "episode", "terminal_observation"


# ---- What the kernels call: each takes the world, the agent and an address


def _acting(function: Any, shape: tuple[int, ...]) -> Any:
    action_at = viewer_of("int64", shape) if shape else load_word

    def act(world: SystemWorld, agent: int, address: int) -> None:
        function(world, agent, action_at(address))

    return act


def _observing(function: Any, dtype: str, shape: tuple[int, ...], blank: int) -> Any:
    array_at, size = viewer_of(dtype, shape), np.dtype(dtype).itemsize * math.prod(shape)

    def observe(world: SystemWorld, agent: int, address: int) -> None:
        # An item that is skipped once its entity is gone must not keep an earlier value.
        fill_bytes(address, blank, size)
        function(world, agent, array_at(address))

    return observe


def _scoring(function: Any) -> Any:
    def score(world: SystemWorld, agent: int, address: int) -> None:
        store_double(address, function(world, agent))

    return score


def _judging(function: Any) -> Any:
    def outcome(world: SystemWorld, agent: int, address: int) -> None:
        store_word(address, function(world, agent))
        if not Outcome.RUNNING <= load_word(address) <= Outcome.LOST:
            raise ValueError("a task's outcome must return an ecs.Outcome")

    return outcome


def _asking(function: Any) -> Any:
    def playing(world: SystemWorld, agent: int, address: int) -> None:
        store_word(address, function(world, agent))
        store_word(address, load_word(address) != 0)

    return playing


def _compiled(function: Any, facade: type, loop: Loop | None = None) -> CompiledSystem:
    if not isinstance(function, FunctionType):
        raise TypeError(f"a batch compiles only plain functions, not {function!r}")
    return compile_system(function, facade, (0, 0) if loop else (), loop)


class Part(NamedTuple):
    """One array of an observation, or the action mask."""

    declared: Observation | Pixels
    blank: int = 0  # Each byte, before the user's function writes any.

    @property
    def bytes(self) -> int:
        return np.dtype(self.declared.dtype).itemsize * math.prod(self.declared.shape)

    @property
    def kept_bytes(self) -> int:
        return 0 if isinstance(self.declared, Pixels) else self.bytes

    def compiled(self) -> CompiledSystem | None:
        if isinstance(self.declared, Pixels) or self.declared.observe is _observe_nothing:
            return None
        constants = np.dtype(self.declared.dtype).name, self.declared.shape, self.blank
        return _compiled(self.declared.observe, ObservedWorld, Loop(_observing, constants))


def _observe_nothing(world: SystemWorld, agent: int, out: NDArray[Any]) -> None:
    pass


def _named_parts(observation: Any) -> dict[Any, Part]:
    """Return the parts by their names. One that is not in a dictionary is named None."""
    named = observation if isinstance(observation, Mapping) else {None: observation}
    parts = {name: Part(each) for name, each in named.items()}
    if not parts or not all(isinstance(each, Observation | Pixels) for each in named.values()):
        raise TypeError(
            "observation must be 'pixels', an ecs.Observation, an ecs.Pixels or a dictionary of "
            f"those two, not {observation!r:.60}"
        )
    return parts


def _check_watchable(task: Task) -> None:
    for component in task.observe_all:
        if class_of(component) in FLAGS:
            raise TypeError(
                f"observe_all takes your own components; read {component.__name__} in observe"
            )
        if not component._fields:
            raise TypeError(f"observe_all reads fields, and {component.__name__} has none")


class Interface:
    """All that is the same for a game's every level and world. Making one compiles it."""

    def __init__(self, rules: Game, observation: Observations | str | None = None) -> None:
        task = self.task = rules.task
        if task is None and observation is not None:
            raise TypeError("the game has no task, so nobody observes; give it an ecs.Task")
        chosen = task and (task.pixels if observation == "pixels" else observation)
        chosen = task and task.observation if chosen is None else chosen
        self.is_row = chosen is None
        """The observation is the task's `size` items, and the fields that it watches."""
        if chosen is None:
            size = within("size", task.size if task else 0, 0, MAX_ENTITIES)
            chosen = Observation((task and task.observe) or _observe_nothing, (size,))
        self.outputs = _named_parts(chosen)
        self.watched = tuple(task.observe_all) if task and self.is_row else ()
        self.parts = list(self.outputs.values())
        self.counters: dict[str, Member] = {}
        self.choices: list[int] = []
        self.action_shape: tuple[int, ...] = ()
        self._functions = {"start": _compiled(rules.start, SystemWorld)} if rules.start else {}
        if task:
            self._take_on(task)
        self._observers = [part.compiled() for part in self.parts]
        self.codes = [*self._functions.values(), *filter(None, self._observers)]
        words = [-(-part.kept_bytes // 8) for part in self.parts]
        *self.first_words, self.seat_words = np.cumsum([FIRST_PART, *words]).tolist()

    def _take_on(self, task: Task) -> None:
        _check_watchable(task)
        self.choices, self.action_shape = choices_of(task.actions), shape_of_action(task.actions)
        if isinstance(task.actions, Continuous):
            self._action_bounds = task.actions.bounds
        if task.action_mask:
            if not self.choices:
                raise TypeError("an action_mask is for discrete actions, not continuous ones")
            mask = Observation(task.action_mask, (sum(self.choices),), np.int8)
            self.parts.append(Part(mask, blank=1))
        self.counters = plain_fields("counters", task.counters) if task.counters else {}
        for name in self.counters.keys() & _RESERVED:
            raise ValueError(f"info has {name!r} already; give that counter another name")
        self._functions["act"] = _compiled(
            task.act, SystemWorld, Loop(_acting, (self.action_shape,))
        )
        asked: dict[str, Callable[..., Any]]
        asked = {"score": _scoring, "outcome": _judging, "playing": _asking}
        for name, around in asked.items():
            if function := getattr(task, name):
                self._functions[name] = _compiled(function, ObservedWorld, Loop(around, (), True))

    def declarations(self) -> list[Any]:
        """Return the classes that the task's own code names, in a fixed order."""
        counters = [self.task.counters] if self.task and self.task.counters else []
        return [
            *self.watched,
            *(each for code in self.codes for each in code.declarations),
            *counters,
        ]

    def describe(self, orders: Orders, watched_items: int) -> None:
        """Tell the kernels of the task."""
        for name, code in self._functions.items():
            setattr(orders, name, code.address)
        rows = [
            (code.address if code else 0, first, part.kept_bytes, part.bytes, part.blank)
            for part, code, first in zip(self.parts, self._observers, self.first_words, strict=True)
        ]
        parts = np.array(rows, np.int64)
        parts[0, OUTPUT_BYTES] += watched_items * FLOAT_BYTES
        orders.share({"parts": parts, "choices": np.array(self.choices, np.int64)})
        orders.draws = any(isinstance(part.declared, Pixels) for part in self.parts)
        if task := self.task:
            orders.player_flags = codes_and_flags(class_of(task.player))[0]
            orders.player_code, orders.respawns = code_of(task.player), bool(task.respawns)
            orders.array("final_rewards").view(np.float64)[1:] = task.won_reward, task.lost_reward

    def integers_for(self, actions: ArrayLike, rows: tuple[int, ...]) -> NDArray[Any]:
        """Check the shape and the type of a step's actions, and round them if they are real."""
        shape, kinds = rows + self.action_shape, "iu" if self.choices else "iuf"
        try:
            array = np.asarray(actions)
        except ValueError:
            array = np.asarray(actions, object)
        if array.shape != shape or array.dtype.kind not in kinds:
            items = "integers" if self.choices else "numbers"
            wanted = (
                f"a row of {shape[0]} {items}" if len(shape) == 1 else f"{items} of shape {shape}"
            )
            raise ValueError(f"actions must be {wanted}, not {array.dtype} of shape {array.shape}")
        if self.choices:
            return array
        assert self.task and isinstance(self.task.actions, Continuous)  # noqa: PT018
        with np.errstate(over="ignore"):
            reals, (low, high) = array.astype(np.float32), self._action_bounds
        if not (fitting := (low <= reals) & (reals <= high)).all():
            raise _out_of_range(array, fitting, low, high)
        return np.rint(np.multiply(reals, self.task.actions.scale, dtype=np.float64))

    def refusal_of(self, actions: NDArray[Any]) -> ValueError:
        """Return the error for discrete actions of which one is out of range."""
        last = np.array(self.choices).reshape(self.action_shape) - 1
        return _out_of_range(actions, (actions >= 0) & (actions <= last), 0, last)


def _out_of_range(actions: NDArray[Any], fitting: Any, low: Any, high: Any) -> ValueError:
    place = tuple(np.argwhere(~fitting)[0].tolist())
    least, most = (np.broadcast_to(each, actions.shape)[place] for each in (low, high))
    return ValueError(
        f"an action must be from {least} to {most}, but actions{list(place)} is {actions[place]}"
    )
