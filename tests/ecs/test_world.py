import copy
import random

import numpy as np
import pytest

import ecs
from ecs import Acceleration, Collider, Period, Position, Response, Transient, Velocity
from ecs.scenes import crowd


class Health(ecs.Component):
    points: int
    owner: int = ecs.NO_ENTITY


class Tag(ecs.Component):
    pass


@pytest.fixture
def world():
    return ecs.World(640, 480, seed=7)


def test_a_ball_bounces_off_a_floor(world):
    floor = world.spawn(Position(0, 470), Collider(640, 10))
    ball = world.spawn(Position(10, 20), Velocity(35, 100), Collider(10, 10, Response.BOUNCE))
    assert world.run(500, keep_events=True) == 500
    assert world.get(ball, Position) == Position(185, 401)
    assert world.events() == [ecs.Event(441, ecs.EventKind.HIT, ball, floor, 164, 460, 0, -1)]
    world.run(1)
    assert world.event_counts()["hit"] == 1
    with pytest.raises(RuntimeError, match="keep_events"):
        world.events()


def test_shape_and_centre(world):
    box = world.spawn(Position(-5, 20), Collider(9, 4))
    assert (world.bounds(box), world.center(box)) == ((-5, 20, 9, 4), (-1, 22))
    assert world.bounds(world.spawn(Position(3, 4))) == (3, 4, 0, 0)


def test_adding_and_removing_components(world):
    entity = world.spawn(Health(3))
    assert not world.has(entity, Tag)
    with pytest.raises(ecs.MissingComponentError, match="no Tag"):
        world.get(entity, Tag)
    world.set(entity, Tag(), Velocity(1, 2))
    assert world.components(entity) == [Position(0, 0), Velocity(1, 2), Health(3), Tag()]
    with pytest.raises(ValueError, match="need a Position"):
        world.remove(entity, Position)
    world.remove(entity, Health)
    assert world.query(Tag, Velocity).tolist() == [entity]
    assert world.query(Tag, Health).tolist() == []


@pytest.mark.parametrize("handle", [ecs.NO_ENTITY, -1, 1, 2**24 + 5, 2**62, 2**80])
def test_a_made_up_handle_is_dead(world, handle):
    world.spawn(Position(0, 0))
    assert not world.alive(handle)
    with pytest.raises(ecs.DeadEntityError):
        world.set(handle, Position(1, 1))


@pytest.mark.parametrize("bad", [Position, (1, 2), Position([1, 2], 0)])
def test_a_refused_write_changes_nothing(world, bad):
    entity = world.spawn(Health(1))
    before = world.digest()
    with pytest.raises(TypeError):
        world.spawn(Health(2), bad)
    with pytest.raises(TypeError):
        world.set(entity, Health(2), bad)
    assert world.digest() == before


def test_two_components_cannot_share_a_name(world):
    world.spawn(Tag())
    with pytest.raises(TypeError, match="different names"):
        world.spawn(type("Tag", (ecs.Component,), {"__module__": "elsewhere"})())


def test_getters_return_copies(world):
    entities = world.spawn_many(Position([1, 2], 0))
    world.get_many(entities, Position).x[:] = 9
    assert world.get_many(entities, Position).x.tolist() == [1, 2]


def _random_columns(rng, count):
    def numbers(low, high):
        return np.array([rng.randint(low, high) for _ in range(count)])

    options = {name: numbers(0, 1) for name in ("one_way", "sensor", "layer")}
    return rng.sample(
        [
            Position(numbers(0, 60), numbers(0, 60)),
            Velocity(numbers(-300, 300), 77),
            Acceleration(0, numbers(0, 9), numbers(0, 400)),
            Collider(numbers(1, 9), 5, numbers(0, 4), **options),
            Period(numbers(1, 3)),
            Transient(numbers(1, 40)),
            Health(numbers(-(2**62), 2**62)),
            Tag(),
        ],
        rng.randint(3, 8),
    )


def _item(components, index):
    return [each._make(v[index] if np.ndim(v) else v for v in each) for each in components]


@pytest.mark.parametrize("seed", range(20))
def test_many_at_once_equals_one_at_a_time(seed):
    rng, bulk, single = random.Random(seed), ecs.World(9, 9), ecs.World(9, 9)
    for _ in range(6):
        columns = _random_columns(rng, 12)
        spawned = [single.spawn(*_item(columns, index)) for index in range(12)]
        assert bulk.spawn_many(*columns, count=12).tolist() == spawned
        assert bulk.run(3) == single.run(3)
        chosen = single.query()[::2]
        columns = _random_columns(rng, len(chosen))
        bulk.set_many(chosen, *columns)
        for index, entity in enumerate(chosen):
            single.set(entity, *_item(columns, index))
        for kind in map(type, columns):
            read = bulk.get_many(chosen, kind)
            assert [_item([read], n)[0] for n in range(len(chosen))] == [
                single.get(e, kind) for e in chosen
            ]
        assert bulk.run(3) == single.run(3)
        assert (bulk.digest(), bulk.event_counts()) == (single.digest(), single.event_counts())


@pytest.mark.parametrize("respawned", [False, True])
def test_every_static_can_give_way_to_a_mover(respawned):
    rng, body = random.Random(0), Collider(8, 8, ecs.Response.BOUNCE)
    places = [Position(index % 20 * 12, index // 20 * 12) for index in range(400)]
    changed, fresh = ecs.World(9, 9), ecs.World(9, 9)
    statics = [changed.spawn(place, body) for place in places]
    assert changed.at_point(0, 0).tolist() == statics[:1]
    for static, place in zip(statics, places, strict=True):
        speed = Velocity(rng.randint(-300, 300), rng.randint(-300, 300))
        fresh.spawn(place, speed, body)
        if respawned:
            changed.despawn(static)
            changed.spawn(place, speed, body)
        else:
            changed.set(static, speed)
    ends = [
        (world.run(20), world.get_many(world.query(), Position), world.event_counts())
        for world in (changed, fresh)
    ]
    np.testing.assert_equal(*ends)


def test_many_at_once_checks_its_input(world):
    entities = world.spawn_many(Tag(), count=2)
    with pytest.raises(ValueError, match="one length"):
        world.spawn_many(Position([1, 2], [1, 2, 3]))
    with pytest.raises(ValueError, match="count="):
        world.spawn_many(Position(1, 2))
    with pytest.raises(ecs.MissingComponentError, match="index 0 has no Health"):
        world.get_many(entities, Health)
    xs = np.array([1, 2])
    changed_later = Position(xs, 0)
    xs[0] = 2**40
    with pytest.raises(ValueError, match="must be from"):
        world.set_many(entities, changed_later)
    world.despawn(entities[1])
    with pytest.raises(ecs.DeadEntityError, match="index 1"):
        world.get_many(entities, Tag)
    assert world.spawn_many(Position([], [])).tolist() == []


def test_a_transferred_entity_goes_on_as_it_would_have(world):
    entity = world.spawn(Position(0, 0), Velocity(70, -45), Period(3), Health(4))
    world.run(4)
    staying, destination = world.clone(), ecs.World(10, 10)
    moved = world.transfer(entity, destination)
    assert not world.alive(entity)
    for _ in range(9):
        staying.run(1)
        destination.run(1)
        assert destination.components(moved) == staying.components(entity)


def test_restore_brings_back_all_hidden_state(world):
    world.spawn(Position(0, 0), Collider(30, 30, sensor=True))
    bullet = world.spawn(Position(5, 5), Velocity(33, 0), Collider(2, 2), Health(9), Period(2))
    world.despawn(world.spawn(Tag()))
    world.run(5)
    world.randint(0, 9)
    saved = world.snapshot()

    def future():
        world.run(300, keep_events=True)
        return world.events(), world.randint(0, 10**9), world.spawn(), world.digest()

    expected = future()
    assert [event.kind for event in expected[0]] == [ecs.EventKind.EXIT]
    world.despawn(bullet)
    world.spawn_many(Tag(), count=500)
    world.restore(saved)
    assert world.get(bullet, Health) == Health(9)
    assert future() == expected


def test_restore_refuses_another_world(world):
    with pytest.raises(ValueError, match="another level"):
        world.restore(ecs.World(1, 1).snapshot())


@pytest.mark.parametrize("duplicate", [ecs.World.clone, copy.deepcopy, copy.copy])
def test_a_clone_is_independent(duplicate):
    original = crowd(50)
    twin = duplicate(original)
    original.run(100)
    assert twin.tick == 0
    twin.run(100)
    assert twin.digest() == original.digest()


@pytest.mark.parametrize(
    "change",
    [
        lambda world, entity: world.set(entity, Health(2)),
        lambda world, entity: world.set(entity, Tag()),
        lambda world, entity: world.set(entity, Velocity(0, 0)),
        lambda world, entity: world.set(entity, Collider(1, 1, mask=1)),
        lambda world, entity: world.despawn(world.spawn()),
        lambda world, entity: world.randint(0, 0),
        lambda world, entity: world.add_score(1),
        lambda world, entity: world.finish(ecs.Outcome.LOST),
        lambda world, entity: world.run(1),
    ],
)
def test_the_digest_sees_every_change(world, change):
    entity = world.spawn(Health(1), Collider(1, 1))
    before = world.digest()
    change(world, entity)
    assert world.digest() != before


def test_the_digest_ignores_how_state_is_stored():
    first, second = ecs.World(9, 9), ecs.World(9, 9)
    first.spawn(Health(1), Tag())
    second._store.reserve(1000)
    second.spawn(Tag(), Health(1))
    assert first.digest() == second.digest()


def test_the_tick_counter_does_not_wrap(world):
    entity = world.spawn(Velocity(100, 0), Period(2))
    world._state.tick = 2**31 - 2
    world.run(4)
    assert (world.tick, world.get(entity, Position).x) == (2**31 + 2, 2)


def test_a_finished_game_stops_and_its_first_outcome_stands(world):
    world.finish(ecs.Outcome.WON)
    world.finish(ecs.Outcome.LOST)
    assert (world.run(5), world.outcome) == (0, ecs.Outcome.WON)


def test_random_numbers_cover_their_range_and_follow_the_seed(world):
    assert {world.randint(-2, 2) for _ in range(200)} == {-2, -1, 0, 1, 2}
    draws = [ecs.World(1, 1, seed=seed).randint(0, 2**32 - 1) for seed in (0, 0, 1, -1, 2**80)]
    assert len(set(draws)) == 4


def test_the_generator_is_xoshiro128_star_star(world):
    world._state.array("random")[:] = 1, 2, 3, 4
    assert [world.randint(0, 2**32 - 1) for _ in range(4)] == [11520, 0, 5927040, 70819200]


@pytest.mark.parametrize(
    "call",
    [
        lambda world: ecs.World(0, 1),
        lambda world: ecs.World(1, 1, tick_ms=0),
        lambda world: world.run(-1),
        lambda world: world.randint(1, 0),
        lambda world: world.randint(0, 2**32),
        lambda world: world.at_point(2**40, 0),
        lambda world: world.in_box(0, 0, 0, 5),
        lambda world: world.in_box(0, 0, 5, 5, mask=-1),
        lambda world: world.raycast(0, 0, 0, -(2**63)),
        lambda world: world.spawn_many(Tag(), count=ecs.MAX_ENTITIES + 1),
        lambda world: world.add_score(2**63),
    ],
)
def test_arguments_out_of_range_raise(world, call):
    with pytest.raises((ValueError, OverflowError)):
        call(world)
