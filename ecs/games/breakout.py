"""Breakout: the rules of a board. See docs/games.md."""

from typing import Annotated

import ecs
from ecs import Component, Contact, Outcome, SystemWorld, Velocity
from loaders import Entity, Level

__all__ = ["GAME", "Ball", "Brick", "Floor", "Paddle", "Steering"]

_Speed = Annotated[int, range(1, ecs.MAX_SPEED + 1)]

# The sine and cosine, in thousandths, of 15, 30, 45 and 60 degrees from the vertical. None is
# vertical or flat, so a ball cannot be trapped between two parallel faces.
_SINES = (259, 500, 707, 866)
_COSINES = (966, 866, 707, 500)
_ZONES = 2 * len(_SINES)


class Ball(Component):
    speed: _Speed


class Brick(Component):
    hit_points: Annotated[int, range(2**31)]


class Floor(Component):
    """Kills the ball that touches it."""


class Paddle(Component):
    speed: _Speed


class Steering(Component):
    """The player's input, on the paddle: -1 for left, 1 for right, 0 to stand still."""

    direction: Annotated[int, range(-1, 2)] = 0


class _Aim(Component):
    """The ball that the autopilot follows, and where on the paddle it means to take it."""

    ball: int
    offset: int = 0


def _heading(zone: int, speed: int) -> Velocity:
    """Return the upward velocity for one of the paddle's zones, counted from the left."""
    side = 1 if 2 * zone >= _ZONES else -1
    angle = abs(2 * zone + 1 - _ZONES) // 2
    return Velocity(side * (speed * _SINES[angle] // 1000), -(speed * _COSINES[angle] // 1000))


@ecs.on_act(Paddle, Steering)
def _steer(world: SystemWorld, paddle: int) -> None:
    speed = world.get(paddle, Paddle).speed
    world.set(paddle, Velocity(world.get(paddle, Steering).direction * speed, 0))


@ecs.on_hit(Ball)
def _ball_hits(world: SystemWorld, ball: int, hit: Contact) -> None:
    if world.has(hit.other, Floor):
        world.despawn(ball)
        if _all_dying(world, Ball):
            world.finish(Outcome.LOST)
    elif world.has(hit.other, Paddle) and hit.normal_y < 0:
        paddle = world.bounds(hit.other)
        zone = (world.center(ball).x - paddle.x) * _ZONES // paddle.width
        world.set(ball, _heading(min(max(zone, 0), _ZONES - 1), world.get(ball, Ball).speed))


@ecs.on_hit(Brick)
def _brick_is_hit(world: SystemWorld, brick: int, hit: Contact) -> None:
    if world.has(hit.other, Ball) and not world.dying(brick):
        left = max(world.get(brick, Brick).hit_points - 1, 0)
        world.set(brick, Brick(left))
        world.add_score(1)
        if left == 0:
            world.despawn(brick)
            if _all_dying(world, Brick):
                world.finish(Outcome.WON)


def _all_dying(world: SystemWorld, component: type[Component]) -> bool:
    living = 0
    for entity in world.query(component):
        living += not world.dying(entity)
    return living == 0


@ecs.on_act(Paddle, _Aim)
def _follow_ball(world: SystemWorld, paddle: int) -> None:
    aim = world.get(paddle, _Aim)
    if not world.alive(aim.ball):
        balls = world.query(Ball)
        if len(balls):
            world.set(paddle, _Aim(balls[0]))
        return
    if world.get(aim.ball, Velocity).y < 0:
        # Another spot each time, or the ball would repeat one path and leave bricks standing.
        reach = world.bounds(paddle).width // 3
        world.set(paddle, aim.replace(offset=world.randint(-reach, reach)))
    gap = world.center(aim.ball).x - world.center(paddle).x - aim.offset
    # A gap of less than half a step would only be overshot.
    close = 200 * abs(gap) <= world.get(paddle, Paddle).speed
    world.set(paddle, Steering(0 if close else 1 if gap > 0 else -1))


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
            return [Paddle(properties.get("speed", 400)), Steering(), _Aim(ecs.NO_ENTITY)]
    return []


def _launch(world: ecs.World, level: Level) -> None:
    for ball in world.query(Ball):
        world.set(ball, _heading(world.randint(0, _ZONES - 1), world.get(ball, Ball).speed))
    if not len(world.query(Brick)):
        world.finish(Outcome.WON)
    if not len(world.query(Ball)):
        world.finish(Outcome.LOST)


GAME = ecs.Game(
    components=_components,
    setup=_launch,
    systems=[_steer, _brick_is_hit, _ball_hits],
    autopilot=[_follow_ball],
)
