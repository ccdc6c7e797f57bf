"""Moving solids: shove, jam, carry, move."""

from . import sensors
from .bodies import box_of, in_slot_order, overlapping
from .values import EventKind, Response
from .walking import DOWN, blockers


def push(world, pusher, walk, colliders):
    already_hit = set()
    for pixel in walk:
        chain, jammed = shove(world, pusher, pixel, colliders, already_hit)
        catch(world, pusher, pixel, jammed)
        if jammed:
            walk.end(pixel.axis)
            continue
        riders = find_riders(world, pusher, colliders)
        riders = drop_left_behind(riders, chain, pixel, colliders)
        move_together(world, chain, riders, pixel, colliders)


def shove(world, pusher, pixel, colliders, already_hit):
    """The chain, and those of its members that are jammed."""
    chain, jammed = [pusher], []
    for member in chain:  # The chain grows while it is read.
        for blocker in blockers(member, pixel, colliders):
            if member is pusher and blocker.is_pusher:
                continue
            if blocker not in already_hit:
                already_hit.add(blocker)
                world.report(EventKind.HIT, member.handle, blocker.handle, pixel.normal)
            if blocker.collider.response is Response.DIE:
                blocker.dead = True
            elif not blocker.is_mover or blocker.is_pusher:
                jammed.append(member)
            elif blocker not in chain:
                chain.append(blocker)
    return chain, jammed


def catch(world, pusher, pixel, jammed):
    caught = next((member.handle for member in jammed if member is not pusher), None)
    if caught is not None and caught != pusher.caught[pixel.axis]:
        world.report(EventKind.CRUSH, pusher.handle, caught, pixel.normal)
    pusher.caught[pixel.axis] = caught


def find_riders(world, pusher, colliders):
    supports = [pusher]
    for support in supports:  # Each rider may have riders of its own.
        for body in overlapping(colliders, *box_of(support, 0, -1)):
            if body not in supports and may_ride(world, body, pusher) and stands_on(body, support):
                supports.append(body)
    return supports[1:]


def may_ride(world, body, pusher):
    if body.dead or not (body.is_solid and body.is_mover) or body.is_bouncer or body.is_pusher:
        return False
    return world.carried_by.get(body.handle, pusher.handle) == pusher.handle


def stands_on(body, *supports):
    return bool(blockers(body, DOWN, supports))


def drop_left_behind(riders, chain, pixel, colliders):
    def keeps_up(rider):
        is_free = all(other in chain + riders for other in blockers(rider, pixel, colliders))
        return is_free and stands_on(rider, chain[0], *riders)

    remaining = [rider for rider in riders if rider in chain or keeps_up(rider)]
    return riders if remaining == riders else drop_left_behind(remaining, chain, pixel, colliders)


def move_together(world, chain, riders, pixel, colliders):
    pusher = chain[0]
    group = in_slot_order({*chain, *riders})
    for member in group:
        member.take(pixel)
    for rider in riders:
        world.carried_by[rider.handle] = pusher.handle
    for member in chain:
        if member.is_bouncer and member.real_speed(pixel) < 0:
            member.reflect(pixel.axis)
    for member in group:
        sensors.update_contacts(world, member, colliders)
