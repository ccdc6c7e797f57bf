"""Breakout, played on a board: its rules, task and controls. See docs/games.md."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Component, Contact, Outcome, SystemWorld, Velocity
from ecs.play import ControlScheme, Keys
from loaders import Entity, Level

__all__ = ["GAME", "Ball", "Brick", "Floor", "Paddle", "steer"]

_Speed = Annotated[int, range(1, ecs.MAX_SPEED + 1)]

# The sine and cosine, in thousandths, of 15, 30, 45 and 60 degrees from the vertical. None is
# vertical or flat, so a ball cannot be trapped between two parallel faces.
_SINES = (259, 500, 707, 866)
_COSINES = (966, 866, 707, 500)
_ZONES = 2 * len(_SINES)

# An observation has these five, and then an item for each brick.
_PADDLE_X, _BALL_X, _BALL_Y, _BALL_SPEED_X, _BALL_SPEED_Y, _OBSERVED = range(6)


class Ball(Component):
    """`speed` is what it leaves the paddle with, in centi-pixels a tick."""

    speed: _Speed


class Brick(Component):
    """`hit_points` is the number of hits that it still takes to break."""

    hit_points: Annotated[int, range(2**31)]


class Floor(Component):
    """Kills the ball that touches it."""


class Paddle(Component):
    """`ball` is the one to follow; the autopilot meets it `aim` pixels right of the middle."""

    speed: _Speed
    ball: int = ecs.NO_ENTITY
    aim: int = 0


def steer(world: SystemWorld, paddle: int, direction: int) -> None:
    """Set the paddle going left (-1) or right (1), or stop it (0)."""
    x, _, width, _ = world.bounds(paddle)
    at_the_side = (direction < 0) & (x == 0) | (direction > 0) & (x + width == world.width)
    speed = 0 if at_the_side else world.get(paddle, Paddle).speed
    world.set(paddle, Velocity(speed * min(max(direction, -1), 1), 0))


def _heading(zone: int, speed: int) -> Velocity:
    """Return the upward velocity for one of the paddle's zones, counted from the left."""
    side = 1 if 2 * zone >= _ZONES else -1
    angle = abs(2 * zone + 1 - _ZONES) // 2
    return Velocity(side * (speed * _SINES[angle] // 1000), -(speed * _COSINES[angle] // 1000))


def _watch_first_ball(world: SystemWorld) -> None:
    for paddle in world.query(Paddle):
        world.set(paddle, world.get(paddle, Paddle).replace(ball=world.first(Ball)))


@ecs.on_hit(Paddle)
def _paddle_hits(world: SystemWorld, paddle: int, hit: Contact) -> None:
    if not world.has(hit.other, Velocity):
        world.set(paddle, Velocity(0, 0))


@ecs.on_hit(Ball)
def _ball_hits(world: SystemWorld, ball: int, hit: Contact) -> None:
    if world.has(hit.other, Floor):
        world.remove(ball, Ball)
        world.despawn(ball)
        if world.first(Ball) == ecs.NO_ENTITY:
            world.finish(Outcome.LOST)
        else:
            _watch_first_ball(world)
    elif world.has(hit.other, Paddle) and hit.normal_y < 0:
        paddle = world.bounds(hit.other)
        zone = (world.center(ball).x - paddle.x) * _ZONES // paddle.width
        world.set(ball, _heading(min(max(zone, 0), _ZONES - 1), world.get(ball, Ball).speed))


@ecs.on_hit(Brick)
def _brick_is_hit(world: SystemWorld, entity: int, hit: Contact) -> None:
    if world.has(hit.other, Ball):
        brick = world.get(entity, Brick)
        world.add_score(1)
        if brick.hit_points > 1:
            world.set(entity, Brick(brick.hit_points - 1))
            return
        world.remove(entity, Brick)
        world.despawn(entity)
        if world.first(Brick) == ecs.NO_ENTITY:
            world.finish(Outcome.WON)


@ecs.on_act(Paddle)
def _follow_ball(world: SystemWorld, entity: int) -> None:
    paddle = world.get(entity, Paddle)
    if not world.alive(paddle.ball):
        return
    if world.get(paddle.ball, Velocity).y < 0:
        # Another spot each time, or the ball would repeat one path and leave bricks standing.
        reach = world.bounds(entity).width // 3
        world.set(entity, paddle.replace(aim=world.randint(-reach, reach)))
    gap = world.center(paddle.ball).x - world.center(entity).x - paddle.aim
    # A gap of less than half a step would only be overshot.
    steer(world, entity, 0 if 200 * abs(gap) <= paddle.speed else gap)


def _components(entity: Entity) -> list[Component]:
    properties = entity.properties
    match entity.kind:
        case "ball":
            return [Ball(properties.get("speed", 300))]
        case "brick":
            return [Brick(properties.get("hit_points", 1))]
        case "floor":
            return [Floor()]
        case "paddle":
            return [Paddle(properties.get("speed", 400))]
    return []


def _set_up(world: ecs.World, level: Level) -> None:
    _watch_first_ball(world)
    if not len(world.query(Brick)):
        world.finish(Outcome.WON)
    if not len(world.query(Ball)):
        world.finish(Outcome.LOST)


def _launch(world: SystemWorld) -> None:
    for ball in world.query(Ball):
        world.set(ball, _heading(world.randint(0, _ZONES - 1), world.get(ball, Ball).speed))


def _act(world: SystemWorld, paddle: int, action: int) -> None:
    steer(world, paddle, action - 1)


def _observe(world: SystemWorld, paddle: int, out: NDArray[np.float32]) -> None:
    out[_PADDLE_X] = world.center(paddle).x / world.width
    ball = world.get(paddle, Paddle).ball
    if world.has(ball, Ball):
        (x, y), velocity = world.center(ball), world.get(ball, Velocity)
        speed = world.get(ball, Ball).speed
        out[_BALL_X], out[_BALL_Y] = x / world.width, y / world.height
        out[_BALL_SPEED_X], out[_BALL_SPEED_Y] = velocity.x / speed, velocity.y / speed


def _observation_bounds(world: ecs.World) -> list[tuple[float, float]]:
    hit_points = [world.get(brick, Brick).hit_points for brick in world.query(Brick)]
    bricks = [(0, max(full, 1)) for full in hit_points]
    if world.level is None or world.level.format != "brd":
        # Only a board is sure to have walls all round, and nothing that speeds a ball up.
        return [(-math.inf, math.inf)] * _OBSERVED + [*bricks]
    # Balls can hand each other their speed, and a bounce off a slant rounds it.
    speeds = [world.get(ball, Ball).speed for ball in world.query(Ball)] or [1]
    fastest = (math.hypot(*speeds) + len(speeds)) / min(speeds)
    return [(0, 1), (0, 1), (0, 1), (-fastest, fastest), (-fastest, fastest), *bricks]


def _obey_keys(world: ecs.World, paddle: int, keys: Keys) -> None:
    # Writing only what changes keeps a recording small.
    if world.get(paddle, Velocity).x != keys.x * world.get(paddle, Paddle).speed:
        steer(world, paddle, keys.x)


GAME = ecs.Game(
    components=_components,
    setup=_set_up,
    start=_launch,
    systems=[_paddle_hits, _brick_is_hit, _ball_hits],
    autopilot=[_follow_ball],
    task=ecs.Task(
        player=Paddle,
        actions=3,
        act=_act,
        size=_OBSERVED,
        observe=_observe,
        observe_all=[Brick],
        observation_bounds=_observation_bounds,
        ticks=6,
    ),
    theme="ecs.games.breakout._theme:BreakoutTheme",
    controls=[ControlScheme([Paddle, Velocity], _obey_keys, "Left, Right: steer")],
)
"""The game that is named `breakout`."""
