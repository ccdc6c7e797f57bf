"""A game for several agents that uses every part of a task, and its twin in plain Python."""

import dataclasses
from enum import IntEnum
from typing import Annotated

import numpy as np

import ecs
from ecs import Collider, Outcome, Position, Velocity
from loaders import Box, Entity, Level, Piece, TileGrid


class Deed(IntEnum):
    NOTHING = 0
    EARN = 1
    VANISH = 2
    LEAVE = 3
    REST = 4
    BREED = 5
    DIG = 6
    LITTER = 7
    END = 8


class Pawn(ecs.Component):
    earned: int = 0
    left: bool = False
    resting: bool = False


class Floor(ecs.Component):
    pass


class Crumb(ecs.Component):
    size: int


class Knobs(ecs.Resource):
    unused: ecs.Array[3]
    crumbs: Annotated[int, range(9)] = 2


class Counts(ecs.Resource):
    deeds: int
    lives: int = 7


def _anywhere(world):
    return Position(world.randint(0, 70), world.randint(0, 70))


def act(world, pawn, action):
    deed, way = action
    world.resource(Counts).deeds += 1
    world.set(pawn, Velocity(150 * (way - 1), 70))
    own = world.edit(pawn, Pawn)
    own.earned += deed == Deed.EARN
    own.left, own.resting = deed == Deed.LEAVE, deed == Deed.REST
    if deed == Deed.VANISH:
        world.despawn(pawn)
    elif deed == Deed.BREED:
        world.spawn(Pawn(40), _anywhere(world), Velocity(0, 0), Collider(4, 4))
    elif deed == Deed.DIG:
        for _ in range(9):
            cell = world.randint(0, 9), world.randint(0, 9)
            world.set_tile(world.first(Floor), cell[0], cell[1], world.randint(0, 1))
    elif deed == Deed.LITTER:
        for size in range(1, 9):
            world.spawn(Crumb(size), _anywhere(world), Collider(size, size, sensor=size > 4))
    elif deed == Deed.END:
        world.finish(Outcome.WON)


def place(world, pawn, out):
    out[0, 0], out[0, 1] = world.center(pawn)
    out[1, 0], out[1, 1] = world.tick, world.noise(0, 99, pawn)


def crumbs(world, pawn, out):
    out[0] = len(world.query(Crumb)) / 4


def mask(world, pawn, out):
    out[Deed.REST] = not world.get(pawn, Pawn).resting


def score(world, pawn):
    return world.get(pawn, Pawn).earned / 4


def outcome(world, pawn):
    return Outcome.WON if world.get(pawn, Pawn).left else Outcome.RUNNING


def playing(world, pawn):
    return not world.get(pawn, Pawn).resting


def setup(world, level, posts):
    for post in range(posts):
        world.spawn(Position(9 * post, 60), Collider(4, 4))


def start(world):
    for _ in range(world.resource(Knobs).crumbs):
        world.spawn(Crumb(2), _anywhere(world), Collider(2, 2))


@ecs.on_hit(Crumb)
def eat(world, crumb, hit):
    world.despawn(crumb)
    world.add_score(1)


PARTY = ecs.Game(
    components=lambda entity: {"pawn": [Pawn()], "floor": [Floor()]}.get(entity.kind, []),
    setup=setup,
    settings={"posts": 1},
    parameters=Knobs,
    start=start,
    systems=[eat],
    task=ecs.Task(
        player=Pawn,
        agents=3,
        actions=(len(Deed), 3),
        act=act,
        observation={
            "place": ecs.Observation(place, (2, 2), np.int16, -5000, 5000),
            "crumbs": ecs.Observation(crumbs, (1,), low=0),
        },
        ticks=3,
        score=score,
        outcome=outcome,
        playing=playing,
        action_mask=mask,
        counters=Counts,
        won_reward=0.5,
        lost_reward=-2,
    ),
)


def hall(pawns, side=80):
    cells = np.zeros((10, 10), int)
    cells[-1] = 1
    floor = Entity("floor", 0, 0, TileGrid(cells, 8, 8, [[], [Piece(0, 0, Box(8, 8))]]))
    players = [
        Entity("pawn", 10 + 20 * n, 5, Box(4, 4), {"velocity": (0, 0)}) for n in range(pawns)
    ]
    return Level(width=side, height=side, entities=[floor, *players])


HALL = hall(3)


def with_task(game=PARTY, **changes):
    return dataclasses.replace(game, task=dataclasses.replace(game.task, **changes))


def party(count, level=HALL, game=PARTY, **options):
    return ecs.Batch(level, count, game=game, **options)


def deeds(*rows):
    """Return the actions for these deeds, with a row for each world."""
    return np.stack([rows, np.ones_like(rows)], axis=-1)


def random_deeds(generator, batch):
    chances = [0.25, 0.2, 0.03, 0.03, 0.1, 0.1, 0.15, 0.13, 0.01]
    shape = len(batch), batch.agents
    return np.stack(
        [generator.choice(len(Deed), shape, p=chances), generator.integers(3, size=shape)], -1
    )


def plain(value):
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    return [*map(plain, value)] if isinstance(value, tuple | list) else np.asarray(value).tolist()


def shown(batch):
    """Return all that a batch shows of each world."""
    facts = batch.observations, batch.info, batch.settings, batch.steps, batch.scores, batch.handles

    def of_world(value, world):
        if isinstance(value, dict):
            return {name: of_world(each, world) for name, each in value.items()}
        return value[world].tolist()

    worlds = range(len(batch))
    return [[batch.world(k).digest(), *(of_world(each, k) for each in facts)] for k in worlds]


class Seat:
    def __init__(self):
        self.handle, self.score, self.outcome = ecs.NO_ENTITY, None, Outcome.RUNNING


class Together:
    """One episode as the manual describes it, driven with the task's plain functions."""

    def __init__(self, level, game, seed, settings):
        self.world, self.task = ecs.load(level, seed=seed, game=game, settings=settings), game.task
        self.seats = [Seat() for _ in range(self.task.agents)]
        self._fill_seats()
        self.result = [[0.0, *self._judge(seat)[1:]] for seat in self.seats]

    def _fill_seats(self):
        for seat in self.seats:
            held = [each.handle for each in self.seats]
            free = [each for each in self.world.query(Pawn).tolist() if each not in held]
            if free and not seat.outcome and not self.world.alive(seat.handle):
                seat.handle, seat.score = free[0], None

    def _judge(self, seat):
        world, task, reward, seen = self.world, self.task, 0.0, np.zeros((2, 2), np.int16)
        if seat.outcome:
            return [0.0, True, False, seen.tolist()]
        if alive := world.alive(seat.handle):
            before, seat.score = seat.score, score(world, seat.handle)
            reward = 0.0 if before is None else seat.score - before
            seat.outcome = outcome(world, seat.handle)
            place(world, seat.handle, seen)
        elif not task.respawns:
            seat.outcome = Outcome.LOST
        seat.outcome = seat.outcome or world.outcome
        reward += [0, task.won_reward, task.lost_reward][seat.outcome]
        in_play = alive and not seat.outcome and playing(world, seat.handle)
        return [reward, bool(seat.outcome), in_play, seen.tolist()]

    def step(self, actions):
        for seat, action in zip(self.seats, actions, strict=True):
            if not seat.outcome and self.world.alive(seat.handle):
                act(self.world, seat.handle, action)
        self.world.run(self.task.ticks)
        if self.task.respawns:
            self._fill_seats()
        self.result = [self._judge(seat) for seat in self.seats]

    @property
    def ended(self):
        return all(seat.outcome for seat in self.seats)
