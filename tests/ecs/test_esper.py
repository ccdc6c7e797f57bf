import copy
import dataclasses
import pickle
import subprocess
import sys
from typing import Annotated, NamedTuple

import esper
import numpy as np
import pytest

import ecs
from ecs import Acceleration, Collider, Period, Position, Response, Transient, Velocity
from ecs.esper import Attachment, attach
from ecs.games.breakout import Ball, Brick
from examples import esper_game
from loaders import Polygon


@dataclasses.dataclass
class Sprite:
    name: str = ""


class Flashing(Sprite):
    pass


class Charge(ecs.Component):
    volts: Annotated[int, range(100)] = 0

    def doubled(self):
        return 2 * self.volts


class Scorched(ecs.Component):
    pass


@ecs.on_hit(Charge)
def discharge(world, entity, hit):
    world.remove(entity, Charge)
    world.remove(entity, Velocity)
    world.set(hit.other, Scorched())
    world.signal(world.spawn(Position(hit.x, hit.y), Transient(2)), entity)


class Calling(esper.Processor):
    def __init__(self, function):
        self.process = function


@pytest.fixture(autouse=True)
def _fresh_esper():
    esper.switch_world("test")
    yield
    esper.switch_world("default")
    for name in set(esper.list_worlds()) - {"default"}:
        esper.delete_world(name)


@pytest.fixture
def on():
    """Set a handler and keep it alive, which esper does not."""
    kept = []

    def set_handler(name, function):
        kept.append(function)
        esper.set_handler(name, function)

    yield set_handler
    # esper forgets a dead handler in whichever world is current.
    for name in esper.list_worlds():
        esper.switch_world(name)
        esper.event_registry.clear()


@pytest.fixture
def world():
    return ecs.World(100, 100)


@pytest.fixture
def link(world, _fresh_esper):
    return attach(world)


def create(link, *components):
    entity = esper.create_entity(*components)
    link.sync()
    return entity


def shot(y=0, response=Response.DIE):
    """A body that meets `WALL` in its second tick."""
    return Position(5, y), Velocity(100, 0), Collider(4, 4, response)


WALL = Position(10, 0), Collider(4, 100)
get = esper.component_for_entity


def assert_in_step(link):
    world, handles = link.world, link.world.query().tolist()
    living = filter(esper.entity_exists, esper.get_entities())
    assert sorted(map(link.entity_of, handles)) == sorted(living)
    for handle in handles:
        entity, components = link.entity_of(handle), world.components(handle)
        shown = {
            each: get(entity, each).replace()
            for each in ecs.Component.__subclasses__()
            if esper.has_component(entity, each)
        }
        assert shown == {type(component): component for component in components}


class TestViews:
    def test_queries_mix_views_and_python_components(self, world):
        handle = world.spawn(Position(3, 4), Velocity(100, 0), Charge(7))
        world.spawn(Position(50, 50))
        link = attach(world)
        esper.add_component(link.entity_of(handle), Sprite("ball"))
        [(entity, (position, charge, sprite))] = esper.get_components(Position, Charge, Sprite)
        assert (link.handle_of(entity), sprite.name) == (handle, "ball")
        position.x += 10
        charge.volts += 1
        assert world.components(handle) == [Position(13, 4), Velocity(100, 0), Charge(8)]
        esper.process()
        assert (position.x, position.y, charge.doubled()) == (14, 4, 16)

    def test_a_view_follows_the_world_without_a_sync(self, world, link):
        entity = create(link, Position(1, 2), Velocity(3, 4))
        position, velocity = esper.try_components(entity, Position, Velocity)
        saved = world.snapshot()
        far = world.spawn_many(Position(range(5000), 0))[-1]
        world.set(link.handle_of(entity), Position(8, 9), Velocity(-5, 6))
        assert (position.x, position.y, velocity.x, velocity.y) == (8, 9, -5, 6)
        link.sync()
        far_position = get(link.entity_of(far), Position)
        world.restore(saved)
        assert (position.x, velocity.y) == (1, 4)
        with pytest.raises(ecs.DeadEntityError):
            _ = far_position.x

    def test_a_view_never_reads_what_is_not_its_own(self, world, link):
        entity = create(link, Position(1, 2), Velocity(3, 4))
        position, velocity = esper.try_components(entity, Position, Velocity)
        world.remove(link.handle_of(entity), Velocity)
        with pytest.raises(ecs.MissingComponentError):
            _ = velocity.x
        world.despawn(link.handle_of(entity))
        world.spawn(Position(7, 7))
        with pytest.raises(ecs.DeadEntityError):
            _ = position.x
        with pytest.raises(ecs.DeadEntityError):
            position.x = 0

    @pytest.mark.parametrize(
        ("name", "value", "error"),
        [
            ("volts", 100, ValueError),
            ("volts", 1.5, TypeError),
            ("volts", 7.0, TypeError),
            ("volts", [7], TypeError),
            ("amps", 1, AttributeError),
        ],
    )
    def test_a_bad_write_changes_nothing(self, link, name, value, error):
        charge = get(create(link, Charge(7)), Charge)
        with pytest.raises(error):
            setattr(charge, name, value)
        assert charge == Charge(7)

    def test_copies_are_ordinary_components(self, link):
        collider = get(create(link, Collider(2, 3, sensor=True)), Collider)
        copies = [collider.replace(), copy.deepcopy(collider), pickle.loads(pickle.dumps(collider))]
        collider.response = Response.STOP
        assert copies == [Collider(2, 3, sensor=True)] * 3
        assert {type(each) for each in copies} == {Collider}
        assert repr(collider) == repr(Collider(2, 3, Response.STOP, sensor=True))
        assert (collider[1], tuple(collider)[:3]) == (3, (2, 3, Response.STOP))

    def test_an_entity_made_of_anothers_views_gets_copies(self, link):
        first = create(link, Position(1, 2), Charge(3))
        second = create(link, *esper.components_for_entity(first))
        get(second, Position).x = 9
        assert (get(first, Position), get(second, Position)) == ((1, 2), (9, 2))
        assert_in_step(link)

    def test_debris_may_be_made_from_a_deleted_entitys_view(self, link):
        wall = create(link, *WALL)
        debris = esper.create_entity(get(wall, Position))
        esper.delete_entity(wall)
        esper.process()
        assert get(debris, Position) == (10, 0)
        assert_in_step(link)

    def test_an_unrelated_class_of_the_same_name_gets_no_views(self, link):
        namesake = type("Scorched", (ecs.Component,), {"__module__": "elsewhere"})
        entity = create(link, Scorched())
        assert esper.has_component(entity, Scorched)
        assert not esper.has_component(entity, namesake)


class TestTicks:
    def test_the_processor_ticks_at_its_priority(self, world):
        seen = []
        attach(world, priority=5, ticks=3)
        for priority in (9, 1):
            esper.add_processor(Calling(lambda dt: seen.append(world.tick)), priority)
        esper.process(0.016)
        assert seen == [0, 3]

    def test_a_finished_world_still_syncs(self, world, link):
        assert link.run(4) == 4
        world.finish(ecs.Outcome.WON)
        esper.create_entity(Position(0, 0))
        assert (link.run(4), len(world.query())) == (0, 1)

    def test_a_game_runs_as_it_does_alone(self, on):
        alone, heard = ecs.load("wall", seed=3), []
        link, bricks = attach(alone.clone()), len(alone.query(Brick))
        handles = {link.entity_of(handle): handle for handle in alone.query().tolist()}
        on("ecs.hit", lambda hit: heard.append((hit.tick, handles[hit.entity], handles[hit.other])))
        for _ in range(600):
            esper.process()
        alone.run(600, keep_events=True)
        assert link.world.digest() == alone.digest()
        assert heard == [(hit.tick, hit.entity, hit.other) for hit in alone.events()]
        assert len(esper.get_component(Brick)) < bricks
        assert esper.get_component(Ball)
        assert_in_step(link)

    def test_a_quiet_tick_leaves_espers_queries_cached(self, link):
        create(link, *shot())
        found = esper.get_components(Position, Velocity)
        esper.process()
        assert esper.get_components(Position, Velocity) is found


class TestEvents:
    def test_every_kind_arrives_in_the_ticks_order_with_esper_ids(self, on):
        world, heard = ecs.World(100, 100, systems=[discharge]), []
        world.spawn(*WALL)
        world.spawn(*shot(0, Response.STOP), Charge())
        world.spawn(*shot(20, Response.PUSH))
        world.spawn(Position(9, 20), Velocity(0, 0), Collider(1, 1))
        world.spawn(Position(0, 50), Velocity(1000, 0), Collider(1, 1))
        world.spawn(Position(3, 50), Collider(1, 1, sensor=True))
        world.spawn(Position(ecs.MAX_COORDINATE, 0), Velocity(100, 0))
        alone, link = world.clone(), attach(world)
        handles = {link.entity_of(each): each for each in world.query().tolist()}
        handles[ecs.NO_ENTITY] = ecs.NO_ENTITY
        on("ecs.spawn", lambda entity: handles.update({entity: link.handle_of(entity)}))
        for kind in ecs.EventKind:
            on(f"ecs.{kind.name.lower()}", lambda event, kind=kind: heard.append((kind, event)))
        link.run(3)
        alone.run(3, keep_events=True)
        assert {kind for kind, _ in heard} == set(ecs.EventKind)
        assert alone.events() == [
            each._replace(kind=kind, entity=handles[each.entity], other=handles[each.other])
            for kind, each in heard
        ]

    def test_a_body_that_died_is_whole_until_esper_lets_go(self, link, on):
        bullet, _ = create(link, *shot(), Charge(9), Sprite("bullet")), create(link, *WALL)
        charge, seen = get(bullet, Charge), []
        on("ecs.hit", lambda hit: seen.append((get(hit.entity, Sprite).name, charge.volts)))
        on("ecs.despawn", lambda entity: seen.append((entity, get(entity, Position).x)))
        link.run(2)
        assert seen == [("bullet", 9), (bullet, 6)]
        assert not esper.entity_exists(bullet)
        charge.volts -= 1
        assert esper.get_component(Charge) == [(bullet, (8,))]
        esper.process()
        assert esper.get_component(Charge) == esper.get_component(Sprite) == []
        with pytest.raises(ecs.DeadEntityError):
            _ = charge.volts

    @pytest.mark.parametrize("cause", ["tick", "esper", "world"])
    def test_the_exit_of_a_despawned_body_names_its_old_id(self, world, link, on, cause):
        zone, exits = create(link, Collider(9, 9, sensor=True)), []
        body = create(link, Collider(1, 1), Transient(1 if cause == "tick" else 9))
        on("ecs.exit", lambda event: exits.append((event.entity, event.other)))
        esper.process()
        if cause == "esper":
            esper.delete_entity(body)
        elif cause == "world":
            world.despawn(link.handle_of(body))
        create(link, Position(50, 50))
        esper.process()
        assert exits == [(body, zone)]

    def test_a_handlers_changes_are_in_before_the_next_processor(self, world, link, on):
        create(link, *shot(0, Response.STOP))
        wall = create(link, *WALL)
        on("ecs.hit", lambda hit: (esper.delete_entity(wall), esper.create_entity(Charge(5))))
        link.run(2)
        assert len(world.query(Collider)) == 1
        assert world.get(world.first(Charge), Charge) == Charge(5)

    def test_events_outlast_a_handler_that_raises_and_keep_their_order(self, link, on):
        shots, heard = [create(link, *shot(y)) for y in (0, 10, 20)], []
        create(link, *WALL)

        def handler(hit):
            link.sync()
            heard.append(hit.entity)
            if hit.entity == shots[0]:
                raise ZeroDivisionError

        on("ecs.hit", handler)
        with pytest.raises(ZeroDivisionError):
            link.run(2)
        esper.process()
        assert heard == shots
        assert_in_step(link)


class TestStructure:
    def test_a_systems_changes_reach_esper(self, on):
        link, sparks = attach(ecs.World(100, 100, systems=[discharge])), []
        mover, wall = create(link, *shot(0, Response.STOP), Charge()), create(link, *WALL)
        on("ecs.spawn", lambda entity: sparks.append(get(entity, Transient).ticks))
        link.run(2)
        assert sparks == [2]
        assert esper.has_component(wall, Scorched)
        assert not esper.has_component(mover, Charge)
        assert_in_step(link)
        link.run(2)
        assert len(link.world.query()) == 2
        assert_in_step(link)

    def test_direct_changes_reach_esper(self, world, link):
        kept, dropped = create(link, *shot()), create(link, *WALL, Sprite())
        world.despawn(link.handle_of(dropped))
        world.remove(link.handle_of(kept), Velocity)
        world.set(link.handle_of(kept), Charge(2))
        world.spawn()
        link.sync()
        assert esper.get_components(Position, Sprite) == []
        assert_in_step(link)

    def test_espers_changes_reach_the_world(self, world, link):
        entity = create(link, Sprite())
        assert len(world.query()) == 0
        esper.add_component(entity, Velocity(1, 2))
        link.sync()
        handle = link.handle_of(entity)
        assert world.components(handle) == [Position(0, 0), Velocity(1, 2)]
        esper.add_component(entity, Position(5, 6))
        esper.add_component(entity, Charge(3))
        link.sync()
        get(entity, Position).y += 1
        assert world.components(handle) == [Position(5, 7), Velocity(1, 2), Charge(3)]
        esper.remove_component(entity, Position)
        esper.remove_component(entity, Velocity)
        link.sync()
        assert world.components(handle) == [Charge(3)]
        assert_in_step(link)

    def test_a_deletion_by_an_earlier_processor_misses_the_tick(self, world, link):
        bullet, _ = create(link, *shot()), create(link, *WALL)
        esper.process()
        esper.add_processor(Calling(lambda: link.delete(bullet)), 1)
        esper.process()
        assert world.event_counts()["hit"] == 0
        assert get(bullet, Position) == (6, 0)

    def test_an_entity_deleted_before_a_sync_never_spawns(self, world, link):
        before = world.digest()
        esper.delete_entity(esper.create_entity(*WALL))
        link.sync()
        assert world.digest() == before

    def test_clearing_the_database_does_not_confuse_ids(self, world, link):
        old = create(link, *shot())
        handle = link.handle_of(old)
        esper.clear_database()
        assert create(link, Charge(1)) == old
        assert not world.alive(handle)
        assert world.components(link.handle_of(old)) == [Charge(1)]

    def test_a_refused_change_names_the_entity_and_can_be_put_right(self, world, link):
        slope = world.collider_for(Polygon([(0, 8), (8, 0), (8, 8)]))
        ramp = create(link, slope)
        esper.add_component(ramp, Velocity(1, 0))
        with pytest.raises(ValueError, match=f"(?s)movers are boxes.*esper entity {ramp}"):
            esper.process()
        esper.remove_component(ramp, Velocity)
        many = esper.create_entity(Position([1, 2], 3))
        with pytest.raises(TypeError, match=f"(?s)single integers.*esper entity {many}"):
            esper.process()
        esper.delete_entity(many)
        esper.process()
        assert world.tick == 1
        assert_in_step(link)


class TestDoubleDeletion:
    @pytest.mark.parametrize("immediate", [False, True])
    def test_a_handler_may_delete_what_the_tick_has_killed(self, world, link, on, immediate):
        create(link, *shot()), create(link, *WALL)
        on("ecs.hit", lambda hit: esper.delete_entity(hit.entity, immediate))
        for _ in range(4):
            esper.process()
        assert (world.tick, len(list(esper.get_entities()))) == (4, 1)

    def test_so_may_a_later_processor(self, world, link):
        spark = create(link, Transient(1))
        esper.add_processor(Calling(lambda: world.tick == 1 and esper.delete_entity(spark)), -1)
        esper.process()
        esper.process()
        assert (world.tick, list(esper.get_entities())) == (2, [])

    def test_both_sides_may_delete_at_once_and_delete_may_be_repeated(self, world, link):
        entity = create(link, *WALL)
        world.despawn(link.handle_of(entity))
        heir = world.spawn(Charge())
        for _ in range(3):
            link.delete(entity)
            esper.process()
        assert world.query().tolist() == [heir]
        assert_in_step(link)

    def test_a_broken_process_leaves_the_simulation_whole(self, world, link):
        create(link, *shot())
        wall, alone = create(link, *WALL), world.clone()
        alone.despawn(link.handle_of(wall))
        esper.delete_entity(wall)
        esper.process()
        esper.delete_entity(wall)
        with pytest.raises(KeyError):
            esper.process()
        link.run(9)
        alone.run(10)
        assert world.digest() == alone.digest()


class TestRestores:
    def test_an_entity_returns_with_its_python_components(self, world, link, on):
        sprite, wall, heard = Flashing("bullet"), create(link, *WALL, Sprite("old")), []
        bullet = create(link, *shot())
        esper.add_component(bullet, sprite, type_alias=Sprite)
        handle, saved, digest = link.handle_of(bullet), link.snapshot(), world.digest()
        for name in ("ecs.spawn", "ecs.despawn"):
            on(name, lambda entity, name=name: heard.append((name, entity)))
        for _ in range(2):
            link.run(2)
            later = create(link, Charge())
            esper.add_component(wall, Sprite("new"))
            heard.clear()
            link.restore(saved)
            assert heard == [("ecs.despawn", later)]
            assert world.digest() == digest
            assert esper.get_components(Velocity, Sprite) == [
                (link.entity_of(handle), ((100, 0), sprite))
            ]
            assert get(link.entity_of(handle), Sprite) is sprite
            assert get(wall, Sprite).name == "new"
            assert_in_step(link)

    def test_one_handle_in_two_futures_is_two_entities(self, link):
        start = link.snapshot()
        handle = link.handle_of(create(link, Charge(1), Sprite("first")))
        first_future = link.snapshot()
        link.restore(start)
        assert link.handle_of(create(link, Charge(2), Sprite("second"))) == handle
        link.restore(first_future)
        assert [pair for _, pair in esper.get_components(Charge, Sprite)] == [
            ((1,), Sprite("first"))
        ]

    def test_the_worlds_own_restore_brings_back_views_only(self, world, link, on):
        handle, spawned = link.handle_of(create(link, *shot(), Sprite())), []
        wall, saved = create(link, *WALL, Sprite()), world.snapshot()
        link.run(2)
        later = create(link, Charge())
        on("ecs.spawn", lambda entity: spawned.append(entity))
        world.restore(saved)
        esper.process()
        assert spawned == [link.entity_of(handle)]
        assert [entity for entity, _ in esper.get_component(Sprite)] == [wall]
        assert not esper.entity_exists(later)
        assert_in_step(link)

    def test_a_handler_may_restore(self, world, link, on):
        create(link, *shot(), Sprite()), create(link, *WALL)
        saved, digest = link.snapshot(), world.digest()
        on("ecs.hit", lambda hit: link.restore(saved))
        link.run(2)
        assert world.digest() == digest
        assert len(esper.get_components(Velocity, Sprite)) == 1
        assert_in_step(link)


@dataclasses.dataclass(slots=True)
class Drift:
    dx: float
    dy: float
    label: str = ""

    def reverse(self):
        self.dx = -self.dx


@dataclasses.dataclass
class Place:
    x: float
    y: float


@dataclasses.dataclass
class Square:
    side: int


@dataclasses.dataclass
class Every:
    ticks: int


@dataclasses.dataclass
class Savings:
    coins: float


class Purse(ecs.Component):
    cents: int


class TestHandingOver:
    @pytest.fixture
    def drifter(self, link):
        entity = esper.create_entity(Drift(0.5, -1.257, "leaf"), Sprite())
        link.sync()
        link.hand_over(Drift, Velocity, x="dx", y="dy", scale=100)
        link.sync()
        return entity

    def test_the_games_class_becomes_a_view(self, link, drifter):
        drift = get(drifter, Drift)
        assert isinstance(drift, Drift)
        assert drift == Drift(0.5, -1.26, "leaf")
        drift.reverse()
        link.run(100)
        assert get(drifter, Position) == (-50, -126)
        get(drifter, Velocity).y = 25
        assert dataclasses.replace(drift, dx=2) == Drift(2, 0.25, "leaf")
        assert type(copy.copy(drift)) is Drift

    def test_later_entities_and_shared_instances_are_handed_over_too(self, link, drifter):
        shared = Drift(1, 0)
        first, second = create(link, shared), create(link, shared)
        get(first, Drift).dx = 3
        assert (get(first, Velocity), get(second, Velocity)) == ((300, 0), (100, 0))

    def test_one_attribute_may_stand_for_two_fields(self, link):
        link.hand_over(Square, Collider, width="side", height="side")
        entity = create(link, Square(4))
        get(entity, Square).side = 6
        assert get(entity, Collider) == Collider(6, 6)

    def test_it_comes_and_goes_with_its_component(self, world, link, drifter):
        handle, saved = link.handle_of(drifter), link.snapshot()
        world.remove(handle, Velocity)
        link.sync()
        assert not esper.has_component(drifter, Drift)
        world.set(handle, Velocity(100, 0))
        link.sync()
        assert get(drifter, Drift) == Drift(1, 0, "leaf")
        esper.remove_component(drifter, Drift)
        link.sync()
        assert not world.has(handle, Velocity)
        assert_in_step(link)
        link.restore(saved)
        assert get(drifter, Drift) == Drift(0.5, -1.26, "leaf")
        esper.delete_entity(drifter, immediate=True)
        link.restore(saved)
        assert get(link.entity_of(handle), Drift) == Drift(0.5, -1.26, "leaf")

    def test_detaching_leaves_an_ordinary_esper_game(self, world, link, drifter):
        wall, velocity = create(link, *WALL), get(drifter, Velocity)
        velocity.x = 75
        link.detach()
        link.detach()
        digest = world.digest()
        esper.process()
        left = {type(each): each for each in esper.components_for_entity(drifter)}
        assert left == {Sprite: Sprite(), Drift: Drift(0.75, -1.26, "leaf")}
        assert not esper.entity_exists(wall)
        assert esper.get_processor(Attachment) is None
        with pytest.raises(ecs.DeadEntityError):
            velocity.x = 0
        with pytest.raises(RuntimeError, match="detached"):
            link.run()
        assert (world.digest(), len(world.query())) == (digest, 2)
        assert attach(world).run() == 1

    @pytest.mark.parametrize(
        ("classes", "options", "message"),
        [
            ((Drift, Velocity), {}, "already"),
            ((Sprite, Velocity), {"z": "dz"}, "no field 'z'"),
            ((Sprite, Velocity), {"scale": 0}, "scale"),
            ((Velocity, Sprite), {}, "component class"),
            ((Sprite(), Velocity), {}, "game's classes"),
            ((NamedTuple("Pair", [("x", int)]), Velocity), {}, "plain class"),
        ],
    )
    def test_bad_requests(self, link, drifter, classes, options, message):
        with pytest.raises((TypeError, ValueError), match=message):
            link.hand_over(*classes, **options)

    def test_the_example_plays_on_in_the_world(self, capsys):
        side = esper_game.build(36)
        esper_game.play(40, side, "Before")
        link = esper_game.hand_over(side)
        esper_game.play(150, side, "After")
        lines = [line for line in capsys.readouterr().out.splitlines() if "inked" in line]
        before, after = (int(line.split()[1]) for line in lines)
        assert before < after
        assert (link.world.tick, len(link.world.query(Collider))) == (150, 40)
        places = link.world.get_many(link.world.query(Velocity), Position)
        assert all(axis.min() >= 0 and axis.max() < side for axis in places)


def assign_each_field(convert):
    def write_back(entity, key):
        view = get(entity, key)
        for name in key._fields if issubclass(key, ecs.Component) else key.__annotations__:
            setattr(view, name, convert(getattr(view, name)))

    return write_back


def remove_and_add(entity, key):
    esper.add_component(entity, copy.copy(esper.remove_component(entity, key)))


WRITE_BACKS = {
    "assign": assign_each_field(lambda value: value),
    "assign numpy's": assign_each_field(lambda value: np.array([value])[0]),
    "add a copy": lambda entity, key: esper.add_component(entity, copy.copy(get(entity, key))),
    "add the view": lambda entity, key: esper.add_component(entity, get(entity, key)),
    "remove and add": remove_and_add,
}


class TestWritesThatChangeNothing:
    @pytest.fixture
    def mover(self, link):
        """Has remainders, a timer under way, and fields that the game's classes cannot hold."""
        link.hand_over(Place, Position)
        link.hand_over(Drift, Velocity, x="dx", y="dy", scale=100)
        link.hand_over(Square, Collider, width="side", height="side")
        link.hand_over(Every, Period)
        link.hand_over(Savings, Purse, cents="coins", scale=100)
        own = Place(0, 0), Drift(0.37, 0.21), Square(4), Every(3), Savings(0)
        entity = create(link, *own, Acceleration(1, 0), Transient(99), Charge(7))
        link.world.set(link.handle_of(entity), Collider(3, 4, layer=2), Purse(2**60 + 1))
        link.run(4)
        return entity

    @pytest.mark.parametrize("way", WRITE_BACKS)
    def test_the_world_stays_as_it_is(self, world, link, mover, way):
        alone = world.clone()
        keys = [*map(type, world.components(link.handle_of(mover)))]
        for key in [*keys, Place, Drift, Square, Every, Savings]:
            WRITE_BACKS[way](mover, key)
            link.run(1)
            alone.run(1)
            assert world.digest() == alone.digest(), key
        assert_in_step(link)

    def test_a_clamp_that_does_not_bind_leaves_slow_motion_alone(self, link):
        link.hand_over(Place, Position)
        place = get(create(link, Place(0, 0), Velocity(90, 0)), Place)
        esper.add_processor(Calling(lambda: setattr(place, "y", min(place.y, 100))))
        for _ in range(100):
            esper.process()
        assert place.x == 90

    def test_handing_over_what_the_world_has_already(self, world, link):
        entity = create(link, Position(0, 0), Velocity(90, 0), Place(0, 0))
        link.run(1)
        link.hand_over(Place, Position)
        link.run(9)
        assert get(entity, Place) == Place(9, 0)

    def test_a_write_back_does_not_undo_a_real_write(self, link, mover):
        WRITE_BACKS["add a copy"](mover, Place)
        esper.add_component(mover, Position(50, 60))
        link.sync()
        assert get(mover, Place) == Place(50, 60)

    def test_one_class_may_take_anothers_place(self, world, link, mover):
        digest, position = world.digest(), copy.copy(get(mover, Position))
        esper.remove_component(mover, Place)
        esper.add_component(mover, position)
        link.sync()
        assert (world.digest(), esper.has_component(mover, Place)) == (digest, False)

    def test_a_real_write_is_still_the_worlds_set(self, world, link, mover):
        alone, handle = world.clone(), link.handle_of(mover)
        get(mover, Place).y = 50
        get(mover, Period).ticks = 5
        alone.set(handle, alone.get(handle, Position).replace(y=50), Period(5))
        assert world.digest() == alone.digest()


class TestSeveralWorlds:
    def test_each_keeps_to_its_own_esper_world(self, link, on):
        first, heard = create(link, *shot()), []
        create(link, *WALL)
        on("ecs.hit", lambda hit: heard.append(esper.current_world))
        position = get(first, Position)
        esper.switch_world("other")
        other = attach(ecs.World(50, 50))
        assert create(other, Charge(4)) == first
        esper.process()
        assert (link.world.tick, other.world.tick, position.x) == (0, 1, 5)
        link.run(2)
        link.delete(first)
        assert (heard, esper.current_world) == (["test"], "other")
        assert get(first, Charge) == (4,)
        assert_in_step(other)

    def test_a_handlers_switch_waits_for_the_ticks_events(self, link, on):
        shots, heard = [create(link, *shot(y)) for y in (0, 10)], []
        create(link, *WALL)
        on("ecs.hit", lambda hit: (heard.append(hit.entity), esper.switch_world("menu")))
        esper.process()
        esper.process()
        assert (heard, esper.current_world, list(esper.get_entities())) == (shots, "menu", [])
        esper.switch_world("test")
        assert_in_step(link)

    def test_a_handler_may_detach(self, world, link, on):
        create(link, *shot()), create(link, *WALL)
        on("ecs.hit", lambda hit: link.detach())
        assert link.run(9) == 2
        esper.process()
        assert (world.tick, list(esper.get_entities())) == (2, [])

    def test_a_deleted_esper_world_is_not_made_again(self, link):
        esper.switch_world("other")
        esper.delete_world("test")
        with pytest.raises(RuntimeError, match="deleted"):
            link.run()
        link.detach()
        assert "test" not in esper.list_worlds()

    def test_misuse(self, world, link):
        for error, call in [
            (RuntimeError, lambda: attach(world)),
            (TypeError, lambda: attach("wall")),
            (ValueError, lambda: link.run(-1)),
            (TypeError, lambda: link.restore(world.snapshot())),
            (ecs.DeadEntityError, lambda: link.handle_of(5)),
            (ecs.DeadEntityError, lambda: link.entity_of(5)),
        ]:
            with pytest.raises(error):
                call()


def test_older_pickles_find_the_link_between_two_entities(link):
    entity = create(link, Scorched())
    assert get(entity, pickle.loads(b"cecs.esper._body\nBody\n.")).handle == link.handle_of(entity)


def test_the_core_does_not_import_esper():
    script = "import sys, ecs; sys.exit('esper' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


class Pouch(ecs.Component):
    gems: ecs.Array[2]


def test_a_view_takes_a_whole_array_field():
    world = ecs.World(9, 9)
    handle = world.spawn(Pouch((1, 2)))
    attach(world)
    ((_, pouch),) = esper.get_component(Pouch)
    pouch.gems = pouch.gems[::-1]
    esper.process()
    assert world.get(handle, Pouch).gems == (2, 1)


def test_deleting_a_parent_deletes_its_children_on_both_sides():
    world = ecs.World(9, 9)
    parent = world.spawn(ecs.Position(0, 0))
    family = [parent, world.spawn(ecs.Parent(parent)), world.spawn(ecs.Parent(parent))]
    attachment = attach(world)
    entities = [attachment.entity_of(handle) for handle in family]
    attachment.delete(entities[0])
    attachment.delete(entities[1])
    esper.process()
    assert len(world.query()) == 0
    assert not any(map(esper.entity_exists, entities))
    esper.process()
    assert esper.get_component(ecs.Parent) == []
