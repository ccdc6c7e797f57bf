"""A call that writes to a world, as JSON and back."""

import base64
import json
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ecs._component import Component
from ecs._stored.columns import _class_of
from ecs._world import World
from ecs.systems.builtins import FLAGS

WRITES = (
    "add_score",
    "despawn",
    "finish",
    "randint",
    "remove",
    "set",
    "set_many",
    "spawn",
    "spawn_many",
)

MAX_VALUES = 100_000

_BUILT_IN = {component._identity: component for component in FLAGS}


def perform(world: World, name: str, arguments: Sequence[Any]) -> Any:
    if name == "spawn_many":
        return world.spawn_many(*arguments[1:], count=arguments[0])
    return getattr(world, name)(*arguments)


def parse_json(text: bytes) -> Any:
    # A value takes far more memory than its text, so the size of a block is no bound.
    if sum(map(text.count, b",[{")) > MAX_VALUES:
        raise ValueError(f"it has over {MAX_VALUES:,} values")
    return json.loads(text)


def encode_arguments(arguments: Sequence[Any]) -> bytes:
    return json.dumps(list(map(_encoded, arguments)), separators=(",", ":")).encode()


def _encoded(value: Any) -> Any:
    if isinstance(value, Component):
        return {value._identity: list(map(_encoded, value))}
    if isinstance(value, type) and issubclass(value, Component):
        return {value._identity: None}
    if isinstance(value, np.ndarray) and value.ndim:
        return base64.b64encode(value.astype("<i8").tobytes()).decode()
    return None if value is None else operator.index(value)


def decode_arguments(text: bytes, world: World) -> list[Any]:
    arguments = parse_json(text)
    if not isinstance(arguments, list):
        raise ValueError("its arguments are not a list")
    return [_decoded(argument, world) for argument in arguments]


def _decoded(data: Any, world: World) -> Any:
    if not isinstance(data, dict):
        return None if data is None else _integers(data)
    [(identity, values)] = data.items()
    component = _BUILT_IN.get(identity) or _class_of(identity, world._store.components)
    if values is None:
        return component
    if not isinstance(values, list) or len(values) != len(component._fields):
        raise ValueError(f"{identity} has the wrong number of values")
    return component._make(map(_integers, values))


def _integers(data: Any) -> Any:
    if isinstance(data, str):
        return np.frombuffer(base64.b64decode(data, validate=True), "<i8")
    return operator.index(data)
