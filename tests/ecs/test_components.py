import enum
import pickle
from typing import Annotated

import numpy as np
import pytest

import ecs
from ecs import Acceleration, Collider, Period, Position, Response, Transient, Velocity


class Mood(enum.IntEnum):
    CALM = 0
    ANGRY = 1


class Monster(ecs.Component):
    health: Annotated[int, range(101)]
    mood: Mood = Mood.CALM
    awake: bool = False


def test_fields_defaults_and_repr():
    assert repr(Monster(7, awake=1)) == "Monster(health=7, mood=<Mood.CALM: 0>, awake=True)"
    assert Monster(7).replace(mood=1) == Monster(7, Mood.ANGRY)
    assert pickle.loads(pickle.dumps(Collider(1, 2, sensor=True))) == Collider(1, 2, sensor=True)


def test_a_component_cannot_be_changed_in_place():
    with pytest.raises(AttributeError, match=r"world\.set"):
        Position(1, 2).x = 3


@pytest.mark.parametrize(
    "build",
    [
        lambda: Position(ecs.MAX_COORDINATE + 1, 0),
        lambda: Position(0, -(2**70)),
        lambda: Position(np.array([0, 2**32]), 0),
        lambda: Position([0, 2**70], 0),
        lambda: Position(np.array([2**64 - 1], np.uint64), 0),
        lambda: Velocity(0, -ecs.MAX_SPEED - 1),
        lambda: Velocity.direction(101, 0),
        lambda: Velocity.direction(0, -101),
        lambda: Acceleration(0, 1, terminal=-1),
        lambda: Collider(0, 1),
        lambda: Collider(1, 1, 5),
        lambda: Collider(1, 1, layer=2**32),
        lambda: Collider(1, 1, sensor=2),
        lambda: Period(0),
        lambda: Transient(0),
        lambda: Monster(101),
        lambda: Monster(1).replace(health=-1),
    ],
)
def test_values_out_of_range_raise(build):
    with pytest.raises(ValueError, match="must be from"):
        build()


@pytest.mark.parametrize("value", [1.0, "1", None, np.array([1.5]), np.zeros((2, 2), int)])
def test_only_integers_are_accepted(value):
    with pytest.raises(TypeError, match=r"Position\.x must be an integer"):
        Position(value, 0)


def test_the_ends_of_each_range_are_accepted():
    assert Velocity.direction(-100, 100) == Velocity(-100, 100)
    world = ecs.World(1, 1)
    extremes = [
        Position(-ecs.MAX_COORDINATE, ecs.MAX_COORDINATE),
        Velocity(ecs.MAX_SPEED, -ecs.MAX_SPEED),
        Collider(ecs.MAX_SIZE, 1, Response.PUSH, layer=ecs.ALL_LAYERS, mask=0, one_way=True),
    ]
    assert world.components(world.spawn(*extremes)) == extremes


def test_collider_options_are_keywords():
    with pytest.raises(TypeError, match="too many positional"):
        Collider(1, 1, Response.SLIDE, 1, 1, False, False)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"__annotations__": {"speed": float}}, "holds only integers"),
        ({"__annotations__": {"replace": int}}, "reserved"),
        ({"__annotations__": {"speed": int}, "speed": 0.5}, "must be an integer"),
        ({"speed": 3}, "needs an annotation"),
    ],
)
def test_a_bad_declaration_is_refused(fields, message):
    with pytest.raises(TypeError, match=message):
        type("Bad", (ecs.Component,), fields)
