"""Sensor contacts, kept as pairs of handles: the body's, then the sensor's."""

from .bodies import box_of, meet, overlapping
from .values import EventKind


def touching(collider, others):
    """Those of `others` that it meets and overlaps."""
    if collider.collider.shape:
        boxes = [other for other in others if not other.collider.shape]
        return [other for other in boxes if touching(other, [collider])]
    return [other for other in overlapping(others, *box_of(collider)) if meet(collider, other)]


def update_contacts(world, moved, colliders):
    others = [other for other in colliders if other.is_sensor or moved.is_sensor]
    in_contact = touching(moved, others)
    pairs = [(pair, other) for other in others for pair in ((other, moved), (moved, other))]
    for (body, sensor), other in pairs:
        if body is sensor or not (body.is_sensed and sensor.is_sensor):
            continue
        contact = body.handle, sensor.handle
        if other in in_contact and contact not in world.contacts:
            world.contacts.add(contact)
            world.report(EventKind.ENTER, *contact)
        elif other not in in_contact and contact in world.contacts:
            world.contacts.remove(contact)
            world.report(EventKind.EXIT, *contact)


def catch_up(world, colliders):
    sensed = [body for body in colliders if body.is_sensed]
    contacts = {
        (body.handle, sensor.handle)
        for sensor in colliders
        if sensor.is_sensor
        for body in touching(sensor, sensed)
        if body is not sensor
    }
    changes = [(EventKind.EXIT, *contact) for contact in world.contacts - contacts]
    changes += [(EventKind.ENTER, *contact) for contact in contacts - world.contacts]
    for change in sorted(changes, key=catch_up_order):
        world.report(*change)
    world.contacts = contacts


def catch_up_order(change):
    kind, body, sensor = change
    return body.slot, kind is EventKind.ENTER, sensor.slot
