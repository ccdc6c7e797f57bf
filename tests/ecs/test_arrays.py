"""Resources, array fields and views, which are alike from Python and in systems."""

import math
import pickle
import random
from typing import Annotated

import numpy as np
import pytest

import ecs
import loaders
from ecs.replay import Recorder, Replay, find_divergence


class Weather(ecs.Resource):
    day: int
    wind: Annotated[int, range(10)] = 3
    raining: bool = True
    heat: ecs.Array[3, 4]
    log: ecs.Array[5]


class Continent(ecs.Resource):
    cells: ecs.Array[256, 256]


class Bag(ecs.Component):
    gold: int
    items: ecs.Array[3]


def both_ways(function, *components):
    """Return two worlds that have run a system once: compiled, and as Python."""
    system = ecs.on_act(Bag)(function)
    worlds = [ecs.World(9, 9, systems=[each]) for each in (system, ecs.uncompiled(system))]
    for world in worlds:
        world.spawn(Bag(7, (1, 2, 3)), *components)
    return worlds


def pass_a_day(world, entity):
    weather, bag = world.resource(Weather), world.edit(entity, Bag)
    weather.day += 1
    weather.wind = weather.day % 10
    weather.raining = not weather.raining
    rows, columns = weather.heat.shape
    weather.heat[weather.day % rows, columns - 1] += weather.wind + len(weather.heat)
    weather.log.fill(weather.day)
    bag.items[world.tick % 3] += 10
    for item in bag.items:
        bag.gold += item * (item in bag.items) + sum(weather.log) - 5 * weather.day
    copy = world.get(entity, Bag)
    world.add_score(copy.items[world.tick % 3] + len(copy.items))
    world.set(entity, copy.replace(items=(copy.items[2], copy.items[0], copy.items[1])))


def test_a_system_reads_and_writes_in_place():
    worlds = both_ways(pass_a_day)
    for world in worlds:
        world.run(2)
        weather = world.resource(Weather)
        assert (weather.day, weather.wind, weather.raining) == (2, 2, True)
        assert np.array(weather.heat)[:, 3].tolist() == [0, 4, 5]
        assert list(weather.log) == [2] * 5
        assert (world.get(world.first(Bag), Bag), world.score) == (Bag(49, (22, 3, 1)), 40)
    assert worlds[0].digest() == worlds[1].digest()


def test_a_write_to_a_row_is_not_lost_in_a_copy():
    heat = ecs.World(9, 9).resource(Weather).heat
    with pytest.raises(IndexError, match=r"Weather\.heat is indexed by 2 integers"):
        heat[1][2] = 5
    heat[1, :] += 4
    assert [row.tolist() for row in heat] == [[0] * 4, [4] * 4, [0] * 4]


def test_a_whole_array_is_assigned_and_compared():
    weather = ecs.World(9, 9).resource(Weather)
    weather.log = range(5)
    with pytest.raises(ValueError, match=r"Weather\.log needs the shape \(5,\)"):
        weather.log = 1, 2
    assert weather.log == (0, 1, 2, 3, 4)
    assert weather.log != (0, 1, 2, 3, 5)


def past_the_end(world, entity):
    world.resource(Weather).heat[0, 4] = 1


def before_the_start(world, entity):
    world.add_score(world.edit(entity, Bag).items[-world.tick])


def out_of_range(world, entity):
    world.resource(Weather).wind = 10


def after_removal(world, entity):
    bag = world.edit(entity, Bag)
    world.remove(entity, Bag)
    bag.gold = 1


def of_a_built_in(world, entity):
    world.edit(entity, ecs.Position).x = 1


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (past_the_end, IndexError, "an index of Weather.heat must be from 0 to 3"),
        (before_the_start, IndexError, "an index of Bag.items must be from 0 to 2"),
        (out_of_range, ValueError, "Weather.wind must be from 0 to 9"),
        (after_removal, ecs.MissingComponentError, "has no Bag"),
        (of_a_built_in, TypeError, "use world.set"),
    ],
)
def test_a_bad_access_is_an_error_that_names_it(function, error, message):
    for world in both_ways(function, ecs.Position(0, 0)):
        before = world.digest()
        with pytest.raises(error, match=message):
            world.run(1)
        assert world.digest() == before


def store_a_float(world, entity):
    world.resource(Weather).day = world.tick / 2


def store_a_float_item(world, entity):
    world.resource(Weather).log[0] = world.tick / 2


def take_a_row(world, entity):
    world.add_score(world.resource(Weather).heat[0][1])


def misspell(world, entity):
    world.resource(Weather).dya = 1


def misread(world, entity):
    world.add_score(world.edit(entity, Bag).glod)


def change_a_copy(world, entity):
    world.get(entity, Bag).items[0] = 1


def give_too_few(world, entity):
    world.set(entity, Bag(1, (2, 3)))


@pytest.mark.skipif(ecs._compile.INTERPRETED, reason="needs the compiler")
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (store_a_float, "Weather.day must be an integer"),
        (store_a_float_item, "an item of Weather.log must be an integer"),
        (take_a_row, "Weather.heat is indexed by 2 integers"),
        (misspell, r"Weather\(.*\) has no field 'dya'"),
        (misread, r"Bag\(.*\) has no field 'glod'"),
        (change_a_copy, "is a copy and cannot be changed: use world.edit"),
        (give_too_few, "Bag.items must be a tuple of 3 integers"),
    ],
)
def test_what_cannot_be_compiled_is_named(function, message):
    with pytest.raises(ecs.SystemCompileError, match=message):
        both_ways(function)[0].run(1)


def test_python_takes_slices_and_a_view_outlives_the_layout():
    world = ecs.World(9, 9)
    heat = world.resource(Weather).heat
    heat[1] = [1, 2, 3, 4]
    heat[:, 0] += 10
    world.spawn_many(Bag(range(500)))
    world.resource(Continent).cells[255, 255] = 1
    assert heat[...].tolist() == [[10, 0, 0, 0], [11, 2, 3, 4], [10, 0, 0, 0]]
    for value in (0.5, np.full(4, 0.5)):
        with pytest.raises(TypeError, match=r"Weather\.heat must be an integer"):
            heat[0] = value
    with pytest.raises(AttributeError, match="no field 'dya'"):
        world.resource(Weather).dya = 1
    with pytest.raises(TypeError, match="not a resource"):
        world.resource(Bag)


def test_an_array_field_is_a_tuple_or_for_many_a_table():
    assert (Bag(1).items, Bag(1, 5).items, Bag(*Bag(1, [2, 3, 4]))) == (
        (0, 0, 0),
        (5, 5, 5),
        (1, 2, 3, 4),
    )
    assert repr(Bag(1, (2, 3, 4)).replace(gold=9)) == "Bag(gold=9, items=(2, 3, 4))"
    world, table = ecs.World(9, 9), np.arange(12).reshape(4, 3)
    bags = world.spawn_many(Bag(0, table))
    assert world.get(bags[1], Bag).items == (3, 4, 5)
    assert (world.get_many(bags, Bag).items == table).all()
    with pytest.raises(ValueError, match=r"Bag\.items must have 3 items"):
        Bag(1, (2, 3))


@pytest.mark.parametrize(
    ("base", "annotation", "message"),
    [
        (ecs.Component, ecs.Array[65], "one row of 2 to 64"),
        (ecs.Component, ecs.Array[2, 2], "one row of 2 to 64"),
        (ecs.Resource, ecs.Array[5000, 5000], "over 16,777,216 items"),
        (ecs.Resource, float, "only integers"),
    ],
)
def test_a_bad_declaration_is_refused(base, annotation, message):
    with pytest.raises(TypeError, match=message):
        type(base)("Bad", (base,), {"__annotations__": {"field": annotation}})


def test_a_resource_counts_in_the_digest_only_once_it_differs_from_its_defaults():
    world, other = ecs.World(9, 9), ecs.World(9, 9)
    assert (world.resource(Weather).wind, world.digest()) == (3, other.digest())
    world.resource(Weather).wind = 0
    assert world.digest() != other.digest()


class Pouch(ecs.Component):
    coins: ecs.Array[3]


def test_a_divergence_names_the_item_and_its_true_values():
    world = ecs.World(9, 9)
    holder = world.spawn(Pouch((1, 2, 3)))
    windy, hot, rich = (world.clone() for _ in range(3))
    windy.resource(Weather).wind = 0
    hot.resource(Weather).heat[2, 1] = 40
    rich.edit(holder, Pouch).coins[0] = 9
    found = [find_divergence(world, other) for other in (windy, hot, rich)]
    assert [(each.entity, each.field, each.values) for each in found] == [
        (ecs.NO_ENTITY, "Weather.wind", (3, 0)),
        (ecs.NO_ENTITY, "Weather.heat[2, 1]", (0, 40)),
        (holder, "Pouch.coins[0]", (1, 9)),
    ]


def test_they_are_in_snapshots_pickles_clones_and_replays(tmp_path):
    world = both_ways(pass_a_day)[0]
    with Recorder(world, tmp_path / "run.replay") as recorder:
        recorder.run(3)
        recorder.resource(Weather).heat[1:] = 8
        recorder.resource(Weather).wind = 9
        recorder.edit(world.first(Bag), Bag).items[1] = -4
        recorder.run(3)
    replay = Replay(tmp_path / "run.replay", game=ecs.Game(systems=world._runner.systems))
    replay.verify()
    blank = ecs.World(9, 9)
    blank.restore(ecs.Snapshot.from_bytes(world.snapshot().to_bytes()))
    for copy in (blank, world.clone(), pickle.loads(pickle.dumps(blank)), replay.seek(6)):
        assert (copy.digest(), copy.resource(Weather).heat[2, 0]) == (world.digest(), 8)


def walk_the_continent(world, bag, action):
    world.resource(Continent).cells[world.randint(0, 255), action] += 1


def peek(world, bag, out):
    out[0] = world.resource(Continent).cells[0, 0] + world.edit(bag, Bag).gold


def scribble(world, bag, out):
    world.resource(Continent).cells[0, 0] = 1


def batch_of(observe):
    task = ecs.Task(player=Bag, actions=9, act=walk_the_continent, size=1, observe=observe)
    game = ecs.Game(
        setup=lambda world, level: world.spawn(Bag(7)),
        task=task,
        systems=[ecs.on_act(Bag)(pass_a_day)],
    )
    level = loaders.Level(width=9, height=9, entities=[])
    return ecs.Batch(level, 3, game=game), ecs.load(level, game=game, seed=2)


def test_a_batchs_world_equals_a_lone_one_and_holds_only_what_it_wrote():
    batch, alone = batch_of(peek)
    for action in range(9):
        batch.step([0, 1, action])
        walk_the_continent(alone, alone.first(Bag), action)
        alone.run(1)
    assert batch.world(2).digest() == alone.digest()
    assert batch.save(2)._content.chunks.size < 40


def test_observe_cannot_write_through_a_view():
    with pytest.raises(RuntimeError, match="observe cannot change the world"):
        batch_of(scribble)


# ---- Integer mathematics


class Answers(ecs.Resource):
    given: ecs.Array[3]
    found: ecs.Array[6]


@ecs.every(1)
def calculate(world):
    answers = world.resource(Answers)
    x, y, length = answers.given[0], answers.given[1], answers.given[2]
    answers.found[0], answers.found[1] = ecs.scale_to(x, y, length)
    answers.found[2], answers.found[3] = ecs.angle_of(x, y), ecs.isqrt(abs(x * y))
    answers.found[4], answers.found[5] = ecs.sine(x, length), ecs.cosine(x, length)


def test_the_mathematics_is_right_and_the_same_compiled():
    world, generator = ecs.World(9, 9, systems=[calculate]), random.Random(1)
    for _ in range(500):
        x, y, length = (
            generator.randint(-top, top) for top in generator.choices([2, 400, 2**30], k=3)
        )
        world.resource(Answers).given = x, y, length
        world.run(1)
        found = *ecs.scale_to(x, y, length), ecs.angle_of(x, y), ecs.isqrt(abs(x * y))
        found += ecs.sine(x, length), ecs.cosine(x, length)
        assert tuple(world.resource(Answers).found) == found
        scale, angle = length / (math.hypot(x, y) or 1), math.radians(x % 360)
        nearest = round(math.degrees(math.atan2(y, x))) % 360
        exact = (
            x * scale,
            y * scale,
            nearest,
            math.isqrt(abs(x * y)),
            length * math.sin(angle),
            length * math.cos(angle),
        )
        assert found == pytest.approx(exact, abs=0.5 + abs(length) / 2**28)
        assert found[2:4] == exact[2:4]


def test_the_root_is_exact_up_to_64_bits():
    for number in (
        0,
        2**63 - 1,
        *(root * root - less for root in range(3_037_000_497, 3_037_000_500) for less in (0, 1)),
    ):
        assert ecs.isqrt(number) == math.isqrt(number)
    with pytest.raises(ValueError, match="number must not be negative"):
        ecs.isqrt(-1)
