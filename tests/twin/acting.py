"""A due mover's act."""

from . import pushing, responses, sensors
from .bodies import box_of, overlapping
from .values import CENTI_PIXELS, EventKind, Response, X, Y
from .walking import Walk, blockers


def act(world, body, colliders):
    if body.acceleration:
        accelerate(body, X)
        accelerate(body, Y)
    pixels = take_out_pixels(body, X), take_out_pixels(body, Y)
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


def take_out_pixels(body, axis):
    total = body.remainder[axis] + body.velocity[axis]
    direction = 1 if total > 0 else -1
    pixels, remainder = divmod(abs(total), CENTI_PIXELS)
    body.remainder[axis] = remainder * direction
    return pixels * direction


def walk_alone(world, body, walk, colliders):
    nearby = within_reach(body, walk, colliders)
    for pixel in walk:
        in_the_way = blockers(body, pixel, nearby) if body.is_solid else []
        if in_the_way:
            collide(world, body, pixel, walk, in_the_way)
        else:
            body.take(pixel)
            sensors.update_contacts(world, body, nearby)


def within_reach(body, walk, colliders):
    """The twin's one shortcut: nobody else moves during this walk, and it is only so long."""
    reach_x, reach_y = walk.total
    x, y, width, height = box_of(body, -reach_x, -reach_y)
    return overlapping(colliders, x, y, width + 2 * reach_x, height + 2 * reach_y)


def collide(world, body, pixel, walk, in_the_way):
    for blocker in in_the_way:
        world.report(EventKind.HIT, body.handle, blocker.handle, pixel.normal)
    responses.RESPOND[body.collider.response](body, pixel, walk, in_the_way)
    for blocker in in_the_way:
        if blocker.collider.response is Response.DIE:
            blocker.dead = True
