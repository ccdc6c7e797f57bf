"""A game that uses each part of a world only on request, and a batch's twin made of lone worlds."""

import dataclasses
from enum import IntEnum

import numpy as np

import ecs
from ecs import Acceleration, Collider, Outcome, Period, Position, Response, Transient, Velocity
from loaders import Box, Entity, Level, Polygon

LEVELS = ["fortress", "cellar", "hills", "harbour", "arena", "courtyard"]


class Do(IntEnum):
    NOTHING = 0
    BALL = 1
    SENSOR = 2
    PERIOD = 3
    GRAVITY = 4
    TRANSIENT = 5
    PUSHER = 6
    SLOPE = 7
    REMOVE = 8
    WEAR = 9
    SHOWER = 10
    WIN = 11
    LOSE = 12
    FAIL = 13
    FAIL_IN_SYSTEM = 14
    FLOOD = 15
    FLOOD_QUIETLY = 16


class Hero(ecs.Component):
    order: int = 0


class Post(ecs.Component):
    wear: int
    mark: int


class Extra(ecs.Component):
    born: int


class Slope(ecs.Component):
    pass


def _somewhere(world):
    return Position(world.randint(5, 80), world.randint(5, 80))


def _ball(world):
    velocity = Velocity(world.randint(-300, 300), world.randint(-300, 300))
    body = Collider(3, 3, Response.BOUNCE)
    return world.spawn(Extra(world.tick), _somewhere(world), velocity, body)


def _build(world, action):
    if action == Do.SENSOR:
        world.spawn(Extra(0), _somewhere(world), Collider(40, 40, sensor=True))
    elif action == Do.PUSHER:
        # It starts by crushing a body against the right wall.
        world.spawn(Extra(0), Position(92, 20), Velocity(0, 0), Collider(4, 4))
        world.spawn(Extra(0), Position(87, 18), Velocity(200, 0), Collider(4, 9, Response.PUSH))
    elif action == Do.SLOPE and world.alive(world.first(Slope)):
        world.spawn(Extra(0), _somewhere(world), world.get(world.first(Slope), Collider))


def act(world, hero, action):
    world.set(hero, Hero(action))
    _build(world, action)
    if Do.BALL <= action <= Do.TRANSIENT and action != Do.SENSOR:
        ball = _ball(world)
        if action == Do.PERIOD:
            world.set(ball, Period(world.randint(2, 9)))
        elif action == Do.GRAVITY:
            world.set(ball, Acceleration(0, 9, 400))
        elif action == Do.TRANSIENT:
            world.set(ball, Transient(world.randint(1, 30)))
    elif action == Do.REMOVE and world.alive(world.first(Extra)):
        world.despawn(world.first(Extra))
    elif action == Do.WEAR and world.alive(world.first(Post)):
        world.despawn(world.first(Post))
    elif action == Do.WIN or action == Do.LOSE:
        world.finish(Outcome.WON if action == Do.WIN else Outcome.LOST)
    elif action == Do.FAIL:
        raise ValueError("asked to fail")


def _flood(world):
    for _ in range(1000):
        world.spawn(Extra(0))


@ecs.every(3)
def obey(world):
    order = world.get(world.first(Hero), Hero).order
    if order == Do.SHOWER:
        for _ in range(3):
            _ball(world)
    elif order == Do.FAIL_IN_SYSTEM:
        _ball(world)
        raise KeyError("asked to fail")
    elif order == Do.FLOOD:
        _flood(world)
    elif order == Do.FLOOD_QUIETLY:
        try:
            _flood(world)
        except Exception:
            world.add_score(1)


@ecs.on_hit(Post)
def wear(world, entity, hit):
    post = world.get(entity, Post)
    world.set(entity, post.replace(wear=post.wear + 1))
    world.add_score(1)


@ecs.on_enter(Velocity)
def enter(world, entity, contact):
    world.add_score(100)


def start(world):
    world.set(world.first(Hero), Velocity(world.randint(-250, 250), world.randint(100, 250)))


def observe(world, hero, out):
    out[0], out[1] = world.center(hero)
    if world.alive(world.first(Extra)):
        out[2] = len(world.query(Extra))


def _components(entity):
    return {"hero": [Hero()], "post": [Post(0, entity.x)], "slope": [Slope()]}.get(entity.kind, [])


WORKSHOP = ecs.Game(
    components=_components,
    start=start,
    systems=[obey, wear, enter],
    task=ecs.Task(
        player=Hero,
        actions=len(Do),
        act=act,
        size=3,
        observe=observe,
        observe_all=[Post],
        ticks=7,
        won_reward=1000,
        lost_reward=-500,
    ),
)
ROOM = Level(
    width=100,
    height=100,
    entities=[
        Entity("hero", 50, 50, Box(4, 4), {"response": "bounce"}),
        *(Entity("wall", 0, y, Box(100, 3)) for y in (0, 97)),
        *(Entity("wall", x, 0, Box(3, 100)) for x in (0, 97)),
        *(Entity("post", x, 70, Box(12, 6)) for x in (10, 40, 70)),
    ],
)
_SLOPE = Entity("slope", 10, 10, Polygon([(0, 0), (16, 0), (0, 16)]))
SLOPED_ROOM = dataclasses.replace(ROOM, entities=[*ROOM.entities, _SLOPE])


def workshop(count, level=ROOM, **options):
    return ecs.Batch(level, count, game=WORKSHOP, **options)


class Alone:
    """One episode, driven from Python with the task's plain functions."""

    def __init__(self, level, task, seed, **options):
        self.world = ecs.load(level, seed=int(seed), autopilot=False, **options)
        self.task, self.player = task, self.world.first(task.player)
        self.watched = [
            (each, kind) for kind in task.observe_all for each in self.world.query(kind)
        ]

    def step(self, action):
        world, task, before = self.world, self.task, self.world.score
        if world.outcome != Outcome.RUNNING:
            return 0
        task.act(world, self.player, int(action))
        world.run(task.ticks)
        final = {Outcome.WON: task.won_reward, Outcome.LOST: task.lost_reward}
        return world.score - before + final.get(world.outcome, 0)

    def observe(self):
        world, row = self.world, np.zeros(self.task.size, np.float32)
        self.task.observe(world, self.player, row)
        fields = []
        for entity, kind in self.watched:
            fields += (
                world.get(entity, kind) if world.has(entity, kind) else [0] * len(kind._fields)
            )
        return [*row.tolist(), *np.float32(fields).tolist()]


def assert_alike(batch, twins):
    for index, twin in enumerate(twins):
        world = batch.world(index)
        assert world.digest() == twin.world.digest()
        assert world.event_counts() == twin.world.event_counts()
        assert batch.observations[index].tolist() == twin.observe()
        assert (batch.scores[index], batch.outcomes[index]) == (world.score, world.outcome)


def play_beside_twins(batch, level, actions, **options):
    twins = [Alone(level, batch.task, seed, **options) for seed in batch.seeds]
    assert_alike(batch, twins)
    for row in actions:
        step = batch.step(row)
        assert step.rewards.tolist() == list(map(Alone.step, twins, row))
        assert step.terminated.tolist() == [bool(twin.world.outcome) for twin in twins]
        assert (step.observations == batch.observations).all()
        assert_alike(batch, twins)


def digests(batch):
    return [batch.world(index).digest() for index in range(len(batch))]


def trace(batch, steps, actions=None, worlds=slice(None)):
    """Return all that a run shows. World k's actions and resets depend only on its first seed."""
    generators = [np.random.default_rng(seed) for seed in batch.seeds]
    rows = []
    for _ in range(steps):
        chosen = [each.integers(actions or batch.task.actions) for each in generators]
        step = batch.step(chosen, restart=True)
        rows.append([*(part[worlds].tolist() for part in step), digests(batch)[worlds]])
    return rows


def short_traces():
    """Brief enough to run uncompiled."""
    batches = [ecs.Batch(level, 2, max_steps=3, threads=2) for level in LEVELS]
    growing = workshop(3, SLOPED_ROOM, max_steps=8, spare=12, threads=2)
    return [*(trace(batch, 6) for batch in batches), trace(growing, 20, Do.FAIL)]
