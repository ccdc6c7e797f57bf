"""esper's ids, set order and handler order, and the hash seed, never reach the digest."""

import os
import random
import subprocess
import sys

import esper
import pytest

import ecs
from ecs import Collider, Period, Position, Response, Transient, Velocity
from ecs.esper import attach


class Dents(ecs.Component):
    count: int


class Lucky(ecs.Component):
    pass


def dent(hit):
    esper.component_for_entity(hit.entity, Dents).count += 1
    esper.add_component(hit.entity, Period(2))


def spark(hit):
    esper.create_entity(Position(hit.x, hit.y), Transient(3))
    esper.add_component(hit.other, Lucky())


def smoke(hit):
    esper.create_entity(Position(hit.x, hit.y - 1), Transient(5))


class Splitting(esper.Processor):
    """Deletes and creates in the order of a query."""

    def __init__(self):
        self.order = []

    def process(self):
        for entity, (position, dents) in esper.get_components(Position, Dents):
            if dents.count >= 2:
                self.order.append(tuple(position))
                esper.delete_entity(entity)
                esper.create_entity(*marble(position.x, position.y))


def marble(x, y):
    velocity = Velocity((x * 37 + y) % 401 - 200, (y * 53 + x) % 401 - 200)
    return [Position(x, y), velocity, Collider(8, 8, Response.BOUNCE), Dents(0)]


def play(disorder):
    """Return the digests of one game, and the orders that esper took in it."""
    dice, handlers, splitting = random.Random(disorder), [dent, spark, smoke], Splitting()
    entities = [marble(x, y) for x in range(0, 96, 12) for y in range(0, 96, 12)]
    dice.shuffle(entities)
    dice.shuffle(handlers)
    for components in entities:
        for _ in range(dice.randrange(20)):
            esper.create_entity()
        dice.shuffle(components)
        esper.create_entity(*components)

    # A set of handlers has an order that a test cannot choose, so this one stands in for it.
    def handle(hit):
        for handler in handlers:
            handler(hit)

    esper.set_handler("ecs.hit", handle)
    esper.add_processor(splitting, 1)
    world, digests = attach(ecs.World(96, 96)).world, []
    for _ in range(25):
        esper.process()
        digests.append(world.digest())
    return digests, splitting.order, handlers


def play_apart(disorder):
    esper.switch_world("disorder")
    try:
        return play(disorder)
    finally:
        esper.switch_world("default")
        esper.delete_world("disorder")


def test_ids_query_order_and_handler_order():
    digests, queries, handlers = zip(*map(play_apart, range(5)), strict=True)
    assert len(set(map(tuple, queries))) == 5
    assert len(set(map(tuple, handlers))) > 2
    assert len(set(map(tuple, digests))) == 1


@pytest.mark.slow
def test_the_hash_seed():
    expected = play_apart(0)[0][-1]
    for seed in ("1", "2"):
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        printed = subprocess.check_output([sys.executable, __file__, seed], env=environment)
        assert printed.decode().strip() == expected


if __name__ == "__main__":
    print(play(int(sys.argv[1]))[0][-1])
