"""Trial moves, walls and ceilings, getting unstuck, and the nudge round a corner."""

from contextlib import ExitStack
from itertools import product

from . import slants
from .bodies import box_of, meet, overlapping
from .shapes import is_slant
from .values import Response, X, Y
from .walking import Pixel, Walk, blockers, faces


def is_solid_box(body):
    return body.is_solid and not body.collider.shape


def trial_move(body, pixels, colliders):
    gone = [0, 0]
    with ExitStack() as taken:
        for pixel in Walk(pixels):
            for other, normal in (
                faces(body, pixel, colliders).items() if is_solid_box(body) else ()
            ):
                return *gone, other.handle, *normal
            taken.enter_context(slants.trying(body, pixel))
            gone[pixel.axis] += pixel.direction
    return *gone, None, 0, 0


def faces_squarely(body, pixel, colliders):
    normals = faces(body, pixel, colliders).values() if is_solid_box(body) else ()
    return any((abs(x) > abs(y)) == (pixel.axis == X) for x, y in normals)


def free_offset(body, reach, colliders):
    if not is_solid_box(body):
        return 0, 0
    others = [each for each in colliders if each is not body and each.is_solid and meet(body, each)]
    hard = [
        each for each in others if not (each.collider.one_way or (each.is_soft and body.is_soft))
    ]
    offsets = product(range(-reach, reach + 1), repeat=2)
    ordered = sorted(offsets, key=lambda each: (each[X] ** 2 + each[Y] ** 2, each[Y], each[X]))
    return next((each for each in ordered if not overlapping(hard, *box_of(body, *each))), None)


def pixels_aside(body, pixel, aside, colliders):
    is_pulled = body.acceleration and body.acceleration[aside.axis]
    if body.velocity[aside.axis] * aside.direction < 0 and not is_pulled:
        return None
    with ExitStack() as taken:
        for count in range(1, body.nudge.pixels + 1):
            if blockers(body, aside, colliders):
                return None
            taken.enter_context(slants.trying(body, aside))
            if not blockers(body, pixel, colliders):
                return [aside] * count
    return None


def nudge(world, body, pixel, walk, normals, colliders):
    falls = body.acceleration and body.acceleration[pixel.axis] * pixel.direction > 0
    if (
        not body.nudge
        or body.collider.response is not Response.SLIDE
        or falls
        or any(map(is_slant, normals))
    ):
        return False
    ways = (pixels_aside(body, pixel, Pixel(1 - pixel.axis, side), colliders) for side in (-1, 1))
    shortest = min(filter(None, ways), key=len, default=None)
    if shortest:
        for each in (*shortest, pixel):
            slants.take(world, body, each, colliders)
        walk.restart([walk.left(axis) * walk.direction[axis] for axis in (X, Y)])
    return bool(shortest)
