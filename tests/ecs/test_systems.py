"""The extension API. Each system costs a compile, so several tests share most of them."""

import random

import numpy as np
import pytest

import ecs
from ecs import Acceleration, Collider, Period, Position, Response, Transient, Velocity

compiled_only = pytest.mark.skipif(ecs._compile.INTERPRETED, reason="needs the compiler")


class Health(ecs.Component):
    points: int = 1
    count: int = 0


class Tag(ecs.Component):
    pass


class Seen(ecs.Component):
    entity: int
    other: int
    x: int
    y: int
    normal_x: int
    normal_y: int
    struck: bool


@ecs.on_act(Health)
def bleed(world, entity):
    health = world.get(entity, Health)
    world.set(entity, health.replace(points=health.points - 1))
    if health.points == 1:
        world.despawn(entity)
        world.despawn(entity)
        world.add_score(world.alive(entity) + 2 * world.dying(entity))


def log(world, entity, contact):
    other, x, y, normal_x, normal_y, struck = contact
    world.spawn(Seen(entity, other, x, y, normal_x, normal_y, struck))


def logged(world):
    return [world.get(entity, Seen) for entity in world.query(Seen)]


def test_removal_while_iterating():
    world = ecs.World(9, 9, systems=[bleed])
    world.spawn_many(Health([1, 100, 100]))
    world.run(1)
    assert world.get_many(world.query(Health), Health).points.tolist() == [99, 99]
    assert world.score == 3


class Relay(ecs.Component):
    """When it acts, it gives one entity a `Tag`, and takes that of another."""

    gives: int
    takes: int
    turn: int = 0


@ecs.on_act(Tag, Relay)
def pass_the_tag(world, entity):
    relay = world.get(entity, Relay)
    world.add_score(1)
    world.set(entity, relay.replace(turn=world.score))
    world.set(relay.gives, Tag())
    if relay.takes:
        world.remove(relay.takes, Tag)


@pytest.mark.parametrize("count", [9, 64, 65, 200, 4200])
@pytest.mark.parametrize("system", [pass_the_tag, ecs.uncompiled(pass_the_tag)], ids=["", "python"])
def test_a_system_sees_what_it_gives_to_and_takes_from_later_slots(system, count):
    world, chance = ecs.World(9, 9, systems=[system]), random.Random(count)
    entities = [world.spawn() for _ in range(count)]
    relays = {
        entity: Relay(
            entities[(slot + chance.choice([0, 1, 1, 2, 63, 70, -1])) % count],
            chance.choice([ecs.NO_ENTITY, entity, entities[(slot + chance.randrange(4)) % count]]),
        )
        for slot, entity in enumerate(entities)
    }
    tagged, expected = {entities[0], entities[-1], *entities[::7]}, []
    for entity in entities:
        world.set(entity, relays[entity], *[Tag()] * (entity in tagged))
    for entity in entities:
        if entity in tagged:
            expected.append(entity)
            tagged = (tagged | {relays[entity].gives}) - {relays[entity].takes}
    world.run(1)
    turns = world.get_many(entities, Relay).turn
    assert [entities[slot] for slot in np.argsort(turns) if turns[slot]] == expected
    assert (world.score, set(world.query(Tag).tolist())) == (len(expected), tagged)


@ecs.on_act(Health)
def note_the_first_tag(world, entity):
    world.spawn(Tag())
    world.set(entity, Health(world.first(Tag), world.alive(world.first(Tag))))


@pytest.mark.parametrize("slot", [None, 2, 63, 64, 4100])
def test_first_passes_over_the_newborn_wherever_the_next_lies(slot):
    world = ecs.World(9, 9, systems=[note_the_first_tag])
    entities = [world.spawn() for _ in range((slot or 1) + 1)]
    world.despawn(entities[0])
    world.set(entities[1], Health())
    if slot:
        world.set(entities[slot], Tag())
    world.run(1)
    assert world.get(entities[1], Health) == ((entities[slot], 1) if slot else (ecs.NO_ENTITY, 0))


def test_acts_follow_the_period_counted_from_the_spawn():
    world = ecs.World(9, 9, systems=[bleed])
    world.run(2)
    entity = world.spawn(Health(100), Period(3))
    points = [world.run(1) and world.get(entity, Health).points for _ in range(7)]
    assert points == [100, 100, 99, 99, 99, 98, 98]


def test_both_parties_hear_of_a_hit_and_a_dead_one_can_be_read():
    world = ecs.World(9, 9, systems=[ecs.on_hit(Tag, Collider)(log)])
    wall = world.spawn(Position(5, 0), Collider(1, 9), Tag())
    shot = world.spawn(Position(0, 2), Velocity(900, 0), Collider(1, 1, Response.DIE), Tag())
    untagged = world.spawn(Position(0, 4), Velocity(900, 0), Collider(1, 1, Response.STOP))
    world.run(3)
    assert logged(world) == [
        Seen(shot, wall, 4, 2, -1, 0, False),
        Seen(wall, shot, 4, 2, 1, 0, True),
        Seen(wall, untagged, 4, 4, 1, 0, True),
    ]


def test_sensor_crush_and_escape_triggers():
    def run(trigger, *bodies):
        world = ecs.World(9, 9, systems=[trigger(Tag)(log)])
        first = world.spawn(Tag(), *bodies[0])
        others = [world.spawn(*body) for body in bodies[1:]]
        world.run(20)
        (seen,) = logged(world)
        assert (seen.entity, seen.other) == (first, others[0] if others else ecs.NO_ENTITY)
        return seen.x, seen.struck

    sensor = Position(5, 0), Collider(2, 2, sensor=True)
    crate = Position(2, 0), Velocity(100, 0), Collider(1, 1)
    press = Position(0, 0), Velocity(100, 0), Collider(1, 1, Response.PUSH)
    assert run(ecs.on_enter, sensor, crate) == (5, True)
    assert run(ecs.on_exit, crate, sensor) == (7, False)
    assert run(ecs.on_crush, crate, press, (Position(8, 0), Collider(1, 1))) == (6, True)
    runaway = Position(ecs.MAX_COORDINATE, 0), Velocity(100, 0)
    assert run(ecs.on_escape, runaway) == (ecs.MAX_COORDINATE + 1, False)


def meddle(world):
    """Uses all of the API, so that compiled and plain Python can be compared."""
    x, y = world.randint(0, world.width), world.randint(0, world.height)
    for entity in world.in_box(x, y, 20, 20, mask=1):
        world.add_score(world.center(entity).x + world.grounded(entity) + world.remainder(entity).y)
        if world.has(entity, Tag):
            world.remove(entity, Tag)
            world.set(entity, Position(y, x), Period(2))
    hit = world.raycast(x, y, 0, world.tick, ignore=ecs.NO_ENTITY)
    if hit is not None:
        world.add_score(hit.distance + ecs.slot_of(hit.entity) + len(world.at_point(hit.x, hit.y)))
        collider = world.get(hit.entity, Collider)
        world.set(hit.entity, collider.replace(one_way=not collider.one_way))
    for entity in world.query(Acceleration, Transient):
        world.add_score(world.get(entity, Acceleration).y + world.get(entity, Transient).ticks)
    world.spawn(
        Position(x, y),
        Velocity.direction(world.randint(-100, 100), world.tick_ms),
        Acceleration(0, 9, terminal=300),
        Collider(6, 6, Response.BOUNCE, sensor=world.tick % 7 == 0),
        Tag(),
    )


def test_a_system_does_what_python_would_do_between_ticks():
    compiled, plain = ecs.World(60, 60, systems=[ecs.every(2)(meddle)]), ecs.World(60, 60)
    for world in (compiled, plain):
        world.spawn(Position(-99, 60), Collider(300, 5))
        world.spawn(Acceleration(0, 3), Transient(1000))
    compiled.run(200)
    for _ in range(100):
        plain.run(2)
        meddle(plain)
    # Systems read a transient before it has aged, and Python after.
    plain.add_score(100)
    assert compiled.event_counts()["enter"] > 0
    assert compiled.digest() == plain.digest()


@ecs.every(1)
def swarm(world):
    for _ in range(300):
        world.spawn(
            Position(world.randint(0, 99), 0), Collider(1, 1), Transient(3), Health(count=4)
        )
    world.add_score(len(world.query(Health)))


def test_buffers_grow_without_changing_the_result():
    small, roomy = (ecs.World(9, 9, systems=[swarm]) for _ in range(2))
    roomy._store.resize(slots=5000, contacts=5000, events=50_000)
    for world in (small, roomy):
        world.spawn(Position(0, 0), Collider(50, 1, sensor=True))
        world.run(10, keep_events=True)
    assert len(small.events()) > 2000
    assert (small.events(), small.digest()) == (roomy.events(), roomy.digest())
    # Queries see a spawn from the next tick on, for three ticks.
    assert small.score == 300 + 600 + 7 * 900


@ecs.on_act(Health)
def fail(world, entity):
    world.add_score(1)
    if world.tick == 40:
        fault = world.get(entity, Health).points
        if fault == 0:
            world.add_score(1 // fault)
        elif fault == 1:
            world.set(entity, Velocity(2**32, 0))
        elif fault == 2:
            world.get(entity, Tag)
        elif fault == 3:
            world.despawn(ecs.NO_ENTITY)
        else:
            raise RuntimeError("mine")


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (0, ZeroDivisionError),
        (1, ValueError),
        (2, ecs.MissingComponentError),
        (3, ecs.DeadEntityError),
        (4, RuntimeError),
    ],
)
def test_an_error_names_the_system_and_undoes_the_tick(fault, error):
    world = ecs.World(9, 9, systems=[fail])
    entity = world.spawn(Health(fault), Velocity(100, 0))
    with pytest.raises(error, match=r"test_systems\.py:\d+: in system fail at tick 40"):
        world.run(100)
    assert (world.tick, world.score, world.get(entity, Position).x) == (39, 39, 39)
    world.remove(entity, Health)
    assert world.run(5) == 5


def scorer(points):
    @ecs.every(1)
    def score(world):
        world.add_score(world.score * 9 + points)

    return score


def test_systems_run_in_declared_order_and_closures_are_told_apart():
    world = ecs.World(9, 9, systems=[scorer(1), scorer(2)])
    world.run(2)
    assert world.score == 1212


def uses_python_object(world):
    world.add_score(len(open("log")))  # noqa: SIM115, PTH123


def divides(world):
    world.spawn(Position(world.tick / 2, 0))


def calls_python_only_method(world):
    world.run(1)


def passes_class(world):
    world.spawn(Position)


@compiled_only
@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (uses_python_object, "open"),
        (divides, "divide with //"),
        (calls_python_only_method, "'run'"),
        (passes_class, r"such as Position\(\.\.\.\)"),
        (lambda world: world.add_score(random.randint(0, 9)), r"world\.randint"),
        (lambda world: world.add_score(np.random.randint(0, 9)), r"world\.randint"),
    ],
)
def test_what_cannot_be_compiled_is_named(function, cause):
    world = ecs.World(9, 9, systems=[ecs.every(1)(function)])
    with pytest.raises(ecs.SystemCompileError, match=cause) as caught:
        world.run(1)
    line = function.__code__.co_firstlineno + (function.__name__ != "<lambda>")
    place = f"test_systems.py:{line}: system {function.__name__} "
    assert place in str(caught.value)
    assert world.tick == 0


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: ecs.on_hit(log), "parentheses"),
        (lambda: ecs.every(meddle), "number of ticks"),
        (lambda: ecs.on_act()(log), r"must take \(world, entity\)"),
        (lambda: ecs.on_act(int), "not a component"),
        (lambda: ecs.World(1, 1, systems=[log]), "not a system"),
    ],
)
def test_a_wrong_declaration_says_how_to_mend_it(declare, message):
    with pytest.raises(TypeError, match=message):
        declare()


@ecs.every(2)
def call_out(world):
    world.signal(world.first(Health), world.first(Velocity))


@ecs.on_signal(Health)
def answer(world, entity, contact):
    world.add_score(1 + 10 * world.alive(contact.other))


def test_a_signal_reaches_later_systems_and_the_caller():
    world = ecs.World(9, 9, systems=[answer, call_out, answer])
    world.spawn(Position(0, 0))
    caller, _ = world.spawn(Health(1), Position(3, 4)), world.spawn(Health(2))
    world.run(2, keep_events=True)
    assert world.events() == [(2, ecs.EventKind.SIGNAL, caller, ecs.NO_ENTITY, 3, 4, 0, 0)]
    assert world.score == 1
    mover = world.spawn(Velocity(0, 0))
    world.run(2)
    assert (world.score, world.event_counts()["signal"]) == (12, 2)
    assert (world.first(Velocity), world.first(Collider)) == (mover, ecs.NO_ENTITY)
    with pytest.raises(RuntimeError, match="only a system"):
        world.signal(caller)


LEDGE = Collider(8, 2, Response.STOP, one_way=True)


def test_a_component_can_be_a_global_constant():
    world = ecs.World(
        9, 9, systems=[ecs.every(1)(lambda world: world.add_score(world.spawn(LEDGE)))]
    )
    world.run(1)
    assert world.get(world.score, Collider) == LEDGE


class Division(ecs.Component):
    dividend: int
    divisor: int
    quotient: int = 0
    remainder: int = 0
    by_constants: int = 0


@ecs.on_act(Division)
def divide(world, entity):
    dividend, divisor = world.get(entity, Division)[:2]
    by_constants = (dividend // 64) ^ (dividend % 7) ^ (dividend // -3)
    world.set(
        entity, Division(dividend, divisor, dividend // divisor, dividend % divisor, by_constants)
    )


def test_a_system_divides_as_python_does():
    sizes = [1, 2, 3, 100, 2**31, 2**32 + 1, 2**63 - 1]
    numbers = [*sizes, *(-size for size in sizes)]
    world, cases = (
        ecs.World(9, 9, systems=[divide]),
        [(n, d) for n in (0, *numbers) for d in numbers],
    )
    entities = [world.spawn(Division(*case)) for case in cases]
    world.run(1)
    assert [world.get(entity, Division)[2:] for entity in entities] == [
        (n // d, n % d, (n // 64) ^ (n % 7) ^ (n // -3)) for n, d in cases
    ]


def test_a_system_runs_for_an_entity_that_comes_after_thousands_of_others():
    world = ecs.World(9, 9, systems=[divide])
    for _ in range(5000):
        world.spawn()
    last = world.spawn(Division(7, 2))
    world.run(1)
    assert world.get(last, Division).quotient == 3


def test_a_class_that_is_younger_than_a_world_is_simply_absent_from_it():
    world = ecs.World(9, 9, systems=[divide])
    body = world.spawn(Position(0, 0), Velocity(100, 0), Collider(1, 1))
    world.spawn(Position(1, 0), Collider(1, 1))
    world.run(1, keep_events=True)

    class Latecomer(ecs.Component):
        pass

    assert (world.has(body, Latecomer), len(world.query(Latecomer))) == (False, 0)
    assert (len(world.events()), len(world.event_arrays(component=Latecomer).tick)) == (1, 0)
