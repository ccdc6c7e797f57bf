"""The shoves of soft bodies, pair by pair."""

import math
from itertools import permutations

from .bodies import meet
from .values import CENTI_PIXELS, X, Y

ONE = 1 << 16


def truncated(dividend, divisor):
    return abs(dividend) // divisor * (1 if dividend > 0 else -1)


def radius(body):
    return min(*body.collider[:2], 10_000) * CENTI_PIXELS // 2


def centre(body, axis):
    return CENTI_PIXELS * body.position[axis] + body.remainder[axis] + 50 * body.collider[axis]


def length(x, y):
    return math.isqrt(x * x + y * y)


def way_apart(slot, other):
    way = 157 * slot % 256 - 157 * other % 256, slot**2 % 251 - other**2 % 251
    return way if any(way) else (1 if slot > other else -1, 0)


def push_on(body, other):
    """None if they do not overlap."""
    apart = [centre(body, axis) - centre(other, axis) for axis in (X, Y)]
    overlap = radius(body) + radius(other) - length(*apart)
    if overlap <= 0:
        return None
    apart = apart if any(apart) else way_apart(body.handle.slot, other.handle.slot)
    share = ONE * other.soft.weight // (body.soft.weight + other.soft.weight)
    return [
        truncated(each * (ONE * overlap // length(*apart)) * share, ONE * ONE) for each in apart
    ]


def shove_on(body, pushes):
    totals = (sum(push[axis] for push in pushes) for axis in (X, Y))
    share = 3 * ONE // max(len(pushes), 3)
    shove = [truncated(max(min(total, 10**9), -(10**9)) * share, ONE) for total in totals]
    if (squared := shove[X] ** 2 + shove[Y] ** 2) > 300**2:
        shove = [truncated(each * 300, math.isqrt(squared - 1) + 1) for each in shove]
    velocity, speed = body.velocity, length(*body.velocity)
    load = sum(max(-x * velocity[X] - y * velocity[Y], 0) for x, y in pushes) // (speed or 1)
    held = min(ONE * max(load - radius(body), 0) // max(radius(body), 3 * speed), ONE)
    return [shove[axis] - truncated(velocity[axis] * held, ONE) for axis in (X, Y)]


def shoves(bodies):
    pushes = {body: [] for body in bodies if body.is_soft}
    for body, other in permutations(pushes, 2):
        if meet(body, other) and (push := push_on(body, other)):
            pushes[body].append(push)
    return {body: shove_on(body, own) for body, own in pushes.items()}
