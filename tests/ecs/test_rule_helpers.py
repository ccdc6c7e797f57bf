"""Timers, parents, signals, a run's events as arrays, and what characters ask. See the twin too."""

import numpy as np
import pytest

import ecs
from ecs import (
    Acceleration,
    Collider,
    Detectable,
    EventKind,
    Nudge,
    Parent,
    Position,
    Response,
    Timer,
    Transient,
    Velocity,
)
from ecs.replay import Recorder
from ecs.scenes import crowd
from loaders import Polygon


class Bomb(ecs.Component):
    power: int = 5
    armed: bool = True


class Smoke(ecs.Component):
    pass


@ecs.on_timer(Bomb)
def explode(world, bomb):
    world.add_score(world.tick)
    world.spawn(Smoke(), Transient(2))
    if not world.has(bomb, Timer):
        world.despawn(bomb)


@pytest.mark.parametrize("how", [lambda system: system, ecs.uncompiled])
def test_a_timer_runs_a_system_once_or_again_and_again(how):
    world = ecs.World(9, 9, systems=[how(explode)])
    once, again, other = (
        world.spawn(Bomb(), Timer(3)),
        world.spawn(Bomb(), Timer(10, 100)),
        world.spawn(Timer(1)),
    )
    world.run(250)
    assert (world.score, world.alive(once)) == (3 + 10 + 110 + 210, False)
    assert (world.get(again, Timer), world.components(other)) == (Timer(60, 100), [])


def test_a_caller_learns_who_came_and_went_and_what_they_were():
    world = ecs.World(9, 9, systems=[explode])
    bomb = world.spawn(
        Bomb(7), Timer(2), Position(3, 4), Velocity(100, 0), Collider(2, 2, Response.STOP)
    )
    fuse = world.spawn(Parent(bomb, 1, 1))
    world.run(2, keep_events=True)
    (smoke,) = world.spawned()
    assert (world.despawned().tolist(), world.despawned(Bomb, Velocity).tolist()) == (
        [bomb, fuse],
        [bomb],
    )
    assert world.remains(bomb) == [
        Position(5, 4),
        Velocity(100, 0),
        Collider(2, 2, Response.STOP),
        Bomb(7),
    ]
    assert world.remains(fuse) == [Position(6, 5), Parent(bomb, 1, 1)]
    assert (world.spawned(Smoke).tolist(), world.spawned(Bomb).tolist()) == ([smoke], [])
    world.run(1)
    with pytest.raises(RuntimeError, match="keep_events=True"):
        world.despawned()
    world.run(1, keep_events=True)
    assert (world.spawned().tolist(), world.despawned(Smoke).tolist()) == ([], [smoke])
    with pytest.raises(ecs.DeadEntityError, match="did not despawn"):
        world.remains(bomb)


def test_a_long_recorded_run_loses_nobody(tmp_path):
    world = ecs.World(9, 9, systems=[explode])
    world.spawn_many(Bomb(), Timer(1, 1), count=50)
    with Recorder(world, tmp_path / "run.replay") as recorder:
        recorder.run(200, keep_events=True)
    assert (len(set(world.spawned(Smoke))), len(set(world.despawned()))) == (50 * 200, 50 * 198)


def test_event_arrays_are_the_events_and_take_filters():
    world = crowd(200)
    world.spawn(Smoke(), Position(50, 50), Collider(100, 100, sensor=True))
    world.set_many(world.query(Velocity)[:40], Bomb(), Transient(np.arange(40) + 60))
    bombs = set(world.query(Bomb))
    world.run(80, keep_events=True)

    def rows(**filters):
        return list(zip(*(each.tolist() for each in world.event_arrays(**filters)), strict=True))

    events = world.events()
    assert rows() == events
    assert (
        rows(kind=EventKind.EXIT) == [each for each in events if each.kind == EventKind.EXIT] != []
    )
    hits = [
        each for each in events if each.kind == EventKind.HIT and {each.entity, each.other} & bombs
    ]
    assert rows(kind=EventKind.HIT, component=Bomb) == hits
    assert {each.entity for each in hits} & set(world.despawned())
    assert len(rows(component=Smoke)) == len(events) - len(rows(kind=EventKind.HIT))
    with pytest.raises(ValueError, match="kind must be"):
        world.event_arrays("hit")
    world.run(0, keep_events=True)
    assert rows(component=Bomb) == []


@ecs.on_act(Bomb)
def tell(world, bomb):
    world.signal(bomb, world.first(Smoke), 40, -(2**40))


@ecs.on_signal()
def hear(world, entity, contact):
    damage, other = contact.payload
    world.add_score(damage + other)


def test_a_signal_carries_two_integers_to_both_parties():
    world = ecs.World(9, 9, systems=[tell, hear])
    world.spawn(Bomb()), world.spawn(Smoke())
    world.run(1, keep_events=True)
    assert (world.score, world.events()[0].payload) == (2 * (40 - 2**40), (40, -(2**40)))


@ecs.every(1)
def count_selected(world):
    world.add_score(
        len(world.query(Bomb, without=Smoke)) + 10 * len(world.query(without=(Smoke, Velocity)))
    )
    world.add_score(100 * ecs.slot_of(world.first(Bomb, without=(Velocity, Smoke))))


def test_a_query_can_leave_some_out():
    world = ecs.World(9, 9, systems=[count_selected])
    _, moving, plain = (
        world.spawn(Bomb(), Smoke()),
        world.spawn(Bomb(), Velocity(0, 0)),
        world.spawn(Bomb()),
    )
    world.run(1)
    assert world.score == 212
    assert (world.query(Bomb, without=Smoke).tolist(), world.first(without=[Smoke, Velocity])) == (
        [moving, plain],
        plain,
    )


def test_a_hit_box_on_a_parent_meets_a_hurt_box_in_the_tick_that_it_arrives():
    world = ecs.World(9, 9)
    fighter = world.spawn(Position(0, 0), Velocity(1000, 0))
    fist = world.spawn(Parent(fighter, 5, 0), Collider(4, 4, sensor=True))
    world.spawn(Position(26, 0), Collider(4, 4, sensor=True))
    hurt = world.spawn(Position(26, 0), Collider(4, 4, sensor=True), Detectable())
    world.run(1)
    world.run(2, keep_events=True)
    assert [each[:4] for each in world.events()] == [
        (2, EventKind.ENTER, hurt, fist),
        (3, EventKind.EXIT, hurt, fist),
    ]


def test_a_family_goes_with_its_head_at_once():
    world = ecs.World(9, 9)
    grandchild, head, stranger = world.spawn(), world.spawn(Position(1, 1)), world.spawn()
    world.set(grandchild, Parent(world.spawn(Parent(head, 10, 0)), 0, 10))
    world.run(1)
    assert world.get(grandchild, Position) == (11, 11)
    world.despawn(head)
    assert world.query().tolist() == [stranger]


def test_a_transferred_child_follows_no_stranger():
    world, other = ecs.World(9, 9), ecs.World(9, 9)
    parent, stranger = world.spawn(Position(1, 1)), other.spawn(Position(7, 7))
    assert parent == stranger
    child = world.transfer(world.spawn(Position(1, 1), Parent(parent)), other)
    other.run(1)
    assert other.components(child) == [Position(1, 1)]


@pytest.mark.parametrize(("clipped", "place"), [(3, (23, -20)), (4, (16, 10))])
def test_a_nudge_gets_a_body_round_a_corner_that_it_clips_by_little(clipped, place):
    world = ecs.World(9, 9)
    world.spawn(Position(0, 0), Collider(20 + (3 if clipped == 3 else 0), 10))
    body = world.spawn(
        Position(20 if clipped == 3 else 16, 20), Velocity(0, -400), Collider(8, 8), Nudge(3)
    )
    world.run(10)
    assert (world.get(body, Position), world.event_counts()["hit"]) == (place, clipped - 3)


def test_a_nudge_does_not_pull_a_falling_body_off_a_ledge():
    world = ecs.World(9, 9)
    world.spawn(Position(0, 20), Collider(20, 10))
    body = world.spawn(
        Position(19, 0), Velocity(0, 0), Acceleration(0, 25), Collider(8, 8), Nudge(3)
    )
    world.run(50)
    assert world.get(body, Position) == (19, 12)


@ecs.on_act(Bomb)
def feel_around(world, body):
    trial = world.trial_move(body, 100, 0)
    free = world.unstick(body)
    world.add_score(1000 * trial.x + 100 * free + 10 * world.on_wall(body) + world.on_ceiling(body))


def test_a_character_feels_walls_ceilings_and_slopes():
    world = ecs.World(9, 9, systems=[feel_around])
    wall = world.spawn(Position(30, 0), Collider(9, 99))
    world.spawn(Position(0, 0), Collider(99, 10))
    world.spawn(Position(-200, 0), world.collider_for(Polygon([(0, 50), (50, 0), (50, 50)])))
    body = world.spawn(Bomb(), Position(20, 8), Collider(8, 8))
    assert world.trial_move(body, 100, 50) == (2, 1, wall, -1, 0)
    world.run(1)
    assert (world.get(body, Position), world.score) == ((20, 10), 2101)
    world.set(body, Position(22, 40))
    assert [world.on_wall(body, side) for side in (-1, 0, 1)] == [False, True, True]
    world.set(body, Position(-183, 17))
    assert (world.trial_move(body, 5, 0)[3:], world.on_wall(body)) == ((-1, -1), False)
    world.set(body, Position(31, 50))
    assert (world.unstick(body, 7), world.unstick(body, 8), world.get(body, Position)) == (
        False,
        True,
        (39, 50),
    )
    for call, name in (
        (lambda: world.on_wall(body, 2), "side"),
        (lambda: world.unstick(body, -1), "reach"),
    ):
        with pytest.raises(ValueError, match=name):
            call()


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("y", lambda world, body: world.trial_move(body, 1, 2.5)),
        ("reach", lambda world, body: world.unstick(body, reach=2.5)),
        ("high", lambda world, body: world.randint(1, 2.5)),
        ("degrees", lambda world, body: ecs.cosine(2.5, 100)),
        ("length", lambda world, body: ecs.scale_to(1, 2, 2.5)),
        ("width", lambda world, body: ecs.World(2.5, 10)),
    ],
)
def test_a_float_is_refused_by_the_name_of_its_argument(name, call):
    world = ecs.World(99, 99)
    body = world.spawn(Position(2, 2), Velocity(0, 0), Collider(12, 12))
    with pytest.raises(TypeError, match=rf"\b{name} must be an integer, not 2\.5"):
        call(world, body)
