"""What a mover does when its pixel is blocked."""

import math
from bisect import bisect_right
from fractions import Fraction

from .values import CENTI_PIXELS, MAX_SPEED, Response, X, Y


def slide(body, pixel, walk, blockers):
    walk.end(pixel.axis)
    body.remainder[pixel.axis] = 0
    slowest = min(blockers, key=lambda blocker: blocker.real_speed(pixel))
    allowed = abs(handed(slowest, body, pixel.axis)) if slowest.real_speed(pixel) > 0 else 0
    body.velocity[pixel.axis] = min(abs(body.velocity[pixel.axis]), allowed) * pixel.direction


def stop(body, pixel, walk, blockers):
    walk.end(X, Y)
    body.velocity = [0, 0]
    body.remainder = [0, 0]


def die(body, pixel, walk, blockers):
    walk.end(X, Y)
    body.dead = True


def bounce(body, pixel, walk, blockers):
    reflects = not all(blocker.is_bouncer for blocker in blockers)
    if body.acceleration and body.acceleration[pixel.axis]:
        arrival, rebound = speeds_under_acceleration(body, pixel, walk)
        walk.end(pixel.axis)
        body.velocity[pixel.axis] = min(rebound if reflects else arrival, MAX_SPEED)
        body.velocity[pixel.axis] *= pixel.direction
        body.remainder[pixel.axis] = 0
    if reflects:
        body.reflect(pixel.axis)
        walk.reflect(pixel.axis)
    else:
        walk.end(pixel.axis)
        swap_or_wait(body, pixel, blockers)


RESPOND = {Response.SLIDE: slide, Response.STOP: stop, Response.DIE: die, Response.BOUNCE: bounce}


def swap_or_wait(body, pixel, bouncers):
    for other in bouncers:
        swap = swap_alike if fall_alike(body, other, pixel.axis) else swap_unlike
        if swap(body, other, pixel):
            return


def pull(body, axis):
    return body.acceleration[axis] if body.acceleration else 0


def fall_alike(body, other, axis):
    if pull(body, axis) == pull(other, axis) == 0:
        return True
    return (pull(body, axis), body.ticks_per_act) == (pull(other, axis), other.ticks_per_act)


def swap_alike(body, other, pixel):
    if body.real_speed(pixel) <= other.real_speed(pixel):
        return False
    axis = pixel.axis
    body.velocity[axis], other.velocity[axis] = handed(other, body, axis), handed(body, other, axis)
    body.remainder[axis], other.remainder[axis] = other.remainder[axis], body.remainder[axis]
    return True


def swap_unlike(body, other, pixel):
    axis = pixel.axis
    own, others = (
        Fraction(2 * each.velocity[axis] + pull(each, axis), each.ticks_per_act)
        for each in (body, other)
    )
    if own * pixel.direction <= others * pixel.direction:
        return False
    for taker, speed in ((body, others), (other, own)):
        w = math.trunc(speed * taker.ticks_per_act)
        exact = Fraction(w - pull(taker, axis), 2)
        rounded = math.floor(exact) if w > 0 else math.ceil(exact) if w < 0 else math.trunc(exact)
        taker.velocity[axis] = max(-MAX_SPEED, min(MAX_SPEED, rounded))
    return True


def handed(giver, taker, axis):
    """The giver's velocity as the taker must have it to keep the real speed."""
    exact = Fraction(giver.velocity[axis] * taker.ticks_per_act, giver.ticks_per_act)
    speed = min(math.floor(abs(exact) + Fraction(1, 2)), MAX_SPEED)
    return speed if exact > 0 else -speed


def speeds_under_acceleration(body, pixel, walk):
    """The arrival speed and the speed after a reflection, with the letters of the rules."""
    acceleration = body.acceleration[pixel.axis]
    g, s = abs(acceleration), abs(body.velocity[pixel.axis])
    not_taken = walk.left(pixel.axis) + 1
    shortfall = CENTI_PIXELS * not_taken + body.remainder[pixel.axis] * pixel.direction
    if acceleration * pixel.direction > 0:
        w = greatest(s, lambda w: rise(w + g, g), at_most=rise(s + g, g) - shortfall)
        return w, w + g if w else 0
    w = greatest(s + g, lambda w: rise(w, g), at_most=rise(s, g) + shortfall)
    return w, max(w - g, 0)


def rise(u, g):
    terms = range(u - g, 0, -g)
    return len(terms) * (terms[0] + terms[-1]) // 2 if terms else 0


def greatest(limit, rising_function, at_most):
    """The greatest of 0..limit where the function is at most `at_most`, or 0 if there is none."""
    return max(bisect_right(range(limit + 1), at_most, key=rising_function) - 1, 0)
