"""Sliding along slants, following them down, and bouncing off them."""

import math
from contextlib import contextmanager
from fractions import Fraction

from . import sensors
from .shapes import dot, is_slant
from .values import CENTI_PIXELS, MAX_SPEED, Response, X, Y
from .walking import DOWN, Pixel, blockers, faces


def sign(number):
    return (number > 0) - (number < 0)


@contextmanager
def trying(body, pixel):
    body.take(pixel)
    yield
    body.take(Pixel(pixel.axis, -pixel.direction))


def take(world, body, pixel, colliders):
    body.take(pixel)
    sensors.update_contacts(world, body, colliders)


def aside_from(normal, pixel):
    return Pixel(1 - pixel.axis, sign(normal[1 - pixel.axis]))


def way_round(body, pixel, normals, colliders, at_45_degrees):
    """The pixel aside that gets the body round all these faces, or None."""
    for normal in normals:
        head_on, aside = abs(normal[pixel.axis]), abs(normal[1 - pixel.axis])
        if head_on > aside or (head_on == aside and not at_45_degrees):
            return None
    aside, *others = {aside_from(normal, pixel) for normal in normals}
    if others or blockers(body, aside, colliders):
        return None
    with trying(body, aside):
        return None if blockers(body, pixel, colliders) else aside


def slide_along(world, body, pixel, normals, colliders):
    """Return whether it did."""
    falls = body.acceleration and body.acceleration.y
    aside = way_round(body, pixel, normals, colliders, pixel.axis == X or not falls)
    if aside:
        take(world, body, aside, colliders)
        take(world, body, pixel, colliders)
    return aside is not None


def grounded(body, colliders):
    normals = faces(body, DOWN, colliders).values()
    return bool(normals) and not way_round(body, DOWN, normals, colliders, at_45_degrees=False)


def follows_slope(body, pixel, colliders):
    if not (body.is_solid and body.collider.response is Response.SLIDE and pixel.axis == X):
        return False
    if not (body.acceleration and body.acceleration.y > 0 and body.velocity[Y] >= 0):
        return False
    return any(0 < abs(x) <= abs(y) for x, y in faces(body, DOWN, colliders).values())


def step_down(world, body, colliders):
    with trying(body, DOWN):
        lands = blockers(body, DOWN, colliders)
    if lands and not blockers(body, DOWN, colliders):
        take(world, body, DOWN, colliders)


def counts_as_blocker(body, normal):
    return not is_slant(normal) or dot(body.velocity, normal) < 0


def mirrored(vector, normal):
    share = Fraction(2 * dot(vector, normal), dot(normal, normal))
    return [part - share * across for part, across in zip(vector, normal, strict=True)]


def whole_speed(vector):
    root = math.isqrt(dot(vector, vector))
    return root + (dot(vector, vector) > (root + Fraction(1, 2)) ** 2)


def held(velocity):
    return [max(-MAX_SPEED, min(MAX_SPEED, part)) for part in velocity]


def reflected_velocity(velocity, normal):
    exact = mirrored(velocity, normal)
    major = X if abs(exact[X]) >= abs(exact[Y]) else Y
    result = [0, 0]
    result[1 - major] = (math.ceil if normal[1 - major] > 0 else math.floor)(exact[1 - major])
    size = math.floor(abs(exact[major]) + Fraction(1, 2))
    while error := whole_speed(velocity) - whole_speed((size, result[1 - major])):
        size += sign(error)
    result[major] = size * sign(exact[major])
    return held(result)


def bounce_off(world, body, pixel, walk, normal, colliders):
    travel = [
        CENTI_PIXELS * walk.left(axis) * walk.direction[axis] + body.remainder[axis]
        for axis in (X, Y)
    ]
    if body.acceleration and any(body.acceleration[:2]):
        travel[pixel.axis] += CENTI_PIXELS * pixel.direction
        rebound(world, body, pixel, travel, normal, colliders)
        travel = 0, 0
    else:
        body.velocity = reflected_velocity(body.velocity, normal)
        travel = [math.trunc(part) for part in mirrored(travel, normal)]
    pixels = [math.trunc(Fraction(part, CENTI_PIXELS)) for part in travel]
    body.remainder = [travel[axis] - CENTI_PIXELS * pixels[axis] for axis in (X, Y)]
    walk.restart(pixels)


def rebound(world, body, pixel, travel, normal, colliders):
    """The bounce under acceleration, with the letters of the rules."""
    a = body.acceleration[:2]
    u = [2 * body.velocity[axis] + a[axis] for axis in (X, Y)]
    length = math.isqrt(max(dot(u, u) - 8 * dot(a, travel) - dot(a, a), 0))
    r = [math.trunc(part) for part in mirrored(u, normal)]
    w = [math.trunc(Fraction(part * length, math.isqrt(dot(r, r)) + 1)) for part in r]
    halves = [Fraction(w[axis] - a[axis], 2) for axis in (X, Y)]
    body.velocity = held(
        math.floor(half) if part > 0 else math.ceil(half) if part < 0 else math.trunc(half)
        for half, part in zip(halves, w, strict=True)
    )
    aside = aside_from(normal, pixel)
    if length == 0 and a[aside.axis] == 0 and not blockers(body, aside, colliders):
        take(world, body, aside, colliders)
