"""The scenes that benchmarks time do what they say."""

import numpy as np

from ecs import Position, Velocity, scenes


def _values(world, component):
    return np.array(world.get_many(world.query(Velocity), component))


def test_steering_turns_bodies_and_keeps_their_speed():
    steered, plain = scenes.steered(200, cover=0.0001), scenes.crowd(200, cover=0.0001)
    steered.run(100)
    before, after = _values(plain, Velocity), _values(steered, Velocity)
    fast = np.hypot(*before) > 80
    assert np.abs(np.hypot(*after) / np.hypot(*before) - 1)[fast].max() < 0.2
    assert np.median(np.abs((before * after).sum(axis=0) / (before**2).sum(axis=0))[fast]) < 0.3


def test_each_querying_body_counts_what_is_around_it():
    world = scenes.querying(300, cover=0.3)
    world.run(20)
    around = [len(world.in_box(x - 12, y - 12, 32, 32)) for x, y in _values(world, Position).T]
    assert _values(world, scenes.Count)[0].tolist() == around
    assert max(around) > 5


def test_summing_adds_in_every_tick():
    world = scenes.summing(100)
    world.run(7)
    assert _values(world, scenes.Count).tolist() == [[7] * 100, [1] * 100]


def test_the_pile_is_at_rest():
    world = scenes.pile(300)
    before = _values(world, Position)
    world.run(500)
    assert (_values(world, Position) == before).all()
    assert all(world.grounded(body) for body in world.query(Velocity))
