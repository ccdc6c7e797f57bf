"""A due mover's act."""

from . import characters, pushing, responses, slants
from .bodies import bounds_overlapping, box_of
from .shapes import is_slant
from .values import CENTI_PIXELS, EventKind, Response, X, Y
from .walking import Walk, faces


def act(world, body, colliders, shove):
    if body.acceleration:
        accelerate(body, X)
        accelerate(body, Y)
    pixels = take_out_pixels(body, X, shove), take_out_pixels(body, Y, shove)
    if body.collider is None:
        body.position[X] += pixels[X]
        body.position[Y] += pixels[Y]
    elif body.is_pusher:
        pushing.push(world, body, Walk(pixels), colliders)
    elif any(pixels):
        walk_alone(world, body, Walk(pixels), colliders)


def accelerate(body, axis):
    change, terminal = body.acceleration[axis], body.acceleration.terminal
    direction = 1 if change > 0 else -1
    speed = body.velocity[axis] * direction
    if change and speed < terminal:
        body.velocity[axis] = min(speed + abs(change), terminal) * direction


def take_out_pixels(body, axis, shove):
    total = body.remainder[axis] + body.velocity[axis] + shove[axis]
    direction = 1 if total > 0 else -1
    pixels, remainder = divmod(abs(total), CENTI_PIXELS)
    body.remainder[axis] = remainder * direction
    return pixels * direction


def walk_alone(world, body, walk, colliders):
    nearby = colliders if body.nudge else within_reach(body, walk, colliders)
    for pixel in walk:
        in_the_way = faces(body, pixel, nearby) if body.is_solid else {}
        if in_the_way:
            if not characters.nudge(world, body, pixel, walk, in_the_way.values(), nearby):
                collide(world, body, pixel, walk, in_the_way, nearby)
        else:
            follows_slope = slants.follows_slope(body, pixel, nearby)
            slants.take(world, body, pixel, nearby)
            if follows_slope:
                slants.step_down(world, body, nearby)


def within_reach(body, walk, colliders):
    """The twin's one shortcut: nobody else moves during this walk, and it is only so long."""
    reach = 2 * sum(walk.total) + 4
    x, y, width, height = box_of(body, -reach, -reach)
    return bounds_overlapping(colliders, x, y, width + 2 * reach, height + 2 * reach)


def collide(world, body, pixel, walk, in_the_way, colliders):
    struck = {
        other: face for other, face in in_the_way.items() if slants.counts_as_blocker(body, face)
    }
    for blocker, normal in struck.items():
        world.report(EventKind.HIT, body.handle, blocker.handle, normal)
        blocker.dead |= blocker.collider.response is Response.DIE
    if struck:
        respond(world, body, pixel, walk, struck, colliders)
    elif not (body.acceleration and body.acceleration[1 - pixel.axis]):
        slants.slide_along(world, body, pixel, in_the_way.values(), colliders)


def respond(world, body, pixel, walk, struck, colliders):
    normals, response = list(struck.values()), body.collider.response
    if response is Response.BOUNCE and all(map(is_slant, normals)):
        slants.bounce_off(world, body, pixel, walk, normals[0], colliders)
    elif response is Response.SLIDE and slants.slide_along(world, body, pixel, normals, colliders):
        return
    elif body.soft and body.real_speed(pixel) <= 0 and response is not Response.DIE:
        body.remainder[pixel.axis] = 0
        walk.end(pixel.axis)
    else:
        responses.RESPOND[response](body, pixel, walk, list(struck))
